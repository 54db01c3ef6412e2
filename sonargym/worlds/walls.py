"""Wall segments on a grid, and what kernels ask of them: the first hit and the nearest point."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from sonargym.compiled import Flags, Floats, Ints, kernel
from sonargym.plane import clip, length, nearest_on_segment
from sonargym.records import Record, Records
from sonargym.worlds.reflectors import Reflector

MAX_EMPTY_RINGS = 16  # the most cells that a ray skips at once
CELLS_AT_A_TIME = 512  # that are made into polygons, which take half a kilobyte each
OVERLAP = 1e-9  # m by which segments are lengthened, so that no ray slips through a joint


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
    edges: int  # how many walls there are
    movers: int  # how many there are
    fastest: float  # m/s; the movers' top speed
    widest: float  # m; the radius of the largest reflector


class Walls(NamedTuple):
    """A world as kernels see it. It has few arrays, since each one adds to the cost of a call.

    `segments` begins with every wall, once. Then cell k of the grid, counted row by row, has the
    walls that cross it in `segments[first[k]:first[k + 1]]`. After the last cell comes one for each
    mover, with the legs of its path, which `cast` and `nearest` don't see. The rest of `first`
    says how many rings of empty cells surround each cell.
    """

    grid: Grid
    first: Ints
    segments: Records[Segment]
    reflectors: Records[Reflector]  # in the order of x


class Window(NamedTuple):
    """A rectangle of the grid's cells, with its last column and row included."""

    left: int
    bottom: int
    right: int
    top: int


def index_walls(
    edges: Floats,
    critical_angles: Floats,
    reflectors: Records[Reflector],
    paths: Sequence[Records[Segment]] = (),
) -> Walls:
    """Put walls on a grid that has about two cells for each.

    Args:
        edges: Each wall's two ends (m), with the free space on its left; shape (n, 2, 2).
        critical_angles: Of each wall's material (rad); shape (n,).
        reflectors: In the order of x.
        paths: The legs of each mover.
    """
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
    grid = Grid.new(
        x=corner[0],
        y=corner[1],
        cell=cell,
        columns=columns,
        rows=rows,
        edges=len(edges),
        movers=len(paths),
        fastest=max(map(_top_speed, paths), default=0.0),
        widest=reflectors["radius"].max(initial=0.0),
    )

    row, column = np.divmod(np.arange(columns * rows), columns)
    cells, members = _crossings(edges, corner[0] + column * cell, corner[1] + row * cell, cell)
    counts = np.bincount(cells, minlength=columns * rows)
    legs = np.array([len(path) for path in paths], int)
    starts = np.concatenate([[len(edges)], counts, legs]).cumsum()
    empty_rings = _count_empty_rings(counts.reshape(rows, columns) == 0)
    first = np.concatenate([starts, empty_rings.ravel()], dtype=np.int64)
    listed = Segment.array(starts[-1])
    np.concatenate([segments, segments[members], *paths], out=listed)
    return Walls(grid, first, listed, reflectors)


def _top_speed(legs: Records[Segment]) -> float:
    return (legs["length"] / np.diff(legs["until"], prepend=0)).max()


def _crossings(edges: Floats, x: Floats, y: Floats, cell: float) -> Ints:
    """Pairs of a cell, by its lower left corner, and an edge that crosses it; shape (2, n)."""
    tree = shapely.STRtree(shapely.linestrings(edges))
    found = []
    for first in range(0, len(x), CELLS_AT_A_TIME):
        left = x[first : first + CELLS_AT_A_TIME]
        bottom = y[first : first + CELLS_AT_A_TIME]
        boxes = shapely.box(left - 1e-6, bottom - 1e-6, left + cell + 1e-6, bottom + cell + 1e-6)
        found.append(tree.query(boxes, "intersects") + np.array([[first], [0]]))
    return np.hstack(found)


