"""Recognising circles, arcs and small rectangles among outlines that were traced through pixels.

Straightening would give a round pillar corners, and would cut those of a small square one.
Points are complex numbers, x + iy. Lengths are in pixels.
"""

from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Points

SPECK_RADIUS = 2.0  # a speck this small shows no shape, and counts as round
STAIRCASE_RMS = 0.3  # the root mean square (RMS) error that pixels alone give to an outline
MAX_CIRCLE_RMS = 0.5  # the largest RMS error of an outline that counts as a circle
ROUND_PREFERENCE = 1.3  # straight sides have more parameters, so they must fit this much better
MAX_CIRCLE_ERROR = 1.5  # the largest distance from a circle to any point of its outline
HARMONICS = np.array([2, 3, 5, 6, 8])  # cycles per turn in the radius of an oval or a polygon
MAX_HARMONIC = 0.3  # the largest amplitude of any of HARMONICS in a large circle
MIN_ARC_POINTS = 8
MIN_ARC_RADIUS = 3.5
MIN_ARC_ANGLE = np.radians(60)
MAX_RECTANGLE_POINTS = 120  # a longer outline has enough points on each wall for straightening
DIRECTIONS = np.exp(1j * np.radians(np.arange(90)))[:, None]  # tried for a rectangle's sides


class Circle(NamedTuple):
    centre: complex  # pixels
    radius: float  # pixels


def fit_pillar(ring: Points) -> Circle | Points | None:
    """The circle, or the rectangle's four corners, that an outline shows; None if it is neither.

    Args:
        ring: The outline's points, in pixels.
    """
    radius = abs(ring - ring.mean()).max()
    if radius < SPECK_RADIUS and len(ring) <= 12:
        return Circle(ring.mean(), radius)
    circle, errors = _fit_circle(ring)
    corners, rectangle_rms = _fit_rectangle(ring)
    # A small disc can have the very pixels of a rotated square, but seldom those of an upright one.
    if rectangle_rms < 1e-6 and corners[0].imag == corners[1].imag:
        return corners
    allowed = np.clip(ROUND_PREFERENCE * rectangle_rms, STAIRCASE_RMS, MAX_CIRCLE_RMS)
    if errors.std() <= allowed and _is_round(ring, circle, errors):
        return circle
    return corners if rectangle_rms <= STAIRCASE_RMS else None


def fit_arc(points: Points, line_errors: Floats) -> Points | None:
    """As many points, evenly spaced on a clockwise arc; None if straight lines fit better.

    Args:
        points: A part of an outline, in pixels.
        line_errors: Each point's distance from the line that was fitted to it, in pixels.
    """
    if len(points) < MIN_ARC_POINTS:
        return None
    circle, errors = _fit_circle(points)
    angles = np.unwrap(np.angle(points - circle.centre))
    allowed = min(STAIRCASE_RMS, ROUND_PREFERENCE * np.sqrt((line_errors**2).mean()))
    is_large = circle.radius >= MIN_ARC_RADIUS and angles[0] - angles[-1] >= MIN_ARC_ANGLE
    if errors.std() > allowed or not is_large:
        return None
    even_angles = np.linspace(angles[0], angles[-1], len(points))
    return np.asarray(circle.centre + circle.radius * np.exp(1j * even_angles), complex)


def _fit_circle(points: Points) -> tuple[Circle, Floats]:
    """The least-squares circle, and how far outside it each point is."""
    offsets = points - points.mean()
    terms = np.column_stack([2 * offsets.real, 2 * offsets.imag, np.ones(len(points))])
    x, y, _ = np.linalg.lstsq(terms, abs(offsets) ** 2)[0]
    radii = abs(offsets - complex(x, y))
    return Circle(points.mean() + complex(x, y), radii.mean()), radii - radii.mean()


def _is_round(ring: Points, circle: Circle, errors: Floats) -> bool:
    """Whether the errors are noise, and not the lobes of an oval or of a polygon."""
    waves = np.exp(1j * np.outer(HARMONICS, np.angle(ring - circle.centre)))
    amplitudes = 2 * abs(waves @ errors) / len(ring)
    max_amplitude = MAX_HARMONIC + 0.7 / circle.radius
    return abs(errors).max() <= MAX_CIRCLE_ERROR and amplitudes.max() <= max_amplitude


def _fit_rectangle(ring: Points) -> tuple[Points, float]:
    """The corners of the best rectangle, and the outline's RMS error from it."""
    if len(ring) > MAX_RECTANGLE_POINTS:
        return ring, np.inf
    rotated = ring / DIRECTIONS
    # How far each point lies along each side's outward normal; indexed [side, direction, point].
    depths = np.stack([rotated.real, rotated.imag, -rotated.real, -rotated.imag])
    nearest_side = (depths - depths.max(axis=2, keepdims=True)).argmax(axis=0)
    is_on_side = nearest_side == np.arange(4)[:, None, None]
    sides = (depths * is_on_side).sum(axis=2) / np.maximum(is_on_side.sum(axis=2), 1)
    errors = (depths - sides[..., None]).max(axis=0)
    rms_errors = np.sqrt((errors**2).mean(axis=1))
    best = rms_errors.argmin()
    right, top, left, bottom = sides[:, best] * (1, 1, -1, -1)
    corners = np.array([left, right, right, left]) + 1j * np.array([bottom, bottom, top, top])
    return corners * DIRECTIONS[best], rms_errors[best]
