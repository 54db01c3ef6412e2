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
from sonargym.compiled import Floats, Ints
from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.worlds.materials import CRITICAL_ANGLE_DEG, Material
from sonargym.worlds.movers import Disc, Mover, disc_at
from sonargym.worlds.reflectors import find_reflectors
from sonargym.worlds.shapes import Geometries
from sonargym.worlds.walls import Walls, index_walls

CIRCLE_TOLERANCE = 0.0005  # m between a circle and the polygon that stands for it


class Shape(NamedTuple):
    """A world's boundary, or an obstacle."""

    outline: Polygon | MultiPolygon  # m
    material: Material


@checked
@dataclass(frozen=True, eq=False)
class World:
    """A floor plan with its start, goals and moving obstacles."""

    name: str
    boundary: Shape  # the robot stays inside it
    obstacles: tuple[Shape, ...] = ()  # the robot stays outside each; they may touch or overlap
    start: Pose | None = None  # m, m, rad
    goals: tuple[tuple[float, float], ...] = ()  # x and y of each, in metres
    description: str = ""
    movers: tuple[Mover, ...] = ()  # moving obstacles

    @cached_property
    def free_space(self) -> shapely.Geometry:
        """What is inside the boundary and outside the obstacles: a polygon, or several."""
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
        drawn_edges = shapely.STRtree(shapely.linestrings(drawn))
        edge, source = drawn_edges.query(middles, "dwithin", 1e-6)
        owner = np.zeros(len(self.edges), int)
        np.maximum.at(owner, edge, owners[source])
        return [shapes[index].material for index in owner]

    @cached_property
    def walls(self) -> Walls:
        """The walls, reflectors and movers, in the form that kernels use."""
        angles = np.radians([CRITICAL_ANGLE_DEG[name] for name in self.materials])
        reflectors = find_reflectors(self.free_space, (each.outline for each in self.obstacles))
        return index_walls(self.edges, angles, reflectors, [mover.legs() for mover in self.movers])

    @checked
    def discs_at(self, time: float) -> list[Disc]:
        """Where each mover is.

        Args:
            time: Seconds since the reset.
        """
        return [
            Disc(*disc_at(self.walls, index, float(time))[:3], mover.material)
            for index, mover in enumerate(self.movers)
        ]

    def clearance(self, x: float, y: float) -> float:
        """The metres from a point to the nearest wall; negative outside the free space.

        Args:
            x: The point's x, in metres.
            y: The point's y, in metres.
        """
        distance = self._outline.distance(shapely.Point(x, y))
        return distance if shapely.contains_xy(self.free_space, x, y) else -distance

    def require_clearance(self, x: float, y: float, radius: float, what: str) -> None:
        """Raise `InputError` if a robot at a point would overlap a wall.

        Args:
            x: The point's x, in metres.
            y: The point's y, in metres.
            radius: The robot's radius, in metres.
            what: What the message calls the point, such as "the start".
        """
        clearance = self.clearance(x, y)
        subject = f"world {self.name!r}: {what} ({x:g}, {y:g})"
        if clearance <= 0:
            raise InputError(f"{subject} is inside a wall or out of bounds")
        if clearance < radius:
            raise InputError(
                f"{subject} is {clearance:.3f} m from a wall, "
                f"less than the robot's radius of {radius:g} m"
            )

    def start_beside_wall(
        self, radius: float, offset: float, is_preferred: Callable[[Pose], bool] | None = None
    ) -> Pose:
        """The world's start, or else a pose beside the longest wall, with that wall on the right.

        Args:
            radius: The robot's radius, in metres.
            offset: The distance from its centre to the wall, in metres. Less is taken if need be.
            is_preferred: Which poses to take before any other. By default, those to which no other
                wall is nearer, so that the nearest circuit is that of their own wall.
        """
        if self.start is not None:
            return self.start
        fallback = None
        for pose, distance in self._beside_walls(radius, offset):
            if not shapely.contains_xy(self.free_space, pose.x, pose.y):
                continue
            if is_preferred:
                is_wanted = is_preferred(pose)
            else:
                is_wanted = self.clearance(pose.x, pose.y) > 0.999 * distance
            if not is_wanted and fallback is not None:
                continue
            if self.clearance(pose.x, pose.y) >= 0.95 * distance:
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
        longest = np.argsort(-lengths, kind="stable")[:500]
        for distance in (offset, (offset + radius) / 2, 1.2 * radius):
            for index in longest:
                ux, uy = vectors[index] / lengths[index]
                to_the_left = (-uy * distance, ux * distance)
                for fraction in (0.5, 0.3, 0.7):
                    x, y = self.edges[index, 0] + fraction * vectors[index] + to_the_left
                    yield Pose(float(x), float(y), math.atan2(uy, ux)), distance

    @cached_property
    def _outline(self) -> shapely.Geometry:
        return self.free_space.boundary


def circle(x: float, y: float, radius: float) -> Polygon:
    """The polygon that stands for a circle.

    Args:
        x: The centre's x, in metres.
        y: The centre's y, in metres.
        radius: In metres.
    """
    return shapely.Point(x, y).buffer(radius, quad_segs=circle_sides(radius) // 4)


def circle_sides(radius: float) -> int:
    """The sides of a circle's polygon: at least 64, and enough to be within CIRCLE_TOLERANCE.

    Args:
        radius: The circle's radius, in metres.
    """
    return 4 * max(16, math.ceil(math.pi * math.sqrt(radius / (2 * CIRCLE_TOLERANCE)) / 4))


def _edges(polygons: shapely.Geometry | Geometries) -> tuple[Floats, Ints]:
    """Every edge of some polygons, and the index of the polygon that it belongs to."""
    rings, polygon_of_ring = shapely.get_rings(shapely.get_parts(polygons), return_index=True)
    points, ring_of_point = shapely.get_coordinates(rings, return_index=True)
    pairs = np.stack([points[:-1], points[1:]], axis=1)
    is_in_one_ring = ring_of_point[1:] == ring_of_point[:-1]
    has_length = np.hypot(*np.diff(points, axis=0).T) > 1e-9
    is_edge = is_in_one_ring & has_length
    return pairs[is_edge], polygon_of_ring[ring_of_point[:-1][is_edge]]
