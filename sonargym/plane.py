"""Plane geometry for kernels. Lengths in metres; angles in radians, counter-clockwise."""

import math
from typing import NamedTuple

from sonargym.compiled import kernel


class Pose(NamedTuple):
    """A place and a heading."""

    x: float
    y: float
    heading: float


@kernel
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def wrap(angle: float) -> float:
    """The same angle in [-π, π)."""
    return angle - 2.0 * math.pi * math.floor(angle / (2.0 * math.pi) + 0.5)


@kernel
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@kernel
def compose(pose: Pose, step: Pose) -> Pose:
    """Where a robot at `pose` ends after a `step` that is given in its own frame."""
    cos, sin = math.cos(pose.heading), math.sin(pose.heading)
    return Pose(
        pose.x + cos * step.x - sin * step.y,
        pose.y + sin * step.x + cos * step.y,
        pose.heading + step.heading,
    )


@kernel
def step_between(start: Pose, end: Pose) -> Pose:
    """The step that `compose` needs to get from `start` to `end`."""
    cos, sin = math.cos(start.heading), math.sin(start.heading)
    dx, dy = end.x - start.x, end.y - start.y
    return Pose(cos * dx + sin * dy, cos * dy - sin * dx, wrap(end.heading - start.heading))


@kernel
def arc(distance: float, turn: float) -> Pose:
    """The step along a circular arc of that length and change of heading."""
    half = 0.5 * turn
    chord = distance * math.sin(half) / half if abs(half) > 1e-9 else distance
    return Pose(chord * math.cos(half), chord * math.sin(half), turn)


@kernel
def between(start: Pose, end: Pose, share: float) -> Pose:
    """The pose a `share` of the way from `start` to `end`."""
    return Pose(
        start.x + share * (end.x - start.x),
        start.y + share * (end.y - start.y),
        start.heading + share * wrap(end.heading - start.heading),
    )


@kernel
def nearest_on_segment(x0: float, y0: float, x1: float, y1: float) -> tuple[float, float]:
    """The point of a segment that is nearest to the origin."""
    dx, dy = x1 - x0, y1 - y0
    share = clip(-(x0 * dx + y0 * dy) / (dx * dx + dy * dy + 1e-30), 0.0, 1.0)
    return x0 + share * dx, y0 + share * dy


@kernel
def squared(vector: complex) -> float:
    return vector.real * vector.real + vector.imag * vector.imag


@kernel
def size(vector: complex) -> float:
    """`abs`, without its slow care for overflow."""
    return length(vector.real, vector.imag)


@kernel
def scaled(vector: complex, factor: float) -> complex:
    return complex(factor * vector.real, factor * vector.imag)


@kernel
def unit(vector: complex) -> complex:
    return scaled(vector, 1.0 / (size(vector) + 1e-30))


@kernel
def seen_along(vector: complex, direction: complex) -> complex:
    """A vector's parts along a unit direction (real) and to the left of it (imaginary)."""
    return vector * direction.conjugate()
