"""`pid`: a classical wall follower, on the same perception and with the same recovery as the fuzzy ones.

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
from sonargym.controllers.perception.senses import PerceptionSettings, Senses, build_senses, forget, perceive
from sonargym.controllers.recovery import FOLLOWING, RECOVERY, recover, restart_recovery
from sonargym.controllers.setup import WallSetup
from sonargym.plane import clip, wrap


@dataclass(frozen=True)
class Gains:
    """From benchmarks/tune_pid.py. They are in the units of `Loops`, and so suit any robot and setup."""

    margin: float = -0.021  # wall distances that are added to the one that is asked for
    near: float = 1.753  # rad of approach per length of error, when too near the wall
    far: float = 2.173  # and when too far
    integral: float = 0.051  # rad per length and time
    windup: float = 0.076  # rad that the integral adds at most
    approach: float = 0.641  # rad at most
    left: float = 2.353  # turn rate per rad of error, away from the wall
    right: float = 1.798  # and towards it
    derivative: float = 0.0
    concave: float = 0.0  # of the wall's rate of turn is fed forward, where it turns away from its side
    convex: float = 0.455  # and where it turns towards it
    smoothing: float = 0.638  # the time constant of that rate
    effort: float = 2.292  # of the top turn rate can be asked for at top speed
    slowing: float = 0.856  # of the top speed is lost per top turn rate beyond that
    crawl: float = 0.0  # of the top speed is always kept
    headway: float = 1.247  # the time to what lies ahead
    speeding: float = 1.312  # acceleration per error in speed, when too slow
    braking: float = 3.089  # and when too fast


GAINS = Gains()
PERCEPTION = PerceptionSettings(
    lookahead=0.535,
    corner_radius=1.316,
    room_share=1.27,
    depth_share=0.498,
    ahead_share=1.106,
    overhang=0.124,
    blind_overhang=0.0,
    run_on=0.314,
)

# The units of length (m) and time (s), the gains, and the loops' memory.
LOOPS = layout(
    "length time " + " ".join(gain.name for gain in fields(Gains)) + " error_sum last_error direction wall_rate",
    "is_tracking",
)


class PidPilot(NamedTuple):
    senses: Senses
    loops: Record
    recovery: Record


def build_pid_pilot(setup: WallSetup, gains: Gains, perception: PerceptionSettings) -> PidPilot:
    """The length lies between the turning radius and the wall's offset. The time is that of driving it."""
    robot = setup.robot
    length = math.sqrt(setup.offset * setup.top_speed / robot.max_turn_rate)
    time = max(length / setup.top_speed, 3 * robot.period)
    loops = new_record(LOOPS, length=time * setup.top_speed, time=time, **asdict(gains))
    recovery = new_record(RECOVERY, enabled=True, max_turn_rate=robot.max_turn_rate)
    return PidPilot(build_senses(setup, perception), loops, recovery)


@kernel
def restart_pid(pilot: PidPilot) -> None:
    forget(pilot.senses)
    pilot.loops.is_tracking = False
    restart_recovery(pilot.recovery)


@kernel
def steer_pid(pilot: PidPilot, observation: Floats) -> tuple[float, float]:
    """The action for a raw observation: acceleration and turn rate, in [-1, 1]."""
    frame, view, loops = pilot.senses.scan.frame, pilot.senses.wall_view, pilot.loops
    perceive(pilot.senses, observation)
    turn = _turn_rate(loops, frame, view) / pilot.recovery.max_turn_rate
    acceleration = _acceleration(loops, frame, view, abs(turn))
    acceleration, turn = recover(pilot.recovery, frame, view, clip(acceleration, -1.0, 1.0), clip(turn, -1.0, 1.0))
    loops.is_tracking = view.found and pilot.recovery.mode == FOLLOWING
    return clip(acceleration, -1.0, 1.0), frame.mirror * clip(turn, -1.0, 1.0)


@kernel
def _turn_rate(loops: Record, frame: Record, view: Record) -> float:
    """In rad/s, away from the wall."""
    step, direction = frame.period / loops.time, frame.heading + view.angle
    offset = (view.right - (1.0 + loops.margin) * frame.wall_distance) / loops.length
    if not loops.is_tracking:
        loops.error_sum, loops.wall_rate, loops.direction = 0.0, 0.0, direction
    loops.error_sum = clip(loops.error_sum + loops.integral * offset * step, -loops.windup, loops.windup)
    approach = (loops.far if offset > 0.0 else loops.near) * offset + loops.error_sum
    error = view.angle - clip(approach, -loops.approach, loops.approach)
    change = wrap(error - loops.last_error) / step if loops.is_tracking else 0.0
    loops.wall_rate += (wrap(direction - loops.direction) - step * loops.wall_rate) / (step + loops.smoothing)
    loops.direction, loops.last_error = direction, error
    proportional = (loops.left if error > 0.0 else loops.right) * error
    bend = (loops.concave if loops.wall_rate > 0.0 else loops.convex) * loops.wall_rate
    return (proportional + loops.derivative * change + bend) / loops.time


@kernel
def _acceleration(loops: Record, frame: Record, view: Record, effort: float) -> float:
    """As a share of the robot's most. `effort` is the turn rate that is asked for, as a share of the most."""
    share = min(1.0 - loops.slowing * (effort - loops.effort), view.room / (loops.headway * loops.length))
    error = clip(share, loops.crawl, 1.0) * frame.top_speed - frame.speed
    rate = min((loops.speeding if error > 0.0 else loops.braking) / loops.time, 1.0 / frame.period)
    return rate * error / frame.acceleration


class PidFollower:
    """The agent."""

    observation = "timed"

    def __init__(self, setup: WallSetup, gains: Gains = GAINS, perception: PerceptionSettings = PERCEPTION) -> None:
        self.setup, self.gains, self.perception = setup, gains, perception
        self.pilot = build_pid_pilot(setup, gains, perception)

    def agent(self, setup: WallSetup | None = None) -> "PidFollower":
        """A new one with the same gains, for that setup."""
        return PidFollower(setup or self.setup, self.gains, self.perception)

    @property
    def interventions(self) -> int:
        return int(self.pilot.recovery["interventions"])

    def reset(self) -> None:
        restart_pid(self.pilot)

    def act(self, observation: ArrayLike) -> Floats:
        return np.array(steer_pid(self.pilot, checked_raw(observation, self.setup.robot)), np.float32)
