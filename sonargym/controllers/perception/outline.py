"""Which things make up the wall: those that a ball touches as it rolls on from the robot's side.

The ball is as wide as the narrowest passage, so it bridges gaps and enters passages.
"""

import math

from sonargym.compiled import Record, Records, kernel, layout
from sonargym.controllers.perception.trail import uncrossed_share
from sonargym.plane import clip, scaled, seen_along, size, squared, unit

MAX_CONTACTS, MAX_EIGHTHS = 48, 5
CONTACT = layout(at="c16", normal="c16")  # the normal points to the ball's centre
# The contacts are in the order that the robot will pass them. `anchor` is the one beside it, `ball` the ball's width,
# and `roughness` the share of the recent way along which the wall had no flat stretch.
OUTLINE = layout("ball roughness", "count", anchor="c16", contacts=(CONTACT, MAX_CONTACTS))
EIGHTH_RIGHT = complex(math.sqrt(0.5), -math.sqrt(0.5))

BEHIND_COST = 0.8  # per metre that a contact is behind the robot, in choosing the anchor
CALM, CLUTTERED = 0.25, 0.39  # the roughness at which the ball starts to grow, and has grown
SQUEEZE, REGROWTH = 0.82, 0.15  # the ball's share of a narrow place's width, and its growth per metre afterwards
# Metres, at the Nomad's scale:
ROLL = 3.4
ROUGH, ROUGHNESS_MEMORY = 0.4, 10.0  # a flat stretch is longer than the first
CLUTTER_GROWTH = 0.7
SQUEEZED = 0.17  # the most that it shrinks, unless the robot is somewhere narrower still


@kernel
def size_ball(frame: Record, passage: float, points: Records, flat_length: float, outline: Record) -> None:
    """The ball grows among furniture, to keep out of it, and shrinks in a narrow place, rather than turn back."""
    robot, driven, width = complex(frame.x, frame.y), abs(frame.speed) * frame.period, math.inf
    is_rough = flat_length < ROUGH * frame.reach_scale
    outline.roughness += (is_rough - outline.roughness) * min(driven / (ROUGHNESS_MEMORY * frame.reach_scale), 1.0)
    growth = CLUTTER_GROWTH * clip((outline.roughness - CALM) / (CLUTTERED - CALM), 0.0, 1.0)
    away = unit(robot - outline.anchor)
    for index in range(len(points)):
        seen = seen_along(points[index].at - robot, away)
        if seen.real > abs(seen.imag):
            width = min(width, size(points[index].at - outline.anchor))
    most = min(outline.ball + REGROWTH * driven, (passage + growth) * frame.body_scale, SQUEEZE * width)
    outline.ball = max(most, min((passage - SQUEEZED) * frame.body_scale, 0.95 * width), 2.4 * frame.radius)


@kernel
def roll_ball(frame: Record, points: Records, trail: Record, outline: Record) -> None:
    """Roll clockwise about each contact until the ball touches the next, and then move the anchor along."""
    robot, heading = complex(frame.x, frame.y), complex(frame.cos, frame.sin)
    touched = nearest_to(points, outline.anchor)
    normal, rolled, least, outline.count = unit(robot - points[touched].at), 0.0, math.inf, 0
    eighths = 0  # that the ball has turned about this contact
    while outline.count < MAX_CONTACTS and rolled < ROLL * frame.reach_scale and eighths < MAX_EIGHTHS:
        contact = points[touched].at
        outline.contacts[outline.count].at, outline.contacts[outline.count].normal = contact, normal
        outline.count += 1
        seen = seen_along(contact - robot, heading)
        cost = size(seen) + BEHIND_COST * max(-seen.real, 0.0)
        if cost < least:
            outline.anchor, least = contact, cost
        reach = outline.ball
        while True:
            following, turned = _next_touch(points, points[touched], normal, outline.ball, reach)
            chord = points[following].at - contact if following >= 0 else 0j
            if size(chord) < 2.0 * frame.radius or uncrossed_share(trail, contact, chord) == 1.0:
                break
            reach = 0.999 * size(chord)  # the robot came through there
        normal = unit(scaled(turned, 0.5 * outline.ball) - chord)
        if following >= 0:
            touched, rolled, eighths = following, rolled + size(chord), 0
        else:
            rolled, eighths = rolled + 0.25 * outline.ball, eighths + 1


@kernel
def _next_touch(points: Records, contact: Record, normal: complex, width: float, reach: float) -> tuple[int, complex]:
    """The first point that the ball meets in an eighth of a turn, or -1, and the normal by then.

    It passes between two points unless they are too near for it in spite of their doubt.
    """
    following, turned, soonest = -1, normal * EIGHTH_RIGHT, EIGHTH_RIGHT.imag
    for index in range(len(points)):
        chord = points[index].at - contact.at
        square = squared(chord)
        if (square >= reach * reach) | (seen_along(chord, normal).imag >= 0.0):
            continue
        if not 1e-6 * width * width < square < max(width - points[index].doubt - contact.doubt, 0.4 * width) ** 2:
            continue
        touching = chord * complex(1.0 / width, math.sqrt(1.0 / square - 1.0 / width**2))
        turn = seen_along(touching, normal)
        soon = turn.imag if turn.real > 0.0 else math.copysign(2.0, turn.imag) - turn.imag  # rises with the angle
        if soon > soonest:
            following, turned, soonest = index, touching, soon
    return following, turned


@kernel
def nearest_to(things: Records, place: complex) -> int:
    """The index of the first record whose `at` is nearest to a place."""
    nearest, least = 0, math.inf
    for index in range(len(things)):
        square = squared(things[index].at - place)
        if square < least:
            nearest, least = index, square
    return nearest
