"""`Objective`: what variants of a controller cost, over short drives in generated worlds."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sonargym.arguments import Seed, Within, checked, number_array
from sonargym.compiled import Floats
from sonargym.controllers.controller import Controller
from sonargym.controllers.fuzzy import RuleBase
from sonargym.errors import InputError
from sonargym.learning.encodings import Candidate, Encoding, VectorEncoding
from sonargym.learning.randomisation import randomised
from sonargym.learning.rollouts import NOT_A_NUMBER, Scenario, build_scenario, drive_cost
from sonargym.learning.rule_encoding import RuleEncoding
from sonargym.plane import Pose
from sonargym.tasks.track import ERROR
from sonargym.threads import cores, parallel_map

STARTS = 64  # in each scenario
NOMINAL_SHARE = 0.75  # of the scenarios have the robot as it is described

Scenarios = Annotated[int, Within(1, 20_000)]


class Drive(NamedTuple):
    cost: float
    outcome: int
    usage: Floats  # see `Encoding.usage`


class Objective:
    """A function from genomes to costs, for any optimiser. A genome is a vector in about [-1, 1].

    Args:
        controller: What is tuned: its policy, and the tunable settings of its perception.
        scenarios: How many generated worlds to drive in. A quarter have a randomised robot.
        seed: Of the worlds, the starts and the noise.
        encoding: How genomes stand for controllers; by default the one for the policy's kind.

    Attributes:
        start: The controller's own genome.
        drives: How many have been done.
    """

    @checked
    def __init__(
        self,
        controller: Controller,
        scenarios: Scenarios = 128,
        seed: Seed = 0,
        encoding: Encoding | None = None,
    ) -> None:
        is_fuzzy = isinstance(controller.policy, RuleBase)
        self.encoding = encoding or (RuleEncoding if is_fuzzy else VectorEncoding)(controller)
        self.start = self.encoding.start.copy()
        self.drives = 0
        self._rng = np.random.default_rng([seed, 0x5EF1])
        self._scenarios = [self._new_scenario(controller) for _ in range(scenarios)]

    def __len__(self) -> int:
        return len(self._scenarios)

    def __call__(self, genomes: ArrayLike) -> Floats:
        """Each genome's mean cost over one new drive in every scenario, the same for them all.

        Args:
            genomes: Shape (n, len(start)).
        """
        candidates = self.encoding.candidates(self._checked(genomes, "genomes", dimensions=2))
        groups = self.drive_groups([candidates] * len(self))
        return np.mean([[drive.cost for drive in group] for group in groups], axis=0)

    def controller(self, genome: ArrayLike) -> Controller:
        """The controller that a genome of shape (len(start),) stands for."""
        return self.encoding.controller(self._checked(genome, "the genome", dimensions=1))

    def drive_groups(self, groups: Sequence[Sequence[Candidate]]) -> list[list[Drive]]:
        """Drive each candidate once, on all cores.

        Args:
            groups: No more than there are scenarios. Those in a group share a start and its
                noise, in a scenario that no other group has.
        """
        places = self._rng.permutation(len(self))
        starts, seeds = self._rng.integers(((STARTS,), (2**62,)), size=(2, len(groups))).tolist()
        results: list[list[Drive]] = [[] for _ in groups]
        pending = iter(range(len(groups)))

        def work(_: int) -> None:
            for k in pending:
                scenario, poses = self._scenarios[places[k]]
                start = Pose(*poses[starts[k]].tolist())
                results[k] = [self._drive(scenario, each, start, seeds[k]) for each in groups[k]]

        parallel_map(work, range(cores()))
        self.drives += sum(map(len, groups))
        if all(drive.outcome == ERROR for group in results for drive in group):
            raise InputError(f"in every drive, {NOT_A_NUMBER}")
        return results

    def _new_scenario(self, controller: Controller) -> tuple[Scenario, Floats]:
        task = controller.task
        if self._rng.random() >= NOMINAL_SHARE:
            task = randomised(task, self._rng)
        task, world, starts, steps = task.training_problem(self._rng, STARTS)
        return build_scenario(controller, task, world, steps), starts

    def _drive(self, scenario: Scenario, candidate: Candidate, start: Pose, seed: int) -> Drive:
        state = scenario.controller
        for name, value in candidate.settings.items():
            state.perception.state[name] = value
        state = state._replace(policy=state.policy._replace(parameters=candidate.parameters))
        cost, outcome, rows = drive_cost(scenario._replace(controller=state), start, seed)
        inputs = scenario.inputs[: rows - 1].take(state.selection, axis=1)
        return Drive(cost, outcome, self.encoding.usage(inputs))

    def _checked(self, genes: ArrayLike, name: str, dimensions: int) -> Floats:
        values = number_array(name, genes).astype(float)
        if values.ndim != dimensions or values.shape[-1] != len(self.start) or not len(values):
            wanted = "(n, {})" if dimensions == 2 else "({},)"
            shape = wanted.format(len(self.start))
            raise InputError(f"{name} must have the shape {shape}, not {values.shape}")
        if not np.isfinite(values).all():
            raise InputError(f"{name} must hold no NaN or infinity")
        return values
