"""The safety filter's memory of echoes, since a corner can pass unheard between two cones."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from sonargym.compiled import Ints, Points, kernel
from sonargym.plane import scaled, seen_along, squared
from sonargym.records import Record, Records
from sonargym.robots.description import Robot
from sonargym.robots.scan import Estimate, RangeReading, Scan, build_scan, reset_scan

SCANS = 10  # rows of echoes that are kept
SCAN_SPACING = 0.19  # radii of travel after which a new row begins
SCAN_SECONDS = 0.5  # time after which a new row begins, so that obstacles that have left fade
ARC_POINTS = 5  # that stand for an echo, which may come from anywhere across its cone
MISSES = 2  # pings of one sensor through a point rule it out; one ping often misses a corner
SURELY_BEFORE = 0.2  # radii; a ping goes through a point that is this much nearer than its echo
# A point exactly beside the robot is in the way of a turn, and not of going straight.
ROUNDING = 1e-6


class EchoArc(Record):
    """One echo, as points across its sensor's cone."""

    range: float  # m; infinite if there was no echo
    points: Annotated[Points, ARC_POINTS]  # m, in the odometry's frame
    misses: Annotated[Ints, ARC_POINTS]  # later pings that went through each point


class MemoryState(Record):
    """The memory's settings, and the row that is being filled."""

    horizon: float  # m; echoes from further away are left out
    fan: Annotated[Points, ARC_POINTS]  # unit vectors across a cone whose axis is 1 + 0j
    row: int
    begun_travel: float  # m; the estimate's `travel` when the row began
    begun_step: int  # the estimate's `steps` when the row began


class EchoMemory(NamedTuple):
    """The latest scan, and a ring buffer of earlier echoes."""

    scan: Scan
    state: MemoryState
    arcs: Records[EchoArc]  # (SCANS, sensors): each sensor's nearest echo in a stretch of travel


def build_echo_memory(robot: Robot, horizon: float) -> EchoMemory:
    """An empty memory.

    Args:
        robot: Whose sensors it listens to.
        horizon: Echoes from beyond this (m) are left out, since their arcs would close passages.
    """
    scan = build_scan(robot)
    fan = np.exp(1j * scan.estimate["half_cone"] * np.linspace(-1, 1, ARC_POINTS))
    state = MemoryState.new(horizon=min(horizon, scan.estimate["max_range"]), fan=fan)
    arcs = EchoArc.array((SCANS, len(scan.readings)))
    arcs["range"] = math.inf
    return EchoMemory(scan, state, arcs)


@kernel
def clear_echoes(memory: EchoMemory) -> None:
    """Forget everything.

    Args:
        memory: Its scan is reset too.
    """
    reset_scan(memory.scan)
    for row in range(SCANS):
        _begin_row(memory, row)


@kernel
def remember_scan(memory: EchoMemory) -> None:
    """Keep the echoes of the latest scan.

    Args:
        memory: Its `scan` must have taken in the latest readings.
    """
    estimate, readings = memory.scan
    state = memory.state
    has_moved = estimate.travel - state.begun_travel >= SCAN_SPACING * estimate.radius
    if has_moved or (estimate.steps - state.begun_step) * estimate.period >= SCAN_SECONDS:
        _begin_row(memory, (state.row + 1) % SCANS)
    for sensor in range(len(readings)):
        reading = readings[sensor]
        if reading.is_fresh:
            _count_misses(estimate, reading, memory.arcs[:, sensor])
        arc = memory.arcs[state.row, sensor]
        if reading.range < min(state.horizon, arc.range):
            may_be_touching = reading.range <= estimate.min_range
            arc.range = 0.0 if may_be_touching else reading.range
            for index in range(ARC_POINTS):
                direction = reading.axis * state.fan[index]
                arc.points[index] = reading.origin + scaled(direction, arc.range)
                arc.misses[index] = 0


@kernel
def _count_misses(estimate: Estimate, reading: RangeReading, arcs: Records[EchoArc]) -> None:
    slope = math.tan(estimate.half_cone)
    clear = max(reading.range - SURELY_BEFORE * estimate.radius, 0.0)
    for arc in arcs:
        if arc.range == math.inf:
            continue
        for index in range(ARC_POINTS):
            seen = seen_along(arc.points[index] - reading.origin, reading.axis)
            arc.misses[index] += abs(seen.imag) < slope * seen.real and squared(seen) < clear**2


@kernel
def _begin_row(memory: EchoMemory, row: int) -> None:
    memory.state.row = row
    memory.state.begun_travel = memory.scan.estimate.travel
    memory.state.begun_step = memory.scan.estimate.steps
    for arc in memory.arcs[row, :]:
        arc.range = math.inf


@kernel
def recall_points(memory: EchoMemory, reach: float, points: Points) -> int:
    """List the remembered points that are ahead of the robot or beside it; returns how many.

    Args:
        memory: The echoes.
        reach: Points further than this (m) from the robot's centre are left out.
        points: Gets them, in the robot's frame (m); shape (ARC_POINTS * arcs.size,) or longer.
    """
    estimate = memory.scan.estimate
    count = 0
    for row in range(SCANS):
        for arc in memory.arcs[row, :]:
            if arc.range == math.inf:
                continue
            for index in range(ARC_POINTS):
                point = seen_along(arc.points[index] - estimate.at, estimate.facing)
                points[count] = point
                is_near = point.real > -ROUNDING and squared(point) < reach * reach
                count += is_near and arc.misses[index] < MISSES
    return count
