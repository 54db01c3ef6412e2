"""Dead reckoning, and each sensor's latest range placed where it was measured.

Points and directions are complex numbers, x + iy, in the odometry's frame.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Record, Records, kernel, layout, new_record
from sonargym.plane import Pose, scaled, size
from sonargym.robots.description import Robot

# `travel` is how far a point of the hull has moved (m), by driving or by turning.
FRAME = layout(
    "mirror period radius min_range max_range half_cone heading speed travel",
    "steps",
    at="c16",
    facing="c16",
)
# A sensor sits at `mount` on the robot, facing `bearing`. It fired from `origin` along `axis`,
# `age` seconds ago. A reading `is_fresh` if the scan before did not have it.
READING = layout("range age", "is_fresh", mount="c16", bearing="c16", origin="c16", axis="c16")


class Scan(NamedTuple):
    frame: Record
    readings: Records


def build_scan(robot: Robot, mirror: float = 1.0) -> Scan:
    """With a `mirror` of -1, left and right are swapped."""
    sonar = robot.sonar
    frame = new_record(
        FRAME,
        mirror=mirror,
        period=robot.period,
        radius=robot.radius,
        min_range=1.001 * sonar.min_range + sonar.resolution / 2,  # up to here, "this near or nearer"
        max_range=0.999 * sonar.max_range,  # from here on, no echo
        half_cone=math.radians(sonar.cone_deg / 2),
    )
    x, y, angle = robot.mounts.T
    readings = np.zeros(len(x), READING)
    readings["mount"] = x + 1j * mirror * y
    readings["bearing"] = np.exp(1j * mirror * angle)
    return Scan(frame, readings)


@kernel
def reset_scan(scan: Scan) -> None:
    frame = scan.frame
    frame.at = 0j
    frame.heading = frame.speed = frame.travel = 0.0
    frame.steps = 0


@kernel
def take_scan(scan: Scan, ranges: Floats, ages: Floats, step: Pose, speed: float) -> None:
    """Take in a control period's readings and the odometry's `step`. If `ages` is empty, each is 0."""
    frame, readings = scan
    for sensor in range(len(readings)):
        reading = readings[sensor]
        age = 1.0 * ages[sensor] if len(ages) else 0.0
        has_only_aged = age >= max(reading.age + 0.5 * frame.period, 0.999 * frame.period)
        reading.is_fresh = frame.steps == 0 or not has_only_aged
        reading.age = age
    place_readings(scan, ranges, step, speed, step.heading / frame.period)


@kernel
def place_readings(scan: Scan, ranges: Floats, step: Pose, speed: float, turn_rate: float) -> None:
    """Move on by `step`, and place each fresh reading where the robot was, going by its age."""
    frame, readings = scan
    moved = complex(step.x, frame.mirror * step.y)
    mean_speed = 0.5 * (frame.speed + speed)
    frame.at += moved * cmath.rect(1.0, frame.heading)
    frame.heading += frame.mirror * step.heading
    frame.facing = cmath.rect(1.0, frame.heading)
    frame.speed = speed
    frame.travel += size(moved) + frame.radius * abs(step.heading)
    frame.steps += 1
    for sensor in range(len(readings)):
        reading = readings[sensor]
        if reading.is_fresh:
            turned = frame.mirror * turn_rate * reading.age
            half_turn_back = cmath.rect(1.0, -0.5 * turned) if turned else 1 + 0j
            chord = frame.facing * half_turn_back
            facing = chord * half_turn_back
            reading.origin = frame.at - scaled(chord, mean_speed * reading.age) + facing * reading.mount
            reading.axis = facing * reading.bearing
            reading.range = ranges[sensor]
