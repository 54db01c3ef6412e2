"""The layout of a raw observation.

It has the ranges, the four fields of motion, each range's age if it is timed, and then the task's
own fields, if any.
"""

import math

import numpy as np

from sonargym.compiled import Floats, inline_kernel, kernel
from sonargym.plane import Pose, clip, step_between
from sonargym.robots.description import Robot
from sonargym.robots.scan import Scan, take_scan
from sonargym.tasks.task import Task

SPEED, FORWARD, LEFTWARD, TURN = range(4)
MOTION_FIELDS = 4
MAX_AGE = 10.0  # s
MAX_STEP_SECONDS = 4.0  # a real robot's period can run late; no step is longer at top speed


def reading_bounds(robot: Robot, is_timed: bool) -> Floats:
    """The lowest and the highest values of the fields before the task's own, shape (2, n).

    Args:
        robot: Has the ranges and the speeds.
        is_timed: Whether the ages are among the fields.
    """
    sensors = len(robot.sonar.sensors)
    step = MAX_STEP_SECONDS * robot.max_speed
    ranges = [(0.0, robot.sonar.max_range)] * sensors
    motion = [(0.0, robot.max_speed), (-step, step), (-step, step), (-math.pi, math.pi)]
    ages = [(0.0, MAX_AGE)] * sensors if is_timed else []
    return np.array(ranges + motion + ages, np.float32).T.copy()


def raw_bounds(task: Task, is_timed: bool) -> Floats:
    """The lowest and the highest raw observation, shape (2, n).

    Args:
        task: Has the robot, and perhaps fields of its own.
        is_timed: Whether the ages are among the fields.
    """
    fields = np.array(task.field_bounds, np.float32).reshape(-1, 2)
    return np.hstack([reading_bounds(task.robot, is_timed), fields.T])


@kernel
def single(value: float) -> float:
    """A number at the precision that observations and actions have."""
    return np.float64(np.float32(value))


@inline_kernel
def observe_reading(
    ranges: Floats,
    ages: Floats,
    speed: float,
    before: Pose,
    now: Pose,
    bounds: Floats,
    observation: Floats,
) -> None:
    """Fill in the fields before the task's own.

    Args:
        ranges: m, for each sensor.
        ages: s, for each sensor.
        speed: m/s.
        before: The odometry at the last step.
        now: The odometry at this step.
        bounds: From `reading_bounds`; they also say whether the observation is timed.
    """
    sensors = len(ranges)
    step = step_between(before, now)
    for sensor in range(sensors):
        observation[sensor] = ranges[sensor]
    observation[sensors + SPEED] = speed
    observation[sensors + FORWARD] = step.x
    observation[sensors + LEFTWARD] = step.y
    observation[sensors + TURN] = step.heading
    for sensor in range(bounds.shape[1] - sensors - MOTION_FIELDS):
        observation[sensors + MOTION_FIELDS + sensor] = ages[sensor]
    for index in range(bounds.shape[1]):
        observation[index] = clip(observation[index], bounds[0, index], bounds[1, index])


@kernel
def scan_observation(scan: Scan, observation: Floats) -> None:
    """Take a raw observation into a scan. It may be timed, but must lack the task's own fields."""
    motion = observation[len(scan.readings) :]
    step = Pose(single(motion[FORWARD]), single(motion[LEFTWARD]), single(motion[TURN]))
    take_scan(scan, observation, motion[MOTION_FIELDS:], step, single(motion[SPEED]))
