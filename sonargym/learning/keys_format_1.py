"""The keys of format 1, by which the checkpoints and jobs of version 0.2.0 are recognised.

They were hashes of that version's internal layouts, which are therefore frozen here.
"""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import fields, is_dataclass

import numpy as np
import pydantic
import shapely

from sonargym.compiled import Floats
from sonargym.worlds.movers import Mover
from sonargym.worlds.world import World

VERSION = "0.2.0"

_CRITICAL_ANGLE_DEG = {"brick": 60.0, "plaster": 30.0, "wood": 15.0, "glass": 7.0}
# The fields that each class had in version 0.2.0.
_FIELDS = {
    "World": "name boundary obstacles start goals description movers",
    "Robot": "name model radius max_speed safe_speed max_acceleration max_turn_rate_deg "
    "control_rate wall_distance latency steering_lag sonar odometry ros2",
    "Sonar": "sensors min_range max_range cone_deg rays specular bounces noise resolution "
    "ring_time",
    "Sensor": "angle_deg x y",
    "Odometry": "distance_error turn_error drift_deg",
    "Topics": "domain namespace cmd_vel stamped odom ranges scan scan_x scan_y scan_angle_deg "
    "bumper",
}


def job_digest(job: object) -> str:
    """The hash in the name of a sweep's kept job.

    Args:
        job: All that the job's result depends on: JSON values, worlds, schemas and dataclasses.
    """
    text = json.dumps([VERSION, job], default=_plain, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def worlds_digest(worlds: Sequence[World]) -> str:
    """`settings.world` in a checkpoint of `train_goal`.

    Args:
        worlds: Those that the search runs in, in order.
    """
    digest = hashlib.sha256()
    for world in worlds:
        digest.update(np.vstack([_walls(world), *map(_legs, world.movers)]).tobytes())
        digest.update(repr((world.start, world.goals)).encode())
    return digest.hexdigest()


def _plain(value: object) -> object:
    """What stood in the JSON for a value that is not JSON itself."""
    if isinstance(value, shapely.Geometry):
        return value.wkb_hex
    if isinstance(value, np.generic):
        return value.item()
    names = _FIELDS.get(type(value).__name__, "").split()
    if isinstance(value, pydantic.BaseModel):
        # A later setting counts only if it is given, and then the key matches no old one.
        given = value.model_dump(exclude_defaults=True)
        dumped = value.model_dump(include={*names, *given})
        for name in dumped.keys() & {"sonar", "sensors", "odometry", "ros2"}:
            dumped[name] = getattr(value, name)  # a nested schema, which has its own _FIELDS
        return dumped
    if is_dataclass(value):
        names = names or [field.name for field in fields(value)]
        return {name: getattr(value, name) for name in names}
    raise TypeError(f"a key can't hold a {type(value).__name__}")


def _walls(world: World) -> Floats:
    """Rows of x, y, ux, uy, length, echo cosine, 0 and 0, for each grid cell's edges in turn."""
    edges = world.edges
    vectors = edges[:, 1] - edges[:, 0]
    lengths = np.hypot(*vectors.T)
    angles = np.radians([_CRITICAL_ANGLE_DEG.get(name, math.nan) for name in world.materials])
    unused = np.zeros((len(edges), 2))
    directions = vectors / lengths[:, None]
    rows = np.column_stack([edges[:, 0], directions, lengths, np.cos(angles), unused])

    corner = edges.min(axis=(0, 1)) - 1e-3
    size = edges.max(axis=(0, 1)) + 1e-3 - corner
    cell = math.sqrt(size.prod() / (2 * len(edges)))
    across, up = np.ceil(size / cell).astype(int)
    row, column = np.divmod(np.arange(across * up), across)
    left = corner[0] + column * cell
    bottom = corner[1] + row * cell
    cells = shapely.box(left - 1e-6, bottom - 1e-6, left + cell + 1e-6, bottom + cell + 1e-6)
    return rows[shapely.STRtree(shapely.linestrings(edges)).query(cells, "intersects")[1]]


def _legs(mover: Mover) -> Floats:
    """Rows of x, y, ux, uy, length, echo cosine, end time and radius, for each leg of a path."""
    rest = [] if mover.repeats else [(math.inf, *mover.waypoints[-1][1:])]
    points = np.array([*mover.waypoints, *rest])
    vectors = np.diff(points[:, 1:], axis=0)
    lengths = np.hypot(*vectors.T)
    directions = vectors / np.maximum(lengths, 1e-30)[:, None]
    cosine = math.cos(math.radians(_CRITICAL_ANGLE_DEG.get(mover.material, math.nan)))
    ends = np.broadcast_arrays(cosine, points[1:, 0], mover.radius)
    return np.column_stack([points[:-1, 1:], directions, lengths, *ends])
