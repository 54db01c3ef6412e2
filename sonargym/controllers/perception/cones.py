"""The default perception, step by step: from echoes to spots, to the wall's outline, to the view of it."""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Record, Records, kernel, layout
from sonargym.controllers.perception.contour import measure_contour
from sonargym.controllers.perception.flat import FLAT, drop_ghosts, fit_flat, weigh_by_flat
from sonargym.controllers.perception.lane import look_across, pass_trail
from sonargym.controllers.perception.outline import OUTLINE, nearest_to, roll_ball, size_ball
from sonargym.controllers.perception.points import POINTS, gather_points
from sonargym.controllers.perception.scan import Piece, Scan, limit_room
from sonargym.controllers.perception.spots import SPOT, SPOTS, cone_fan, is_news, keep_draft, weigh_spots
from sonargym.controllers.perception.trail import TRAIL, extend_trail
from sonargym.plane import seen_along, size, squared

STANDING = 0.1  # of the top speed
# Metres, at the Nomad's scale:
ELSEWHERE = 0.8  # what counts against a new wall for not being on the right, and against the old for being on the left
GONE = 1.6  # the wall is lost if no spot is this near to where it was


class Cones(NamedTuple):
    memory: Records  # of one row: Python hands that to a kernel much faster than several records
    drafts: Records  # a spot for each sensor's latest echo


def build_cones(scan: Scan, settings: dict[str, float]) -> Cones:
    """`settings` are the numbers of `PerceptionSettings`."""
    parts = layout(
        settings=layout(" ".join(settings)), spots=SPOTS, flat=FLAT, trail=TRAIL, points=POINTS, outline=OUTLINE
    )
    memory = np.zeros(1, parts)
    memory["settings"], memory["spots"]["fan"] = tuple(settings.values()), cone_fan(scan)
    return Cones(memory, np.zeros(len(scan.echoes), SPOT))


@kernel
def forget_cones(cones: Cones) -> None:
    memory = cones.memory[0]
    memory.spots.count = memory.trail.count = memory.outline.count = 0
    memory.flat.is_known, memory.outline.ball, memory.outline.roughness = False, math.inf, 0.0


@kernel
def look_with_cones(scan: Scan, cones: Cones, view: Record) -> None:
    """Take in the latest scan, and measure the view."""
    frame, memory, drafts = scan.frame, cones.memory[0], cones.drafts
    settings, spots, flat, trail, outline = memory.settings, memory.spots, memory.flat, memory.trail, memory.outline
    weigh_spots(scan, spots, drafts)
    for sensor in range(len(scan.echoes)):
        if is_news(frame, scan.echoes[sensor]) and weigh_by_flat(frame, flat, drafts[sensor]):
            keep_draft(frame, spots, drafts[sensor])
    if not spots.count:
        flat.is_known = False
        return
    fit_flat(scan, spots, _followed_spot(frame, spots.kept[: spots.count], flat.is_known, outline), flat)
    drop_ghosts(frame, flat, spots)

    heading, ahead = complex(frame.cos, frame.sin), settings.lookahead * frame.turn_time_scale * frame.speed
    probe = complex(frame.x, frame.y) + ahead * heading
    gather_points(frame, settings, spots, flat, trail, probe, memory.points)
    points = memory.points.kept[: memory.points.count]
    size_ball(frame, settings.passage, points, flat.front - flat.back, outline)
    roll_ball(frame, points, trail, outline)
    extend_trail(frame, trail, outline.anchor)

    contacts = outline.contacts[: outline.count]
    left, lane = look_across(frame, settings, points, contacts, outline.ball, probe)
    lane = pass_trail(frame, trail, contacts, probe, lane)
    right, away = measure_contour(frame, settings, contacts, probe, left, lane)
    widening, turn = settings.widening * (frame.radius + frame.wall_distance - lane), seen_along(away, 1j * heading)
    view.right, view.left = right - frame.radius + widening, left - frame.radius + widening
    view.angle, view.found = math.atan2(turn.imag, turn.real), True
    _limit_room(frame, points, view)


@kernel
def _followed_spot(frame: Record, spots: Records, has_wall: bool, outline: Record) -> Record:
    """The spot nearest to the anchor. The anchor moves to a nearer spot on the right, or if it has none."""
    robot, heading = complex(frame.x, frame.y), complex(frame.cos, frame.sin)
    rival, least = 0, math.inf
    for index in range(len(spots)):
        seen = seen_along(spots[index].at - robot, heading)
        cost = size(seen) + ELSEWHERE * frame.reach_scale * (seen.imag > -abs(seen.real))
        if cost < least:
            rival, least = index, cost
    followed = spots[nearest_to(spots, outline.anchor)]
    seen = seen_along(outline.anchor - robot, heading)
    cost = size(seen) + ELSEWHERE * frame.reach_scale * (seen.imag > abs(seen.real))
    is_loyal = cost <= least or frame.speed < STANDING * frame.top_speed  # or two walls could call it to and fro
    if has_wall and is_loyal and size(followed.at - outline.anchor) < GONE * frame.reach_scale:
        return followed
    outline.anchor = spots[rival].at
    return spots[rival]


@kernel
def _limit_room(frame: Record, points: Records, view: Record) -> None:
    for index in range(len(points)):
        offset = points[index].at - complex(frame.x, frame.y)
        if points[index].is_heard and squared(offset) < (view.room + 2.0 * frame.radius) ** 2:
            limit_room(frame, view, Piece(offset.real, offset.imag, offset.real, offset.imag))


def strokes(cones: Cones, least: float) -> np.ndarray:
    """The ends, shape (2, n), of a stroke along each spot's arc, as long as its doubt, and of the flat."""
    memory = cones.memory[0]
    spots, flat = memory["spots"]["kept"][: memory["spots"]["count"]], memory["flat"]
    ends = spots["at"] + 1j * spots["facing"] * np.maximum(spots["doubt"], least) * ((-1,), (1,))
    line = flat["at"] + flat["along"] * np.array([flat["back"], flat["front"]])
    return np.column_stack([ends, line]) if flat["is_known"] else ends
