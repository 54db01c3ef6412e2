"""The lane: the path at the wall distance from the wall, or down the middle of a narrow place.

Ball pivoting finds which points are the wall. The ball is as wide as the narrowest passage, so it
rolls over gaps and into passages. Its centre, moved out to the wall distance, traces the lane.
"""

import cmath
import math

from sonargym.compiled import Points, kernel
from sonargym.plane import clip, scaled, seen_along, size, squared, unit
from sonargym.records import Record
from sonargym.robots.scan import Estimate
from sonargym.tasks.wall.perception.settings import Wanted

PIVOT_STEP = cmath.rect(1.0, -0.35)  # the most that the ball turns about a point at a time
MAX_PIVOTS = 50
SHRINKING = 0.93  # the factor on a ball that can't get away
LEAST_BALL = 1.43  # robot radii
ROUND_AN_ISLAND = 2.25 * math.pi  # rad of turning right that show the robot to circle an island
ISLAND_BALL = 1.4  # the factor on the ball there, so that it bridges the way back to the wall
ROUND_A_POCKET = 4.5  # rad of turning left that show the robot to circle in a pocket
POCKET_BALL = 0.8  # the factor on the ball there, so that it finds a narrow way out
HYSTERESIS = 0.5 * math.pi  # rad that count beyond either of those turns
CENTRING_STEPS = 6
BACKWARDS = 2.3  # rad; a lane that bends this far to the left is taken to bend to the right

# Metres, at the Nomad's scale:
GETAWAY = 1.1  # a ball that never gets this far from where it began is shut in
CENTRING_STEP = 0.19
FADING = 2.0  # of driving that cancel a radian of turning left, so a room is no pocket


class LaneSettings(Record):
    """See `WallPerceptionSettings`."""

    near: float  # m
    far: float  # m
    passage: float  # m


class Turning(Record):
    """How far the robot has lately turned each way, in radians."""

    heading: float  # in the last period
    left: float
    right: float


@kernel
def ball_factor(estimate: Estimate, wanted: Wanted, turning: Turning) -> float:
    """Count this period's turn; returns the factor on the ball for a robot that goes in circles."""
    turn = estimate.heading - turning.heading
    faded = estimate.speed * estimate.period / (FADING * wanted.body)
    turning.heading = estimate.heading
    turning.left = clip(turning.left + turn - faded, 0.0, ROUND_A_POCKET + HYSTERESIS)
    turning.right = clip(turning.right - turn, 0.0, ROUND_AN_ISLAND + HYSTERESIS)
    if turning.right > ROUND_AN_ISLAND:
        return ISLAND_BALL
    return POCKET_BALL if turning.left > ROUND_A_POCKET else 1.0


@kernel
def find_lane(
    estimate: Estimate,
    wanted: Wanted,
    settings: LaneSettings,
    points: Points,
    wall: complex,
    factor: float,
) -> tuple[complex, complex, float]:
    """Where the lane begins, beside the robot; its direction; and its distance from the wall there.

    The direction is the leftmost towards the lane between `near` and `far` ahead. So the robot
    turns early in a concave corner, and does not cut a convex one.

    Args:
        points: The walls that have been heard, m.
        wall: A place on the wall beside the robot, m.
        factor: On the ball's size; see `ball_factor`.
    """
    contact = points[_nearest(points, wall)]
    normal = unit(estimate.at - contact)
    first_normal = normal
    radius = 0.5 * settings.passage * wanted.body * factor
    least_radius = LEAST_BALL * estimate.radius
    while radius > least_radius and _is_shut_in(points, contact, normal, radius, wanted):
        radius *= SHRINKING
    start, offset = _centred(points, contact + scaled(normal, radius), wanted)
    direction = 1j * normal  # back the way that it came, unless the lane leads somewhere
    leftmost = -math.inf
    place = start
    to_go = settings.far * wanted.reach
    for _ in range(MAX_PIVOTS):
        contact, normal = _pivot(points, contact, normal, radius)
        step = _centred(points, contact + scaled(normal, radius), wanted)[0] - place
        place += step if size(step) <= to_go else scaled(unit(step), to_go)
        to_go -= size(step)
        angle = cmath.phase(seen_along(place - start, first_normal))
        angle -= 2.0 * math.pi * (angle > BACKWARDS)
        if angle > leftmost and size(place - start) > settings.near * wanted.reach:
            leftmost = angle
            direction = unit(place - start)
        if to_go <= 0.0:
            break
    return start, direction, offset


@kernel
def _pivot(
    points: Points, contact: complex, normal: complex, radius: float
) -> tuple[complex, complex]:
    """Turn the ball clockwise about its contact, until it touches another point or has done a step.

    Returns its new contact, and the direction from there to its centre.
    """
    following = contact
    turned = normal * PIVOT_STEP
    soonest = PIVOT_STEP.imag
    for point in points:
        chord = point - contact
        square = squared(chord) / (4.0 * radius * radius)
        if 1e-6 < square < 1.0 and seen_along(chord, normal).imag < 0.0:
            touching = scaled(chord * complex(1.0, math.sqrt(1.0 / square - 1.0)), 0.5 / radius)
            turn = seen_along(touching, normal)
            soon = turn.imag if turn.real > 0.0 else math.copysign(2.0, turn.imag) - turn.imag
            if soon > soonest:  # it rises with the angle, and is quicker to work out
                following = point
                turned = touching
                soonest = soon
    return following, unit(contact + scaled(turned, radius) - following)


@kernel
def _is_shut_in(
    points: Points, contact: complex, normal: complex, radius: float, wanted: Wanted
) -> bool:
    start = contact + scaled(normal, radius)
    for _ in range(MAX_PIVOTS):
        contact, normal = _pivot(points, contact, normal, radius)
        if size(contact + scaled(normal, radius) - start) > GETAWAY * wanted.reach:
            return False
    return True


@kernel
def _centred(points: Points, place: complex, wanted: Wanted) -> tuple[complex, float]:
    """Step away from the nearest point until it is at the wall distance, if there is room for that.

    Returns the place, and its distance from that point.
    """
    longest = CENTRING_STEP * wanted.reach
    for _ in range(CENTRING_STEPS):
        away = place - points[_nearest(points, place)]
        lacking = wanted.offset - size(away)
        if abs(lacking) < 0.02 * longest:
            break
        place += scaled(unit(away), clip(lacking, -longest, longest))
    return place, min(size(away), wanted.offset)


@kernel
def _nearest(points: Points, place: complex) -> int:
    nearest = 0
    least = math.inf
    for index in range(len(points)):
        square = squared(points[index] - place)
        if square < least:
            nearest = index
            least = square
    return nearest
