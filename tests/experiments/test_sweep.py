import csv
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sonargym import InputError, evaluate, load_world, train_wall
from sonargym.cli.main import main
from sonargym.envs.checks import listed
from sonargym.experiments.sweeps import pooling
from sonargym.experiments.sweeps.grid import values_of
from sonargym.experiments.sweeps.runner import Runner
from sonargym.experiments.sweeps.sweep import sweep
from sonargym.learning.keys import digest
from sonargym.robots.description import Robot, load_robot
from sonargym.tasks.task import Column
from sonargym.worlds.files import write_world

SMALL = {"generations": 30, "refine": False, "runs": 2, "backend": "kinematic"}
GRID = SMALL | {"beta": [0, 0.3], "seeds": [0, 1, 2], "worlds": ["generated-1", "generated-2"]}
ARGUMENTS = [
    "sweep",
    *(str(word) for name, value in GRID.items() for word in (f"--{name}", *listed(value))),
]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    return sweep(**GRID, workers=2, out=folder), folder


def kept_jobs(folder):
    return {path.name: path.stat().st_mtime_ns for path in (folder / "jobs").glob("[!.]*-*.json")}


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_row_is_what_train_wall_gives(local):
    findings, folder = local
    assert len(findings.results) == 2 * 3 * 2 and not findings.errors
    expected = train_wall(**SMALL, beta=0.3, seed=2, worlds=["generated-2"]).evaluation.results[0]
    row = findings.results[-1]
    assert (row["variant"], row["beta"], row["seed"], row["world"]) == (
        "beta=0.3",
        0.3,
        2,
        "generated-2",
    )
    shared = row.keys() & expected.keys()
    assert {"completed", "collisions", "error_cm"} <= shared
    assert {key: row[key] for key in shared} == {key: expected[key] for key in shared}
    again = evaluate(
        folder / row["controller"], "generated-2", runs=2, seed=2, backend="kinematic"
    ).results[0]
    assert all(again[key] == row[key] for key in shared)
    assert json.loads((folder / "report.json").read_text())["results"] == findings.results
    assert len(list(csv.DictReader((folder / "results.csv").read_text().splitlines()))) == 12


def test_a_finished_sweep_runs_nothing_again_and_another_plan_is_refused(local):
    findings, folder = local
    before = kept_jobs(folder)
    assert sweep(**GRID, out=folder) == findings
    assert kept_jobs(folder) == before and len(before) == 6 + 12
    with pytest.raises(InputError, match="already holds report"):
        sweep(**GRID | {"runs": 3}, out=folder)


