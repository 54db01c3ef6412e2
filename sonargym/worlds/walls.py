"""Wall segments on a grid, and the two questions that kernels ask of them: first hit and nearest point."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from sonargym.compiled import Floats, Ints, kernel
from sonargym.plane import nearest_on_segment
from sonargym.records import Record, Records
from sonargym.worlds.reflectors import Reflector

MAX_ROOM = 16  # cells that a ray may leap
CELLS_AT_A_TIME = 512  # as polygons, which take half a kilobyte each


class Segment(Record):
    """A wall, with the free space on its left, or one leg of a mover's path."""

    x: float  # m; where it begins
    y: float  # m
    ux: float  # its direction, as a unit vector
    uy: float
    length: float  # m
    echo_cosine: float  # of the material's critical angle
    until: float  # s; when the mover reaches the leg's end
    radius: float  # m; the mover's


class Grid(Record):
    """The square cells that the walls are sorted into, and bounds on the rest of the world."""

    x: float  # m; the lower left corner
    y: float  # m
    cell: float  # m; the side of a cell
    columns: int
    rows: int
    movers: int  # how many there are
    fastest: float  # m/s; the movers' top speed
    widest: float  # m; the radius of the largest reflector


GRID = Grid.dtype  # TRANSITIONAL: only quick_rays.py uses it


class Walls(NamedTuple):
    """Cell k of the grid holds `segments[first[k]:first[k + 1]]`; a segment is in each cell it crosses.

    After the last cell comes one for each mover, with the legs of its path, so that whatever
    simulates a robot between these walls has the movers too. `cast` and `nearest` don't see them.
    The rest of `first` is each cell's room: how many rings of empty cells surround it.
    """

    grid: Grid
    first: Ints
    segments: Records[Segment]
    reflectors: Records[Reflector]  # in the order of x


def index_walls(
    edges: Floats,
    critical_angles: Floats,
    reflectors: Records[Reflector],
    paths: Sequence[Records[Segment]] = (),
) -> Walls:
    """Put edges of shape (n, 2, 2) on a grid with about two cells for each."""
    vectors = edges[:, 1] - edges[:, 0]
    segments = Segment.array(len(edges))
    segments["x"], segments["y"] = edges[:, 0].T
    segments["length"] = np.hypot(*vectors.T)
    segments["ux"], segments["uy"] = vectors.T / segments["length"]
    segments["echo_cosine"] = np.cos(critical_angles)

    corner = edges.min(axis=(0, 1)) - 1e-3
    size = edges.max(axis=(0, 1)) + 1e-3 - corner
    cell = math.sqrt(size.prod() / (2 * len(edges)))
    columns, rows = np.ceil(size / cell).astype(int)
    row, column = np.divmod(np.arange(columns * rows), columns)
    x, y = corner[0] + column * cell, corner[1] + row * cell
    cells, members = _crossings(edges, x, y, cell)
    fastest = max(
        ((legs["length"] / np.diff(legs["until"], prepend=0)).max() for legs in paths), default=0
    )
    grid = Grid.new(
        x=corner[0],
        y=corner[1],
        cell=cell,
        columns=columns,
        rows=rows,
        movers=len(paths),
        fastest=fastest,
    )
    grid["widest"] = reflectors["radius"].max(initial=0.0)
    counts = np.bincount(cells, minlength=columns * rows)
    ends = np.append(counts, [len(legs) for legs in paths]).cumsum()
    first = np.concatenate([[0], ends, _room(counts.reshape(rows, columns) == 0).ravel()]).astype(
        np.int64
    )
    listed = Segment.array(int(ends[-1]))
    np.concatenate([segments[members], *paths], out=listed)
    return Walls(grid, first, listed, reflectors)


def _crossings(edges: Floats, x: Floats, y: Floats, cell: float) -> Ints:
    """Pairs of a cell, by its lower left corner, and an edge that crosses it; shape (2, n)."""
    tree, found = shapely.STRtree(shapely.linestrings(edges)), []
    for first in range(0, len(x), CELLS_AT_A_TIME):
        left, bottom = x[first : first + CELLS_AT_A_TIME], y[first : first + CELLS_AT_A_TIME]
        boxes = shapely.box(left - 1e-6, bottom - 1e-6, left + cell + 1e-6, bottom + cell + 1e-6)
        found.append(tree.query(boxes, "intersects") + np.array([[first], [0]]))
    return np.hstack(found)


def _room(is_empty: np.ndarray) -> Ints:
    """How many rings of empty cells surround each empty cell."""
    room = np.zeros(is_empty.shape, int)
    for _ in range(MAX_ROOM):
        padded = np.pad(is_empty, 1, constant_values=True)
        padded = padded[:-2] & padded[1:-1] & padded[2:]
        is_empty = padded[:, :-2] & padded[:, 1:-1] & padded[:, 2:]
        room += is_empty
    return room


