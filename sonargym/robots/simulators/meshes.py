"""A world's walls as meshes of upright rectangles, for PyBullet."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats
from sonargym.worlds.cache import per_world
from sonargym.worlds.world import World

RECTANGLE = b"v %.6f %.6f %.6f\n" * 4 + b"f -4 -3 -2\nf -4 -2 -1\n"


class Mesh(NamedTuple):
    """The walls of one material."""

    material: str
    origin: tuple[float, float, float]  # m; amid the walls, as PyBullet reads single precision
    obj: bytes  # a Wavefront file


@per_world
def wall_meshes(world: World, height: float) -> list[Mesh]:
    """A mesh for each material of a world's walls.

    Args:
        world: The floor plan.
        height: Of the walls (m).
    """
    materials = np.array(world.materials)
    names = sorted(set(world.materials))
    return [_mesh(name, world.edges[materials == name], height) for name in names]


@contextmanager
def mesh_file(mesh: Mesh) -> Iterator[str]:
    """The path of a temporary file that holds a mesh. PyBullet never frees one given as lists.

    Args:
        mesh: What to write.
    """
    descriptor, path = mkstemp(".obj")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(mesh.obj)
        yield path
    finally:
        Path(path).unlink()


def _mesh(material: str, edges: Floats, height: float) -> Mesh:
    x, y = edges.mean(axis=(0, 1))
    corners = np.zeros((len(edges), 4, 3))
    corners[:, :, :2] = edges[:, [1, 0, 0, 1]] - (x, y)
    corners[:, 2:, 2] = height
    return Mesh(material, (x, y, 0.0), RECTANGLE * len(edges) % tuple(corners.ravel().tolist()))
