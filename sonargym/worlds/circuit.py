"""The circuit that a wall follower is to drive: the edge of the free space, shrunk."""

import math
from typing import Annotated, NamedTuple

import numpy as np
import shapely

from sonargym.arguments import Within
from sonargym.compiled import Floats
from sonargym.errors import InputError
from sonargym.worlds.memory import per_world
from sonargym.worlds.world import World

SHRINK = 0.5  # m, so the circuit enters every passage wider than 1 m
SPACING = 0.05  # m between the points of a circuit, at most

Factor = Annotated[float, Within(0.001, 1000)]


class Scale(NamedTuple):
    """How the Nomad's lengths are stretched for another robot or wall distance."""

    body: Factor  # by the robot's radius: what counts as a gap or a passage
    reach: Factor  # by the distance from the robot's centre to the wall: everything else

    @classmethod
    def of(cls, radius: float, wall_distance: float) -> "Scale":
        return cls(radius / 0.265, (radius + wall_distance) / 0.775)


NOMAD_SCALE = Scale(1.0, 1.0)


class Circuit(NamedTuple):
    """Points of shape (n, 2), evenly spaced round a ring, in the order that has the wall on the right."""

    points: Floats
    length: float


class Circuits:
    """Every ring of a world's shrunk free space."""

    def __init__(self, world: World, scale: Scale) -> None:
        self._spacing = SPACING * scale.body
        self._rings = rings(world.free_space, SHRINK * scale.body)
        self._sampled: dict[int, Circuit] = {}
        if not len(self._rings):
            raise InputError(
                f"world {world.name!r} is nowhere wider than {2 * SHRINK * scale.body:.2g} m"
            )

    def nearest(self, x: float, y: float) -> Circuit:
        index = (
            int(shapely.distance(self._rings, shapely.points(x, y)).argmin())
            if len(self._rings) > 1
            else 0
        )
        if index not in self._sampled:
            corners = shapely.get_coordinates(self._rings[index])
            along = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
            stations = np.linspace(
                0, along[-1], math.ceil(along[-1] / self._spacing), endpoint=False
            )
            points = np.column_stack([np.interp(stations, along, axis) for axis in corners.T])
            self._sampled[index] = Circuit(points, float(along[-1]))
        return self._sampled[index]


circuits = per_world(Circuits)


def rings(free_space: shapely.Geometry, shrink: float) -> np.ndarray:
    """The edges of the free space shrunk by that much, each running with its wall on the right."""
    return shapely.get_rings(shapely.get_parts(shapely.orient_polygons(free_space.buffer(-shrink))))