def test_failed_jobs_replace_no_finished_results(local, tmp_path, monkeypatch):
    shutil.copytree(local[1], tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(
        "sonargym.experiments.sweeps.runner.run_locally",
        lambda jobs, _: ((k, {"error": "x"}) for k in jobs),
    )
    findings = sweep(**GRID | {"seeds": 7}, out=tmp_path, overwrite=True)
    assert findings.errors and findings.folder == tmp_path / "unfinished"
    assert (tmp_path / "results.csv").read_text() == (local[1] / "results.csv").read_text()


def test_true_and_false_may_be_in_any_letter_case(monkeypatch):
    monkeypatch.setattr(
        "sonargym.cli.jobs.JobOptions.show", lambda options, *_: given.update(options.given())
    )
    given = {}
    assert main(["sweep", "--refine", "false", "True"]) == 0
    assert values_of("refine", given["refine"], bool) == [False, True]


OLD_SWEEPS = {
    "wall": {"generations": 2, "refine": False, "method": "wm", "robot": "nomad200", "worlds": "B"},
    "goal": {
        "population": 4,
        "iterations": 4,
        "ssga_population": 4,
        "ssga_iterations": 4,
        "epochs": 0,
        "worlds": "F",
    },
}


@pytest.mark.parametrize(("task", "kept"), [("wall", 1), ("goal", 2)])
def test_a_sweep_of_0_2_0_keeps_its_trainings_says_so_and_drives_again(tmp_path, task, kept):
    shutil.copytree(
        Path(__file__).with_name("interrupted-0.2.0") / task, tmp_path, dirs_exist_ok=True
    )
    at_first = {}
    options = {
        "task": task,
        "seeds": [0, 1],
        "runs": 1,
        "backend": "kinematic",
        "workers": 1,
        "out": tmp_path,
    }
    findings = sweep(
        **OLD_SWEEPS[task],
        **options,
        progress=lambda step, done, _: at_first.setdefault(step, done),
    )
    assert at_first == {"Training": kept, "Driving": 0} and not findings.errors
    assert sum(row.get("trained_by_version") == "0.2.0" for row in findings.results) == kept
    for name in ("report.html", "results.md", "results.tex"):
        assert (
            f"{kept} of the 2 controllers were trained by version 0.2.0"
            in (tmp_path / name).read_text()
        )


def test_a_key_outlasts_a_new_setting_with_a_default():
    class Later(Robot):
        colour: str = "red"

    robot = load_robot("seeker")
    assert (
        digest(Later(**robot.model_dump()))
        == digest(robot)
        != digest(Later(**robot.model_dump(), colour="blue"))
    )


def test_finished_jobs_survive_ctrl_c(local, tmp_path):
    command = [
        sys.executable,
        "-m",
        "sonargym",
        *ARGUMENTS,
        "--workers",
        "1",
        "--out",
        str(tmp_path),
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: len(kept_jobs(tmp_path)) >= 2)
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert process.returncode == 130 and f"--out {tmp_path}" in said and "Traceback" not in said
    before = kept_jobs(tmp_path)
    assert len(before) < 18
    (tmp_path / "jobs" / (damaged := min(before))).write_text('{"format": 1, "cont')
    del before[damaged]
    assert main([*ARGUMENTS, "--out", str(tmp_path)]) == 0
    assert before.items() <= kept_jobs(tmp_path).items()
    assert (tmp_path / "results.csv").read_text() == (local[1] / "results.csv").read_text()


# Dask's own threads draw from the global generator now and then, and DEAP uses the same one.
DRAW_FOR_EVER = """
import random, threading, time
def draw():
    while True:
        time.sleep(random.random() / 1000)
threading.Thread(target=draw, daemon=True).start()
"""


def test_a_cluster_that_loses_a_worker_gives_the_local_results(local, tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    processes = []

    def start(program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *loopback, *arguments]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        options = [
            "--scheduler-file",
            "scheduler.json",
            "--no-nanny",
            "--nthreads",
            "2",
            "--local-directory",
            ".",
        ]
        workers = {name: start("worker", *options, "--name", name) for name in ("first", "second")}
        wait_for(
            lambda: (
                (file := tmp_path / "scheduler.json").exists() and file.read_text().endswith("}")
            )
        )
        address = json.loads((tmp_path / "scheduler.json").read_text())["address"]
        assert address.startswith("tcp://127.0.0.1:")
        with distributed.Client(address, set_as_default=False) as watcher:
            watcher.wait_for_workers(2, timeout=240)
            names = {
                where: worker["name"]
                for where, worker in watcher.scheduler_info()["workers"].items()
            }
            watcher.run(exec, DRAW_FOR_EVER, {})
            stopped = []

            def stop_a_busy_worker(step, done, total):
                if (
                    done
                    and not stopped
                    and (busy := [where for where, jobs in watcher.processing().items() if jobs])
                ):
                    stopped.append(workers[names[busy[0]]])
                    stopped[0].kill()

            findings = sweep(**GRID, scheduler=address, progress=stop_a_busy_worker)
        assert stopped and not findings.errors
        assert (findings.results, findings.controllers) == (local[0].results, local[0].controllers)
    finally:
        for process in reversed(processes):
            process.kill()
            process.wait()


def test_a_job_that_fails_or_kills_its_worker_costs_only_itself(tmp_path, monkeypatch):
    (tmp_path / "odd_jobs.py").write_text(
        "import dataclasses, os\n"
        "from sonargym.experiments.sweeps.jobs import Job\n"
        "@dataclasses.dataclass\n"
        "class Inverse(Job):\n"
        "    number: int\n"
        "    def run(self):\n"
        "        print('chatter')\n"
        "        return os._exit(3) if self.number < 0 else {'inverse': 1 / self.number}\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    from odd_jobs import Inverse

    runner = Runner(workers=1, folder=tmp_path)
    assert runner.run("Step", {n: Inverse(n) for n in (0, -1, 4)}) == {4: {"inverse": 0.25}}
    assert runner.errors == [
        "Step, 0: ZeroDivisionError: division by zero",
        "Step, -1: its worker died (exit status 3)",
    ]
    assert len(kept_jobs(tmp_path)) == 1


def test_a_goal_seeker_is_learned_in_each_world_and_again_if_its_file_changes(tmp_path):
    tiny = {
        "population": 4,
        "iterations": 2,
        "ssga_population": 3,
        "ssga_iterations": 2,
        "epochs": 0,
    }
    file, out = tmp_path / "mine.yaml", tmp_path / "out"
    options = tiny | {
        "task": "goal",
        "seeds": 0,
        "runs": 1,
        "backend": "kinematic",
        "out": out,
        "workers": 1,
    }
    write_world(load_world("slalom"), file)
    findings = sweep(worlds=[file, "three-goals"], **options)
    assert len({row["controller"] for row in findings.results}) == 2 and not findings.errors
    file.write_text(file.read_text().replace("brick", "wood").replace("plaster", "glass"))
    with pytest.raises(InputError, match="already holds"):
        sweep(worlds=[file, "three-goals"], **options)


def test_failures_stay_in_the_counts():
    def row(seed, completed, time_s):
        return {"seed": seed, "runs": 4, "completed": completed, "time_s": time_s}

    rows = [
        row(0, 4, 10.0),
        row(0, 4, 20.0),
        row(1, 1, 10.0),
        row(1, 3, 30.0),
        row(2, 0, None),
        row(2, 0, None),
    ]
    assert pooling.cells(rows, [Column("time_s", "Time s", 1)]) == ["1/3", "12/24", "20.0 ± 7.1"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": ["wcor", "ants"]}, "unknown method 'ants'"),
        ({"beta": [0.2, 2]}, "beta must be a finite number between"),
        ({"beta": []}, "at least one value of beta"),
        ({"refine": "no"}, "refine must be True or False"),
        ({"seeds": [0, -1]}, "seeds must be a whole number between"),
        ({"seeds": range(10**12)}, "more than 1,000,000"),
        ({"seeds": range(1000), "generations": range(1000)}, "the limit is 100,000"),
        ({"task": "goal", "beta": 0.1}, "choose from population"),
        ({"worlds": ["A", "nowhere"]}, "unknown world 'nowhere'"),
        ({"scheduler": "tcp://127.0.0.1:1", "workers": 2}, "not both"),
    ],
)
def test_bad_settings_are_refused_before_any_work(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        sweep(**options, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
