"""The simplified fuzzy rules of Hashimoto, Kojima and Kubota (eqs. 1-3), with target tracing.

Input s_j is the range in direction j over the reach, in [0, 1]. It is `near` to the degree 1 - s_j
and `far` to the degree s_j. A rule fires with the product μ of its degrees, and each output is
Σ μ·w / Σ μ. The rules have the more say the nearer the nearest obstacle is: with m = min(s),

    steering = m · clip(bearing / 30°) + (1 - m) · fuzzy steering
    speed    = m                       + (1 - m) · fuzzy speed
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np

from sonargym.compiled import Floats, kernel, simd_kernel
from sonargym.controllers.policy import Firing, Policy
from sonargym.plane import clip
from sonargym.records import Record
from sonargym.tasks.goal.perception import BEARING, DIRECTIONS, RANGE_NAMES
from sonargym.tasks.observation import single

FULL_STEERING = math.radians(30)  # the bearing at which tracing steers as hard as it can

# A genome has a row for each rule: whether it is valid, a gene for each input, and two outputs.
MAX_RULES = 10
VALID = 0
STEERING = 1 + DIRECTIONS
SPEED = 2 + DIRECTIONS
GENES = 3 + DIRECTIONS
LABELS = ("any", "near", "far")
ANY, NEAR, FAR = range(len(LABELS))

LANES = 16  # MAX_RULES, padded to whole SIMD vectors


class GoalRule(NamedTuple):
    given: dict[str, str]  # `near` or `far`, for the inputs that matter
    steering: float  # in [-1, 1]; left is positive
    speed: float  # in [0, 1]

    def __str__(self) -> str:
        given = " and ".join(f"{name} is {label}" for name, label in self.given.items())
        then = f"steering is {self.steering:+.2f} and speed is {self.speed:.2f}"
        return f"IF {given or 'anything'} THEN {then}"


class RuleLanes(Record):
    """Rule i holds of input j to the degree `offsets[j, i] + slopes[j, i] * s[j]`."""

    offsets: Annotated[Floats, (DIRECTIONS, LANES)]
    slopes: Annotated[Floats, (DIRECTIONS, LANES)]
    steerings: Annotated[Floats, LANES]
    speeds: Annotated[Floats, LANES]


@kernel
def load_genome(lanes: RuleLanes, genome: Floats) -> None:
    """Lay out a genome of shape (MAX_RULES, GENES) for inference."""
    for rule in range(MAX_RULES):
        valid = genome[rule, VALID]
        for direction in range(DIRECTIONS):
            gene = genome[rule, 1 + direction]
            lanes.offsets[direction, rule] = valid * (gene != FAR)
            lanes.slopes[direction, rule] = valid * (gene == FAR) - valid * (gene == NEAR)
        lanes.steerings[rule] = genome[rule, STEERING]
        lanes.speeds[rule] = genome[rule, SPEED]


@simd_kernel
def _infer(lanes: RuleLanes, inputs: Floats) -> tuple[float, float, float]:
    """Σ μ, Σ μ·steering and Σ μ·speed."""
    total = 0.0
    steering = 0.0
    speed = 0.0
    for rule in range(LANES):
        strength = 1.0
        for j in range(DIRECTIONS):
            strength *= lanes.offsets[j, rule] + lanes.slopes[j, rule] * inputs[j]
        total += strength
        steering += strength * lanes.steerings[rule]
        speed += strength * lanes.speeds[rule]
    return total, steering, speed


@dataclass(frozen=True)
class GoalRules(Policy):
    """Up to MAX_RULES rules. Their outputs are the parameters that `tune` changes."""

    rules: tuple[GoalRule, ...]

    inputs = (*RANGE_NAMES, "bearing")
    outputs = ("throttle", "AV")

    @classmethod
    def from_genome(cls, genome: Floats) -> Self:
        """The valid rules of a genome of shape (MAX_RULES, GENES)."""
        rules = []
        for valid, *genes, steering, speed in genome.tolist():
            labels = zip(RANGE_NAMES, genes, strict=True)
            given = {name: LABELS[int(gene)] for name, gene in labels if gene != ANY}
            if valid:
                rules.append(GoalRule(given, steering, speed))
        return cls(tuple(rules))

    def __len__(self) -> int:
        return len(self.rules)

    def __str__(self) -> str:
        return "\n".join(map(str, self.rules))

    @staticmethod
    def act(parameters: RuleLanes, state: Floats, inputs: Floats) -> tuple[float, float]:
        """If no rule fires, tracing alone decides."""
        speed = 1.0
        steering = clip(inputs[BEARING] / FULL_STEERING, -1.0, 1.0)
        clear = 1.0
        for direction in range(DIRECTIONS):
            clear = min(clear, inputs[direction])
        if clear < 1.0:
            total, steerings, speeds = _infer(parameters, inputs)
            if total > 0.0:
                share = (1.0 - clear) / total
                speed = clear + share * speeds
                steering = clear * steering + share * steerings
        return single(speed), single(steering)

    @property
    def genome(self) -> Floats:
        genome = np.zeros((MAX_RULES, GENES))
        for row, (given, steering, speed) in enumerate(self.rules):
            genes = [LABELS.index(given.get(name, "any")) for name in RANGE_NAMES]
            genome[row] = 1, *genes, steering, speed
        return genome

    @property
    def bounds(self) -> Mapping[str, tuple[float, float]]:  # type: ignore[override]
        bounds: dict[str, tuple[float, float]] = {}
        for number in range(1, len(self) + 1):
            bounds |= {f"steering {number}": (-1, 1), f"speed {number}": (0, 1)}
        return bounds

    @property
    def parameters(self) -> Floats:  # type: ignore[override]
        return self.genome[: len(self), STEERING:].ravel()

    def with_parameters(self, parameters: Sequence[float]) -> Self:
        genome = self.genome
        genome[: len(self), STEERING:] = self._checked(parameters).reshape(-1, 2)
        return self.from_genome(genome)

    def compiled_parameters(self) -> RuleLanes:
        lanes = RuleLanes.new()
        load_genome(lanes, self.genome)
        return lanes

    def firings(self, inputs: Floats) -> list[Firing]:
        """None while nothing is in range, since tracing alone then decides."""
        ranges = inputs[:DIRECTIONS, None]
        lanes = self.compiled_parameters()
        strengths = (lanes["offsets"] + lanes["slopes"] * ranges).prod(axis=0)
        found = []
        for strength, (given, steering, speed) in zip(strengths, self.rules, strict=False):
            clause = ", ".join(f"{name} {label}" for name, label in given.items()) or "anything"
            found.append(Firing(strength, clause, f"steering {steering:+.2f}, speed {speed:.2f}"))
        return found if ranges.min() < 1 else []
