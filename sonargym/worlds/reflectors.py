"""The places in a floor plan that echo in any direction: corners and round things."""

from collections.abc import Iterable

import numpy as np
import shapely

from sonargym.compiled import Floats, Records, layout

# A corner has a radius of 0. A convex one, an edge, diffracts weakly and so is heard only nearby.
REFLECTOR = layout("x y radius", "is_edge")

MIN_EDGE_TURN_DEG = 20.0
RIGHT_ANGLE_TOLERANCE_DEG = 5.0
MIN_CORNER_WALL = 0.1  # m, of both walls of a concave right angle
STRAIGHT_DEG = 0.01  # two segments that meet at less than this are one wall

# A polygon is round if it has this many sides, and is this near (m) to a circle all the way round.
MIN_ROUND_SIDES = 8
ROUND_TOLERANCE = 0.01


def find_reflectors(free_space: shapely.Geometry, obstacles: Iterable[shapely.Polygon]) -> Records:
    """The reflectors, in the order of x. The free space's rings must have it on their left."""
    rings = shapely.get_rings(shapely.get_parts(free_space))
    rows = [row for ring in rings for row in _corners(_vertices(ring))]
    rows += [row for outline in obstacles for row in _circle(_vertices(outline.exterior))]
    return np.array(sorted(rows), REFLECTOR)


def _vertices(ring: shapely.LinearRing) -> Floats:
    """A ring's distinct points, as x + iy."""
    points = shapely.get_coordinates(ring) @ (1, 1j)
    return points[1:][abs(np.diff(points)) > 1e-9]


def _turns_and_walls(points: Floats) -> tuple[Floats, Floats]:
    """At each point of a ring: the turn to the left (degrees), and the shorter of its walls (m)."""
    walls = np.diff(np.concatenate([points[-1:], points, points[:1]]))
    return np.angle(walls[1:] / walls[:-1], deg=True), np.minimum(abs(walls[1:]), abs(walls[:-1]))


def _corners(points: Floats) -> list[tuple[float, float, float, bool]]:
    points = points[abs(_turns_and_walls(points)[0]) > STRAIGHT_DEG]
    turns, walls = _turns_and_walls(points)
    is_edge = turns < 1e-6 - MIN_EDGE_TURN_DEG
    is_square = abs(turns - 90) < RIGHT_ANGLE_TOLERANCE_DEG + 1e-6
    echoes = is_edge | (is_square & (walls > MIN_CORNER_WALL - 1e-9))
    corners = zip(points[echoes].tolist(), is_edge[echoes].tolist(), strict=True)
    return [(point.real, point.imag, 0.0, edge) for point, edge in corners]


def _circle(points: Floats) -> list[tuple[float, float, float, bool]]:
    """The circle that an outline stands for, if it does for any."""
    if len(points) < MIN_ROUND_SIDES:
        return []
    centre = complex(points.mean())
    radii = abs(points - centre)
    middles = abs((points + np.roll(points, 1)) / 2 - centre)
    is_round = radii.max() - middles.min() < min(ROUND_TOLERANCE, 0.1 * radii.max())
    return [(centre.real, centre.imag, float(radii.mean()), False)] if is_round else []
