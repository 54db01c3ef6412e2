"""How far it is from any place to a goal, round the walls."""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Record, kernel, layout, new_record
from sonargym.plane import length
from sonargym.worlds.memory import per_world
from sonargym.worlds.walls import Walls, distance_to_walls
from sonargym.worlds.world import World

MAX_NODES = 1000  # along a side of the grid
OPEN = 0.75  # of a cell: no wall can pass between two neighbours that both have this much room

NODES = layout("x y cell")


class Routes(NamedTuple):
    """`lengths[row, column]` is the way from a node of a grid to the nearest goal, in metres; infinite if none."""

    grid: Record
    lengths: Floats


@per_world
def routes(world: World, radius: float) -> Routes:
    """The routes to the world's goals, on a grid that is as fine as a robot's radius."""
    left, bottom, right, top = world.free_space.bounds
    cell = max(radius, max(right - left, top - bottom) / MAX_NODES)
    x, y = (
        np.arange(low - cell, high + 2 * cell, cell) for low, high in ((left, right), (bottom, top))
    )
    lengths = np.full((len(y), len(x)), math.inf)
    for goal_x, goal_y in world.goals:
        direct = np.hypot(x - goal_x, y[:, None] - goal_y)
        lengths = np.minimum(lengths, np.where(direct <= 1.5 * cell, direct, math.inf))
    found = Routes(new_record(NODES, x=x[0], y=y[0], cell=cell), lengths)
    _flood(found, world.walls, np.zeros_like(lengths))
    return found


@kernel
def _flood(found: Routes, walls: Walls, room: Floats) -> None:
    """Sweep the grid forwards and backwards until no node finds a shorter way through a neighbour."""
    grid, lengths = found
    rows, columns = lengths.shape
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            room[row, column] = distance_to_walls(
                walls, grid.x + column * grid.cell, grid.y + row * grid.cell
            )
            if room[row, column] < OPEN * grid.cell:
                lengths[row, column] = math.inf
    has_changed, step = True, 1
    while has_changed:
        has_changed, step = False, -step
        for node in range(rows * columns):
            row, column = divmod(node if step > 0 else rows * columns - 1 - node, columns)
            if room[row, column] >= OPEN * grid.cell:
                for up in range(-1, 2):
                    for across in range(-1, 2):
                        way = lengths[row + up, column + across] + grid.cell * length(up, across)
                        if way < lengths[row, column]:
                            lengths[row, column], has_changed = way, True


@kernel
def route_length(found: Routes, x: float, y: float) -> float:
    """The way from a place to the nearest goal, through one of the four nodes round it; infinite if none."""
    grid, lengths = found
    across, up = (x - grid.x) / grid.cell, (y - grid.y) / grid.cell
    best = math.inf
    if 0.0 <= across < lengths.shape[1] - 1 and 0.0 <= up < lengths.shape[0] - 1:
        for row in range(int(up), int(up) + 2):
            for column in range(int(across), int(across) + 2):
                best = min(
                    best, lengths[row, column] + grid.cell * length(across - column, up - row)
                )
    return best
