"""`export`: a controller's rules as a file for another tool."""

import logging
import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from sonargym.arguments import OneOf, checked
from sonargym.controllers.exports.render import render
from sonargym.controllers.files import Controller, locate_controller
from sonargym.controllers.fuzzy import PEAK_TIE, RuleBase
from sonargym.controllers.goal_seeker import (
    ANGLES_DEG,
    FULL_STEERING,
    INPUTS,
    GoalController,
    new_pilot,
)
from sonargym.controllers.rule_files import load_any
from sonargym.controllers.unfinished import unfinished_in, unfinished_note, why_unfinished
from sonargym.controllers.wall_follower import WallController
from sonargym.errors import InputError
from sonargym.evaluation.external_names import is_external
from sonargym.output.files import claim_files, write_text
from sonargym.storage import read_json

FORMATS = ("fll", "c")
FORMAT_OF_SUFFIX = {"fll": "fll", "json": "json"} | dict.fromkeys(("c", "h", "cpp", "ino"), "c")


@checked
def export(
    controller: Controller | RuleBase | str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    format: Annotated[str, OneOf("format", FORMATS)] | None = None,
    overwrite: bool = False,
) -> str:
    """The controller as `fll` or `c`, which is also written to `out`, if given. The format defaults to its suffix."""
    path = None if out is None else Path(out).expanduser()
    format = _format(format, path)
    reason = why_unfinished(controller)
    if isinstance(controller, str | os.PathLike) and not is_external(controller):
        source = locate_controller(controller)
        if path and os.path.exists(path) and path.samefile(source):  # noqa: PTH110
            raise InputError(f"{path} is the controller itself; choose another --out")
        controller = load_any(source)
        reason = unfinished_in(read_json(source).get("origin", {}))  # a RuleBase keeps no origin
    notes = [unfinished_note("This controller", reason)] if reason else []
    if isinstance(controller, GoalController):
        text = _goal_seeker(controller, notes, format)
    elif isinstance(controller, WallController):
        text = _rules(_left_positive(controller), notes + _wall_notes(controller), format)
    elif isinstance(controller, RuleBase):
        text = _rules(controller, notes, format)
    else:
        raise InputError(
            f"only a fuzzy controller can be exported, and {controller!r:.80} is not one"
        )
    if path:
        with claim_files([path], overwrite) as (draft,):
            write_text(draft, text)
    if reason:
        logging.getLogger(__name__).warning("The exported controller is unfinished: %r", reason)
    return text


def _format(given: str | None, path: Path | None) -> str:
    """The format that is given, or else that of the file's suffix. The two must not contradict."""
    suffix = path.suffix[1:].lower() if path else ""
    if given is None and suffix not in FORMATS:
        raise InputError("give --format fll or --format c, or a file name that ends in .fll or .c")
    format = given or suffix
    if FORMAT_OF_SUFFIX.get(suffix, format) != format:
        raise InputError(f"{path}: a name that ends in .{suffix} is not for the format {format}")
    return format


def _rules(rule_base: RuleBase, notes: list[str], format: str) -> str:
    if not rule_base.rules:
        raise InputError("there are no rules to export")
    return render(f"rules.{format}", rule_base=rule_base, notes=notes, tie=PEAK_TIE)


def _left_positive(controller: WallController) -> RuleBase:
    """The rules are written for the right wall. For the left, each turns the other way."""
    rule_base = controller.rule_base
    if controller.setup.mirror > 0:
        return rule_base
    acceleration, turn = rule_base.outputs
    last = len(turn.labels) - 1
    rules = (
        rule._replace(consequents=(rule.consequents[0], last - rule.consequents[1]))
        for rule in rule_base.rules
    )
    return replace(
        rule_base,
        outputs=(acceleration, turn._replace(low=-turn.high, high=-turn.low)),
        rules=tuple(rules),
    )


def _wall_notes(controller: WallController) -> list[str]:
    setup, robot = controller.setup, controller.setup.robot
    return [
        f"Follows the {setup.side} wall with the robot {robot.name}. Perception and recovery are not included.",
        f"RD: the distance from the hull to that wall, over {setup.wall_distance:g} m.",
        "DQ: the distance to the wall on the other side, over the distance to that wall.",
        "OR: the angle to that wall in degrees, positive towards it.",
        f"LV: the speed, over {setup.top_speed:g} m per second.",
        f"LA: the acceleration, over {robot.max_acceleration:g} m per second squared.",
        f"AV: the turn rate, over {math.degrees(robot.max_turn_rate):g} degrees per second. Left is positive.",
    ]


def _goal_seeker(controller: GoalController, notes: list[str], format: str) -> str:
    setup, robot = controller.setup, controller.setup.robot
    notes = [
        *notes,
        f"Seeks a goal with the robot {robot.name}. Left is positive.",
        f"s0 to s7: the ranges towards {', '.join(f'{angle:.1f}' for angle in ANGLES_DEG)} degrees, "
        f"over {new_pilot(setup)['reach']:g} m.",
        "bearing: the angle to the goal in radians.",
        f"speed: over {setup.top_speed:g} m per second.",
        f"steering: the turn rate, over {math.degrees(robot.max_turn_rate):g} degrees per second.",
    ]
    names = [variable.name for variable in INPUTS]
    return render(
        f"goal.{format}",
        rules=controller.rules,
        inputs=names,
        full_steering=FULL_STEERING,
        notes=notes,
    )
