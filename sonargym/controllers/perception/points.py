"""The points that the wall's outline is drawn through: what has been heard, and what is taken to be there."""

from sonargym.compiled import Record, kernel, layout
from sonargym.controllers.perception.spots import MAX_SPOTS
from sonargym.controllers.perception.trail import MARKS, uncrossed_share
from sonargym.plane import clip, scaled, seen_along, size

POINT = layout("doubt", "is_heard", at="c16")
FLAT_POINTS = 48
POINTS = layout(ints="count", kept=(POINT, FLAT_POINTS + MAX_SPOTS + MARKS))

END_SHARE = 0.2  # of the way from a wall's last spot to where it was silent
SHARP_EARED, BLIND = 0.14, 0.08  # sines of the widest incidence, on a wall that can and can't be heard ahead
RECENT_MARKS = 20
SPOT_DOUBT, RUN_ON_DOUBT = 0.3, 0.15  # a point's doubt, per metre of its spot's, or per metre past the last spot
# Metres, at the Nomad's scale:
SPACING, BEHIND = 0.15, 0.5  # of the flat's points
UNHEARD, MAX_RUN_ON = 0.2, 0.9  # the least and the most that a wall runs on, until it is heard to end
LONG = 0.6  # a shorter wall has no overhang
NEW, KNOWN = 1.8, 2.6  # driven along a wall, by when the far side of a gap in it may, and must, have been heard
ON_FLAT = 0.09  # the flat stands for spots this near to it
OPENING, LEAP = 0.6, 2.0  # the wall beside the robot has moved on by between these, across an opening


@kernel
def gather_points(
    frame: Record, settings: Record, spots: Record, flat: Record, trail: Record, probe: complex, points: Record
) -> None:
    """Points along the flat, one of them beside the probe; the spots off it; and openings that were passed."""
    points.count, spacing = 0, SPACING * frame.reach_scale
    start, end = max(flat.back, -BEHIND * frame.reach_scale), _likely_end(frame, settings, flat, trail)
    place = start - (start - seen_along(probe - flat.at, flat.along).real) % spacing
    while points.count < FLAT_POINTS and place < end + spacing:
        along, unheard = clip(place, start, end), max(min(place, end) - flat.front, 0.0)
        _add(points, flat.at + scaled(flat.along, along), RUN_ON_DOUBT * unheard, unheard == 0.0)
        place += spacing
    for index in range(spots.count):
        seen = seen_along(spots.kept[index].at - flat.at, flat.along)
        if abs(seen.imag) > ON_FLAT * frame.body_scale or not start - 1e-6 <= seen.real <= end + 1e-6:
            _add(points, spots.kept[index].at, SPOT_DOUBT * spots.kept[index].doubt, True)
    _close_passed_openings(frame, trail, points)


@kernel
def _likely_end(frame: Record, settings: Record, flat: Record, trail: Record) -> float:
    """Sound glances off a wall ahead, so the wall is trusted to run on, but never up to where the robot has been."""
    length, margin = flat.front - flat.back, 2.5 * frame.radius
    run_on = clip(settings.run_on * length, UNHEARD * frame.body_scale, MAX_RUN_ON * frame.reach_scale)
    beyond = clip(END_SHARE * (flat.silent_at - flat.front), 0.0, run_on)
    if length > LONG * frame.body_scale:
        blindness = clip((SHARP_EARED - flat.widest) / (SHARP_EARED - BLIND), 0.0, 1.0)
        newness = clip((KNOWN - flat.followed / frame.reach_scale) / (KNOWN - NEW), 0.0, 1.0)
        beyond += frame.body_scale * (newness * settings.overhang + blindness * settings.blind_overhang)
    share = uncrossed_share(trail, flat.at + scaled(flat.along, flat.front), scaled(flat.along, beyond + margin))
    return flat.front + max(share * (beyond + margin) - margin, 0.0)


@kernel
def _close_passed_openings(frame: Record, trail: Record, points: Record) -> None:
    """An opening that was passed stays closed. If it opened later, the robot could circle an island for ever."""
    for mark in range(max(trail.count - MARKS, 0) + 1, trail.count - RECENT_MARKS):
        start = trail.marks[(mark - 1) % MARKS].wall
        chord = trail.marks[mark % MARKS].wall - start
        if OPENING < size(chord) / frame.body_scale < LEAP and uncrossed_share(trail, start, chord) == 1:
            _add(points, start + scaled(chord, 0.5), 0.0, False)


@kernel
def _add(points: Record, at: complex, doubt: float, is_heard: bool) -> None:
    point = points.kept[points.count]
    point.at, point.doubt, point.is_heard = at, doubt, is_heard
    points.count += 1
