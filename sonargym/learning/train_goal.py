"""`train_goal`: evolve an evaluation function, learn a goal seeker under it, and evaluate that."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from sonargym.arguments import Seed, checked
from sonargym.controllers.controller import Controller
from sonargym.controllers.files import save_controller
from sonargym.controllers.goal_seeker import GoalRules
from sonargym.envs.base import RobotEnv
from sonargym.envs.checks import listed
from sonargym.evaluation.evaluate import load_worlds
from sonargym.evaluation.reports.output import write_results
from sonargym.evaluation.reports.sections import controller_sections
from sonargym.evaluation.results import Evaluation, Runs, run_all
from sonargym.learning.lifetime.checkpoint import Checkpoint, SearchKey
from sonargym.learning.lifetime.episodes import bare_controller
from sonargym.learning.lifetime.formulas import readable
from sonargym.learning.lifetime.learner import (
    Finding,
    Iterations,
    LifetimeSettings,
    Population,
    SsgaIterations,
    SsgaPopulation,
    find_baselines,
    find_function,
    hand_over,
)
from sonargym.learning.lifetime.library import add_to_library, read_library, require_writable
from sonargym.learning.lifetime.scores import scorer
from sonargym.learning.lifetime.search import FunctionSearch
from sonargym.learning.lifetime.sections import functions_section
from sonargym.learning.lifetime.ssga import Ssga
from sonargym.output.folder import REPORT_FILES, optional_folder
from sonargym.progress import Progress, silent
from sonargym.robots.backend import Simulator
from sonargym.robots.description import RobotLike
from sonargym.tasks.goal.task import Goal, GoalSetup
from sonargym.version import __version__
from sonargym.worlds.catalog import WorldLike

# The world `cluttered` stands for the training layouts, and its result is evaluated in the others.
TRAINING_LAYOUTS = [f"cluttered-{1_000_000 + number}" for number in range(1000)]
TEST_LAYOUTS = [f"cluttered-{number}" for number in range(12)]


@dataclass
class GoalTraining:
    """A learned goal seeker, and how the learning went."""

    controller: Controller
    findings: dict[str, Finding]  # "GP", and the baselines
    summary: dict[str, Any]  # `training` in report.json
    evaluation: Evaluation | None = None


@checked
def train_goal(
    world: WorldLike | Sequence[WorldLike] = "slalom",
    *,
    seed: Seed = 0,
    population: Population = LifetimeSettings.population,
    iterations: Iterations = LifetimeSettings.iterations,
    ssga_population: SsgaPopulation = LifetimeSettings.ssga_population,
    ssga_iterations: SsgaIterations = LifetimeSettings.ssga_iterations,
    epochs: Iterations = LifetimeSettings.epochs,
    baselines: bool = True,
    library: str | os.PathLike[str] | None = None,
    robot: RobotLike = "seeker",
    top_speed: float | None = None,
    goal: Goal | None = None,
    evaluate: bool = True,
    runs: Runs = 10,
    backend: Simulator = "bullet",
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> GoalTraining:
    """Learn to reach a goal. An interrupted call resumes from the checkpoint in `out`.

    Args:
        world: One world, several, or `"cluttered"` for cluttered layouts at large.
        seed: The same seed gives the same result.
        population: Evaluation functions in the GP.
        iterations: Functions that the GP tests after its first population.
        ssga_population: Controllers in each SSGA.
        ssga_iterations: Controllers that each SSGA tries after its first population.
        epochs: Of fine-tuning.
        baselines: Whether a random search and some fixed functions are scored too.
        library: A file of functions that the search starts from, and adds its best to.
        robot: A shipped name, a file or a `Robot`.
        top_speed: m/s; by default the robot's own.
        goal: In place of each world's goals: metres ahead of its start, and to the left.
        evaluate: Whether the result is evaluated.
        runs: Of the evaluation, in each world.
        backend: The simulator of the evaluation.
        out: The folder for `controller.json` and the report; without it, nothing is written.
        overwrite: Whether results that are already in `out` may be replaced.
        progress: Is told how far each stage has come.
    """
    settings = LifetimeSettings(population, iterations, ssga_population, ssga_iterations, epochs)
    task = GoalSetup.of(robot, top_speed, goal)
    task.perception(task.default_perception)  # refuses a robot that lacks the sensors
    is_general = [str(each).strip().casefold() for each in listed(world)] == ["cluttered"]
    worlds = load_worlds(task, TRAINING_LAYOUTS if is_general else world)
    test_worlds = load_worlds(task, TEST_LAYOUTS) if is_general else worlds
    if evaluate:  # a backend that can't run this robot says so now, rather than after the search
        RobotEnv(task, list(test_worlds.values()), backend=backend).close()
    name = "cluttered" if is_general else ", ".join(worlds)
    if library is not None:  # a link to a shared library must stay a link
        library = Path(os.path.realpath(Path(library).expanduser()))
    ancestors = read_library(library) if library else None
    if library:
        require_writable(library)

    ssgas = [Ssga(each, task, ssga_population, ssga_iterations) for each in worlds.values()]
    origin = {
        "method": "lifetime",
        "world": name,
        "settings": asdict(settings),
        "seed": seed,
        "version": __version__,
    }
    key = SearchKey(list(worlds.values()), task, settings, seed, ancestors)
    with ExitStack() as stack:
        results = ("controller.json", *REPORT_FILES)
        folder = stack.enter_context(optional_folder(out, results, overwrite=True))
        checkpoint = Checkpoint(scorer(*ssgas), key, folder, overwrite)
        if folder and not (overwrite or checkpoint.is_writing):
            folder.require_no_results()
        stack.enter_context(_resumable(checkpoint))

        started = time.perf_counter()
        search = FunctionSearch(seed, population, iterations, checkpoint.ancestors)
        found = find_function(checkpoint, search, progress)
        findings = {"GP": found}
        if baselines:
            findings |= find_baselines(checkpoint, search, progress)
        genome = hand_over(ssgas, found.function, settings.epochs, seed, progress)
        rules = GoalRules.from_genome(genome)
        origin["function"] = str(found.function)
        controller = replace(bare_controller(rules, replace(task, goal=None)), origin=origin)
        summary = _summary(rules, findings, time.perf_counter() - started)
        if checkpoint.resumed_from:
            summary["resumed_from"] = ", ".join(checkpoint.resumed_from)
        if checkpoint.carried_over:
            summary["functions_carried_over"] = len(checkpoint.carried_over)
        training = GoalTraining(controller, findings, summary)

        if evaluate:
            agents = {"lifetime": controller.agent()}
            training.evaluation = run_all(task, agents, test_worlds, runs, seed, backend, progress)
        if library:
            add_to_library(library, name, found.finalists)
        if folder:
            checkpoint.save()
            sections = [functions_section(findings), *controller_sections("lifetime", controller)]
            with folder.replacing() as staged:
                save_controller(controller, staged / "controller.json")
                write_results(staged, training.evaluation, training.summary, sections, progress)
    return training


@contextmanager
def _resumable(checkpoint: Checkpoint) -> Iterator[None]:
    """The checkpoint's file is there from the start of the block until its successful end."""
    checkpoint.save()
    for version in checkpoint.resumed_from:
        message = "Going on with the scores that version %s saved; this version's may differ"
        logging.getLogger(__name__).warning(message, version)
    try:
        yield
    except KeyboardInterrupt as interrupt:
        if checkpoint.path:
            checkpoint.save()
            folder = checkpoint.path.parent
            interrupt.add_note(f"to go on, run the same command with --out {folder}")
        raise
    if checkpoint.path:
        checkpoint.path.unlink(missing_ok=True)


def _summary(rules: GoalRules, findings: dict[str, Finding], seconds: float) -> dict[str, Any]:
    found = findings["GP"]
    baselines = {name: fmean(each.fresh) for name, each in findings.items() if each is not found}
    return {
        "rules": len(rules.rules),
        "evaluations": found.search.tests if found.search else 0,
        "seconds": seconds,
        "function": readable(found.function),
        "success_recorded": found.recorded,
        "success_fresh": fmean(found.fresh),
        "baselines": baselines,
    }