def _count_empty_rings(is_empty: Flags) -> Ints:
    """How many rings of empty cells surround each empty cell."""
    rings = np.zeros(is_empty.shape, int)
    for _ in range(MAX_EMPTY_RINGS):
        padded = np.pad(is_empty, 1, constant_values=True)
        padded = padded[:-2] & padded[1:-1] & padded[2:]
        is_empty = padded[:, :-2] & padded[:, 1:-1] & padded[:, 2:]
        rings += is_empty
    return rings


@kernel
def _empty_rings(walls: Walls, cell: int) -> int:
    return walls.first[walls.grid.rows * walls.grid.columns + walls.grid.movers + 1 + cell]


@kernel
def window_over(grid: Grid, left: float, bottom: float, right: float, top: float) -> Window:
    """The cells that a rectangle overlaps, or the nearest ones if it is off the grid.

    Args:
        grid: The world's.
        left: The rectangle's least x (m).
        bottom: Its least y (m).
        right: Its greatest x (m).
        top: Its greatest y (m).
    """
    per_metre = 1.0 / grid.cell
    return Window(
        int(clip((left - grid.x) * per_metre, 0.0, grid.columns - 1.0)),
        int(clip((bottom - grid.y) * per_metre, 0.0, grid.rows - 1.0)),
        int(clip((right - grid.x) * per_metre, 0.0, grid.columns - 1.0)),
        int(clip((top - grid.y) * per_metre, 0.0, grid.rows - 1.0)),
    )


@kernel
def row_span(walls: Walls, window: Window, row: int) -> tuple[int, int]:
    """Where the walls of one row of a window begin and end in `walls.segments`.

    Args:
        walls: The world's.
        window: Whose columns count.
        row: Of the grid.
    """
    cell = row * walls.grid.columns
    return walls.first[cell + window.left], walls.first[cell + window.right + 1]


@kernel
def crossing(wall: Segment, x: float, y: float, ux: float, uy: float) -> float:
    """How far (m) a ray goes to the front of a wall; infinite if it misses. It has no branches.

    Args:
        wall: The segment.
        x: Where the ray begins (m).
        y: Where the ray begins (m).
        ux: Its direction, as a unit vector.
        uy: Its direction, as a unit vector.
    """
    dx = x - wall.x
    dy = y - wall.y
    height = wall.ux * dy - wall.uy * dx
    closing = ux * wall.uy - uy * wall.ux  # the height that the ray loses per metre
    along = ux * dy - uy * dx  # where the ray crosses the wall's line, times `closing`
    is_towards = (height >= 0.0) & (closing > 0.0)
    is_between_ends = (along >= -OVERLAP) & (along <= wall.length * closing + OVERLAP)
    distance = height / closing
    return distance if is_towards & is_between_ends else math.inf


@kernel
def cast(walls: Walls, x: float, y: float, ux: float, uy: float, limit: float) -> tuple[float, int]:
    """Follow one ray from cell to cell.

    Args:
        walls: The world's.
        x: Where the ray begins (m).
        y: Where the ray begins (m).
        ux: Its direction, as a unit vector.
        uy: Its direction, as a unit vector.
        limit: How far it may go (m).

    Returns:
        How far it goes (m), and which of `walls.segments` it hits; (limit, -1) if it hits none.
    """
    grid = walls.grid
    column, column_step, column_length, to_column = _enter_axis(x - grid.x, ux, grid.cell)
    row, row_step, row_length, to_row = _enter_axis(y - grid.y, uy, grid.cell)
    per_column = 1.0 / column_length
    per_row = 1.0 / row_length
    best = limit
    hit = -1
    while 0 <= column < grid.columns and 0 <= row < grid.rows:
        cell = row * grid.columns + column
        rings = _empty_rings(walls, cell)
        if rings > 1:  # skip to the last of the empty cells ahead
            skip = min(to_column + rings * column_length, to_row + rings * row_length)
            columns = min(int((skip - to_column) * per_column + 1.0), rings)
            rows = min(int((skip - to_row) * per_row + 1.0), rings)
            column += columns * column_step
            to_column += columns * column_length
            row += rows * row_step
            to_row += rows * row_length
        for index in range(walls.first[cell], walls.first[cell + 1]):
            distance = crossing(walls.segments[index], x, y, ux, uy)
            if distance < best:
                best = distance
                hit = index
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
def _enter_axis(offset: float, direction: float, cell: float) -> tuple[int, int, float, float]:
    """Along one axis: a ray's cell, its step, its length in a cell, and its length to the next."""
    place = offset / cell
    index = math.floor(place)
    length_in_cell = cell / max(abs(direction), 1e-12)
    step = 1 if direction >= 0.0 else -1
    share_left = index + 1 - place if direction >= 0.0 else place - index
    return index, step, length_in_cell, length_in_cell * share_left


