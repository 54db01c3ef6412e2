"""The outlines of the free pixels.

Points are complex numbers, x + iy, and every ring has the free space on its left.
"""

from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

from sonargym.errors import InputError

Points: TypeAlias = NDArray[np.complexfloating[Any, Any]]
Flags: TypeAlias = NDArray[np.bool_]

MAX_PIXEL_EDGES = 2_000_000


def trace_rings(free: Flags) -> list[Points]:
    """The outlines of `free[y, x]`, through the middles of pixel edges. Walls join across pixel corners."""
    padded = np.pad(free, 1)
    width, cells = padded.shape[1], padded.ravel()
    # An edge is 4 * its free pixel + its direction: east, north, west or south.
    forward = np.array([1, width, -1, -width])
    right = np.roll(forward, 1)
    found = []
    for direction in range(4):
        found.append(4 * np.flatnonzero(cells > np.roll(cells, -right[direction])) + direction)
        if sum(map(len, found)) > MAX_PIXEL_EDGES:
            raise InputError(
                f"the walls have more than the limit of {MAX_PIXEL_EDGES:,} pixel edges"
            )
    edges = np.sort(np.concatenate(found))
    pixel, heading = np.divmod(edges, 4)
    ahead = pixel + forward[heading]
    round_corner = ahead + right[heading]
    turns = [4 * pixel + (heading + 1) % 4, 4 * ahead + heading]
    following = np.select(
        [~cells[ahead], ~cells[round_corner]], turns, 4 * round_corner + (heading - 1) % 4
    )
    middles = (
        pixel % width
        - 0.5
        + 1j * (pixel // width - 0.5)
        + np.array([-0.5j, 0.5, 0.5j, -0.5])[heading]
    )

    rings, successor = [], np.searchsorted(edges, following).tolist()
    for edge in range(len(edges)):
        ring = []
        while successor[edge] >= 0:
            ring.append(edge)
            successor[edge], edge = -1, successor[edge]
        if ring:
            rings.append(middles[ring])
    return rings


def xy(points: Points) -> NDArray[np.float64]:
    return np.stack([points.real, points.imag], axis=-1)


def polygons(rings: list[Points]) -> np.ndarray:
    owners = np.repeat(np.arange(len(rings)), list(map(len, rings)))
    return shapely.polygons(shapely.linearrings(xy(np.concatenate(rings)), indices=owners))
