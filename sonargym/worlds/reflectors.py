"""The places in a floor plan that echo in any direction: corners and round things."""

from collections.abc import Iterable

import numpy as np
import shapely

from sonargym.compiled import Floats, Points
from sonargym.records import Record, Records

MIN_EDGE_TURN_DEG = 20.0  # a convex corner that turns by less gives no echo
RIGHT_ANGLE_TOLERANCE_DEG = 5.0  # a concave corner echoes only if it is this near to 90°
MIN_CORNER_WALL = 0.1  # m, of both walls of a concave right angle
STRAIGHT_DEG = 0.01  # two segments that meet at less than this are one wall

# A polygon is round if it has this many sides, and is this near (m) to a circle all the way round.
MIN_ROUND_SIDES = 8
ROUND_TOLERANCE = 0.01


class Reflector(Record):
    """A corner or a circle."""

    x: float  # m
    y: float  # m
    radius: float  # m; 0 for a corner
    is_edge: bool  # a convex corner, which diffracts weakly and so is heard only nearby


def find_reflectors(
    free_space: shapely.Geometry, obstacles: Iterable[shapely.Polygon]
) -> Records[Reflector]:
    """The reflectors of a floor plan, in the order of x.

    Args:
        free_space: Polygons whose rings have the free space on their left (m).
        obstacles: The obstacles' outlines, among which the round ones are found (m).
    """
    rings = shapely.get_rings(shapely.get_parts(free_space))
    rows = [row for ring in rings for row in _corners(_vertices(ring))]
    for outline in obstacles:
        rows += _circle(_vertices(outline.exterior))
    reflectors = Reflector.array(len(rows))
    reflectors[:] = sorted(rows)
    return reflectors


def _vertices(ring: shapely.LinearRing) -> Points:
    """A ring's distinct points, as x + iy."""
    points = shapely.get_coordinates(ring) @ (1, 1j)
    return points[1:][abs(np.diff(points)) > 1e-9]


def _turns_and_walls(points: Points) -> tuple[Floats, Floats]:
    """At each point of a ring: the turn to the left (degrees), and its shorter wall (m)."""
    walls = np.diff(np.concatenate([points[-1:], points, points[:1]]))
    return np.angle(walls[1:] / walls[:-1], deg=True), np.minimum(abs(walls[1:]), abs(walls[:-1]))


def _corners(points: Points) -> list[tuple[float, float, float, bool]]:
    points = points[abs(_turns_and_walls(points)[0]) > STRAIGHT_DEG]
    turns, walls = _turns_and_walls(points)
    is_edge = turns < 1e-6 - MIN_EDGE_TURN_DEG
    is_square = abs(turns - 90) < RIGHT_ANGLE_TOLERANCE_DEG + 1e-6
    echoes = is_edge | (is_square & (walls > MIN_CORNER_WALL - 1e-9))
    corners = zip(points[echoes].tolist(), is_edge[echoes].tolist(), strict=True)
    return [(point.real, point.imag, 0.0, edge) for point, edge in corners]


def _circle(points: Points) -> list[tuple[float, float, float, bool]]:
    """The circle that an outline stands for, if it does for any."""
    if len(points) < MIN_ROUND_SIDES:
        return []
    centre = complex(points.mean())
    radii = abs(points - centre)
    middles = abs((points + np.roll(points, 1)) / 2 - centre)
    is_round = radii.max() - middles.min() < min(ROUND_TOLERANCE, 0.1 * radii.max())
    return [(centre.real, centre.imag, float(radii.mean()), False)] if is_round else []
