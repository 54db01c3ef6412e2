"""What is on the other side, and how far from the wall there is room to drive.

In a passage the lane is right of the middle, and right of the robot's own way in, so that it can come back.
"""

import math

from sonargym.compiled import Record, Records, kernel
from sonargym.controllers.perception.outline import nearest_to
from sonargym.controllers.perception.trail import MARKS
from sonargym.plane import seen_along, size

LEFT_SINE, AHEAD_COSINE = 0.5, 0.85  # the left distance is to things within 60° of left, or 32° of ahead
OFF_WALL_SLOPE = 0.4  # a point that rises less steeply than this from the outline is more of the wall
# Metres, at the Nomad's scale:
OFF_WALL = 0.15
PASSED = 0.35  # behind the probe
THING_NEAR, TRAIL_NEAR = 1.0, 0.75  # farther from the probe, a thing or the trail narrows the lane by as much less
BESIDE_TRAIL = 0.33
LEAST_CLEARANCE = 0.19


@kernel
def look_across(
    frame: Record, settings: Record, points: Records, contacts: Records, ball: float, probe: complex
) -> tuple[float, float]:
    """The distance from the probe to the left, and from the wall to the lane that those things leave."""
    left, lane, heading = frame.max_range, frame.radius + frame.wall_distance, complex(frame.cos, frame.sin)
    for index in range(len(points)):
        seen = seen_along(points[index].at - probe, heading)
        if seen.real < -PASSED * frame.reach_scale or seen.imag < -frame.radius:
            continue
        distance = size(seen)
        is_left = seen.imag > LEFT_SINE * distance or seen.real > AHEAD_COSINE * distance
        counted = max(seen.imag, settings.ahead_share * distance) if is_left else math.inf
        off_middle = max(distance - THING_NEAR * frame.reach_scale, 0.0) - settings.keep_right * frame.body_scale
        if counted < left or 0.5 * ball + off_middle < lane:
            width = _height(contacts, points[index].at)
            if width > OFF_WALL * frame.body_scale:
                left, lane = min(left, counted), min(lane, 0.5 * max(width, ball) + off_middle)
    return left, lane


@kernel
def pass_trail(frame: Record, trail: Record, contacts: Records, probe: complex, lane: float) -> float:
    """The lane, moved aside from where the robot came the other way, but not up against the wall."""
    heading = complex(frame.cos, frame.sin)
    for index in range(min(trail.count, MARKS)):
        mark = trail.marks[index]
        seen = seen_along(mark.at - probe, heading)
        if seen_along(mark.back, heading).real > 0.0 and seen.real > -PASSED * frame.reach_scale:
            aside = max(size(seen) - TRAIL_NEAR * frame.reach_scale, 0.0) - BESIDE_TRAIL * frame.reach_scale
            height = _height(contacts, mark.at) if frame.radius + aside < lane else 0.0
            if height > frame.radius:
                lane = min(lane, height + aside)
    return max(lane, frame.radius + min(LEAST_CLEARANCE * frame.body_scale, frame.wall_distance))


@kernel
def _height(contacts: Records, at: complex) -> float:
    """The distance from the outline to a point; 0 if that is behind the outline or in line with it."""
    nearest = nearest_to(contacts, at)
    for index in range(nearest, len(contacts)):  # a corner is several contacts, each with a normal
        if contacts[index].at != contacts[nearest].at:
            break
        offset = seen_along(at - contacts[index].at, contacts[index].normal)
        if offset.real > OFF_WALL_SLOPE * abs(offset.imag):
            return size(offset)
    return 0.0
