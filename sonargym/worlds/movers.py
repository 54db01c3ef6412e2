"""Moving obstacles: discs on timed paths. They keep to their timetable, whatever is in the way."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from sonargym.arguments import OneOf, Within, checked
from sonargym.compiled import Records, kernel
from sonargym.errors import InputError, require_within
from sonargym.plane import length
from sonargym.worlds.materials import CRITICAL_ANGLE_DEG, Material
from sonargym.worlds.walls import SEGMENT, Walls

MAX_SPEED = 20.0  # m/s
REPEATS = ("once", "loop", "back-and-forth")

Radius = Annotated[float, Within(0.005, 10)]  # m


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    material: str


@checked
class Mover(NamedTuple):
    """A disc that goes straight from waypoint to waypoint: rows of time (s, from 0), x and y. See `Mover.along`."""

    radius: Radius
    material: Material
    waypoints: tuple[tuple[float, float, float], ...]
    repeats: bool  # if not, it stays at the last waypoint

    @classmethod
    @checked
    def along(
        cls,
        path: Sequence[tuple[float, float]],
        *,
        radius: Radius,
        material: Material,
        speed: Annotated[float, Within(0.001, MAX_SPEED)] | None = None,
        times: Sequence[float] | None = None,
        repeat: Annotated[str, OneOf("repeat", REPEATS)] = "once",
    ) -> "Mover":
        """A checked mover, timed by its `speed` (m/s), or by the `times` (s) at which it is at each point."""
        points = np.array(path, float)
        if len(set(path)) < 2:
            raise InputError("a path needs at least 2 different points of x and y")
        if speed is not None and times is None:
            points = np.vstack([points, points[0]]) if repeat == "loop" else points
            points = points[np.diff(points, axis=0, prepend=np.nan).any(axis=1)]
            clock = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum()) / speed
        elif times is not None and speed is None:
            clock = _checked_times(times, points, repeat)
        else:
            raise InputError("give either speed or times")
        rows = np.column_stack([clock, points])
        if clock[0] > 0:
            rows = np.vstack([(0, *points[0]), rows])
        if repeat == "back-and-forth":
            rows = np.vstack(
                [rows, np.column_stack([2 * clock[-1] - rows[-2::-1, 0], rows[-2::-1, 1:]])]
            )
        waypoints = tuple((time, x, y) for time, x, y in rows.tolist())
        return cls(radius, material, waypoints, repeat != "once")

    def legs(self) -> Records:
        """The path as segments, for `Walls`."""
        rows = np.array(
            self.waypoints
            if self.repeats
            else (*self.waypoints, (math.inf, *self.waypoints[-1][1:]))
        )
        legs, vectors = np.zeros(len(rows) - 1, SEGMENT), np.diff(rows[:, 1:], axis=0)
        legs["x"], legs["y"], legs["until"] = rows[:-1, 1], rows[:-1, 2], rows[1:, 0]
        legs["length"] = np.hypot(*vectors.T)
        legs["ux"], legs["uy"] = vectors.T / np.maximum(legs["length"], 1e-30)
        legs["radius"], legs["echo_cosine"] = (
            self.radius,
            math.cos(math.radians(CRITICAL_ANGLE_DEG[self.material])),
        )
        return legs


def _checked_times(times: Sequence[float], points: np.ndarray, repeat: str) -> np.ndarray:
    clock = np.array(times, float)
    if clock.shape != (len(points),):
        raise InputError(f"give a time for each of the {len(points)} points")
    if not (clock[0] >= 0 and (np.diff(clock) > 0).all()):
        raise InputError("the times must rise, from 0 or later")
    if repeat == "loop" and (points[0] != points[-1]).any():
        raise InputError("a loop with times must end at its first point")
    require_within(
        "the speed (m/s)",
        (np.hypot(*np.diff(points, axis=0).T) / np.diff(clock)).max(),
        0,
        MAX_SPEED,
    )
    return clock


@kernel
def disc_at(walls: Walls, mover: int, time: float) -> tuple[float, float, float, float]:
    """The x, y, radius and echo cosine of a mover, `time` seconds after the reset."""
    slot, legs = walls.grid.rows * walls.grid.columns + mover, walls.segments
    first, last = walls.first[slot], walls.first[slot + 1] - 1
    time = np.fmod(max(time, 0.0), legs[last].until)
    low, high = first, last
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if legs[middle].until <= time else (low, middle)
    leg, since = legs[low], legs[low - 1].until if low > first else 0.0
    along = leg.length * (time - since) / (leg.until - since)
    return leg.x + along * leg.ux, leg.y + along * leg.uy, leg.radius, leg.echo_cosine


@kernel
def distance_to_movers(walls: Walls, x: float, y: float, time: float) -> float:
    """From a point to the edge of the nearest disc: negative inside one, and infinite if there are none."""
    best = math.inf
    for mover in range(walls.grid.movers):
        disc_x, disc_y, radius, _ = disc_at(walls, mover, time)
        best = min(best, length(disc_x - x, disc_y - y) - radius)
    return best
