"""`tune`: improve any controller by driving."""

from dataclasses import asdict, replace

from sonargym.arguments import Count, Seed, checked
from sonargym.controllers.controller import Controller
from sonargym.controllers.policy import Policy
from sonargym.learning.objective import Objective
from sonargym.learning.optimiser import Generations, Optimiser, OptimiserSettings, Pairs
from sonargym.learning.rule_encoding import RuleEncoding
from sonargym.progress import Progress, silent
from sonargym.tasks.task import Task


@checked
def tune(
    controller: Controller | Policy,
    task: Task | None = None,
    *,
    rules: Count | None = None,
    generations: Generations = 80,
    pairs: Pairs = 64,
    seed: Seed = 0,
    progress: Progress = silent,
) -> Controller:
    """The controller after our optimiser has driven it in generated worlds.

    A policy's parameters are tuned within its bounds, and a rule base's consequents and weights.
    So are the tunable settings of perception. Nothing checks the result, so evaluate it.

    Args:
        controller: Or a policy, which gets the default perception, recovery and safety filter.
        task: What to tune it for; by default the controller's, or the first with all the inputs.
        rules: For a rule base: how many of its rules stay; by default all.
        generations: Of the evolution strategy.
        pairs: Of mutants in each generation. There are twice as many worlds.
        seed: The same seed gives the same result.
        progress: Is told of each generation.
    """
    if isinstance(controller, Policy):
        controller = Controller.of(controller, task)
    elif task is not None:
        controller = controller.for_task(task)
    settings = OptimiserSettings(generations, pairs)
    encoding = None if rules is None else RuleEncoding(controller, rules)
    optimiser = Optimiser(Objective(controller, 2 * pairs, seed, encoding), settings, seed)
    for generation in optimiser.evolve():
        progress("Tuning by driving", generation, generations)
    origin = controller.origin | {"tuning": asdict(settings) | {"seed": seed}}
    return replace(optimiser.best(), origin=origin)
