"""Where PyBullet can't be imported, the rest works, and the message comes before any learning."""

import json
import sys

import pytest

from sonargym.cli.main import main
from sonargym.robots.simulators.client import import_pybullet

TINY = {
    "train-wall": "--no-refine --generations 5 --runs 1 --worlds B",
    "train-goal": "--population 2 --iterations 2 --ssga-population 3 --ssga-iterations 2 "
    "--epochs 0 --no-baselines --runs 1",
}


@pytest.fixture(autouse=True)
def _without_pybullet(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pybullet", None)
    monkeypatch.chdir(tmp_path)
    import_pybullet.cache_clear()


@pytest.mark.parametrize("command", TINY)
def test_the_message_comes_before_any_learning(command, tmp_path, capsys):
    assert main([command, *TINY[command].split(), "--out", "out"]) == 1
    logged = capsys.readouterr().err
    assert "pip install pybullet" in logged and "kinematic" in logged
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", TINY)
def test_learning_and_the_kinematic_backend_work(command, tmp_path):
    assert main([command, *TINY[command].split(), "--out", "out", "--backend", "kinematic"]) == 0
    (row,) = json.loads((tmp_path / "out/report.json").read_text(encoding="utf-8"))["results"]
    assert (row["runs"], row["errors"]) == (1, 0)
