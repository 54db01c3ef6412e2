"""`pid`: a classical wall follower, with the perception, recovery and safety filter of the fuzzy ones.

An outer PI loop turns the error in distance into an angle of approach. An inner PD loop steers to that
angle, and feeds the wall's own bend forward. The speed falls as the steering nears its limit.
"""

import math
from dataclasses import asdict, dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sonargym.compiled import Floats, Record, kernel, layout, new_record
from sonargym.controllers.observation import checked_raw
from sonargym.controllers.perception.senses import (
    PerceptionSettings,
    Senses,
    build_senses,
    forget,
    perceive,
)
from sonargym.controllers.recovery import build_recovery, recover, reset_recovery
from sonargym.controllers.safety import (
    ActionFilter,
    build_action_filter,
    filter_after,
    reset_filter,
    safety_actions,
)
from sonargym.controllers.setup import WallSetup
from sonargym.plane import clip, wrap


@dataclass(frozen=True)
class Gains:
    """From benchmarks/tune_pid.py. They are in the units of `Loops`, and so suit any robot and setup."""

    margin: float = -0.02  # wall distances that are added to the one that is asked for
    near: float = 2.311  # rad of approach per length of error, when too near the wall
    far: float = 2.592  # and when too far
    integral: float = 0.131  # rad per length and time
    windup: float = 0.13  # rad that the integral adds at most
    approach: float = 0.686  # rad at most
    left: float = 2.067  # turn rate per rad of error, away from the wall
    right: float = 2.323  # and towards it
    derivative: float = 0.0
    concave: float = (
        0.041  # of the wall's rate of turn is fed forward, where it turns away from its side
    )
    convex: float = 0.189  # and where it turns towards it
    smoothing: float = 0.848  # the time constant of that rate
    effort: float = 1.543  # of the top turn rate can be asked for at top speed
    slowing: float = 0.405  # of the top speed is lost per top turn rate beyond that
    crawl: float = 0.02  # of the top speed is always kept
    speeding: float = 1.752  # acceleration per error in speed, when too slow
    braking: float = 2.543  # and when too fast


GAINS = Gains()
PERCEPTION = PerceptionSettings(near=0.319, far=1.013, lookahead=0.166)

# The units of length (m) and time (s), the robot's limits, the loops' memory, and the gains.
LOOPS = layout(
    "length time max_turn_rate max_acceleration error_sum last_error direction wall_rate "
    + " ".join(gain.name for gain in fields(Gains)),
    "is_tracking",
)


class PidPilot(NamedTuple):
    senses: Senses
    loops: Record
    recovery: Record
    safety: ActionFilter


def build_pid_pilot(setup: WallSetup, gains: Gains, perception: PerceptionSettings) -> PidPilot:
    """The length lies between the turning radius and the wall's offset. The time is that of driving it."""
    robot = setup.robot
    length = math.sqrt(setup.offset * setup.top_speed / robot.max_turn_rate)
    time = max(length / setup.top_speed, 3 * robot.period)
    loops = new_record(LOOPS, length=time * setup.top_speed, time=time, **asdict(gains))
    loops["max_turn_rate"] = robot.max_turn_rate
    loops["max_acceleration"] = robot.max_acceleration
    return PidPilot(
        build_senses(setup, perception),
        loops,
        build_recovery(setup, True),
        build_action_filter(setup),
    )


@kernel
def restart_pid(pilot: PidPilot) -> None:
    forget(pilot.senses)
    pilot.loops.is_tracking = False
    reset_recovery(pilot.recovery)
    reset_filter(pilot.safety)


@kernel
def steer_pid(pilot: PidPilot, observation: Floats) -> tuple[float, float]:
    """The action for a raw observation: acceleration and turn rate, in [-1, 1]."""
    senses = pilot.senses
    estimate = senses.scan.estimate
    state = senses.state[0]
    perceive(senses, observation)
    turn = _turn_rate(pilot.loops, estimate, state.scale, state.wall) / pilot.loops.max_turn_rate
    acceleration = _acceleration(pilot.loops, estimate, state.scale, abs(turn))
    acceleration, turn = recover(pilot.recovery, senses, acceleration, turn)
    pilot.loops.is_tracking = state.wall.found and not pilot.recovery.is_active
    return filter_after(pilot.safety, observation, acceleration, estimate.mirror * turn)


@kernel
def _turn_rate(loops: Record, estimate: Record, scale: Record, view: Record) -> float:
    """In rad/s, away from the wall."""
    step, direction = estimate.period / loops.time, estimate.heading + view.angle
    offset = (view.right - (1.0 + loops.margin) * scale.wall_distance) / loops.length
    if not loops.is_tracking:
        loops.error_sum, loops.wall_rate, loops.direction = 0.0, 0.0, direction
    loops.error_sum = clip(
        loops.error_sum + loops.integral * offset * step, -loops.windup, loops.windup
    )
    approach = (loops.far if offset > 0.0 else loops.near) * offset + loops.error_sum
    error = view.angle - clip(approach, -loops.approach, loops.approach)
    change = wrap(error - loops.last_error) / step if loops.is_tracking else 0.0
    loops.wall_rate += (wrap(direction - loops.direction) - step * loops.wall_rate) / (
        step + loops.smoothing
    )
    loops.direction, loops.last_error = direction, error
    proportional = (loops.left if error > 0.0 else loops.right) * error
    bend = (loops.concave if loops.wall_rate > 0.0 else loops.convex) * loops.wall_rate
    return (proportional + loops.derivative * change + bend) / loops.time


@kernel
def _acceleration(loops: Record, estimate: Record, scale: Record, effort: float) -> float:
    """As a share of the robot's most. `effort` is the turn rate that is asked for, as a share of the most."""
    share = 1.0 - loops.slowing * (effort - loops.effort)
    error = clip(share, loops.crawl, 1.0) * scale.top_speed - estimate.speed
    rate = min(
        (loops.speeding if error > 0.0 else loops.braking) / loops.time, 1.0 / estimate.period
    )
    return rate * error / loops.max_acceleration


class PidFollower:
    """The agent."""

    observation = "timed"

    def __init__(
        self, setup: WallSetup, gains: Gains = GAINS, perception: PerceptionSettings = PERCEPTION
    ) -> None:
        self.setup, self.gains, self.perception = setup, gains, perception
        self.pilot = build_pid_pilot(setup, gains, perception)

    def agent(self, setup: WallSetup | None = None) -> "PidFollower":
        """A new one with the same gains, for that setup."""
        return PidFollower(setup or self.setup, self.gains, self.perception)

    @property
    def interventions(self) -> int:
        return int(self.pilot.recovery["interventions"])

    @property
    def safety_actions(self) -> int | None:
        return safety_actions(self.pilot.safety)

    def reset(self) -> None:
        restart_pid(self.pilot)

    def act(self, observation: ArrayLike) -> Floats:
        return np.array(
            steer_pid(self.pilot, checked_raw(observation, self.setup.robot)), np.float32
        )
