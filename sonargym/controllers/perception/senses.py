"""Perception as a whole: its settings, its memory, and the four inputs RD, DQ, OR and LV.

Everything is in the odometry's frame, mirrored if need be so that the wall is on the right.
"""

import cmath
import math
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from sonargym.compiled import Floats, Record, Records, kernel, layout
from sonargym.controllers.observation import scan_observation
from sonargym.controllers.perception.echo_map import ECHO_MAP, MAX_ECHOES, update_echo_map
from sonargym.controllers.perception.lane import find_lane
from sonargym.controllers.perception.lines import (
    LineMap,
    build_line_map,
    look_at_lines,
    update_lines,
)
from sonargym.controllers.perception.wall_line import (
    MAX_LINE_POINTS,
    WALL_LINE,
    fit_wall_line,
    wall_points,
)
from sonargym.controllers.setup import WallSetup
from sonargym.errors import choose
from sonargym.plane import clip, scaled, seen_along, size, wrap
from sonargym.robots.scan import Scan, build_scan, reset_scan
from sonargym.storage import Schema

RD, DQ, OR, LV = range(4)
INPUT_LOW = (0.0, 0.0, -45.0, 0.0)
INPUT_HIGH = (3.0, 2.0, 45.0, 1.0)

# Raise a kind's version whenever it gives other inputs for the same readings.
VERSIONS = {"cones": 2, "lines": 1}
KINDS = tuple(VERSIONS)

LEFT_SINE = 0.5  # the left distance is to things within 60° of straight left
MOST_WINDING = 2.75 * math.pi  # rad of turning right that count
TURN_LEFT_BIAS = 0.7  # rad; angles wrap this far past 180°, so that a robot turns round to the left

# The factors on the Nomad's lengths (see `Scale`), and the setup's own values.
SCALE = layout("body reach offset wall_distance top_speed")
# Distances are from the hull (m). `angle` is positive towards the wall, and 0 along it (rad).
VIEW = layout("right left angle", "found")
STATE = layout(
    scale=SCALE,
    settings=layout("near far passage lookahead"),
    wall=VIEW,
    echo_map=ECHO_MAP,
    line=WALL_LINE,
    points=("c16", MAX_LINE_POINTS + MAX_ECHOES),
    point_count="i8",
    leftmost_heading="f8",
)


class PerceptionSettings(Schema):
    """`lines` is the paper's perception. The lengths belong to `cones`, and are the Nomad's."""

    kind: Annotated[str, AfterValidator(lambda kind: choose("perception", kind, KINDS))] = "cones"
    near: float = Field(
        default=0.36, gt=0, le=5
    )  # m along the lane, from where its direction counts
    far: float = Field(default=1.04, gt=0, le=5)  # and to where
    passage: float = Field(default=1.04, ge=0.7, le=3)  # m, of the narrowest opening to drive into
    lookahead: float = Field(
        default=0.3, ge=0, le=5
    )  # s of driving to where the distance is measured
    version: int | None = None  # of that kind, when the rules were tuned; None for today's

    @property
    def has_changed(self) -> bool:
        """Whether this kind of perception is no longer the one that the rules were tuned with."""
        return self.version not in (None, VERSIONS[self.kind])

    def of_kind(self, kind: str) -> "PerceptionSettings":
        return (
            self if kind == self.kind else self.model_copy(update={"kind": kind, "version": None})
        )


def perception_of_kind(kind: str) -> PerceptionSettings:
    return PerceptionSettings(kind=choose("perception", kind, KINDS))


class Senses(NamedTuple):
    scan: Scan
    state: Records  # of one row: Python hands that to a kernel much faster than several records
    line_map: LineMap | None  # of `lines`
    inputs: Floats  # one row


def build_senses(setup: WallSetup, settings: PerceptionSettings) -> Senses:
    scan = build_scan(setup.robot, setup.mirror)
    state = np.zeros(1, STATE)
    state["scale"] = (*setup.scale, setup.offset, setup.wall_distance, setup.top_speed)
    state["settings"] = (settings.near, settings.far, settings.passage, settings.lookahead)
    line_map = build_line_map(scan) if settings.kind == "lines" else None
    return Senses(scan, state, line_map, np.zeros((1, 4)))


