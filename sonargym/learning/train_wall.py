"""`train_wall`: learn a wall follower, refine it by driving, make sure that it laps, and evaluate it."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sonargym.arguments import Count, Seed, Share, checked
from sonargym.controllers.files import save_controller
from sonargym.controllers.perception.senses import perception_of_kind
from sonargym.controllers.setup import Side, WallSetup
from sonargym.controllers.tasks import Perception
from sonargym.controllers.unfinished import FAILED_CHECK, INTERRUPTED, why_unfinished
from sonargym.controllers.wall_follower import WallController
from sonargym.errors import SonargymError
from sonargym.evaluation.evaluate import load_worlds
from sonargym.evaluation.reports.output import write_results
from sonargym.evaluation.reports.plots import curves_figure
from sonargym.evaluation.reports.report import Section, wall_rules_section
from sonargym.evaluation.results import Evaluation, Runs, run_all
from sonargym.evaluation.wall_trial import WallTrial
from sonargym.learning.check import check_controller, merit, shortfalls
from sonargym.learning.methods import Method, new_search
from sonargym.learning.refine import Refinement, RefineSettings
from sonargym.learning.search import Generations, WcorSettings
from sonargym.learning.wall_behaviour import wall_behaviour
from sonargym.output.folder import REPORT_FILES, OutputFolder, optional_folder
from sonargym.progress import Progress, silent
from sonargym.robots.backend import Simulator
from sonargym.robots.description import RobotLike
from sonargym.version import __version__
from sonargym.worlds.catalog import WorldLike

ATTEMPTS = 3


@dataclass
class WallTraining:
    controller: WallController
    summary: dict[str, Any]  # `training` in report.json
    curves: dict[str, list[float]] = field(
        default_factory=dict
    )  # "search" and "refinement", by generation
    evaluation: Evaluation | None = None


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
    rules: Count = RefineSettings.rules,
    refine_generations: Count = RefineSettings.generations,
    perception: Perception = "cones",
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
    """Learn rules from the examples and, unless `refine` is off, refine them to that many `rules` by driving.

    A refined controller must pass a check in new generated worlds. If none does in three attempts, the best is
    saved and `SonargymError` is raised. Ctrl-C saves the best so far. Either is marked as
    unfinished, and goes to the subfolder `unfinished` if `out` holds earlier results.
    `worlds` are only evaluated in.
    """
    setup = WallSetup.of(robot, side, wall_distance, top_speed)
    search_settings = WcorSettings(beta=beta, generations=generations)
    refine_settings = RefineSettings(rules, refine_generations) if refine else None
    settings = asdict(search_settings) | {"refinement": refine_settings and asdict(refine_settings)}
    origin = {"method": method, "settings": settings, "seed": seed, "version": __version__}
    blank = {"setup": setup, "perception": perception_of_kind(perception), "origin": origin}
    blank |= {"recovery": recovery, "safety": recovery}
    learner = _Learner(method, search_settings, refine_settings, blank, progress)
    trial = WallTrial(setup)
    test_worlds = load_worlds(trial, worlds) if evaluate else {}
    if evaluate:  # a backend that can't run says so now, rather than after the learning
        trial.env(next(iter(test_worlds.values())), backend, "ranges").close()
    with optional_folder(out, ("controller.json", *REPORT_FILES), overwrite) as folder:
        saved = None
        try:
            training = learner.learn(seed)
            if folder:  # now, in case the evaluation never ends
                saved = _save(training, folder.unfinished())
            if evaluate:
                agents = {method: training.controller.agent()}
                evaluation = run_all(trial, agents, test_worlds, runs, seed, backend, progress)
                training.evaluation = evaluation
            if folder:
                destination = folder if _passes(training) else folder.unfinished()
                saved = _save(training, destination, _sections(method, training), progress)
        except KeyboardInterrupt as interrupt:
            if folder and (best := learner.best_so_far()):
                saved = saved or _save(best, folder.unfinished())
                state = "finished" if _passes(best) else "unfinished, and may not lap"
                interrupt.add_note(f"the best controller so far, which is {state}, is {saved}")
            raise
    if not _passes(training):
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


@dataclass
class _Learner:
    method: str
    search_settings: WcorSettings
    refine_settings: RefineSettings | None
    blank: dict[str, Any]  # the controller's fields, but for its rules
    progress: Progress

    def __post_init__(self) -> None:
        self._attempts: list[WallTraining] = []
        self._current: Callable[[], WallController] | None = None
        self._evaluations, self._started = 0, time.perf_counter()

    def learn(self, seed: int) -> WallTraining:
        for number in range(1, ATTEMPTS + 1):
            attempt_seed = (
                int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
                if number > 1
                else seed
            )
            self._attempts.append(
                self._attempt(attempt_seed, f" (attempt {number})" if number > 1 else "")
            )
            if _passes(self._attempts[-1]):
                break
        return self._best_attempt()

    def best_so_far(self) -> WallTraining | None:
        if self._attempts or self._current is None:
            return self._best_attempt() if self._attempts else None
        controller = self._current()
        origin = controller.origin | {"interrupted": True, "unfinished": INTERRUPTED}
        return self._summarised(WallTraining(replace(controller, origin=origin), {}))

    def _attempt(self, seed: int, label: str) -> WallTraining:
        search = new_search(
            self.method, wall_behaviour(self.blank["setup"]), self.search_settings, seed
        )

        def learned() -> WallController:
            return WallController(search.best(), **self.blank)

        for generation in search.evolve():
            self._current = learned
            self.progress(f"Learning rules{label}", generation, search.generations)
        self._evaluations += search.evaluations
        if self.refine_settings is None:
            return WallTraining(learned(), {}, {"search": search.history})
        self.progress(f"Refining by driving{label}", 0, self.refine_settings.generations)
        refinement = Refinement(learned(), search.examples, self.refine_settings, seed)
        for generation in refinement.evolve():
            self._current = refinement.best
            self.progress(f"Refining by driving{label}", generation, refinement.generations)
        controller, rng = refinement.best(), np.random.default_rng([seed, 0xC4EC])
        shares = check_controller(controller, rng)
        curves = {"search": search.history, "refinement": refinement.history}
        verdict = {"unfinished": FAILED_CHECK} if shortfalls(shares) else {}
        checked = replace(controller, origin=controller.origin | shares | verdict)
        return WallTraining(checked, {"drives": refinement.evaluations, **shares}, curves)

    def _best_attempt(self) -> WallTraining:
        last = self._attempts[-1]
        return self._summarised(
            last if _passes(last) else max(self._attempts, key=lambda each: merit(each.summary))
        )

    def _summarised(self, training: WallTraining) -> WallTraining:
        seconds = time.perf_counter() - self._started
        totals = {
            "rules": len(training.controller.rule_base),
            "evaluations": self._evaluations,
            "seconds": seconds,
        }
        summary = totals | {"attempts": len(self._attempts)} | training.summary
        reason = why_unfinished(training.controller)
        return replace(training, summary=summary | ({"unfinished": reason} if reason else {}))


def _passes(training: WallTraining) -> bool:
    return why_unfinished(training.controller) is None


def _failure(training: WallTraining, saved: Path | None) -> str:
    return (
        f"in {ATTEMPTS} attempts no controller passed the check in new worlds. "
        f"The best{f', {saved},' if saved else ''} {', and '.join(shortfalls(training.summary))}. "
        "It is unfinished, so don't trust it. "
        "Try more generations, a lower top speed, or more sensors ahead and on the wall's side."
    )


def _sections(method: str, training: WallTraining) -> list[Section]:
    captions = {
        "search": ("Learning from the examples", "best fitness f′"),
        "refinement": ("Refinement", "mean cost of a step"),
    }
    figures = [
        (captions[stage][0], curves_figure({stage: values}, "generation", captions[stage][1]))
        for stage, values in training.curves.items()
    ]
    return [
        Section("Convergence", figures=figures),
        wall_rules_section(method, training.controller.rule_base),
    ]
