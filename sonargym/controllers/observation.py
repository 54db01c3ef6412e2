"""The layout of a raw observation: the ranges, then these fields, then (if timed) each range's age.

Goal seeking adds the goal's bearing and distance at the end.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from sonargym.arguments import number_array
from sonargym.compiled import Floats, kernel
from sonargym.errors import InputError
from sonargym.plane import Pose, clip, step_between
from sonargym.robots.description import Robot
from sonargym.robots.scan import Scan, take_scan

SPEED, FORWARD, LEFTWARD, TURN = range(4)
MOTION_FIELDS = 4
GOAL_BEARING, GOAL_DISTANCE = -2, -1
MAX_GOAL_DISTANCE = 1500.0  # m; no world is longer from corner to corner
MAX_AGE = 10.0  # s
MAX_STEP_SECONDS = (
    4.0  # a real robot's period can run late, but no step is longer than this at top speed
)


def bounds(robot: Robot, timed: bool) -> tuple[Floats, Floats]:
    """The lowest and the highest raw observation."""
    sensors, step = len(robot.sonar.sensors), MAX_STEP_SECONDS * robot.max_speed
    low = [0.0] * sensors + [0.0, -step, -step, -math.pi] + [0.0] * sensors * timed
    high = (
        [robot.sonar.max_range] * sensors
        + [robot.max_speed, step, step, math.pi]
        + [MAX_AGE] * sensors * timed
    )
    return np.array(low, np.float32), np.array(high, np.float32)


def goal_bounds(robot: Robot, timed: bool) -> tuple[Floats, Floats]:
    """The lowest and the highest observation of goal seeking."""
    low, high = bounds(robot, timed)
    return np.array([*low, -math.pi, 0.0], np.float32), np.array(
        [*high, math.pi, MAX_GOAL_DISTANCE], np.float32
    )


@kernel
def single(value: float) -> float:
    """A number at the precision that observations and actions have."""
    return np.float64(np.float32(value))


@kernel
def observe(
    ranges: Floats,
    ages: Floats,
    speed: float,
    before: Pose,
    now: Pose,
    limits: Floats,
    observation: Floats,
) -> None:
    """Fill in a raw observation from a reading and the odometry before it. `limits` is `bounds`, stacked."""
    sensors = len(ranges)
    step = step_between(before, now)
    for sensor in range(sensors):
        observation[sensor] = ranges[sensor]
    observation[sensors + SPEED] = speed
    observation[sensors + FORWARD], observation[sensors + LEFTWARD], observation[sensors + TURN] = (
        step
    )
    for sensor in range(limits.shape[1] - sensors - MOTION_FIELDS):
        observation[sensors + MOTION_FIELDS + sensor] = ages[sensor]
    for index in range(limits.shape[1]):
        observation[index] = clip(observation[index], limits[0, index], limits[1, index])


@kernel
def scan_observation(scan: Scan, observation: Floats) -> None:
    """Take a raw observation into a scan. It may be timed, but must not end with a goal."""
    sensors = len(scan.readings)
    motion = observation[sensors:]
    step = Pose(1.0 * motion[FORWARD], 1.0 * motion[LEFTWARD], 1.0 * motion[TURN])
    ages = motion[MOTION_FIELDS:]
    take_scan(scan, observation, ages, step, 1.0 * motion[SPEED])


def checked_raw(observation: ArrayLike, robot: Robot) -> Floats:
    """An observation as kernels take it, if it is a raw one from that robot."""
    values = np.ascontiguousarray(number_array("the observation", observation), np.float32)
    sensors = len(robot.sonar.sensors)
    if values.shape not in ((sensors + MOTION_FIELDS,), (2 * sensors + MOTION_FIELDS,)):
        raise InputError(
            f"an observation of shape {values.shape} is not the ranges of the robot {robot.name!r}"
        )
    if not np.isfinite(values).all():
        raise InputError("the observation holds a NaN or an infinity")
    return values
