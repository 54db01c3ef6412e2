"""A local map with a point for each recent echo."""

import cmath
import math
from typing import Annotated

from sonargym.compiled import kernel
from sonargym.plane import scaled, seen_along, squared
from sonargym.records import Record, Records
from sonargym.robots.scan import RangeReading, Scan
from sonargym.tasks.wall.perception.settings import Wanted

MAX_ECHOES = 128

CONE_EDGE = 0.8  # of the half cone: how far off its axis an echo from a slanted surface is placed
NEARER = 0.66  # of an echo's range; a ping from this near that passes its point refutes it
MIN_HALF_CONE = math.radians(1.5)  # a narrower beam would never pass through a point

# Metres, at the Nomad's scale:
SAME_POINT = 0.11
MAP_RADIUS = 3.3
MEMORY = 4.3  # of travel


class Echo(Record):
    at: complex  # m
    facing: complex  # the direction from the sensor to it
    range: float  # m from the sensor
    travel: float  # m; the robot's, when it was heard


class EchoMap(Record):
    count: int
    echoes: Annotated[Records[Echo], MAX_ECHOES]


@kernel
def update_echo_map(scan: Scan, wanted: Wanted, echo_map: EchoMap) -> None:
    """Drop the echoes that are old, far or refuted, and add those of the latest scan."""
    estimate, readings = scan
    for index in range(echo_map.count - 1, -1, -1):
        echo = echo_map.echoes[index]
        is_far = squared(echo.at - estimate.at) > (MAP_RADIUS * wanted.reach) ** 2
        if (
            is_far
            or estimate.travel - echo.travel > MEMORY * wanted.reach
            or _is_refuted(scan, echo)
        ):
            _drop(echo_map, index)
    for reading in readings:
        if reading.is_fresh and reading.range < estimate.max_range:
            facing = _likely_direction(scan, reading)
            at = reading.origin + scaled(facing, reading.range)
            echo = _make_room(echo_map, at, SAME_POINT * wanted.body)
            echo.at = at
            echo.facing = facing
            echo.range = reading.range
            echo.travel = estimate.travel


@kernel
def _is_refuted(scan: Scan, echo: Echo) -> bool:
    """Only a nearer ping counts: one from elsewhere may just have glanced off a smooth surface."""
    slope = math.tan(max(scan.estimate.half_cone, MIN_HALF_CONE))
    is_refuted = False
    for reading in scan.readings:
        seen = seen_along(echo.at - reading.origin, reading.axis)
        is_in_cone = (reading.is_fresh > 0) & (abs(seen.imag) < slope * seen.real)
        is_refuted |= is_in_cone & (squared(seen) < min(NEARER * echo.range, reading.range) ** 2)
    return is_refuted


@kernel
def _likely_direction(scan: Scan, reading: RangeReading) -> complex:
    """A slanted surface echoes along the cone's edge, towards a neighbour that reads less."""
    half_cone = scan.estimate.half_cone
    side = 0.0
    for other in scan.readings:
        turn = seen_along(other.axis, reading.axis)
        if (
            other.range < reading.range
            and turn.real > 0.0
            and 0.0 < abs(turn.imag) < 2.5 * half_cone
        ):
            side += math.copysign(1.0, turn.imag)
    return reading.axis * cmath.rect(1.0, min(max(side, -1.0), 1.0) * CONE_EDGE * half_cone)


@kernel
def _make_room(echo_map: EchoMap, at: complex, distance: float) -> Echo:
    """A place for a new echo. Those within `distance` go, and the oldest if the map is full."""
    echoes = echo_map.echoes
    for index in range(echo_map.count - 1, -1, -1):
        if squared(echoes[index].at - at) < distance * distance:
            _drop(echo_map, index)
    if echo_map.count == MAX_ECHOES:
        _drop(echo_map, int(echoes["travel"].argmin()))
    echo_map.count += 1
    return echoes[echo_map.count - 1]


@kernel
def _drop(echo_map: EchoMap, index: int) -> None:
    """The last echo takes its place, so a loop that drops echoes runs backwards."""
    echo_map.count -= 1
    echo_map.echoes[index] = echo_map.echoes[echo_map.count]
