import csv
import json
import math
import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from sonargym import InputError, load_controller, train_goal
from sonargym.learning.lifetime.episodes import SUMMARY
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.learner import Finding, find_function
from sonargym.learning.lifetime.library import read_library
from sonargym.learning.lifetime.scores import successive_halving
from sonargym.learning.lifetime.search import FunctionSearch, Result
from sonargym.learning.lifetime.sections import verdict
from sonargym.learning.lifetime.ssga import Ssga
from sonargym.learning.lifetime.surrogate import upper_confidence_bounds

TINY = {
    "population": 10,
    "iterations": 40,
    "ssga_population": 8,
    "ssga_iterations": 20,
    "epochs": 1,
}
SCRIPT = Path(__file__).parents[3] / "scripts" / "train_goal.py"
EPISODES = np.random.default_rng(0).random((60, len(SUMMARY)))


def train(world="F", **options):
    return train_goal(world, **TINY | {"baselines": False, "evaluate": False} | options)


def interrupting(at):
    def progress(step, done, total):
        if step.startswith(at) and done:
            raise KeyboardInterrupt

    return progress


def test_the_script_writes_what_the_library_call_learns_on_any_number_of_threads(tmp_path):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in TINY.items()]
    command = [sys.executable, SCRIPT, "--world", "F", "--runs", "2", "--out", tmp_path, *options]
    subprocess.run(
        command,
        check=True,
        env=os.environ | {"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    written = {
        "controller.json",
        "report.html",
        "report.json",
        "results.csv",
        "results.md",
        "results.tex",
        "tracks",
    }
    assert {path.name for path in tmp_path.iterdir()} == written | {"sonargym-manifest.json"}
    report, training = json.loads((tmp_path / "report.json").read_text()), train(baselines=True)
    assert load_controller(tmp_path / "controller.json") == training.controller
    assert report["training"] | {"seconds": 0} == training.summary | {"seconds": 0}
    assert list(training.summary["baselines"]) == [
        "random search",
        "constant",
        "D + T",
        "final distance",
    ]

    tracks = [
        list(csv.DictReader(path.read_text().splitlines()))
        for path in tmp_path.glob("tracks/*/F-*.csv")
    ]
    paths = [[(float(row["x"]), float(row["y"])) for row in track] for track in tracks]
    assert [math.dist(path[-1], (10, 9)) <= 0.2 for path in paths] == [True, True]
    (row,) = report["results"]
    assert (row["completed"], row["collisions"]) == (2, 0)
    assert row["time_s"] == pytest.approx(np.mean([len(path) - 1 for path in paths]) / 3)
    lengths = [sum(math.dist(*step) for step in pairwise(path)) for path in paths]
    assert row["path_length_m"] == pytest.approx(np.mean(lengths), abs=1e-3)


def counting_ssgas(patch):
    runs, run = [], Ssga.run
    patch.setattr(Ssga, "run", lambda *arguments: runs.append(1) or run(*arguments))
    return runs


@pytest.fixture(scope="module")
def reference():
    """A run that is not interrupted, and how many SSGAs it takes."""
    with pytest.MonkeyPatch.context() as patch:
        runs = counting_ssgas(patch)
        return train(), len(runs)


@pytest.mark.parametrize("at", ["Testing", "Fine-tuning", "Writing"])
def test_an_interrupted_run_resumes_to_the_same_result_without_repeating_a_test(
    tmp_path, monkeypatch, reference, at
):
    (unbroken, needed), runs = reference, counting_ssgas(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train(out=tmp_path, progress=interrupting(at))
    saved, runs[:] = len(json.loads((tmp_path / "checkpoint.json").read_text())["results"]), []
    resumed = train(out=tmp_path)
    assert (resumed.controller, resumed.findings) == (unbroken.controller, unbroken.findings)
    assert saved >= TINY["population"] and len(runs) == needed - saved
    assert not (tmp_path / "checkpoint.json").exists()
    with pytest.raises(InputError, match="already holds"):
        train(out=tmp_path)


def test_another_runs_checkpoint_is_neither_used_nor_lost(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(out=tmp_path, progress=interrupting("Testing"))
    before = (tmp_path / "checkpoint.json").read_text()
    with pytest.raises(InputError, match="differs in its world, seed"):
        train("E", seed=1, out=tmp_path)
    assert (tmp_path / "checkpoint.json").read_text() == before
    assert (
        train("E", seed=1, out=tmp_path, overwrite=True).controller == train("E", seed=1).controller
    )
    assert (tmp_path / "checkpoint.json.kept").read_text() == before


def test_a_library_gathers_functions_and_the_next_search_starts_from_them(tmp_path):
    library = tmp_path / "life.json"
    kept = list(train(library=library).findings["GP"].finalists[:5])
    assert read_library(library) == kept
    later = train("E", library=library).findings["GP"]
    assert [function for function, _ in later.search.first_tests[:5]] == kept
    assert set(read_library(library)) == {*kept, *later.finalists[:5]}


@pytest.mark.parametrize(
    ("formula", "message"), [("-success", "may not use success"), ("D +", "invalid syntax")]
)
def test_a_bad_library_is_refused_and_kept(tmp_path, formula, message):
    text = json.dumps({"format": 1, "functions": [{"formula": formula}]})
    (tmp_path / "life.json").write_text(text)
    with pytest.raises(InputError, match=rf"life.json: functions\[0\].formula: .*{message}"):
        train(library=tmp_path / "life.json")
    assert (tmp_path / "life.json").read_text() == text


def test_the_search_keeps_to_its_budget_and_fresh_scores_show_its_luck():
    seeds = []

    def pure_luck(tests):
        seeds.extend(seed for _, seed in tests)
        return [
            Result(np.random.default_rng(seed).random(), EPISODES[seed % 60].tolist())
            for _, seed in tests
        ]

    finding = find_function(pure_luck, FunctionSearch(0, 25, 107))
    assert (
        len(seeds) - 50 <= 132 + 256
        and finding.search.tests == 132
        and len(finding.search.members) == 25
    )
    assert not set(seeds[-50:]) & set(seeds[:-50]) and not set(seeds[:132]) & set(seeds[132:])
    assert finding.search.history[-1][1] > 0.65 and np.mean(finding.fresh) == pytest.approx(
        0.5, abs=0.1
    )


def test_successive_halving_finds_the_best_despite_noise():
    rng = np.random.default_rng(0)
    best = Function((0.7,))
    finalists = [Function((k / 100,)) for k in range(31)] + [best]

    def score(tests):
        return [Result(rng.normal(function.postfix[0], 0.3), []) for function, _ in tests]

    assert successive_halving(score, finalists, 0)[0] == best


def test_the_surrogate_model_goes_by_how_functions_rank_episodes():
    tested = {Function.parse("D - s3"): [0.9] * 5, Function.parse("T"): [0.0] * 5}
    functions = [*map(Function.parse, ["D - s3", "2*D - 2*s3 + 1", "D - 0.8*s3", "T*T"])]
    same, twin, near, bad = upper_confidence_bounds(functions, tested, EPISODES)
    # Alone, five tests of 0.9 give a mean of 0.9 * 5/6 and a variance of 1/6.
    assert upper_confidence_bounds(
        functions[:1], {functions[0]: [0.9] * 5}, EPISODES
    ) == pytest.approx(0.75 + 0.3 / 6**0.5, abs=1e-4)
    assert same == twin and min(same, near) > bad + 0.3


def test_the_verdict_says_where_the_gp_does_not_win():
    noise = np.random.default_rng(0).normal(0, 0.1, (4, 50))
    means = {"GP": 0.5, "a": 0.1, "b": 0.5, "c": 0.9}
    findings = {
        name: Finding(None, list(means[name] + row)) for name, row in zip(means, noise, strict=True)
    }
    assert verdict(findings) == "The GP beats: a. The GP is level with: b. The GP loses to: c."
