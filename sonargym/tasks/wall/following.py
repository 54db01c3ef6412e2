"""Following a wall for a set time, where a lap is ambiguous: in a building, or from any start."""

import math
from typing import NamedTuple

from sonargym.compiled import Floats, kernel
from sonargym.plane import length, wrap
from sonargym.records import Record, Records
from sonargym.tasks.track import HEADING, distance_between, pose_in
from sonargym.tasks.wall.state import WallState, toward_wall
from sonargym.worlds.walls import Walls, nearest

MIN_SHARE_NEAR = 0.8
MIN_SHARE_NEW = 0.5
ALONG_COSINE = math.cos(math.pi / 4)  # the robot passes along a wall within 45° of its side
SAME_HEADING = math.pi / 4  # rad

# Metres, at the Nomad's scale:
SAME_WALL = 0.15  # a point of wall this near to one that was passed is not new
RECENT = 3.0  # of driving; wall that was passed since then still counts as new, as at a corner
SAME_PLACE = 0.5  # the circuit closes this near to an earlier place, with about the same heading


class Passed(Record):
    """The point of wall beside one row of a track."""

    x: float  # m; infinite if no wall was near
    y: float  # m
    driven: float  # m, up to that row


class Following(NamedTuple):
    near: float  # the share of the time within two wall distances of a wall on the robot's side
    new: float  # the share of the distance that was along new wall, until the circuit closed


@kernel
def follows_wall(state: WallState, walls: Walls, track: Floats, passed: Records[Passed]) -> bool:
    """Whether a track counts as following the wall. `passed` is scratch, as long as the track."""
    near, new = measure_following(state, walls, track, passed)
    return near >= MIN_SHARE_NEAR and new >= MIN_SHARE_NEW


@kernel
def measure_following(
    state: WallState, walls: Walls, track: Floats, passed: Records[Passed]
) -> Following:
    """`passed` is scratch, as long as the track."""
    rows_near = 0
    driven = 0.0
    until_closed = 0.0
    along_new = 0.0
    is_closed = False
    for row in range(len(track)):
        pose = pose_in(track[row])
        stride = distance_between(track[row], track[max(row - 1, 0)])
        driven += stride
        dx, dy = nearest(walls, pose.x, pose.y, *toward_wall(state, pose))
        is_near = length(dx, dy) - state.radius <= 2.0 * state.wall_distance
        rows_near += is_near
        passed[row].x = pose.x + dx if is_near else math.inf
        passed[row].y = pose.y + dy
        passed[row].driven = driven
        is_new = False
        if is_near and not is_closed:
            was_passed, is_closed = _look_back(state, track, passed, row)
            ahead = dx * math.cos(pose.heading) + dy * math.sin(pose.heading)
            is_new = not was_passed and abs(ahead) < ALONG_COSINE * length(dx, dy)
        if not is_closed:
            until_closed += stride
            along_new += stride * is_new
    return Following(rows_near / len(track), along_new / max(until_closed, 1e-9))


@kernel
def _look_back(
    state: WallState, track: Floats, passed: Records[Passed], row: int
) -> tuple[bool, bool]:
    """Whether the wall beside a row was passed before, and whether the circuit closes there."""
    now = passed[row]
    was_passed = False
    for earlier in range(row):
        then = passed[earlier]
        if now.driven - then.driven < RECENT * state.reach:
            break
        if length(now.x - then.x, now.y - then.y) < SAME_WALL * state.reach:
            was_passed = True
            is_same_place = distance_between(track[row], track[earlier]) < SAME_PLACE * state.reach
            turn = wrap(track[row, HEADING] - track[earlier, HEADING])
            if is_same_place and abs(turn) < SAME_HEADING:
                return True, True
    return was_passed, False
