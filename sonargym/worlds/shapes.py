"""Small helpers for Shapely's geometries."""

from typing import TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

from sonargym.compiled import Floats, Ints, Points

Geometries: TypeAlias = NDArray[np.object_]  # an array of Shapely's geometries


def xy(points: Points) -> Floats:
    """Points as coordinates, shape (..., 2).

    Args:
        points: Complex numbers, x + iy, in an array of any shape.
    """
    return np.stack([points.real, points.imag], axis=-1)


def ring_indices(rings: list[Points]) -> Ints:
    """The index of the ring that each point is in, once the rings are concatenated.

    Args:
        rings: The points of each ring.
    """
    return np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])


def polygons(rings: list[Points]) -> Geometries:
    """A polygon for each ring.

    Args:
        rings: The corners of each ring.
    """
    corners = xy(np.concatenate(rings))
    return shapely.polygons(shapely.linearrings(corners, indices=ring_indices(rings)))


def extent(outline: shapely.Geometry) -> float:
    """The longer side of a bounding box.

    Args:
        outline: What the box is drawn round.
    """
    left, bottom, right, top = outline.bounds
    return max(right - left, top - bottom)
