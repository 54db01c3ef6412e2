"""The simplified fuzzy controller of Hashimoto, Kojima and Kubota (eqs. 1-3), with target tracing.

Input s_j is the range in direction j over the reach, in [0, 1]. It is `near` to the degree 1 - s_j
and `far` to the degree s_j. A rule fires with the product μ of its degrees, and each output is
Σ μ·w / Σ μ. The rules have the more say the nearer the nearest obstacle is: with m = min(s),

    steering = m · clip(bearing / 30°) + (1 - m) · fuzzy steering
    speed    = m                       + (1 - m) · fuzzy speed
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sonargym.arguments import checked, number_array
from sonargym.compiled import Floats, Ints, Record, kernel, layout, new_record, simd_kernel
from sonargym.controllers.fuzzy import Variable
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.observation import GOAL_BEARING, goal_bounds, single
from sonargym.controllers.safety import (
    build_action_filter,
    filter_after,
    reset_filter,
    safety_actions,
)
from sonargym.errors import InputError
from sonargym.plane import clip

DIRECTIONS = 8
ANGLES_DEG = np.linspace(-90, 90, DIRECTIONS)
INPUTS = tuple(Variable(f"s{j}", 0.0, 1.0, ("near", "far")) for j in range(DIRECTIONS))
REACH = 1.2  # m, at the seeker's size
FULL_STEERING = math.radians(30)  # the bearing at which tracing steers as hard as it can
SECTOR_DEG = (
    13.0  # a direction takes the shortest range of the sensors that are within this angle of it
)
MAX_STAND_IN_DEG = 46.0  # if there are none, the nearest sensor stands in

# A genome has a row for each rule: whether it is valid, a gene for each input, and the two outputs.
MAX_RULES = 10
VALID, STEERING, SPEED = 0, 1 + DIRECTIONS, 2 + DIRECTIONS
GENES = 3 + DIRECTIONS
LABELS = ("any", *INPUTS[0].labels)
ANY, NEAR, FAR = range(len(LABELS))

# A genome laid out for SIMD: rule i holds of input j to the degree offsets[j, i] + slopes[j, i] * s[j].
LANES = 16
PILOT = layout(
    "reach",
    s=("f8", DIRECTIONS),
    offsets=("f8", (DIRECTIONS, LANES)),
    slopes=("f8", (DIRECTIONS, LANES)),
    steerings=("f8", LANES),
    speeds=("f8", LANES),
)


class GoalRule(NamedTuple):
    """`near` or `far` for the inputs that matter; steering in [-1, 1], left positive; speed in [0, 1]."""

    given: dict[str, str]
    steering: float
    speed: float

    def __str__(self) -> str:
        given = (
            " and ".join(f"{name} is {label}" for name, label in self.given.items()) or "anything"
        )
        return f"IF {given} THEN steering is {self.steering:+.2f} and speed is {self.speed:.2f}"


@dataclass(frozen=True)
class GoalController:
    """What a controller file holds. `setup` is what it was made for; it can be run with another."""

    rules: tuple[GoalRule, ...]
    setup: GoalSetup
    origin: dict[str, Any] = field(default_factory=dict)
    safety: bool = False  # whether the safety filter stands behind the rules

    def __str__(self) -> str:
        return "\n".join(map(str, self.rules))

    @property
    def genome(self) -> Floats:
        genome = np.zeros((MAX_RULES, GENES))
        for row, (given, steering, speed) in enumerate(self.rules):
            genome[row] = (
                1,
                *(LABELS.index(given.get(each.name, "any")) for each in INPUTS),
                steering,
                speed,
            )
        return genome

    @checked
    def agent(self, setup: GoalSetup | None = None) -> "GoalSeeker":
        return GoalSeeker(self, setup or self.setup)


def rules_of(genome: Floats) -> Iterator[GoalRule]:
    """A genome's valid rules."""
    for valid, *genes, steering, speed in genome.tolist():
        if valid:
            given = {
                each.name: LABELS[int(gene)]
                for each, gene in zip(INPUTS, genes, strict=True)
                if gene != ANY
            }
            yield GoalRule(given, steering, speed)


def new_pilot(setup: GoalSetup) -> Record:
    return new_record(PILOT, reach=min(REACH * setup.size, setup.robot.sonar.max_range))


