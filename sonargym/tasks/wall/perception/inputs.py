"""Perception as a whole: its memory, and the task's inputs.

Everything is in the odometry's frame, mirrored if need be so that the wall is on the right.
"""

import cmath
import math
from typing import Annotated, NamedTuple

import numpy as np

from sonargym.compiled import Floats, Points, kernel, kernel_methods
from sonargym.plane import clip, scaled, seen_along, size, wrap
from sonargym.robots.description import Robot
from sonargym.robots.scan import Scan, build_scan, reset_scan
from sonargym.tasks.observation import scan_observation
from sonargym.tasks.task import Input
from sonargym.tasks.wall.perception.echo_map import MAX_ECHOES, EchoMap, update_echo_map
from sonargym.tasks.wall.perception.lane import LaneSettings, Turning, ball_factor, find_lane
from sonargym.tasks.wall.perception.lines import (
    LineMap,
    build_line_map,
    look_at_lines,
    update_lines,
)
from sonargym.tasks.wall.perception.settings import View, WallPerceptionSettings, Wanted
from sonargym.tasks.wall.perception.wall_line import (
    MAX_LINE_POINTS,
    WallLine,
    fit_wall_line,
    wall_points,
)

RD, DQ, OR, LV, DISTANCE, ANGLE, HEADING, SPEED, FOUND, RECOVERING = range(10)
INPUT_BOUNDS = ((0.0, 3.0), (0.0, 2.0), (-45.0, 45.0), (0.0, 1.0))  # of the paper's four

LEFT_SINE = 0.5  # the left distance is to things within 60° of straight left
TURN_LEFT_BIAS = 0.7  # rad; angles wrap this far past 180°, so a robot turns round to the left


def wall_inputs(wall_distance: float, top_speed: float) -> tuple[Input, ...]:
    """The inputs, for that wall distance (m) and top speed (m/s)."""
    return (
        Input("RD", f"the distance from the hull to that wall, over {wall_distance:g} m"),
        Input("DQ", "the distance to the wall on the other side, over the distance to that wall"),
        Input("OR", "the angle to that wall in degrees, positive towards it"),
        Input("LV", f"the speed, over {top_speed:g} m per second"),
        Input("distance", "the distance from the hull to that wall in m, not clamped"),
        Input("angle", "the angle to that wall in radians, not clamped"),
        Input("heading", "the heading by odometry in radians, positive away from that wall"),
        Input("speed", "the speed in m per second"),
        Input("found", "1 if a wall is heard, or else 0"),
        Input("recovering", "1 if recovery steered in the last period, or else 0"),
    )


class PerceptionState(LaneSettings):
    lookahead: float  # s
    wanted: Wanted
    wall: View
    echo_map: EchoMap
    line: WallLine
    points: Annotated[Points, MAX_LINE_POINTS + MAX_ECHOES]  # of the line, and the echoes off it
    point_count: int
    turning: Turning


@kernel_methods
class WallPerception(NamedTuple):
    """See `Perception`."""

    scan: Scan
    state: PerceptionState
    line_map: LineMap | None  # of `lines`
    inputs: Floats

    @kernel
    def reset(self) -> None:
        reset_scan(self.scan)
        self.inputs[RECOVERING] = 0.0

    @kernel
    def update(self, observation: Floats) -> None:
        estimate = self.scan.estimate
        wanted = self.state.wanted
        view = self.state.wall
        if estimate.travel == 0.0:  # a robot that has reported no motion may have no odometry
            reset_scan(self.scan)
        scan_observation(self.scan, observation)
        view.right = estimate.max_range
        view.left = estimate.max_range
        view.angle = 0.0
        view.found = False
        _look(self.scan, self.state, self.line_map)
        inputs = self.inputs
        inputs[RD] = clip(view.right / wanted.wall_distance, *INPUT_BOUNDS[RD])
        inputs[DQ] = clip(view.left / max(view.right, 1e-6), *INPUT_BOUNDS[DQ])
        inputs[OR] = clip(math.degrees(view.angle), *INPUT_BOUNDS[OR])
        inputs[LV] = clip(estimate.speed / wanted.top_speed, *INPUT_BOUNDS[LV])
        inputs[DISTANCE] = view.right
        inputs[ANGLE] = view.angle
        inputs[HEADING] = estimate.heading
        inputs[SPEED] = estimate.speed
        inputs[FOUND] = view.found

    def local_map(self) -> Floats:
        estimate = self.scan.estimate
        if self.line_map is None:
            points = self.state["points"][: self.state["point_count"]]
            ends = points + 0.1 * estimate["radius"] * np.array([[-1], [1]])
        else:
            lines = self.line_map.lines[:-1]
            lines = lines[lines["count"] > 0]
            ends = np.array([lines["x0"] + 1j * lines["y0"], lines["x1"] + 1j * lines["y1"]])
        ends = (ends.T - estimate["at"]) * estimate["facing"].conjugate()
        return np.stack([ends.real, estimate["mirror"] * ends.imag], axis=-1)


def build_perception(
    robot: Robot, mirror: float, wanted: Wanted, settings: WallPerceptionSettings
) -> WallPerception:
    """`mirror` is 1 for the right wall, and -1 for the left."""
    scan = build_scan(robot, mirror)
    state = PerceptionState.new(wanted=wanted, **settings.model_dump(exclude={"kind", "version"}))
    line_map = build_line_map(scan) if settings.kind == "lines" else None
    return WallPerception(scan, state, line_map, np.zeros(RECOVERING + 1))


@kernel
def _look(scan: Scan, state: PerceptionState, line_map: LineMap | None) -> None:
    """Set the view. Only the kind of perception that is in use gets compiled."""
    if line_map is None:
        _look_with_cones(scan, state)
    else:
        update_lines(scan, state.wanted, line_map)
        look_at_lines(scan.estimate, state.wanted, line_map.lines, state.wall)


@kernel
def _look_with_cones(scan: Scan, state: PerceptionState) -> None:
    estimate = scan.estimate
    wanted = state.wanted
    view = state.wall
    if estimate.steps == 1:
        state.echo_map.count = 0
        state.line.is_known = False
        state.turning.heading = 0.0
        state.turning.left = 0.0
        state.turning.right = 0.0
    factor = ball_factor(estimate, wanted, state.turning)
    update_echo_map(scan, wanted, state.echo_map)
    echoes = state.echo_map.echoes[: state.echo_map.count]
    state.point_count = 0
    if len(echoes) == 0:
        return
    fit_wall_line(estimate, wanted, echoes, state.line)
    state.point_count = wall_points(estimate, wanted, echoes, state.line, state.points)
    points = state.points[: state.point_count]
    start, direction, offset = find_lane(estimate, wanted, state, points, state.line.at, factor)
    view.found = True
    probe = estimate.at + scaled(estimate.facing, state.lookahead * estimate.speed)
    view.right = wanted.wall_distance + seen_along(probe - start, direction).imag
    angle = cmath.phase(seen_along(direction, estimate.facing))
    view.angle = wrap(angle - TURN_LEFT_BIAS) + TURN_LEFT_BIAS
    for point in points:
        seen = seen_along(point - estimate.at, estimate.facing)
        if seen.imag > LEFT_SINE * size(seen):  # a passage is shown as wide as its lane needs
            view.left = min(view.left, size(seen) - estimate.radius + wanted.offset - offset)