@kernel
def nearest(walls: Walls, x: float, y: float, side_x: float, side_y: float) -> tuple[float, float]:
    """The vector (m) from a point to the nearest wall on one side; infinite if there is none.

    Args:
        walls: The world's.
        x: The point's (m).
        y: The point's (m).
        side_x: Of a vector that points into the half-plane to search. (0, 0) is the whole plane.
        side_y: Of that vector.
    """
    grid = walls.grid
    column = math.floor((x - grid.x) / grid.cell)
    row = math.floor((y - grid.y) / grid.cell)
    best = math.inf
    best_x = math.inf
    best_y = math.inf
    is_inside = 0 <= column < grid.columns and 0 <= row < grid.rows
    empty_rings = _empty_rings(walls, row * grid.columns + column) if is_inside else 0
    last_ring = max(column, grid.columns - column, row, grid.rows - row)
    for ring in range(empty_rings + 1, last_ring + 1):
        for cell_row in range(max(row - ring, 0), min(row + ring + 1, grid.rows)):
            is_whole_row = ring == 1 or abs(cell_row - row) == ring
            stride = 1 if is_whole_row else 2 * ring
            for cell_column in range(column - ring, column + ring + 1, stride):
                if not 0 <= cell_column < grid.columns:
                    continue
                cell = cell_row * grid.columns + cell_column
                for index in range(walls.first[cell], walls.first[cell + 1]):
                    dx, dy = _nearest_in_half_plane(walls.segments[index], x, y, side_x, side_y)
                    if dx * dx + dy * dy < best:
                        best = dx * dx + dy * dy
                        best_x = dx
                        best_y = dy
        if best <= (ring * grid.cell) ** 2:
            break
    return best_x, best_y


@kernel
def _nearest_in_half_plane(
    wall: Segment, x: float, y: float, side_x: float, side_y: float
) -> tuple[float, float]:
    x0 = wall.x - x
    y0 = wall.y - y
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
    """The distance (m) from a point to the nearest wall.

    Args:
        walls: The world's.
        x: The point's (m).
        y: The point's (m).
    """
    dx, dy = nearest(walls, x, y, 0.0, 0.0)
    return length(dx, dy)


@kernel
def distance_within(walls: Walls, x: float, y: float, limit: float) -> float:
    """The distance (m) from a point to the nearest wall, or infinity if it is beyond a limit.

    With a short limit this is several times quicker than `distance_to_walls`.

    Args:
        walls: The world's.
        x: The point's (m).
        y: The point's (m).
        limit: How far to look (m).
    """
    window = window_over(walls.grid, x - limit, y - limit, x + limit, y + limit)
    least = math.inf
    for row in range(window.bottom, window.top + 1):
        first, last = row_span(walls, window, row)
        for index in range(first, last):
            wall = walls.segments[index]
            dx = x - wall.x
            dy = y - wall.y
            along = clip(wall.ux * dx + wall.uy * dy, 0.0, wall.length)
            least = min(least, (dx - along * wall.ux) ** 2 + (dy - along * wall.uy) ** 2)
    return math.sqrt(least) if least <= limit * limit else math.inf
