import contextlib
import csv
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sonargym import __version__, load_controller
from sonargym.cli.main import main

SCRIPTS = Path(__file__).parents[2] / "scripts"


def launch(script, *arguments, cwd):
    command = [sys.executable, SCRIPTS / script, *arguments]
    return subprocess.Popen(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def test_the_training_script_writes_a_controller_a_report_and_tracks(tmp_path):
    process = launch(
        "train_wall.py", "--no-refine", "--generations", "50", "--runs", "1", cwd=tmp_path
    )
    printed, logged = process.communicate()
    assert process.returncode == 0, logged
    assert "IF RD is" in printed and "Table II" in printed and "pybullet" not in printed + logged
    (folder,) = (tmp_path / "runs").iterdir()
    report = json.loads((folder / "report.json").read_text())
    assert [row["world"] for row in report["results"]] == list("ABCDEF")
    assert report["training"]["rules"] == len(load_controller(folder / "controller.json").rule_base)
    rows = list(csv.reader((folder / "tracks/wcor/E-0.csv").read_text().splitlines()))
    assert rows[0] == ["t", "x", "y", "heading", "speed"] and float(rows[1][0]) == 0
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == 9 and "http" not in page.split("base64")[0]


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_leaves_the_best_controller_so_far(tmp_path):
    process = launch("train_wall.py", "--generations", "20", "--out", "out", cwd=tmp_path)
    next(line for line in process.stderr if line.startswith("Refining"))
    process.send_signal(signal.SIGINT)
    _, logged = process.communicate()
    assert (
        process.returncode == 130
        and "Traceback" not in logged
        and "best controller so far" in logged
    )
    assert load_controller(tmp_path / "out/controller.json").origin["interrupted"]
    assert not list((tmp_path / "out").glob(".*"))


def test_help_does_not_wait_for_numba():
    code = """
import atexit, sys
from sonargym.cli.main import main
atexit.register(lambda: print("numba" in sys.modules))
main(["--help"])
"""
    printed = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout
    assert "train-wall" in printed and printed.endswith("False\n")


@pytest.mark.parametrize("arguments", [["--version"], ["train-wall", "--version"]])
def test_the_version_is_printed(arguments, capsys):
    assert main(arguments) == 0 and capsys.readouterr().out == f"sonargym {__version__}\n"


def test_results_are_not_overwritten_unasked(tmp_path, capsys):
    command = ["evaluate", "wall", "--worlds", "B", "--runs", "1", "--out", str(tmp_path)]
    assert main(command) == 0
    before = (tmp_path / "report.json").read_text()
    assert main([*command, "--seed", "1"]) == 2
    assert (
        "--overwrite" in capsys.readouterr().err
        and (tmp_path / "report.json").read_text() == before
    )
    assert main([*command, "--seed", "1", "--overwrite"]) == 0
    assert (tmp_path / "report.json").read_text() != before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate nobody", "unknown agent 'nobody'"),
        ("evaluate wall --worlds Z", "unknown world 'Z'"),
        ("evaluate wall --backend gazebo", "unknown backend 'gazebo'"),
        ("evaluate goal --backend bullet-wheels", "has no wheels"),
        ("evaluate wall --runs 0", "runs must be a whole number between"),
        ("evaluate wall --top-speed 2", "top speed"),
        ("evaluate wall --wall-distance nan", "wall_distance"),
        ("evaluate wall --random-start", "--seconds"),
        ("evaluate wall --world Z", "unknown world 'Z'"),
        ("train-wall --world Z", "unknown world 'Z'"),
        ("train-goal --worlds slalom Z", "unknown world 'Z'"),
        ("sweep --world Z", "unknown world 'Z'"),
        ("reproduce --seed -1", "seeds must be a whole number between"),
        ("import-map lost.png --resolution 0.05", "lost.png: No such file"),
        ("import-map lost.yaml", "lost.yaml: No such file"),
        ("train-wall --beta 2", "beta must be a finite number between 0 and 1"),
        ("train-wall --seed -1", "seed"),
        ("train-wall --rules 1", "rules must be a whole number between 4"),
        ("train-wall --no-refine --rules 10", "belong to refinement"),
        ("train-wall --robot r2d2", "unknown robot 'r2d2'"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_nothing(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("runs/*"))


def test_ctrl_c_that_a_library_turns_into_an_error_still_exits_with_130(monkeypatch):
    def run(_):
        with contextlib.suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        raise ValueError("Invalid affine transformation matrix")

    monkeypatch.setattr("sonargym.cli.commands.export.Command.run", run)
    assert main(["export", "paper"]) == 130
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
