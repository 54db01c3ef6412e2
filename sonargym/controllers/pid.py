"""`pid`: a classical wall follower, with the perception, recovery and filter of the fuzzy ones.

An outer PI loop turns the error in distance into an angle of approach. An inner PD loop steers to
that angle, and feeds the wall's own bend forward. The speed falls as the steering nears its limit.
"""

import math
from collections.abc import Mapping
from typing import ClassVar

from sonargym.compiled import Floats, kernel
from sonargym.controllers.controller import Controller
from sonargym.controllers.policy import Policy
from sonargym.plane import clip, wrap
from sonargym.records import Record
from sonargym.tasks.wall.perception.settings import WallPerceptionSettings
from sonargym.tasks.wall.task import WallSetup

# From benchmarks/tune_pid.py:
GAINS: tuple[float, ...] = (-0.018, 2.394, 2.784, 0.115, 0.13, 0.643, 2.181, 2.376, 0.0)
GAINS += (0.049, 0.123, 1.058, 1.586, 0.348, 0.0, 1.82, 2.48)
PERCEPTION = WallPerceptionSettings(near=0.317, far=0.984, lookahead=0.187)


class Gains(Record):
    """In the length and time of `Loops`, so they suit any robot and settings."""

    margin: float  # wall distances that are added to the one that is asked for
    near: float  # rad of approach per length of error, when too near the wall
    far: float  # rad of approach per length of error, when too far from it
    integral: float  # rad per length and time
    windup: float  # rad that the integral adds at most
    approach: float  # rad at most
    left: float  # turn rate per rad of error, away from the wall
    right: float  # turn rate per rad of error, towards the wall
    derivative: float
    concave: float  # of the wall's rate of turn is fed forward, in a concave bend
    convex: float  # of the wall's rate of turn is fed forward, in a convex bend
    smoothing: float  # the time constant of that rate
    effort: float  # of the top turn rate can be asked for at top speed
    slowing: float  # of the top speed is lost per top turn rate beyond `effort`
    crawl: float  # of the top speed is always kept
    speeding: float  # acceleration per error in speed, when too slow
    braking: float  # acceleration per error in speed, when too fast


class Loops(Record):
    length: float  # m, the unit of the gains
    time: float  # s, the unit of the gains
    period: float  # s
    wall_distance: float  # m
    top_speed: float  # m/s
    max_turn_rate: float  # rad/s
    max_acceleration: float  # m/s²
    error_sum: float  # rad
    last_error: float  # rad
    direction: float  # rad; the wall's, by odometry
    wall_rate: float  # rad per time
    was_found: bool  # the wall, in the last period


@kernel
def _turn_rate(
    gains: Gains, loops: Loops, distance: float, angle: float, heading: float, is_tracking: bool
) -> float:
    """In rad/s, away from the wall. Unless it `is_tracking`, the loops' memory is out of date."""
    step = loops.period / loops.time
    direction = heading + angle
    offset = (distance - (1.0 + gains.margin) * loops.wall_distance) / loops.length
    if not is_tracking:
        loops.error_sum = 0.0
        loops.wall_rate = 0.0
        loops.direction = direction
    error_sum = loops.error_sum + gains.integral * offset * step
    loops.error_sum = clip(error_sum, -gains.windup, gains.windup)
    approach = (gains.far if offset > 0.0 else gains.near) * offset + loops.error_sum
    error = angle - clip(approach, -gains.approach, gains.approach)
    change = wrap(error - loops.last_error) / step if is_tracking else 0.0
    surprise = wrap(direction - loops.direction) - step * loops.wall_rate
    loops.wall_rate += surprise / (step + gains.smoothing)
    loops.direction = direction
    loops.last_error = error
    proportional = (gains.left if error > 0.0 else gains.right) * error
    bend = (gains.concave if loops.wall_rate > 0.0 else gains.convex) * loops.wall_rate
    return (proportional + gains.derivative * change + bend) / loops.time


@kernel
def _acceleration(gains: Gains, loops: Loops, speed: float, effort: float) -> float:
    """As a share of the most. `effort` is the turn rate that is asked for, as such a share."""
    share = 1.0 - gains.slowing * (effort - gains.effort)
    error = clip(share, gains.crawl, 1.0) * loops.top_speed - speed
    rate = min((gains.speeding if error > 0.0 else gains.braking) / loops.time, 1.0 / loops.period)
    return rate * error / loops.max_acceleration


class Pid(Policy):
    inputs = ("distance", "angle", "heading", "speed", "found", "recovering")
    bounds: ClassVar[Mapping[str, tuple[float, float]]] = {
        "margin": (-0.2, 0.3),
        "near": (0, 4),
        "far": (0, 4),
        "integral": (0, 0.5),
        "windup": (0, 0.3),
        "approach": (0.1, 1.4),
        "left": (0.3, 5),
        "right": (0.3, 5),
        "derivative": (0, 1),
        "concave": (0, 1.2),
        "convex": (0, 1.2),
        "smoothing": (0, 1.5),
        "effort": (0.2, 3),
        "slowing": (0, 2),
        "crawl": (0, 0.8),
        "speeding": (0.3, 4),
        "braking": (0.3, 4),
    }

    @staticmethod
    def act(parameters: Gains, state: Loops, inputs: Floats) -> tuple[float, float]:
        distance, angle, heading, speed, found, recovering = inputs
        is_tracking = state.was_found and not recovering
        state.was_found = found > 0.0
        turn_rate = _turn_rate(parameters, state, distance, angle, heading, is_tracking)
        turn = turn_rate / state.max_turn_rate
        return _acceleration(parameters, state, speed, abs(turn)), turn

    @staticmethod
    def reset(state: Loops) -> None:
        state.was_found = False

    def compiled_parameters(self) -> Gains:
        return Gains.new(**dict(zip(self.bounds, self.parameters, strict=True)))

    def new_state(self, task: WallSetup) -> Loops:  # type: ignore[override]
        """The unit of length lies between the turning radius and the wall's offset."""
        robot = task.robot
        length = math.sqrt(task.offset * task.top_speed / robot.max_turn_rate)
        time = max(length / task.top_speed, 3 * robot.period)
        return Loops.new(
            length=time * task.top_speed,
            time=time,
            period=robot.period,
            wall_distance=task.wall_distance,
            top_speed=task.top_speed,
            max_turn_rate=robot.max_turn_rate,
            max_acceleration=robot.max_acceleration,
        )


def pid_controller() -> Controller:
    """The shipped `pid`."""
    return Controller(Pid(GAINS), WallSetup.of(), PERCEPTION)
