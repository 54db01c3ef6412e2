"""Plane geometry for kernels. Lengths in metres; angles in radians, counter-clockwise.

A vector is a complex number, x + iy.
"""

import math
from typing import NamedTuple

from sonargym.compiled import kernel


class Pose(NamedTuple):
    """A place and a heading."""

    x: float  # m
    y: float  # m
    heading: float  # rad


@kernel
def clip(value: float, low: float, high: float) -> float:
    """The nearest number within an interval.

    Args:
        value: Any number.
        low: The interval's lower end.
        high: Its upper end.
    """
    return min(max(value, low), high)


@kernel
def wrap(angle: float) -> float:
    """The same angle in [-π, π).

    Args:
        angle: In radians.
    """
    return angle - 2.0 * math.pi * math.floor(angle / (2.0 * math.pi) + 0.5)


@kernel
def length(x: float, y: float) -> float:
    """`math.hypot`, without its slow care for overflow.

    Args:
        x: A vector's first part.
        y: Its second part.
    """
    return math.sqrt(x * x + y * y)


@kernel
def compose(pose: Pose, step: Pose) -> Pose:
    """Where a robot ends after a step. The heading is not wrapped.

    Args:
        pose: Where it starts.
        step: Its motion, in the frame that it starts in.
    """
    cos = math.cos(pose.heading)
    sin = math.sin(pose.heading)
    return Pose(
        pose.x + cos * step.x - sin * step.y,
        pose.y + sin * step.x + cos * step.y,
        pose.heading + step.heading,
    )


@kernel
def step_between(start: Pose, end: Pose) -> Pose:
    """The step that `compose` needs to get from one pose to another, by the shorter turn.

    Args:
        start: The pose in whose frame the step is given.
        end: The pose that it leads to.
    """
    cos = math.cos(start.heading)
    sin = math.sin(start.heading)
    dx = end.x - start.x
    dy = end.y - start.y
    return Pose(cos * dx + sin * dy, cos * dy - sin * dx, wrap(end.heading - start.heading))


@kernel
def arc(distance: float, turn: float) -> Pose:
    """The step along a circular arc.

    Args:
        distance: The arc's length (m).
        turn: Its change of heading (rad).
    """
    half = 0.5 * turn
    towards = direction(half)
    chord = distance * towards.imag / half if abs(half) > 1e-9 else distance
    return Pose(chord * towards.real, chord * towards.imag, turn)


@kernel
def between(start: Pose, end: Pose, share: float) -> Pose:
    """A pose on the straight way between two others.

    Args:
        start: The pose at a share of 0.
        end: The pose at a share of 1.
        share: How much of the way has been gone.
    """
    return Pose(
        start.x + share * (end.x - start.x),
        start.y + share * (end.y - start.y),
        start.heading + share * wrap(end.heading - start.heading),
    )


@kernel
def nearest_on_segment(x0: float, y0: float, x1: float, y1: float) -> tuple[float, float]:
    """The x and y of a segment's nearest point to the origin.

    Args:
        x0: Of one end (m).
        y0: Of the same end (m).
        x1: Of the other end (m).
        y1: Of the other end (m).
    """
    dx = x1 - x0
    dy = y1 - y0
    share = clip(-(x0 * dx + y0 * dy) / (dx * dx + dy * dy + 1e-30), 0.0, 1.0)
    return x0 + share * dx, y0 + share * dy


@kernel
def direction(angle: float) -> complex:
    """The unit vector at an angle.

    Args:
        angle: From the x axis (rad).
    """
    return complex(math.cos(angle), math.sin(angle))


@kernel
def squared(vector: complex) -> float:
    """The square of a vector's length.

    Args:
        vector: x + iy.
    """
    return vector.real * vector.real + vector.imag * vector.imag


@kernel
def size(vector: complex) -> float:
    """`abs`, without its slow care for overflow.

    Args:
        vector: x + iy.
    """
    return length(vector.real, vector.imag)


@kernel
def scaled(vector: complex, factor: float) -> complex:
    """`factor * vector`, in two multiplications where a complex product takes four.

    Args:
        vector: x + iy.
        factor: A real number.
    """
    return complex(factor * vector.real, factor * vector.imag)


@kernel
def unit(vector: complex) -> complex:
    """The unit vector in the same direction; zero stays zero.

    Args:
        vector: x + iy.
    """
    return scaled(vector, 1.0 / (size(vector) + 1e-30))


@kernel
def seen_along(vector: complex, axis: complex) -> complex:
    """A vector's parts along an axis (real) and to the left of it (imaginary).

    Args:
        vector: x + iy.
        axis: A unit vector. A longer one scales the result.
    """
    return vector * axis.conjugate()
