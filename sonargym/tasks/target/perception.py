"""Tracking a walker by sonar: it starts ahead, and is the echo nearest to where it was last."""

import cmath
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, kernel, kernel_methods
from sonargym.plane import scaled, seen_along, size
from sonargym.records import Record
from sonargym.robots.description import Robot
from sonargym.robots.scan import RangeReading, Scan, build_scan, reset_scan
from sonargym.tasks.observation import scan_observation
from sonargym.tasks.task import Input

INPUTS = (
    Input("gap", "the distance from the hull to the walker in m"),
    Input("bearing", "the angle to the walker in degrees. Left is positive"),
    Input("pace", "how fast the walker moves away, in m per second"),
)
GAP, BEARING, PACE = range(len(INPUTS))

GATE = 0.65  # of the walker's distance; an echo this far from its last one is something else
SAME_RANGE = 0.1  # wanted gaps; neighbouring sensors this alike both hear the walker
PACE_RATE = 0.3  # the weight of each scan in the pace


class Tracker(Record):
    wanted_gap: float  # m
    walker: complex  # m; its last echo, in the odometry's frame


@kernel_methods
class TargetPerception(NamedTuple):
    """See `Perception`. While nothing is heard, the walker is taken to stand where it was."""

    scan: Scan
    state: Tracker
    inputs: Floats

    @kernel
    def reset(self) -> None:
        reset_scan(self.scan)
        self.state.walker = complex(self.scan.estimate.radius + self.state.wanted_gap)
        self.inputs[PACE] = 0.0

    @kernel
    def update(self, observation: Floats) -> None:
        estimate = self.scan.estimate
        scan_observation(self.scan, observation)
        walker = _find_walker(self.scan, self.state)
        receding = size(walker - estimate.at) - size(self.state.walker - estimate.at)
        self.state.walker = walker
        seen = seen_along(walker - estimate.at, estimate.facing)
        self.inputs[GAP] = size(seen) - estimate.radius
        self.inputs[BEARING] = np.degrees(cmath.phase(seen))
        self.inputs[PACE] += PACE_RATE * (receding / estimate.period - self.inputs[PACE])

    def local_map(self) -> Floats:
        return np.zeros((0, 2, 2))


def build_perception(robot: Robot, gap: float) -> TargetPerception:
    """For a walker that starts `gap` metres ahead of the hull."""
    return TargetPerception(build_scan(robot), Tracker.new(wanted_gap=gap), np.zeros(len(INPUTS)))


@kernel
def _find_walker(scan: Scan, tracker: Tracker) -> complex:
    """The mean of the echo nearest to the last one, and of its neighbours at the same range."""
    gate = GATE * max(tracker.wanted_gap, size(tracker.walker - scan.estimate.at))
    least = gate
    walker_range = -np.inf
    for reading in scan.readings:
        if size(_echo(reading) - tracker.walker) < least:
            least = size(_echo(reading) - tracker.walker)
            walker_range = reading.range
    total = 0j
    count = 0
    for reading in scan.readings:
        is_alike = abs(reading.range - walker_range) < SAME_RANGE * tracker.wanted_gap
        if is_alike and size(_echo(reading) - tracker.walker) < gate:
            total += _echo(reading)
            count += 1
    return scaled(total, 1.0 / count) if count else tracker.walker


@kernel
def _echo(reading: RangeReading) -> complex:
    return reading.origin + scaled(reading.axis, reading.range)
