"""`train_wall`: learn a wall follower, refine it by driving, check it, and evaluate it."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from sonargym.arguments import Seed, Share, Within, checked
from sonargym.controllers.controller import Controller
from sonargym.controllers.files import save_controller
from sonargym.controllers.fuzzy import RuleBase
from sonargym.envs.base import RobotEnv
from sonargym.errors import SonargymError
from sonargym.evaluation.evaluate import load_worlds
from sonargym.evaluation.reports.output import write_results
from sonargym.evaluation.reports.plots import curves_figure
from sonargym.evaluation.reports.sections import Section, controller_sections
from sonargym.evaluation.results import Runs, run_all
from sonargym.learning import optimiser
from sonargym.learning.check import shortfalls
from sonargym.learning.methods import Method
from sonargym.learning.optimiser import OptimiserSettings
from sonargym.learning.search import Generations, WcorSettings
from sonargym.learning.wall_attempts import WallLearner, WallTraining
from sonargym.output.folder import REPORT_FILES, OutputFolder, optional_folder
from sonargym.progress import Progress, silent
from sonargym.robots.backend import Simulator
from sonargym.robots.description import RobotLike
from sonargym.tasks.wall.perception.settings import PerceptionKind, WallPerceptionSettings
from sonargym.tasks.wall.task import Side, WallSetup
from sonargym.version import __version__
from sonargym.worlds.catalog import WorldLike

ATTEMPTS = 3  # at a controller that passes the check


class FailedCheck(SonargymError):
    """No attempt passed the check. `training` is the best of them, marked as unfinished."""

    training: WallTraining


@checked
def train_wall(
    *,
    method: Method = "wcor",
    beta: Share = 0.2,
    seed: Seed = 0,
    generations: Generations = WcorSettings.generations,
    refine: bool = True,
    rules: Annotated[int, Within(4, 10_000)] = 20,
    refine_generations: optimiser.Generations = OptimiserSettings.generations,
    perception: PerceptionKind = "cones",
    recovery: bool = True,
    robot: RobotLike = "nomad200",
    side: Side = "right",
    wall_distance: float | None = None,
    top_speed: float | None = None,
    evaluate: bool = True,
    worlds: WorldLike | Sequence[WorldLike] | None = None,
    runs: Runs = 10,
    backend: Simulator = "bullet",
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> WallTraining:
    """Learn rules from the examples, refine them by driving, and evaluate the result.

    A refined controller must pass a check in new generated worlds. If none does in three attempts,
    the best is saved and `SonargymError` is raised. Ctrl-C saves the best so far. Either is marked
    as unfinished, and goes to the subfolder `unfinished` if `out` holds earlier results.

    Args:
        method: "wcor", or one of its baselines "cor", "wm" and "alm".
        beta: How much the number of rules counts in that search, from 0 to 1.
        seed: The same seed gives the same result.
        generations: Of that search.
        refine: Whether the rules are refined by driving, and checked.
        rules: How many refinement leaves.
        refine_generations: Of refinement.
        perception: "cones", or the paper's "lines".
        recovery: Whether the controller has recovery and the safety filter.
        robot: A shipped name, a file or a `Robot`.
        side: Which wall to follow.
        wall_distance: m from the hull; by default the robot's own.
        top_speed: m/s; by default the robot's own.
        evaluate: Whether the result is evaluated.
        worlds: To evaluate in, by default A to F. Nothing is learned there.
        runs: In each of those worlds.
        backend: The simulator of the evaluation.
        out: The folder for `controller.json` and the report; without it, nothing is written.
        overwrite: Whether results that are already in `out` may be replaced.
        progress: Is told how far each stage has come.
    """
    task = WallSetup.of(robot, side, wall_distance, top_speed)
    search_settings = WcorSettings(beta=beta, generations=generations)
    refine_settings = None
    settings = asdict(search_settings) | {"refinement": None}
    if refine:
        refine_settings = OptimiserSettings(refine_generations)
        settings["refinement"] = {"rules": rules} | asdict(refine_settings)
    origin = {"method": method, "settings": settings, "seed": seed, "version": __version__}
    perceiving = WallPerceptionSettings(kind=perception)
    template = Controller(RuleBase(), task, perceiving, recovery, safety=recovery, origin=origin)
    learner = WallLearner(task, template, method, search_settings, refine_settings, rules, progress)
    test_worlds = load_worlds(task, worlds) if evaluate else {}
    if evaluate:  # a backend that can't run says so now, rather than after the learning
        RobotEnv(task, list(test_worlds.values()), backend=backend).close()
    with optional_folder(out, ("controller.json", *REPORT_FILES), overwrite) as folder:
        saved = None
        try:
            training = learner.learn(seed, ATTEMPTS)
            if folder:  # now, in case the evaluation never ends
                saved = _save(training, folder.unfinished())
            if evaluate:
                agents = {method: training.controller.agent()}
                evaluation = run_all(task, agents, test_worlds, runs, seed, backend, progress)
                training.evaluation = evaluation
            if folder:
                destination = folder if training.is_finished else folder.unfinished()
                saved = _save(training, destination, _sections(method, training), progress)
        except KeyboardInterrupt as interrupt:
            best = learner.best_so_far() if folder else None
            if folder and best:
                saved = saved or _save(best, folder.unfinished())
                state = "finished" if best.is_finished else "unfinished, and may not lap"
                interrupt.add_note(f"the best controller so far, which is {state}, is {saved}")
            raise
    if not training.is_finished:
        failure = FailedCheck(_failure(training, saved))
        failure.training = training
        raise failure
    return training


def _save(
    training: WallTraining,
    folder: OutputFolder,
    sections: Sequence[Section] = (),
    progress: Progress = silent,
) -> Path:
    """Write the controller and its report. Returns the controller's file."""
    with folder.replacing() as staged:
        save_controller(training.controller, staged / "controller.json")
        write_results(staged, training.evaluation, training.summary, sections, progress)
    return folder.path / "controller.json"


def _failure(training: WallTraining, saved: Path | None) -> str:
    subject = f"The best, {saved}," if saved else "The best"
    faults = ", and ".join(shortfalls(training.summary))
    return (
        f"in {ATTEMPTS} attempts no controller passed the check in new worlds. "
        f"{subject} {faults}. "
        "It is unfinished, so don't trust it. "
        "Try more generations, a lower top speed, or more sensors ahead and on the wall's side."
    )


def _sections(method: str, training: WallTraining) -> list[Section]:
    captions = {
        "search": ("Learning from the examples", "best fitness f′"),
        "refinement": ("Refinement", "mean cost of a step"),
    }
    figures = []
    for stage, values in training.curves.items():
        title, y_label = captions[stage]
        figures.append((title, curves_figure({stage: values}, "generation", y_label)))
    convergence = Section("Convergence", figures=figures)
    return [convergence, *controller_sections(method, training.controller)]
