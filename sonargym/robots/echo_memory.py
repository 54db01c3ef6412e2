"""The safety filter's short memory: a corner can sit unheard between two cones for half a metre."""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Record, Records, kernel, layout, new_record
from sonargym.plane import scaled, seen_along, squared
from sonargym.robots.description import Robot
from sonargym.robots.scan import Scan, build_scan, reset_scan

SCANS = 10  # that are kept
SCAN_SPACING = 0.19  # radii of travel between two of them, at least
SCAN_SECONDS = 0.5  # unless this long has passed, so that what has moved away is forgotten
ARC_POINTS = 5  # stand for an echo, which may come from anywhere across its cone
ROUNDING = 1e-6  # so that a point exactly beside the robot is in the way of a turn, and not of going straight

# An echo of that `range`, as points in the odometry's frame.
ARC = layout("range", points=("c16", ARC_POINTS))
# The row of arcs that is being filled, and the travel and the step at which it was begun.
STATE = layout("horizon begun_travel", "row begun_step", fan=("c16", ARC_POINTS))


class EchoMemory(NamedTuple):
    scan: Scan
    state: Record
    arcs: Records  # shape (SCANS, sensors): the nearest echo of each sensor in a stretch of travel


def build_echo_memory(robot: Robot, horizon: float) -> EchoMemory:
    """Echoes from beyond `horizon` (m) are left out, since their arcs would close passages."""
    scan = build_scan(robot)
    fan = np.exp(1j * scan.estimate["half_cone"] * np.linspace(-1, 1, ARC_POINTS))
    state = new_record(STATE, horizon=min(horizon, scan.estimate["max_range"]), fan=fan)
    arcs = np.zeros((SCANS, len(scan.readings)), ARC)
    arcs["range"] = math.inf
    return EchoMemory(scan, state, arcs)


@kernel
def clear_echoes(memory: EchoMemory) -> None:
    reset_scan(memory.scan)
    for row in range(SCANS):
        _begin_row(memory, row)


@kernel
def remember_scan(memory: EchoMemory) -> None:
    """Keep the echoes of `memory.scan`."""
    estimate, readings = memory.scan
    state = memory.state
    has_moved = estimate.travel - state.begun_travel >= SCAN_SPACING * estimate.radius
    if has_moved or (estimate.steps - state.begun_step) * estimate.period >= SCAN_SECONDS:
        _begin_row(memory, (state.row + 1) % SCANS)
    for sensor in range(len(readings)):
        reading = readings[sensor]
        arc = memory.arcs[state.row, sensor]
        if reading.range < min(state.horizon, arc.range):
            arc.range = (
                reading.range if reading.range > estimate.min_range else 0.0
            )  # it may be touching
            for index in range(ARC_POINTS):
                arc.points[index] = reading.origin + scaled(
                    reading.axis * state.fan[index], arc.range
                )


@kernel
def _begin_row(memory: EchoMemory, row: int) -> None:
    memory.state.row = row
    memory.state.begun_travel = memory.scan.estimate.travel
    memory.state.begun_step = memory.scan.estimate.steps
    for arc in memory.arcs[row]:
        arc.range = math.inf


@kernel
def recall_points(memory: EchoMemory, reach: float, points: Floats) -> int:
    """Write the points ahead or beside within `reach` (m) of the centre, in the robot's frame; returns how many."""
    estimate = memory.scan.estimate
    count = 0
    for row in range(SCANS):
        for arc in memory.arcs[row]:
            for index in range(ARC_POINTS if arc.range < math.inf else 0):
                point = seen_along(arc.points[index] - estimate.at, estimate.facing)
                points[count] = point
                count += point.real > -ROUNDING and squared(point) < reach * reach
    return count
