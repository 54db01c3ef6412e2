"""Contour tracing: the outlines of the free pixels.

A boundary edge is a side that a free pixel shares with a solid one, directed so that the free pixel
is on its left. Its number is 4 * that pixel's flat index + its direction: east, north, west, south.
"""

import numpy as np

from sonargym.compiled import Flags, Ints, Points
from sonargym.errors import InputError

MAX_PIXEL_EDGES = 2_000_000
EDGE_MIDDLES = np.array([-0.5j, 0.5, 0.5j, -0.5])  # from the pixel's centre, for each direction


def trace_rings(free: Flags) -> list[Points]:
    """The outlines in pixels, through the middles of pixel edges, with the free space on the left.

    Solid pixels that touch only at a corner count as one wall.

    Args:
        free: Whether each pixel is free, indexed `[y, x]`.
    """
    padded = np.pad(free, 1)
    width = padded.shape[1]
    is_free = padded.ravel()
    # For each direction, how the flat index changes with a step forward and with one to the right.
    forward = np.array([1, width, -1, -width])
    right = np.roll(forward, 1)

    edges = _boundary_edges(is_free, right)
    pixel, direction = np.divmod(edges, 4)
    ahead = pixel + forward[direction]
    ahead_right = ahead + right[direction]
    left_turn = 4 * pixel + (direction + 1) % 4
    straight_on = 4 * ahead + direction
    right_turn = 4 * ahead_right + (direction - 1) % 4
    is_blocked = [~is_free[ahead], ~is_free[ahead_right]]
    following = np.select(is_blocked, [left_turn, straight_on], default=right_turn)

    centres = pixel % width - 0.5 + 1j * (pixel // width - 0.5)
    middles = centres + EDGE_MIDDLES[direction]
    successors = np.searchsorted(edges, following).tolist()
    return [middles[cycle] for cycle in _cycles(successors)]


def _boundary_edges(is_free: Flags, right: Ints) -> Ints:
    """The numbers of all boundary edges, in order."""
    edges = []
    for direction in range(4):
        is_free_on_right = np.roll(is_free, -right[direction])
        edges.append(4 * np.flatnonzero(is_free & ~is_free_on_right) + direction)
        if sum(map(len, edges)) > MAX_PIXEL_EDGES:
            limit = f"{MAX_PIXEL_EDGES:,} pixel edges"
            raise InputError(f"the walls have more than the limit of {limit}")
    return np.sort(np.concatenate(edges))


def _cycles(successors: list[int]) -> list[list[int]]:
    """The cycles of a permutation."""
    is_visited = [False] * len(successors)
    cycles = []
    for first in range(len(successors)):
        cycle = []
        index = first
        while not is_visited[index]:
            is_visited[index] = True
            cycle.append(index)
            index = successors[index]
        if cycle:
            cycles.append(cycle)
    return cycles
