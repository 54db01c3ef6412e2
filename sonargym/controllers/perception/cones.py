"""The default perception, step by step: from echoes to spots, to the wall's outline, to the view of it."""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Record, Records, kernel, new_record
from sonargym.controllers.perception.contour import measure_contour
from sonargym.controllers.perception.flat import FLAT, drop_ghosts, fit_flat, weigh_by_flat
from sonargym.controllers.perception.lane import look_across, pass_trail
from sonargym.controllers.perception.outline import Outline, build_outline, nearest_to, roll_ball, size_ball
from sonargym.controllers.perception.points import Points, build_points, gather_points
from sonargym.controllers.perception.scan import Piece, Scan, limit_room
from sonargym.controllers.perception.spots import Spots, build_spots, is_news, keep_draft, weigh_spots
from sonargym.controllers.perception.trail import Trail, build_trail, extend_trail
from sonargym.plane import seen_along, size, squared

STANDING = 0.1  # of the top speed
# Metres, at the Nomad's scale:
ELSEWHERE = 0.8  # what counts against a new wall for not being on the right, and against the old for being on the left
GONE = 1.6  # the wall is lost if no spot is this near to where it was


class Cones(NamedTuple):
    settings: Record  # the numbers of `PerceptionSettings`
    spots: Spots
    flat: Record
    trail: Trail
    points: Points
    outline: Outline


def build_cones(scan: Scan, settings: Record) -> Cones:
    return Cones(settings, build_spots(scan), new_record(FLAT), build_trail(), build_points(), build_outline())


@kernel
def forget_cones(cones: Cones) -> None:
    cones.spots.tally.count = cones.trail.tally.count = cones.outline.state.count = 0
    cones.flat.is_known, cones.outline.state.ball, cones.outline.state.roughness = False, math.inf, 0.0


@kernel
def look_with_cones(scan: Scan, cones: Cones, view: Record) -> None:
    """Take in the latest scan, and measure the view."""
    frame, (settings, spots, flat, trail, _, outline) = scan.frame, cones
    weigh_spots(scan, spots)
    for sensor in range(len(scan.echoes)):
        if is_news(frame, scan.echoes[sensor]) and weigh_by_flat(frame, flat, spots.drafts[sensor]):
            keep_draft(frame, spots, sensor)
    if not spots.tally.count:
        flat.is_known = False
        return
    fit_flat(scan, spots, _followed_spot(frame, spots.kept[: spots.tally.count], flat.is_known, outline.state), flat)
    drop_ghosts(frame, flat, spots)

    heading, ahead = complex(frame.cos, frame.sin), settings.lookahead * frame.turn_time_scale * frame.speed
    probe = complex(frame.x, frame.y) + ahead * heading
    gather_points(frame, settings, spots, flat, trail, probe, cones.points)
    points = cones.points.kept[: cones.points.tally.count]
    size_ball(frame, settings.passage, points, flat.front - flat.back, outline.state)
    roll_ball(frame, points, trail, outline)
    extend_trail(frame, trail, outline.state.anchor)

    contacts = outline.contacts[: outline.state.count]
    left, lane = look_across(frame, settings, points, contacts, outline.state.ball, probe)
    lane = pass_trail(frame, trail, contacts, probe, lane)
    right, away = measure_contour(frame, settings, contacts, probe, left, lane)
    widening, turn = settings.widening * (frame.radius + frame.wall_distance - lane), seen_along(away, 1j * heading)
    view.right, view.left = right - frame.radius + widening, left - frame.radius + widening
    view.angle, view.found = math.atan2(turn.imag, turn.real), True
    _limit_room(frame, points, view)


@kernel
def _followed_spot(frame: Record, spots: Records, has_wall: bool, state: Record) -> Record:
    """The spot nearest to the anchor. The anchor moves to a nearer spot on the right, or if it has none."""
    robot, heading = complex(frame.x, frame.y), complex(frame.cos, frame.sin)
    rival, least = 0, math.inf
    for index in range(len(spots)):
        seen = seen_along(spots[index].at - robot, heading)
        cost = size(seen) + ELSEWHERE * frame.reach_scale * (seen.imag > -abs(seen.real))
        if cost < least:
            rival, least = index, cost
    followed = spots[nearest_to(spots, state.anchor)]
    seen = seen_along(state.anchor - robot, heading)
    cost = size(seen) + ELSEWHERE * frame.reach_scale * (seen.imag > abs(seen.real))
    is_loyal = cost <= least or frame.speed < STANDING * frame.top_speed  # or two walls could call it to and fro
    if has_wall and is_loyal and size(followed.at - state.anchor) < GONE * frame.reach_scale:
        return followed
    state.anchor = spots[rival].at
    return spots[rival]


@kernel
def _limit_room(frame: Record, points: Records, view: Record) -> None:
    for index in range(len(points)):
        offset = points[index].at - complex(frame.x, frame.y)
        if points[index].is_heard and squared(offset) < (view.room + 2.0 * frame.radius) ** 2:
            limit_room(frame, view, Piece(offset.real, offset.imag, offset.real, offset.imag))


def strokes(cones: Cones, least: float) -> np.ndarray:
    """The ends, shape (2, n), of a stroke along each spot's arc, as long as its doubt, and of the flat."""
    spots, flat = cones.spots.kept[: cones.spots.tally["count"]], cones.flat
    ends = spots["at"] + 1j * spots["facing"] * np.maximum(spots["doubt"], least) * ((-1,), (1,))
    line = flat["at"] + flat["along"] * np.array([flat["back"], flat["front"]])
    return np.column_stack([ends, line]) if flat["is_known"] else ends
