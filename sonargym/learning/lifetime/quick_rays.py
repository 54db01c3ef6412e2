"""A short cut for robots like the seeker, whose eight sensors are plain rays outwards from the hull.

Each cell of a grid lists the walls that can be seen from within it, and one pass over that list
finds every range and the gap to the nearest wall. The ranges are those of the simulator's sonar.
"""

import math
from typing import NamedTuple

import numpy as np
import shapely

from sonargym.compiled import Floats, Ints, Record, Records, kernel, layout, new_record
from sonargym.controllers.goal_seeker import ANGLES_DEG, DIRECTIONS
from sonargym.plane import clip
from sonargym.robots.description import Robot
from sonargym.worlds.walls import GRID
from sonargym.worlds.world import World

CELLS_IN_REACH = 5
MAX_CELLS = 500  # along a side

EDGE = layout("x y ux uy length")
FAN = layout(
    "radius max_range reach",
    ux=("f8", DIRECTIONS),
    uy=("f8", DIRECTIONS),
    nearness=("f8", DIRECTIONS),
)


class Sights(NamedTuple):
    """From cell k of the grid, the robot can see no other `edges` than `seen[first[k]:first[k + 1]]`."""

    grid: Record
    first: Ints
    seen: Ints
    edges: Records


def has_plain_rays(robot: Robot) -> bool:
    """Whether the short cut applies. It also leaves out odometry, which must therefore be exact."""
    sonar = robot.sonar
    return (
        (len(sonar.sensors), sonar.rays, sonar.specular, sonar.ring_time)
        == (DIRECTIONS, 1, False, 0.0)
        and all(sensor.x is None for sensor in sonar.sensors)
        and np.allclose(
            [sensor.angle_deg for sensor in sonar.sensors], ANGLES_DEG, rtol=0, atol=0.1
        )
        and not any(robot.odometry.model_dump().values())
        and robot.max_speed * robot.period <= sonar.max_range
    )


def new_fan(robot: Robot) -> Record:
    angles = np.resize(robot.mounts[:, 2], DIRECTIONS)
    radius, far = robot.radius, robot.sonar.max_range
    return new_record(
        FAN, radius=radius, max_range=far, reach=radius + far, ux=np.cos(angles), uy=np.sin(angles)
    )


def index_sights(world: World, reach: float) -> Sights:
    """The walls that are within `reach` metres of each cell and face it."""
    vectors = world.edges[:, 1] - world.edges[:, 0]
    edges = np.zeros(len(vectors), EDGE)
    edges["x"], edges["y"] = world.edges[:, 0].T
    edges["length"] = np.hypot(*vectors.T)
    edges["ux"], edges["uy"] = vectors.T / edges["length"]

    left, bottom, right, top = world.free_space.bounds
    cell = max(reach / CELLS_IN_REACH, max(right - left, top - bottom) / MAX_CELLS)
    columns, rows = int((right - left) / cell) + 1, int((top - bottom) / cell) + 1
    row, column = np.divmod(np.arange(columns * rows), columns)
    x, y, margin = left + (column + 0.5) * cell, bottom + (row + 0.5) * cell, cell * math.sqrt(0.5)
    cells, seen = shapely.STRtree(shapely.linestrings(world.edges)).query(
        shapely.points(x, y), "dwithin", reach + margin
    )
    near = edges[seen]
    faces = near["ux"] * (y[cells] - near["y"]) - near["uy"] * (x[cells] - near["x"]) > -margin
    grid = new_record(GRID, x=left, y=bottom, cell=cell, columns=columns, rows=rows)
    return Sights(
        grid,
        np.searchsorted(cells[faces], np.arange(columns * rows + 1)),
        seen[faces].astype("i4"),
        edges,
    )


@kernel
def scan(
    sights: Sights, fan: Record, x: float, y: float, cos: float, sin: float, ranges: Floats
) -> float:
    """Fill in the exact ranges; returns the gap from the hull to the nearest wall, or the range if that is less."""
    grid = sights.grid
    cell = int((y - grid.y) * (1.0 / grid.cell)) * grid.columns + int(
        (x - grid.x) * (1.0 / grid.cell)
    )
    least = fan.reach**2
    for ray in range(DIRECTIONS):
        fan.nearness[ray] = 1e-9  # 1 / the distance from the centre
    for index in range(sights.first[cell], sights.first[cell + 1]):
        edge = sights.edges[sights.seen[index]]
        dx, dy = x - edge.x, y - edge.y
        height, along = edge.ux * dy - edge.uy * dx, edge.ux * dx + edge.uy * dy
        square = height**2 + (along - clip(along, 0.0, edge.length)) ** 2
        if (height > 0.0) & (square < fan.reach**2):
            least = min(least, square)
            # Where each ray crosses the edge's line, in a frame that has the edge along its x axis.
            turn_cos, turn_sin = cos * edge.ux + sin * edge.uy, sin * edge.ux - cos * edge.uy
            first, last, scale = -along - 1e-9, edge.length - along + 1e-9, 1.0 / height
            for ray in range(len(ranges)):
                sideways = turn_cos * fan.ux[ray] - turn_sin * fan.uy[ray]
                nearness = -(turn_sin * fan.ux[ray] + turn_cos * fan.uy[ray]) * scale
                hits = (first * nearness <= sideways) & (sideways <= last * nearness)
                # The sum keeps LLVM from a masked store, which the next edge would have to wait for.
                fan.nearness[ray] = max(fan.nearness[ray], nearness if hits else 0.0) + 0.0
    for ray in range(len(ranges)):
        ranges[ray] = min(1.0 / fan.nearness[ray] - fan.radius, fan.max_range)
    return math.sqrt(least) - fan.radius