def sensor_sources(setup: GoalSetup) -> Ints:
    """Pairs of a direction and a sensor that looks that way, shape (n, 2)."""
    apart = np.abs((np.degrees(setup.robot.mounts[:, 2]) - ANGLES_DEG[:, None] + 180) % 360 - 180)
    least = apart.min(axis=1, keepdims=True)
    if least.max() > MAX_STAND_IN_DEG:
        raise InputError(
            f"robot {setup.robot.name!r} has no sensor within 45° of the direction {ANGLES_DEG[least.argmax()]:.0f}°, "
            "and a goal seeker has to see ahead and to both sides"
        )
    return np.ascontiguousarray(np.argwhere(apart <= np.maximum(least + 1e-6, SECTOR_DEG)))


@kernel
def load_genome(pilot: Record, genome: Floats) -> None:
    for rule in range(MAX_RULES):
        for j in range(DIRECTIONS):
            gene, valid = genome[rule, 1 + j], genome[rule, VALID]
            pilot.offsets[j, rule] = valid * (gene != FAR)
            pilot.slopes[j, rule] = valid * (gene == FAR) - valid * (gene == NEAR)
        pilot.steerings[rule], pilot.speeds[rule] = genome[rule, STEERING], genome[rule, SPEED]


@kernel
def as_input(pilot: Record, distance: float) -> float:
    """A range as s, at the precision of an observation."""
    return min(single(distance) * (1.0 / pilot.reach), 1.0)


@kernel
def look(pilot: Record, sources: Ints, ranges: Floats) -> None:
    """Set the inputs from the sensors' ranges."""
    for j in range(DIRECTIONS):
        pilot.s[j] = 1.0
    for pair in range(len(sources)):
        j, sensor = sources[pair, 0], sources[pair, 1]
        pilot.s[j] = min(pilot.s[j], as_input(pilot, ranges[sensor]))


@simd_kernel
def _infer(pilot: Record) -> tuple[float, float, float]:
    """Σ μ, Σ μ·steering and Σ μ·speed."""
    total = steering = speed = 0.0
    for rule in range(LANES):
        strength = 1.0
        for j in range(DIRECTIONS):
            strength *= pilot.offsets[j, rule] + pilot.slopes[j, rule] * pilot.s[j]
        total += strength
        steering += strength * pilot.steerings[rule]
        speed += strength * pilot.speeds[rule]
    return total, steering, speed


@kernel
def decide(pilot: Record, bearing: float) -> tuple[float, float]:
    """The action for the inputs: speed and turn rate, as float32. If no rule fires, tracing alone decides."""
    speed, steering, clear = 1.0, clip(single(bearing) / FULL_STEERING, -1.0, 1.0), 1.0
    for j in range(DIRECTIONS):
        clear = min(clear, pilot.s[j])
    if clear < 1.0:
        total, steerings, speeds = _infer(pilot)
        if total > 0.0:
            share = (1.0 - clear) / total
            speed, steering = clear + share * speeds, clear * steering + share * steerings
    return single(speed), single(steering)


class GoalSeeker:
    """The agent. Only its safety filter, if it has one, has a memory."""

    def __init__(self, controller: GoalController, setup: GoalSetup) -> None:
        self.controller = controller
        self.setup = setup
        self.pilot, self._sources = new_pilot(setup), sensor_sources(setup)
        self._shapes = [goal_bounds(setup.robot, timed)[0].shape for timed in (False, True)]
        self._filter = build_action_filter(setup) if controller.safety else None
        self.observation = "timed" if controller.safety else "ranges"
        load_genome(self.pilot, controller.genome)

    @property
    def safety_actions(self) -> int | None:
        """In how many periods since the reset the safety filter has acted; None if it has none."""
        return safety_actions(self._filter)

    def reset(self) -> None:
        reset_filter(self._filter)

    def act(self, observation: ArrayLike) -> Floats:
        values = np.ascontiguousarray(number_array("the observation", observation), np.float32)
        if values.shape not in self._shapes:
            name = self.setup.robot.name
            raise InputError(
                f"an observation of shape {values.shape} is not from the robot {name!r} seeking a goal"
            )
        if not np.isfinite(values).all():
            raise InputError("the observation holds a NaN or an infinity")
        look(self.pilot, self._sources, values)
        action = decide(self.pilot, values.item(GOAL_BEARING))
        return np.array(filter_after(self._filter, values[:GOAL_BEARING], *action), np.float32)
