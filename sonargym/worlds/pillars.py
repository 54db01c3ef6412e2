"""Recognising circles, arcs and small rectangles among outlines that were traced through pixels.

Straightening would give a round pillar corners, and would cut those of a small square one.
Points are complex numbers, x + iy. Lengths are in pixels.
"""

from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats
from sonargym.worlds.tracing import Points

SPECK_RADIUS = 2.0  # a speck this small shows no shape, and counts as round
STAIRCASE_SCATTER = 0.3  # the root mean square error that pixels alone give to an outline
RAGGED_SCATTER = 0.5  # the most that a circle may have
ROUND_PREFERENCE = 1.3  # straight sides have more parameters, so they must fit this much better
MAX_STRAY = 1.5  # from a circle to any point of its outline
LOBES = np.array([2, 3, 5, 6, 8])  # waves per turn in the radius of an oval, a triangle, and so on
MAX_LOBE = 0.3  # the amplitude of such a wave in a large circle
MIN_ARC_POINTS = 8
MIN_ARC_RADIUS = 3.5
MIN_ARC_ANGLE = np.radians(60)
MAX_RECTANGLE_POINTS = 120  # a longer outline has enough points on each wall for straightening
DIRECTIONS = np.exp(1j * np.radians(np.arange(90)))[:, None]


class Circle(NamedTuple):
    centre: complex
    radius: float


def fit_pillar(ring: Points) -> Circle | Points | None:
    """The circle, or the corners of the rectangle, that an outline shows; None if it is neither."""
    reach = abs(ring - ring.mean()).max()
    if reach < SPECK_RADIUS and len(ring) <= 12:
        return Circle(ring.mean(), reach)
    circle, errors = _fit_circle(ring)
    corners, rectangle_scatter = _fit_rectangle(ring)
    # A small disc can have the very pixels of a turned square, but seldom those of an upright one.
    if rectangle_scatter < 1e-6 and corners[0].imag == corners[1].imag:
        return corners
    allowed = np.clip(ROUND_PREFERENCE * rectangle_scatter, STAIRCASE_SCATTER, RAGGED_SCATTER)
    if errors.std() <= allowed and _is_round(ring, circle, errors):
        return circle
    return corners if rectangle_scatter <= STAIRCASE_SCATTER else None


def fit_arc(points: Points, line_errors: Floats) -> Points | None:
    """As many points along a clockwise arc, if it fits as well as the lines with those errors."""
    if len(points) < MIN_ARC_POINTS:
        return None
    circle, errors = _fit_circle(points)
    angles = np.unwrap(np.angle(points - circle.centre))
    allowed = min(STAIRCASE_SCATTER, ROUND_PREFERENCE * np.sqrt((line_errors**2).mean()))
    is_large = circle.radius >= MIN_ARC_RADIUS and angles[0] - angles[-1] >= MIN_ARC_ANGLE
    if errors.std() > allowed or not is_large:
        return None
    even_angles = np.linspace(angles[0], angles[-1], len(points))
    return circle.centre + circle.radius * np.exp(1j * even_angles)


def _fit_circle(points: Points) -> tuple[Circle, Floats]:
    """The least-squares circle, and how far outside it each point is."""
    offsets = points - points.mean()
    terms = np.column_stack([2 * offsets.real, 2 * offsets.imag, np.ones(len(points))])
    x, y, _ = np.linalg.lstsq(terms, abs(offsets) ** 2)[0]
    spokes = abs(offsets - complex(x, y))
    return Circle(points.mean() + complex(x, y), spokes.mean()), spokes - spokes.mean()


def _is_round(ring: Points, circle: Circle, errors: Floats) -> bool:
    """Whether the errors are noise, and not the lobes of an oval or of a polygon."""
    waves = np.exp(1j * np.outer(LOBES, np.angle(ring - circle.centre)))
    amplitudes = 2 * abs(waves @ errors) / len(ring)
    return abs(errors).max() <= MAX_STRAY and amplitudes.max() <= MAX_LOBE + 0.7 / circle.radius


def _fit_rectangle(ring: Points) -> tuple[Points, float]:
    """The corners of the best rectangle, and the outline's scatter about it."""
    if len(ring) > MAX_RECTANGLE_POINTS:
        return ring, np.inf
    turned = ring / DIRECTIONS
    depths = np.stack([turned.real, turned.imag, -turned.real, -turned.imag])  # side, angle, point
    nearest_side = (depths - depths.max(axis=2, keepdims=True)).argmax(axis=0)
    is_on_side = nearest_side == np.arange(4)[:, None, None]
    sides = (depths * is_on_side).sum(axis=2) / np.maximum(is_on_side.sum(axis=2), 1)
    errors = (depths - sides[..., None]).max(axis=0)
    scatters = np.sqrt((errors**2).mean(axis=1))
    best = scatters.argmin()
    right, top, left, bottom = sides[:, best] * (1, 1, -1, -1)
    corners = np.array([left, right, right, left]) + 1j * np.array([bottom, bottom, top, top])
    return corners * DIRECTIONS[best], scatters[best]
