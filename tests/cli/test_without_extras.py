"""Where an extra is absent, the advice works without a checkout."""

import sys
import tomllib
from pathlib import Path

import pytest

from sonargym.cli.main import main

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))[
    "project"
]


@pytest.mark.parametrize(
    ("extra", "module", "command"),
    [
        ("ros2", "cyclonedds", "serve --backend ros2 --seconds 1"),
        ("nomad", "serial", "serve --backend nomad://:0 --seconds 1"),
        ("rl", "stable_baselines3", "evaluate sb3:ppo:model.zip"),
        ("cluster", "distributed", "sweep --scheduler tcp://127.0.0.1:0 --worlds B"),
    ],
)
def test_the_message_names_the_package_of_the_extra(
    extra, module, command, monkeypatch, tmp_path, capsys
):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.zip").touch()
    (requirement,) = PROJECT["optional-dependencies"][extra]
    assert main(command.split()) == 2
    assert f"pip install {requirement.partition('>=')[0]}\n" in capsys.readouterr().err
