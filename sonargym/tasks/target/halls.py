"""The worlds `hall-N`: a walker goes round an empty hall, turning left and right."""

import cmath
import math

import numpy as np
import shapely

from sonargym.plane import Pose
from sonargym.worlds.movers import Mover
from sonargym.worlds.world import Shape, World

CORNERS = 7  # of the walker's path
# In gaps between the hull and the walker:
PATH_RADII = (3.0, 5.0)
HALF_SIDE = 7.0
WALKER_RADIUS = 0.2


def hall(seed: int, radius: float, gap: float, top_speed: float) -> World:
    """The world for that seed.

    Args:
        radius: The robot's, m.
        gap: m from its hull to the walker, at the start.
        top_speed: The robot's, m/s. The walker has 40% to 70% of it.
    """
    rng = np.random.default_rng([seed, 0x7A96])
    angles = rng.choice((-1, 1)) * np.linspace(0, math.tau, CORNERS, endpoint=False)
    corners = gap * rng.uniform(*PATH_RADII, CORNERS) * np.exp(1j * angles)
    walker = Mover.along(
        [(corner.real, corner.imag) for corner in corners.tolist()],
        radius=WALKER_RADIUS * gap,
        material="brick",
        speed=rng.uniform(0.4, 0.7) * top_speed,
        repeat="loop",
    )
    heading = cmath.phase(corners[1] - corners[0])
    start = complex(corners[0]) - cmath.rect(radius + gap + walker.radius, heading)
    half = HALF_SIDE * gap + radius
    walls = Shape(shapely.box(-half, -half, half, half), "plaster")
    return World(
        f"hall-{seed}", walls, start=Pose(start.real, start.imag, heading), movers=(walker,)
    )
