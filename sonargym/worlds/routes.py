"""The length of the shortest path from any point to a goal, round the walls."""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, kernel
from sonargym.plane import length
from sonargym.records import Record
from sonargym.worlds.cache import per_world
from sonargym.worlds.shapes import extent
from sonargym.worlds.walls import Walls, distance_to_walls
from sonargym.worlds.world import World

MAX_NODES = 1000  # along a side of the grid
MIN_CLEARANCE = 0.75  # cells; no wall can pass between two neighbouring nodes that both have this


class NodeGrid(Record):
    """Where the nodes of a square grid are."""

    x: float  # m; the first column
    y: float  # m; the first row
    cell: float  # m between neighbouring nodes


class Routes(NamedTuple):
    """A distance field over the free space."""

    grid: NodeGrid
    lengths: Floats  # m from node [row, column] to the nearest goal; infinite if there is no path


@per_world
def routes(world: World, radius: float) -> Routes:
    """The lengths of the shortest paths to a world's goals.

    Args:
        world: The walls and the goals.
        radius: The robot's radius, in metres. The grid is this fine, up to MAX_NODES a side.
    """
    left, bottom, right, top = world.free_space.bounds
    cell = max(radius, extent(world.free_space) / MAX_NODES)
    x = np.arange(left - cell, right + 2 * cell, cell)
    y = np.arange(bottom - cell, top + 2 * cell, cell)
    lengths = np.full((len(y), len(x)), math.inf)
    for goal_x, goal_y in world.goals:
        direct = np.hypot(x - goal_x, y[:, None] - goal_y)
        lengths = np.minimum(lengths, np.where(direct <= 1.5 * cell, direct, math.inf))
    field = Routes(NodeGrid.new(x=x[0], y=y[0], cell=cell), lengths)
    clearances = np.zeros_like(lengths)
    _block_nodes_near_walls(field, world.walls, clearances)
    _propagate(field, clearances)
    return field


@kernel
def _block_nodes_near_walls(field: Routes, walls: Walls, clearances: Floats) -> None:
    """Fill in `clearances` but for the grid's border, and give blocked nodes no path."""
    grid, lengths = field
    rows, columns = lengths.shape
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            x = grid.x + column * grid.cell
            y = grid.y + row * grid.cell
            clearances[row, column] = distance_to_walls(walls, x, y)
            if clearances[row, column] < MIN_CLEARANCE * grid.cell:
                lengths[row, column] = math.inf


@kernel
def _propagate(field: Routes, clearances: Floats) -> None:
    """Sweep the grid backwards and forwards until no node has a shorter path via a neighbour."""
    grid, lengths = field
    rows, columns = lengths.shape
    nodes = rows * columns
    is_forward = False
    has_changed = True
    while has_changed:
        has_changed = False
        for index in range(nodes):
            node = index if is_forward else nodes - 1 - index
            row, column = divmod(node, columns)
            if clearances[row, column] < MIN_CLEARANCE * grid.cell:
                continue
            for up in range(-1, 2):
                for across in range(-1, 2):
                    detour = lengths[row + up, column + across] + grid.cell * length(up, across)
                    if detour < lengths[row, column]:
                        lengths[row, column] = detour
                        has_changed = True
        is_forward = not is_forward


@kernel
def route_length(field: Routes, x: float, y: float) -> float:
    """The metres from a point to the nearest goal, via one of the four nodes round the point.

    The result is infinite if there is no path.

    Args:
        field: What `routes` returned.
        x: The point's x, in metres.
        y: The point's y, in metres.
    """
    grid, lengths = field
    rows, columns = lengths.shape
    across = (x - grid.x) / grid.cell
    up = (y - grid.y) / grid.cell
    best = math.inf
    if 0.0 <= across < columns - 1 and 0.0 <= up < rows - 1:
        for row in range(int(up), int(up) + 2):
            for column in range(int(across), int(across) + 2):
                to_node = grid.cell * length(across - column, up - row)
                best = min(best, lengths[row, column] + to_node)
    return best
