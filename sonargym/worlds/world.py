"""A floor plan. Metres, y up."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from shapely import MultiPolygon, Polygon

from sonargym.arguments import checked
from sonargym.compiled import Floats
from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.worlds.materials import CRITICAL_ANGLE_DEG, Material
from sonargym.worlds.movers import Disc, Mover, disc_at
from sonargym.worlds.reflectors import find_reflectors
from sonargym.worlds.walls import Walls, index_walls

CIRCLE_TOLERANCE = 0.0005  # m between a circle and the polygon that stands for it


class Shape(NamedTuple):
    outline: Polygon | MultiPolygon
    material: Material


@checked
@dataclass(frozen=True, eq=False)
class World:
    """The robot lives inside `boundary` and outside each of `obstacles`, which may touch or overlap."""

    name: str
    boundary: Shape
    obstacles: tuple[Shape, ...] = ()
    start: Pose | None = None
    goals: tuple[tuple[float, float], ...] = ()
    description: str = ""
    movers: tuple[Mover, ...] = ()

    @cached_property
    def free_space(self) -> shapely.Geometry:
        solid = shapely.disjoint_subset_union_all([obstacle.outline for obstacle in self.obstacles])
        free = shapely.orient_polygons(self.boundary.outline.difference(solid))
        shapely.prepare(free)
        return free

    @cached_property
    def edges(self) -> Floats:
        """The edges of the free space, shape (n, 2, 2), each with the free space on its left."""
        return _edges(self.free_space)[0]

    @cached_property
    def materials(self) -> list[str]:
        """The material of each edge. Where outlines coincide, the last obstacle is on top."""
        shapes = (self.boundary, *self.obstacles)
        drawn, owners = _edges(np.array([shape.outline for shape in shapes]))
        middles = shapely.points(self.edges.mean(axis=1))
        edge, source = shapely.STRtree(shapely.linestrings(drawn)).query(middles, "dwithin", 1e-6)
        owner = np.zeros(len(self.edges), int)
        np.maximum.at(owner, edge, owners[source])
        return [shapes[index].material for index in owner]

    @cached_property
    def walls(self) -> Walls:
        angles = np.radians([CRITICAL_ANGLE_DEG[name] for name in self.materials])
        reflectors = find_reflectors(self.free_space, (each.outline for each in self.obstacles))
        return index_walls(self.edges, angles, reflectors, [mover.legs() for mover in self.movers])

    @checked
    def discs_at(self, time: float) -> list[Disc]:
        """Where each mover is, that many seconds after the reset."""
        return [
            Disc(*disc_at(self.walls, index, float(time))[:3], mover.material)
            for index, mover in enumerate(self.movers)
        ]

    def clearance(self, x: float, y: float) -> float:
        """The distance from a point to the nearest wall; negative outside the free space."""
        distance = self._outline.distance(shapely.Point(x, y))
        return distance if shapely.contains_xy(self.free_space, x, y) else -distance

    def require_room(self, x: float, y: float, radius: float, what: str) -> None:
        """Refuse a place where a robot of that radius would overlap a wall."""
        clearance = self.clearance(x, y)
        if clearance <= 0:
            raise InputError(
                f"world {self.name!r}: {what} ({x:g}, {y:g}) is inside a wall or out of bounds"
            )
        if clearance < radius:
            raise InputError(
                f"world {self.name!r}: {what} ({x:g}, {y:g}) is {clearance:.3f} m from a wall, "
                f"less than the robot's radius of {radius:g} m"
            )

    def start_beside_wall(
        self, radius: float, offset: float, is_preferred: Callable[[Pose], bool] | None = None
    ) -> Pose:
        """The world's start, or else a pose `offset` from the longest wall, with that wall on the right.

        By default a pose is preferred if nothing else is nearer, so that the nearest circuit is that wall's.
        """
        if self.start is not None:
            return self.start
        fallback = None
        for pose, distance in self._beside_walls(radius, offset):
            if shapely.contains_xy(self.free_space, pose.x, pose.y):
                is_wanted = (
                    is_preferred(pose)
                    if is_preferred
                    else self.clearance(pose.x, pose.y) > 0.999 * distance
                )
                if (is_wanted or not fallback) and self.clearance(
                    pose.x, pose.y
                ) >= 0.95 * distance:
                    if is_wanted:
                        return pose
                    fallback = pose
        if fallback is None:
            raise InputError(f"world {self.name!r} has no room for a robot of radius {radius:g} m")
        return fallback

    def _beside_walls(self, radius: float, offset: float) -> Iterator[tuple[Pose, float]]:
        """Poses along the longest walls, and how far each is from its wall, the best first."""
        vectors = self.edges[:, 1] - self.edges[:, 0]
        lengths = np.hypot(*vectors.T)
        for distance in (offset, (offset + radius) / 2, 1.2 * radius):
            for index in np.argsort(-lengths, kind="stable")[:500]:
                ux, uy = vectors[index] / lengths[index]
                for share in (0.5, 0.3, 0.7):
                    x, y = (
                        self.edges[index, 0]
                        + share * vectors[index]
                        + (-uy * distance, ux * distance)
                    )
                    yield Pose(float(x), float(y), math.atan2(uy, ux)), distance

    @cached_property
    def _outline(self) -> shapely.Geometry:
        return self.free_space.boundary


def circle(x: float, y: float, radius: float) -> Polygon:
    return shapely.Point(x, y).buffer(radius, quad_segs=circle_sides(radius) // 4)


def circle_sides(radius: float) -> int:
    """At least 64, and enough for a polygon to be within CIRCLE_TOLERANCE of the circle."""
    return 4 * max(16, math.ceil(math.pi * math.sqrt(radius / (2 * CIRCLE_TOLERANCE)) / 4))


def _edges(polygons: shapely.Geometry | np.ndarray) -> tuple[Floats, np.ndarray]:
    """Every edge of some polygons, and the index of the polygon that it belongs to."""
    rings, owners = shapely.get_rings(shapely.get_parts(polygons), return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    real = (ring[1:] == ring[:-1]) & (np.hypot(*np.diff(points, axis=0).T) > 1e-9)
    return np.stack([points[:-1], points[1:]], axis=1)[real], owners[ring[:-1][real]]
