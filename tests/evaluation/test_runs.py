"""Each run's seed, sharing runs between processes, and the exit status."""

import json
from dataclasses import replace

import numpy as np
import pytest

from sonargym import evaluate, load_agent, load_world
from sonargym.cli.main import main
from sonargym.controllers.rule_files import SHIPPED
from sonargym.evaluation import parallel
from sonargym.evaluation.runs import run_seed

BRIEF = {"seconds": 5, "backend": "kinematic"}


def tracks(evaluation):
    return {pair: [run.track.tolist() for run in runs] for pair, runs in evaluation.runs.items()}


def test_worlds_have_seeds_of_their_own_even_under_one_name():
    worlds = [replace(load_world(name), name="room") for name in "ABC"]
    worlds += [replace(worlds[0], name="copy"), replace(worlds[0], goals=((1.0, 1.0),))]
    seeds = {
        run_seed(seed, world, run) for seed in range(3) for world in worlds for run in range(3)
    }
    assert len(seeds) == 3 * 5 * 3


def test_a_worlds_runs_are_paired_and_depend_on_no_other_world():
    together = tracks(evaluate(["wall", "pid"], ["A", "B", "C"], runs=2, **BRIEF))
    assert (
        tracks(evaluate("pid", ["C", "B"], runs=1, **BRIEF))["pid", "B"][0]
        == together["pid", "B"][0]
    )
    assert all(together["wall", world][1][0] == together["pid", world][1][0] for world in "ABC")


def test_one_run_in_many_worlds_has_intervals(tmp_path):
    evaluate(["wall", "pid"], ["A", "B", "C"], runs=1, backend="kinematic", out=tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    errors = [row["error_cm"] for row in report["results"][:3]]
    margin = 4.3027 * np.std(errors, ddof=1) / 3**0.5
    expected = [np.mean(errors) - margin, np.mean(errors) + margin]
    assert report["overall"][0]["intervals"]["error_cm"] == pytest.approx(expected, abs=1e-3)
    assert report["differences"][-1]["intervals"]["error_cm"]


class Wanders:
    """An agent whose state passes from run to run."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def act(self, observation):
        return self.rng.uniform(-1, 1, 2)


@pytest.mark.parametrize(
    ("agents", "options"),
    [
        (["wall", "pid", "paper", "random"], {"seconds": 20, "backend": "bullet-wheels"}),
        (["human", "goal"], {"backend": "bullet"}),
    ],
)
def test_workers_give_the_same_runs_and_leave_external_agents_to_the_caller(
    monkeypatch, agents, options
):
    agents = [*agents, Wanders]
    alone = evaluate(agents, ["E", "F"], runs=2, workers=1, **options)
    grow = parallel._Pool.grow
    run = parallel.Driver.run
    in_caller = []

    def grow_and_wait(pool, size):
        grow(pool, size)
        for thread in pool.threads.values():
            thread.join()

    monkeypatch.setattr(parallel, "SECONDS_PER_WORKER", 1e-9)
    monkeypatch.setattr(parallel._Pool, "grow", grow_and_wait)
    monkeypatch.setattr(
        parallel.Driver, "run", lambda driver, key: in_caller.append(key.agent) or run(driver, key)
    )
    shared = evaluate(agents, ["E", "F"], runs=2, workers=3, **options)
    assert in_caller == ["Wanders"] * 4
    assert tracks(shared) == tracks(alone) and shared.results == alone.results


def test_the_caller_does_the_runs_of_a_worker_that_dies(monkeypatch):
    alone = evaluate("pid", "B", runs=6, workers=1, **BRIEF)
    call = parallel.WorkerProcess.call
    monkeypatch.setattr(parallel, "SECONDS_PER_WORKER", 1e-9)
    monkeypatch.setattr(
        parallel.WorkerProcess, "call", lambda worker, *rest: worker.kill() or call(worker, *rest)
    )
    assert tracks(evaluate("pid", "B", runs=6, workers=2, **BRIEF)) == tracks(alone)


@pytest.mark.parametrize(("condition", "status"), [("True", 1), ("next(calls) == 0", 0)])
def test_an_agent_whose_every_run_is_an_error_fails_the_command(
    tmp_path, capsys, condition, status
):
    source = f"calls = iter(range(10**6))\nact = lambda _: None if {condition} else (1, 0)"
    (tmp_path / "mine.py").write_text(source)
    options = ["--worlds", "B", "--runs", "2", "--backend", "kinematic", "--out", str(tmp_path)]
    assert main(["evaluate", "pid", f"{tmp_path / 'mine.py'}:act", *options]) == status
    assert ("every run of act was an error" in capsys.readouterr().err) == bool(status)
    assert (tmp_path / "report.json").exists()


@pytest.mark.parametrize("name", [*SHIPPED, "pid", "random"])
def test_every_shipped_agent_can_be_reset(name):
    assert load_agent(name).reset() is None
