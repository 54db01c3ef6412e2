"""Moving obstacles: discs on timed paths. They keep to their timetable, whatever is in the way."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from sonargym.arguments import OneOf, Within, checked
from sonargym.compiled import Floats, kernel
from sonargym.errors import InputError, require_within
from sonargym.plane import length
from sonargym.records import Records
from sonargym.worlds.materials import CRITICAL_ANGLE_DEG, Material
from sonargym.worlds.walls import Segment, Walls

MAX_SPEED = 20.0  # m/s
REPEATS = ("once", "loop", "back-and-forth")

Radius = Annotated[float, Within(0.005, 10)]  # m


class Disc(NamedTuple):
    """A mover at one moment."""

    x: float  # m
    y: float  # m
    radius: float  # m
    material: str


@checked
class Mover(NamedTuple):
    """A disc that goes straight from waypoint to waypoint. `Mover.along` makes one."""

    radius: Radius
    material: Material
    waypoints: tuple[tuple[float, float, float], ...]  # time (s, from 0), x and y (m)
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
        """A checked mover, timed either by its speed or by when it is at each point.

        Args:
            path: The x and y (m) of two or more points.
            radius: The disc's (m).
            material: What the disc is made of, for its echo.
            speed: Along the whole path (m/s).
            times: When it is at each point (s since the reset). It waits at the first until then.
            repeat: What it does at the end: stays, begins again, or goes back the way it came.
        """
        points = np.array(path, float)
        if len(set(path)) < 2:
            raise InputError("a path needs at least 2 different points of x and y")
        if speed is not None and times is None:
            if repeat == "loop":
                points = np.vstack([points, points[0]])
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
            way_back = rows[-2::-1].copy()
            way_back[:, 0] = 2 * clock[-1] - way_back[:, 0]
            rows = np.vstack([rows, way_back])
        waypoints = tuple((time, x, y) for time, x, y in rows.tolist())
        return cls(radius, material, waypoints, repeat != "once")

    def legs(self) -> Records[Segment]:
        """The path as segments, for `Walls`."""
        rows = np.array(self.waypoints)
        if not self.repeats:
            rows = np.vstack([rows, (math.inf, *rows[-1, 1:])])
        vectors = np.diff(rows[:, 1:], axis=0)
        legs = Segment.array(len(vectors))
        legs["x"], legs["y"] = rows[:-1, 1:].T
        legs["until"] = rows[1:, 0]
        legs["length"] = np.hypot(*vectors.T)
        legs["ux"], legs["uy"] = vectors.T / np.maximum(legs["length"], 1e-30)
        legs["radius"] = self.radius
        legs["echo_cosine"] = math.cos(math.radians(CRITICAL_ANGLE_DEG[self.material]))
        return legs


def _checked_times(times: Sequence[float], points: Floats, repeat: str) -> Floats:
    clock = np.array(times, float)
    if clock.shape != (len(points),):
        raise InputError(f"give a time for each of the {len(points)} points")
    if not (clock[0] >= 0 and (np.diff(clock) > 0).all()):
        raise InputError("the times must rise, from 0 or later")
    if repeat == "loop" and (points[0] != points[-1]).any():
        raise InputError("a loop with times must end at its first point")
    speeds = np.hypot(*np.diff(points, axis=0).T) / np.diff(clock)
    require_within("the speed (m/s)", speeds.max(), 0, MAX_SPEED)
    return clock


@kernel
def disc_at(walls: Walls, mover: int, time: float) -> tuple[float, float, float, float]:
    """Where a mover is.

    Args:
        walls: The world's.
        mover: Its index among the world's movers.
        time: Seconds since the reset.

    Returns:
        Its x, y and radius (m), and the cosine of its material's critical angle.
    """
    slot = walls.grid.rows * walls.grid.columns + mover
    legs = walls.segments[walls.first[slot] : walls.first[slot + 1]]
    time = np.fmod(max(time, 0.0), legs[-1].until)
    low = 0
    high = len(legs) - 1
    while low < high:
        middle = (low + high) // 2
        if legs[middle].until <= time:
            low = middle + 1
        else:
            high = middle
    leg = legs[low]
    since = legs[low - 1].until if low > 0 else 0.0
    along = leg.length * (time - since) / (leg.until - since)
    return leg.x + along * leg.ux, leg.y + along * leg.uy, leg.radius, leg.echo_cosine


@kernel
def distance_to_movers(walls: Walls, x: float, y: float, time: float) -> float:
    """The distance (m) from a point to the nearest disc: negative inside one, infinite if none.

    Args:
        walls: The world's.
        x: The point's (m).
        y: The point's (m).
        time: Seconds since the reset.
    """
    best = math.inf
    for mover in range(walls.grid.movers):
        disc_x, disc_y, radius, _ = disc_at(walls, mover, time)
        best = min(best, length(disc_x - x, disc_y - y) - radius)
    return best
