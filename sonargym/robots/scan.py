"""Dead reckoning, and each sensor's latest range placed where it was measured.

Points and directions are complex numbers, x + iy, in the odometry's frame.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, kernel
from sonargym.plane import Pose, scaled, size
from sonargym.records import Record, Records
from sonargym.robots.description import Robot


class Estimate(Record):
    """The robot's state by dead reckoning, and the constants that it is worked out with."""

    mirror: float  # -1 swaps left and right
    period: float  # s
    radius: float  # m
    min_range: float  # m; a reading up to this means "this near or nearer"
    max_range: float  # m; a reading from this on means "no echo"
    half_cone: float  # rad
    at: complex  # m
    heading: float  # rad, not wrapped
    facing: complex  # the heading as a unit vector
    speed: float  # m/s
    travel: float  # m that a point of the hull has moved, by driving or by turning
    steps: int  # since the reset


class RangeReading(Record):
    """One sensor's latest range."""

    mount: complex  # m; the sensor's place in the robot's frame
    bearing: complex  # its direction in the robot's frame
    origin: complex  # m; where it fired from
    axis: complex  # the direction that it fired in
    range: float  # m
    age: float  # s since it fired
    is_fresh: bool  # the scan before did not have this reading


class Scan(NamedTuple):
    estimate: Estimate
    readings: Records[RangeReading]


def build_scan(robot: Robot, mirror: float = 1.0) -> Scan:
    """With a `mirror` of -1, left and right are swapped."""
    sonar = robot.sonar
    estimate = Estimate.new(
        mirror=mirror,
        period=robot.period,
        radius=robot.radius,
        min_range=1.001 * sonar.min_range + sonar.resolution / 2,
        max_range=0.999 * sonar.max_range,
        half_cone=math.radians(sonar.cone_deg / 2),
    )
    x, y, angle = robot.mounts.T
    readings = RangeReading.array(len(x))
    readings["mount"] = x + 1j * mirror * y
    readings["bearing"] = np.exp(1j * mirror * angle)
    return Scan(estimate, readings)


@kernel
def reset_scan(scan: Scan) -> None:
    """Begin dead reckoning anew, at rest at the origin."""
    estimate = scan.estimate
    estimate.at = 0j
    estimate.heading = 0.0
    estimate.speed = 0.0
    estimate.travel = 0.0
    estimate.steps = 0


@kernel
def take_scan(scan: Scan, ranges: Floats, ages: Floats, step: Pose, speed: float) -> None:
    """Take in a control period's readings.

    Args:
        ranges: m, for each sensor.
        ages: s, for each sensor; if it is empty, each is 0.
        step: The odometry's, since the last period.
        speed: m/s.
    """
    estimate, readings = scan
    for sensor in range(len(readings)):
        reading = readings[sensor]
        age = 1.0 * ages[sensor] if len(ages) else 0.0
        has_only_aged = age >= max(reading.age + 0.5 * estimate.period, 0.999 * estimate.period)
        reading.is_fresh = estimate.steps == 0 or not has_only_aged
        reading.age = age
    place_readings(scan, ranges, step, speed, step.heading / estimate.period)


@kernel
def place_readings(scan: Scan, ranges: Floats, step: Pose, speed: float, turn_rate: float) -> None:
    """Move on by `step`, and place each fresh reading where the robot was, going by its age.

    Args:
        ranges: m, for each sensor.
        step: The odometry's since the last call, m and rad.
        speed: m/s.
        turn_rate: rad/s.
    """
    estimate, readings = scan
    moved = complex(step.x, estimate.mirror * step.y)
    mean_speed = 0.5 * (estimate.speed + speed)
    estimate.at += moved * cmath.rect(1.0, estimate.heading)
    estimate.heading += estimate.mirror * step.heading
    estimate.facing = cmath.rect(1.0, estimate.heading)
    estimate.speed = speed
    estimate.travel += size(moved) + estimate.radius * abs(step.heading)
    estimate.steps += 1
    for sensor in range(len(readings)):
        reading = readings[sensor]
        if reading.is_fresh:
            turned = estimate.mirror * turn_rate * reading.age
            half_turn_back = cmath.rect(1.0, -0.5 * turned) if turned else 1 + 0j
            chord = estimate.facing * half_turn_back
            facing = chord * half_turn_back
            reading.origin = (
                estimate.at - scaled(chord, mean_speed * reading.age) + facing * reading.mount
            )
            reading.axis = facing * reading.bearing
            reading.range = ranges[sensor]
