"""An unfinished controller replaces no finished one, is not lost, and says what it is."""

import json
from dataclasses import replace

import pytest

from sonargym import Behaviour, SonargymError, Variable, export, learn, load_controller, train_wall
from sonargym.cli.main import main
from sonargym.controllers.files import save_controller
from sonargym.controllers.unfinished import why_unfinished
from sonargym.experiments.sweeps import runner
from sonargym.learning.optimiser import OptimiserSettings

QUICK = {"generations": 3, "refine": False, "worlds": ["B"], "runs": 1, "backend": "kinematic"}
REPORTS = ("report.json", "report.html", "results.csv", "results.md", "results.tex")


def interrupting(at):
    def progress(step, done, total):
        if step.startswith(at) and done:
            raise KeyboardInterrupt

    return progress


def files(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {
        path: path.read_bytes()
        for path in paths
        if "unfinished" not in path.relative_to(folder).parts
    }


@pytest.mark.parametrize("at", ["Learning", "Driving", "Writing"])
def test_ctrl_c_leaves_the_earlier_results_and_the_new_controller(tmp_path, at):
    train_wall(**QUICK, out=tmp_path)
    before = files(tmp_path)
    with pytest.raises(KeyboardInterrupt) as caught:
        train_wall(**QUICK, seed=1, out=tmp_path, overwrite=True, progress=interrupting(at))
    assert files(tmp_path) == before
    kept = tmp_path / "unfinished/controller.json"
    assert str(kept) in caught.value.__notes__[0]
    assert load_controller(kept).origin["seed"] == 1
    assert bool(why_unfinished(load_controller(kept))) == (at == "Learning")
    for name in REPORTS[:2]:
        assert ("unfinished" in kept.with_name(name).read_text()) == (at == "Learning")


def test_a_controller_that_fails_its_check_replaces_none_in_a_sweep_too(tmp_path, monkeypatch):
    train_wall(**QUICK, out=tmp_path)
    before = files(tmp_path)
    monkeypatch.setattr("sonargym.learning.train_wall.ATTEMPTS", 1)
    shares = {
        "lapped_roomy": 1.0,
        "lapped_generated": 1.0,
        "followed_furnished": 1.0,
        "collided": 0.03,
    }
    monkeypatch.setattr("sonargym.learning.wall_attempts.check_controller", lambda *_: shares)
    monkeypatch.setattr(
        "sonargym.learning.train_wall.OptimiserSettings",
        lambda *sizes: OptimiserSettings(*sizes, pairs=2),
    )
    sizes = {"generations": 2, "refine": True, "refine_generations": 1}
    with pytest.raises(SonargymError, match=r"unfinished.controller\.json"):
        train_wall(**QUICK | sizes, out=tmp_path, overwrite=True)
    assert files(tmp_path) == before
    assert all(
        "it failed its check" in (tmp_path / "unfinished" / name).read_text() for name in REPORTS
    )
    monkeypatch.setattr(
        runner, "run_locally", lambda jobs, _: ((key, jobs[key].run()) for key in jobs)
    )
    options = "--generations 2 --refine-generations 1 --seeds 0 --worlds B"
    options += " --runs 1 --backend kinematic --overwrite"
    assert main(["sweep", *options.split(), "--out", str(tmp_path)]) == 1
    assert before.items() <= files(tmp_path).items()
    for name in (*REPORTS, "controllers/wcor_seed_0.json"):
        assert "it failed its check" in (tmp_path / "unfinished-2" / name).read_text()


@pytest.mark.parametrize(
    ("name", "origin"),
    [
        ("goal", {"unfinished": "its training was interrupted"}),
        ("paper", {"version": "0.2.0", "interrupted": True}),
        ("paper", {"version": "0.2.0", "lapped_roomy": 0.4}),
    ],
)
def test_later_reports_and_exports_say_so(tmp_path, capsys, name, origin):
    controller = replace(load_controller(name), origin=origin)
    save_controller(controller, tmp_path / "mine.json")
    options = ["--worlds", "F", "--runs", "1", "--backend", "kinematic", "--out", str(tmp_path)]
    assert main(["evaluate", name, str(tmp_path / "mine.json"), *options]) == 0
    assert capsys.readouterr().out.count("mine is unfinished") == 2  # under each table
    assert all("unfinished" in (tmp_path / report).read_text() for report in REPORTS)
    rows = json.loads((tmp_path / "report.json").read_text())["results"]
    assert ["unfinished" in row for row in rows] == [False, True]
    for format in ("c", "fll"):
        assert (
            "unfinished"
            in export(controller, format=format)
            == export(tmp_path / "mine.json", format=format)
        )
        assert "unfinished" not in export(name, format=format)


def test_the_rules_of_a_behaviour_say_so_too(tmp_path):
    variables = [[Variable(name, -1, 1, ("low", "high"))] for name in ("error", "push")]
    behaviour = Behaviour(*variables, [0.1, 0.1], model=lambda error, push: error + push, score=abs)
    learn(behaviour, generations=3, out=tmp_path)
    before = files(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        learn(behaviour, out=tmp_path, overwrite=True, progress=interrupting("Learning"))
    assert files(tmp_path) == before
    assert "is unfinished" in (tmp_path / "unfinished/report.html").read_text()
    assert "is unfinished" in export(tmp_path / "unfinished/controller.json", format="c")
