"""Perception as a whole: its settings, its memory, and the four inputs RD, DQ, OR and LV."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from sonargym.compiled import Floats, Record, kernel, new_record
from sonargym.controllers.perception.cones import Cones, build_cones, forget_cones, look_with_cones, strokes
from sonargym.controllers.perception.lines import (
    MAX_LINES,
    LineMap,
    build_line_map,
    look_at_lines,
    update_lines,
)
from sonargym.controllers.perception.scan import VIEW, Scan, begin_view, build_scan, take_scan
from sonargym.controllers.setup import WallSetup
from sonargym.errors import choose
from sonargym.plane import clip
from sonargym.storage import Schema

RD, DQ, OR, LV = range(4)
KINDS = ("cones", "lines")
INPUT_LOW = (0.0, 0.0, -45.0, 0.0)
INPUT_HIGH = (3.0, 2.0, 45.0, 1.0)


class PerceptionSettings(Schema):
    """`lines` is the paper's perception. The numbers belong to `cones`; lengths and times are the Nomad's."""

    kind: Annotated[str, AfterValidator(lambda kind: choose("perception", kind, KINDS))] = "cones"
    lookahead: float = Field(default=0.6, ge=0, le=5)  # s of driving from the robot to the probe
    corner_radius: float = Field(default=1.4, ge=0, le=5)  # m, of the disc that rounds corners
    room_share: float = Field(default=0.75, ge=0, le=5)  # of a corridor's width: the most that radius may be
    depth_share: float = Field(default=0.7, ge=0, le=5)  # of the true distance: the least that rounding leaves
    ahead_share: float = Field(default=0.9, ge=0, le=5)  # of its distance: how far left a thing ahead counts as
    overhang: float = Field(default=0.2, ge=0, le=5)  # m that a new wall reaches past its end
    blind_overhang: float = Field(default=0.05, ge=0, le=5)  # m more, on a wall too smooth to hear far ahead
    run_on: float = Field(default=0.7, ge=0, le=5)  # of its heard length: how far a wall is trusted to go on
    passage: float = Field(default=1.1, ge=0.7, le=3)  # m, of the narrowest opening to drive into
    keep_right: float = Field(default=0.17, ge=0, le=1)  # m from the middle of a passage to the lane
    widening: float = Field(default=1.0, ge=0, le=2)  # 1 widens a passage until its lane is at the wall distance


def perception_of_kind(kind: str) -> PerceptionSettings:
    return PerceptionSettings(kind=choose("perception", kind, KINDS))


class Senses(NamedTuple):
    uses_cones: bool
    scan: Scan
    cones: Cones
    line_map: LineMap
    wall_view: Record
    inputs: Floats  # one row


def build_senses(setup: WallSetup, settings: PerceptionSettings) -> Senses:
    scan = build_scan(setup)
    cones = build_cones(scan, settings.model_dump(exclude={"kind"}))
    return Senses(settings.kind == "cones", scan, cones, build_line_map(scan), new_record(VIEW), np.zeros((1, 4)))


@kernel
def forget(senses: Senses) -> None:
    frame = senses.scan.frame
    frame.x = frame.y = frame.heading = 0.0
    frame.steps = 0
    forget_cones(senses.cones)
    for index in range(MAX_LINES):
        senses.line_map.lines[index].count = 0.0


@kernel
def perceive(senses: Senses, observation: Floats) -> None:
    """Take in a raw observation, and update `senses.wall_view` and `senses.inputs`."""
    frame, view, inputs = senses.scan.frame, senses.wall_view, senses.inputs[0]
    if frame.x == 0.0 and frame.y == 0.0 and frame.heading == 0.0:
        forget(senses)  # a robot that has reported no motion may have no odometry, so each scan stands alone
    take_scan(senses.scan, observation)
    begin_view(senses.scan, view)
    if senses.uses_cones:
        look_with_cones(senses.scan, senses.cones, view)
    else:
        update_lines(senses.scan, senses.line_map)
        look_at_lines(frame, senses.line_map.lines, view)
    inputs[RD] = view.right / frame.wall_distance
    inputs[DQ] = view.left / max(view.right, 1e-6)
    inputs[OR] = math.degrees(view.angle)
    inputs[LV] = frame.speed / frame.top_speed
    for index in range(4):
        inputs[index] = clip(inputs[index], INPUT_LOW[index], INPUT_HIGH[index])


def local_map(senses: Senses) -> Floats:
    """The walls that the robot believes in, shape (n, 2, 2), in its own frame: x ahead, y to the left."""
    if senses.uses_cones:
        ends = strokes(senses.cones, 0.15 * senses.scan.frame["radius"])
    else:
        lines = senses.line_map.lines[:MAX_LINES]
        lines = lines[lines["count"] > 0]
        ends = np.array([lines["x0"] + 1j * lines["y0"], lines["x1"] + 1j * lines["y1"]])
    frame = senses.scan.frame
    ends = (ends.T - complex(frame["x"], frame["y"])) * np.exp(-1j * frame["heading"])
    return np.stack([ends.real, frame["mirror"] * ends.imag], axis=-1)