@kernel
def _room_round(walls: Walls, cell: int) -> int:
    return walls.first[walls.grid.rows * walls.grid.columns + walls.grid.movers + 1 + cell]


@kernel
def cast(walls: Walls, x: float, y: float, ux: float, uy: float, limit: float) -> tuple[float, int]:
    """How far a ray goes, and which of `walls.segments` it hits; (limit, -1) if none within the limit."""
    grid = walls.grid
    across, up = (x - grid.x) / grid.cell, (y - grid.y) / grid.cell
    column, row = math.floor(across), math.floor(up)
    column_length, row_length = grid.cell / max(abs(ux), 1e-12), grid.cell / max(abs(uy), 1e-12)
    to_column = column_length * (column + 1 - across if ux >= 0.0 else across - column)
    to_row = row_length * (row + 1 - up if uy >= 0.0 else up - row)
    column_step, row_step = (1 if ux >= 0.0 else -1), (1 if uy >= 0.0 else -1)
    per_column, per_row = 1.0 / column_length, 1.0 / row_length
    best, hit = limit, -1
    while 0 <= column < grid.columns and 0 <= row < grid.rows:
        cell = row * grid.columns + column
        room = _room_round(walls, cell)
        if room > 1:  # leap to the last of the empty cells ahead
            leap = min(to_column + room * column_length, to_row + room * row_length)
            columns = min(int((leap - to_column) * per_column + 1.0), room)
            rows = min(int((leap - to_row) * per_row + 1.0), room)
            column, to_column = column + columns * column_step, to_column + columns * column_length
            row, to_row = row + rows * row_step, to_row + rows * row_length
        for index in range(walls.first[cell], walls.first[cell + 1]):
            wall = walls.segments[index]
            closing = ux * wall.uy - uy * wall.ux
            dx, dy = x - wall.x, y - wall.y
            height = wall.ux * dy - wall.uy * dx
            along = ux * dy - uy * dx  # where the ray crosses the segment's line, times `closing`
            if (
                (height >= 0.0)
                & (height < best * closing)
                & (-1e-9 <= along <= wall.length * closing + 1e-9)
            ):
                best, hit = height / closing, index
        if best <= min(to_column, to_row):
            break
        if to_column < to_row:
            column += column_step
            to_column += column_length
        else:
            row += row_step
            to_row += row_length
    return best, hit


@kernel
def nearest(walls: Walls, x: float, y: float, side_x: float, side_y: float) -> tuple[float, float]:
    """The vector from (x, y) to the nearest wall in the half-plane that (side_x, side_y) points into.

    A side of (0, 0) means the whole plane. The vector is infinite if there is no wall.
    """
    grid = walls.grid
    column, row = math.floor((x - grid.x) / grid.cell), math.floor((y - grid.y) / grid.cell)
    best, best_x, best_y = math.inf, math.inf, math.inf
    is_inside = 0 <= column < grid.columns and 0 <= row < grid.rows
    room = _room_round(walls, row * grid.columns + column) if is_inside else 0
    for ring in range(room + 1, max(column, grid.columns - column, row, grid.rows - row) + 1):
        for cell_row in range(max(row - ring, 0), min(row + ring + 1, grid.rows)):
            whole_row = ring == 1 or abs(cell_row - row) == ring
            for cell_column in range(
                column - ring, column + ring + 1, 1 if whole_row else 2 * ring
            ):
                if not 0 <= cell_column < grid.columns:
                    continue
                cell = cell_row * grid.columns + cell_column
                for index in range(walls.first[cell], walls.first[cell + 1]):
                    dx, dy = _nearest_in_half_plane(walls.segments[index], x, y, side_x, side_y)
                    if dx * dx + dy * dy < best:
                        best, best_x, best_y = dx * dx + dy * dy, dx, dy
        if best <= (ring * grid.cell) ** 2:
            break
    return best_x, best_y


@kernel
def _nearest_in_half_plane(
    wall: Segment, x: float, y: float, side_x: float, side_y: float
) -> tuple[float, float]:
    x0, y0 = wall.x - x, wall.y - y
    first_depth = x0 * side_x + y0 * side_y
    slope = wall.ux * side_x + wall.uy * side_y
    last_depth = first_depth + slope * wall.length
    if first_depth < 0.0 and last_depth < 0.0:
        return math.inf, math.inf
    start = -first_depth / slope if first_depth < 0.0 else 0.0
    end = -first_depth / slope if last_depth < 0.0 else wall.length
    return nearest_on_segment(
        x0 + start * wall.ux, y0 + start * wall.uy, x0 + end * wall.ux, y0 + end * wall.uy
    )


@kernel
def distance_to_walls(walls: Walls, x: float, y: float) -> float:
    dx, dy = nearest(walls, x, y, 0.0, 0.0)
    return math.sqrt(dx * dx + dy * dy)