@kernel
def forget(senses: Senses) -> None:
    reset_scan(senses.scan)


@kernel
def perceive(senses: Senses, observation: Floats) -> None:
    """Take in a raw observation, and update the view and the inputs."""
    estimate = senses.scan.estimate
    scale = senses.state[0].scale
    view = senses.state[0].wall
    if estimate.travel == 0.0:  # a robot that has reported no motion may have no odometry
        reset_scan(senses.scan)
    scan_observation(senses.scan, observation)
    view.right = view.left = estimate.max_range
    view.angle = 0.0
    view.found = False
    _look(senses.scan, senses.state[0], senses.line_map)
    inputs = senses.inputs[0]
    inputs[RD] = view.right / scale.wall_distance
    inputs[DQ] = view.left / max(view.right, 1e-6)
    inputs[OR] = math.degrees(view.angle)
    inputs[LV] = estimate.speed / scale.top_speed
    for index in range(len(inputs)):
        inputs[index] = clip(inputs[index], INPUT_LOW[index], INPUT_HIGH[index])


@kernel
def _look(scan: Scan, state: Record, line_map: LineMap | None) -> None:
    """Only the kind that is in use gets compiled."""
    if line_map is None:
        _look_with_cones(scan, state)
    else:
        update_lines(scan, state.scale, line_map)
        look_at_lines(scan.estimate, state.scale, line_map.lines, state.wall)


@kernel
def _look_with_cones(scan: Scan, state: Record) -> None:
    estimate, scale, view = scan.estimate, state.scale, state.wall
    if estimate.steps == 1:
        state.echo_map.count = state.line.is_known = 0
        state.leftmost_heading = 0.0
    state.leftmost_heading = clip(
        state.leftmost_heading, estimate.heading, estimate.heading + MOST_WINDING
    )
    update_echo_map(scan, scale, state.echo_map)
    echoes = state.echo_map.echoes[: state.echo_map.count]
    state.point_count = 0
    if len(echoes) == 0:
        return
    fit_wall_line(estimate, scale, echoes, state.line)
    state.point_count = wall_points(estimate, scale, echoes, state.line, state.points)
    points = state.points[: state.point_count]
    winding = state.leftmost_heading - estimate.heading
    start, direction, offset = find_lane(
        estimate, scale, state.settings, points, state.line.at, winding
    )
    view.found = True
    probe = estimate.at + scaled(estimate.facing, state.settings.lookahead * estimate.speed)
    view.right = scale.wall_distance + seen_along(probe - start, direction).imag
    view.angle = (
        wrap(cmath.phase(seen_along(direction, estimate.facing)) - TURN_LEFT_BIAS) + TURN_LEFT_BIAS
    )
    for point in points:
        seen = seen_along(point - estimate.at, estimate.facing)
        if seen.imag > LEFT_SINE * size(seen):  # a passage is shown as wide as its lane needs
            view.left = min(view.left, size(seen) - estimate.radius + scale.offset - offset)


def local_map(senses: Senses) -> Floats:
    """The walls that the robot believes in, shape (n, 2, 2), in its own frame: x ahead, y to the left."""
    estimate = senses.scan.estimate
    if senses.line_map is None:
        state = senses.state[0]
        ends = state["points"][: state["point_count"]] + 0.1 * estimate["radius"] * np.array(
            [[-1], [1]]
        )
    else:
        lines = senses.line_map.lines[:-1]
        lines = lines[lines["count"] > 0]
        ends = np.array([lines["x0"] + 1j * lines["y0"], lines["x1"] + 1j * lines["y1"]])
    ends = (ends.T - estimate["at"]) * estimate["facing"].conjugate()
    return np.stack([ends.real, estimate["mirror"] * ends.imag], axis=-1)
