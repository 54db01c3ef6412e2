"""Attempts at a wall follower: each learns rules, refines them by driving, and checks them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sonargym.controllers.controller import Controller
from sonargym.controllers.unfinished import FAILED_CHECK, INTERRUPTED, why_unfinished
from sonargym.evaluation.results import Evaluation
from sonargym.learning.check import check_controller, merit, shortfalls
from sonargym.learning.methods import new_search
from sonargym.learning.objective import Objective
from sonargym.learning.optimiser import Optimiser, OptimiserSettings
from sonargym.learning.rule_encoding import RuleEncoding
from sonargym.learning.search import WcorSettings
from sonargym.learning.wall_behaviour import wall_behaviour
from sonargym.progress import Progress
from sonargym.tasks.wall.task import WallSetup

CHECK_STREAM = 0xC4EC  # joins the seed, so that the check's worlds are not those of refinement
CRUISING = (1.0, 2.0, 0.0, 1.0)  # RD, DQ, OR and LV: on the lane and along it, at top speed


@dataclass
class WallTraining:
    """A learned wall follower, and how the learning went."""

    controller: Controller
    summary: dict[str, Any]  # `training` in report.json
    # The costs by generation, of "search" and of "refinement".
    curves: dict[str, list[float]] = field(default_factory=dict)
    evaluation: Evaluation | None = None

    @property
    def is_finished(self) -> bool:
        """Whether the learning ran to its end, and the controller failed no check."""
        return why_unfinished(self.controller) is None


@dataclass
class WallLearner:
    """Makes attempts, and keeps the best so far in case it is interrupted."""

    task: WallSetup
    template: Controller  # all but the rules
    method: str  # of the search in the examples
    search_settings: WcorSettings
    refine_settings: OptimiserSettings | None  # without them, nothing is refined or checked
    rules: int  # how many refinement leaves
    progress: Progress

    def __post_init__(self) -> None:
        self._attempts: list[WallTraining] = []
        self._current_best: Callable[[], Controller] | None = None  # of the attempt under way
        self._evaluations = 0
        self._started = time.perf_counter()

    def learn(self, seed: int, attempts: int) -> WallTraining:
        """The first attempt that passes the check, or else the best.

        Args:
            seed: Of the first attempt. Those of the others are derived from it.
            attempts: The most to make.
        """
        self._attempts.append(self._attempt(seed, ""))
        for number in range(2, attempts + 1):
            if self._attempts[-1].is_finished:
                break
            new_seed = int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
            self._attempts.append(self._attempt(new_seed, f" (attempt {number})"))
        return self._best_attempt()

    def best_so_far(self) -> WallTraining | None:
        """The best whole attempt, or else the best controller of the first, if it has one yet."""
        if self._attempts:
            return self._best_attempt()
        if self._current_best is None:
            return None
        controller = self._current_best()
        origin = controller.origin | {"interrupted": True, "unfinished": INTERRUPTED}
        return self._summarised(WallTraining(replace(controller, origin=origin), {}))

    def _attempt(self, seed: int, label: str) -> WallTraining:
        search = new_search(self.method, wall_behaviour(self.task), self.search_settings, seed)

        def learned() -> Controller:
            return replace(self.template, policy=search.best())

        for generation in search.evolve():
            self._current_best = learned
            self.progress(f"Learning rules{label}", generation, search.generations)
        self._evaluations += search.evaluations
        curves = {"search": search.history}
        settings = self.refine_settings
        if settings is None:
            return WallTraining(learned(), {}, curves)

        stage = f"Refining by driving{label}"
        self.progress(stage, 0, settings.generations)
        encoding = RuleEncoding(learned(), self.rules, search.examples, CRUISING)
        objective = Objective(learned(), 2 * settings.pairs, seed, encoding)
        refinement = Optimiser(objective, settings, seed)
        for generation in refinement.evolve():
            self._current_best = refinement.best
            self.progress(stage, generation, settings.generations)
        curves["refinement"] = refinement.history

        controller = refinement.best()
        rng = np.random.default_rng([seed, CHECK_STREAM])
        shares = check_controller(controller, self.task, rng)
        origin = controller.origin | shares
        if shortfalls(shares):
            origin["unfinished"] = FAILED_CHECK
        summary = {"drives": objective.drives, **shares}
        return WallTraining(replace(controller, origin=origin), summary, curves)

    def _best_attempt(self) -> WallTraining:
        best = self._attempts[-1]
        if not best.is_finished:
            best = max(self._attempts, key=lambda attempt: merit(attempt.summary))
        return self._summarised(best)

    def _summarised(self, training: WallTraining) -> WallTraining:
        """The training with the totals of all attempts in its summary."""
        summary = {
            "rules": len(training.controller.rule_base),
            "evaluations": self._evaluations,
            "seconds": time.perf_counter() - self._started,
            "attempts": len(self._attempts),
            **training.summary,
        }
        reason = why_unfinished(training.controller)
        if reason:
            summary["unfinished"] = reason
        return replace(training, summary=summary)
