"""`train_wall`: learn a wall follower, refine it by driving, check it, and evaluate it."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from sonargym.arguments import Seed, Share, Within, checked
from sonargym.controllers.controller import Controller
from sonargym.controllers.files import save_controller
from sonargym.controllers.fuzzy import RuleBase
from sonargym.controllers.unfinished import FAILED_CHECK, INTERRUPTED, why_unfinished
from sonargym.envs.base import RobotEnv
from sonargym.errors import SonargymError
from sonargym.evaluation.evaluate import load_worlds
from sonargym.evaluation.reports.output import write_results
from sonargym.evaluation.reports.plots import curves_figure
from sonargym.evaluation.reports.sections import Section, controller_sections
from sonargym.evaluation.results import Evaluation, Runs, run_all
from sonargym.learning import optimiser
from sonargym.learning.check import check_controller, merit, shortfalls
from sonargym.learning.methods import Method, new_search
from sonargym.learning.objective import Objective
from sonargym.learning.optimiser import Optimiser, OptimiserSettings
from sonargym.learning.rule_encoding import RuleEncoding
from sonargym.learning.search import Generations, WcorSettings
from sonargym.learning.wall_behaviour import wall_behaviour
from sonargym.output.folder import REPORT_FILES, OutputFolder, optional_folder
from sonargym.progress import Progress, silent
from sonargym.robots.backend import Simulator
from sonargym.robots.description import RobotLike
from sonargym.tasks.wall.perception.settings import PerceptionKind, WallPerceptionSettings
from sonargym.tasks.wall.task import Side, WallSetup
from sonargym.version import __version__
from sonargym.worlds.catalog import WorldLike

ATTEMPTS = 3


@dataclass
class WallTraining:
    controller: Controller
    summary: dict[str, Any]  # `training` in report.json
    # The costs by generation, of "search" and of "refinement".
    curves: dict[str, list[float]] = field(default_factory=dict)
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
    refine_settings = OptimiserSettings(refine_generations) if refine else None
    refinement = refine_settings and {"rules": rules} | asdict(refine_settings)
    settings = asdict(search_settings) | {"refinement": refinement}
    origin = {"method": method, "settings": settings, "seed": seed, "version": __version__}
    stages = WallPerceptionSettings(kind=perception), recovery, recovery
    blank = Controller(RuleBase(), task, *stages, origin)
    learner = _Learner(task, blank, method, search_settings, refine_settings, rules, progress)
    test_worlds = load_worlds(task, worlds) if evaluate else {}
    if evaluate:  # a backend that can't run says so now, rather than after the learning
        RobotEnv(task, list(test_worlds.values()), backend=backend).close()
    with optional_folder(out, ("controller.json", *REPORT_FILES), overwrite) as folder:
        saved = None
        try:
            training = learner.learn(seed)
            if folder:  # now, in case the evaluation never ends
                saved = _save(training, folder.unfinished())
            if evaluate:
                agents = {method: training.controller.agent()}
                evaluation = run_all(task, agents, test_worlds, runs, seed, backend, progress)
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
    task: WallSetup
    blank: Controller  # without rules
    method: str
    search_settings: WcorSettings
    refine_settings: OptimiserSettings | None
    rules: int
    progress: Progress

    def __post_init__(self) -> None:
        self._attempts: list[WallTraining] = []
        self._current: Callable[[], Controller] | None = None
        self._evaluations = 0
        self._started = time.perf_counter()

    def learn(self, seed: int) -> WallTraining:
        for number in range(1, ATTEMPTS + 1):
            if number == 1:
                self._attempts.append(self._attempt(seed, ""))
            else:
                new_seed = int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
                self._attempts.append(self._attempt(new_seed, f" (attempt {number})"))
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
        search = new_search(self.method, wall_behaviour(self.task), self.search_settings, seed)

        def learned() -> Controller:
            return replace(self.blank, policy=search.best())

        for generation in search.evolve():
            self._current = learned
            self.progress(f"Learning rules{label}", generation, search.generations)
        self._evaluations += search.evaluations
        if self.refine_settings is None:
            return WallTraining(learned(), {}, {"search": search.history})
        stage = f"Refining by driving{label}"
        settings = self.refine_settings
        self.progress(stage, 0, settings.generations)
        encoding = RuleEncoding(learned(), self.rules, search.examples)
        objective = Objective(learned(), 2 * settings.pairs, seed, encoding)
        refinement = Optimiser(objective, settings, seed)
        for generation in refinement.evolve():
            self._current = refinement.best
            self.progress(stage, generation, settings.generations)
        controller = refinement.best()
        shares = check_controller(controller, self.task, np.random.default_rng([seed, 0xC4EC]))
        curves = {"search": search.history, "refinement": refinement.history}
        verdict = {"unfinished": FAILED_CHECK} if shortfalls(shares) else {}
        checked = replace(controller, origin=controller.origin | shares | verdict)
        return WallTraining(checked, {"drives": objective.drives, **shares}, curves)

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
        *controller_sections(method, training.controller),
    ]
