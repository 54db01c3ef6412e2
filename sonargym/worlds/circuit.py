"""The circuit that a wall follower is to drive: the edge of the free space, shrunk."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from sonargym.compiled import Floats
from sonargym.errors import InputError
from sonargym.worlds.cache import per_world
from sonargym.worlds.scale import Scale
from sonargym.worlds.shapes import Geometries
from sonargym.worlds.world import World

SHRINK = 0.5  # m taken off the free space, so the circuit enters every passage wider than 1 m
SPACING = 0.05  # m between the points of a circuit, at most


class Circuit(NamedTuple):
    """A closed path, in the direction that has the wall on the right."""

    points: Floats  # m, shape (n, 2); evenly spaced
    length: float  # m


class Circuits:
    """Every circuit of a world: one for each ring of its shrunk free space.

    Args:
        world: The floor plan.
        scale: The robot that the circuits are for.
    """

    def __init__(self, world: World, scale: Scale) -> None:
        self._spacing = SPACING * scale.body
        self._rings = rings(world.free_space, SHRINK * scale.body)
        self._sampled: dict[int, Circuit] = {}
        if not len(self._rings):
            width = 2 * SHRINK * scale.body
            raise InputError(f"world {world.name!r} is nowhere wider than {width:.2g} m")

    def nearest(self, x: float, y: float) -> Circuit:
        """The circuit that passes nearest to a point.

        Args:
            x: The point's x, in metres.
            y: The point's y, in metres.
        """
        index = 0
        if len(self._rings) > 1:
            index = int(shapely.distance(self._rings, shapely.points(x, y)).argmin())
        if index not in self._sampled:
            self._sampled[index] = _resample(self._rings[index], self._spacing)
        return self._sampled[index]


circuits = per_world(Circuits)


def rings(free_space: shapely.Geometry, shrink: float) -> Geometries:
    """The rings that bound the shrunk free space, each running with its wall on the right.

    Args:
        free_space: A polygon, or several.
        shrink: How far its edges move inwards, in metres.
    """
    shrunk = shapely.orient_polygons(free_space.buffer(-shrink))
    return shapely.get_rings(shapely.get_parts(shrunk))


def _resample(ring: shapely.LinearRing, max_spacing: float) -> Circuit:
    corners = shapely.get_coordinates(ring)
    side_lengths = np.hypot(*np.diff(corners, axis=0).T)
    arc_lengths = np.append(0, side_lengths.cumsum())
    length = float(arc_lengths[-1])
    samples = np.linspace(0, length, math.ceil(length / max_spacing), endpoint=False)
    points = np.column_stack([np.interp(samples, arc_lengths, axis) for axis in corners.T])
    return Circuit(points, length)
