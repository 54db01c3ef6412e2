"""The wall with its corners rounded.

A disc is rolled along the outline, which smooths over gaps and rounds concave corners. The right
distance and the angle are measured to the disc's rim, from a probe a little ahead of the robot.
"""

import math

from sonargym.compiled import Record, Records, kernel
from sonargym.controllers.perception.outline import nearest_to
from sonargym.plane import seen_along, size, unit

STRIDE = complex(math.cos(math.radians(16.0)), math.sin(math.radians(16.0)))
COARSE_TRIALS, FINE_TRIALS = 12, 10


@kernel
def measure_contour(
    frame: Record, settings: Record, contacts: Records, probe: complex, left: float, lane: float
) -> tuple[float, complex]:
    """The distance from the probe to the rounded wall, and the direction away from it."""
    offset = probe - contacts[nearest_to(contacts, probe)].at
    distance, away = size(offset), unit(offset)
    radius = min(settings.corner_radius * frame.reach_scale, settings.room_share * (distance + left))
    radius, least = max(radius, distance + 0.4 * frame.radius), settings.depth_share * min(distance, lane)
    best, best_depth = away, _depth(contacts, probe, away, radius, least)
    if best_depth > distance - 1e-6:
        return distance, away  # the disc touches the nearest point alone
    stride, sweep = STRIDE, 1 + 0j
    for trial in range(COARSE_TRIALS + FINE_TRIALS):
        if trial < COARSE_TRIALS:  # ever wider to either side
            sweep = sweep.conjugate() * STRIDE if trial % 2 == 0 else sweep.conjugate()
            direction = away * sweep
        else:  # ever closer to either side of the best
            stride = unit(1.0 + stride) if trial % 2 == 0 else stride.conjugate()
            direction = best * stride
        depth = _depth(contacts, probe, direction, radius, least)
        if depth > best_depth:
            best, best_depth = direction, depth
    return max(best_depth, least), best


@kernel
def _depth(contacts: Records, probe: complex, direction: complex, radius: float, least: float) -> float:
    """How deep the probe is in a disc that slides in that direction until it is clear of the outline.

    If that would be under `least`, the disc shrinks instead, and the result is lower than `least` by as much.
    """
    depth = fitting = radius
    for index in range(len(contacts)):
        seen = seen_along(contacts[index].at - probe, direction)
        from_rim = seen.real + least
        if from_rim * from_rim + seen.imag * seen.imag < 2.0 * fitting * from_rim:
            fitting = 0.5 * (from_rim + seen.imag * seen.imag / from_rim)
        elif seen.real < radius - least and abs(seen.imag) < radius:
            depth = min(depth, radius - seen.real - math.sqrt(radius * radius - seen.imag * seen.imag))
    return depth if fitting == radius else least - (radius - fitting)
