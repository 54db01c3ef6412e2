"""`export`: a controller's rules as a file for another tool."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from sonargym.arguments import OneOf, checked
from sonargym.controllers.controller import Controller
from sonargym.controllers.exports.render import render
from sonargym.controllers.files import BareRules, load_file
from sonargym.controllers.fuzzy import RuleBase
from sonargym.controllers.goal_seeker import FULL_STEERING, GoalRules
from sonargym.controllers.inference import PEAK_TIE
from sonargym.controllers.pipeline import named_outputs
from sonargym.controllers.rule_files import locate_controller
from sonargym.controllers.unfinished import unfinished_note, why_unfinished
from sonargym.errors import InputError
from sonargym.output.files import claim_files, write_text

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
    """A controller's rules as the text of a file for another tool.

    Args:
        controller: A shipped name, a controller file, a controller or a rule base.
        out: A file to write the text to.
        format: "fll" or "c"; by default that of the suffix of `out`.
        overwrite: Whether a file that is already there may be replaced.
    """
    path = None if out is None else Path(out).expanduser()
    format = _format(format, path)
    loaded = _loaded(controller, path)
    reason = why_unfinished(loaded)
    notes = [unfinished_note("This controller", reason)] if reason else []
    if isinstance(loaded, BareRules):
        text = _rules(loaded.rule_base, notes, format)
    else:
        text = _controller(loaded, notes, format)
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


def _loaded(
    controller: Controller | RuleBase | str | os.PathLike[str], out: Path | None
) -> Controller | BareRules:
    if isinstance(controller, Controller):
        return controller
    if isinstance(controller, RuleBase):
        return BareRules(controller, {})
    try:
        source = locate_controller(controller)
    except InputError as error:
        raise InputError(f"only a fuzzy controller can be exported: {error}") from None
    if out and os.path.exists(out) and out.samefile(source):  # noqa: PTH110 (for overlong names)
        raise InputError(f"{out} is the controller itself; choose another --out")
    return load_file(source)


def _controller(controller: Controller, notes: list[str], format: str) -> str:
    policy = controller.policy
    if isinstance(policy, GoalRules):
        return render(
            f"goal.{format}",
            rules=policy.rules,
            inputs=policy.input_names[:-1],
            full_steering=FULL_STEERING,
            notes=notes + _meanings(controller, ["speed", "steering"]),
        )
    if isinstance(policy, RuleBase):
        rule_base = policy if controller.task.mirror > 0 else _mirrored(policy)
        return _rules(rule_base, notes + _meanings(controller, policy.output_names), format)
    raise InputError(f"only a fuzzy controller can be exported, and {policy!r:.80} is not one")


def _rules(rule_base: RuleBase, notes: list[str], format: str) -> str:
    if not rule_base.rules:
        raise InputError("there are no rules to export")
    return render(f"rules.{format}", rule_base=rule_base, notes=notes, tie=PEAK_TIE)


def _mirrored(rule_base: RuleBase) -> RuleBase:
    """The same rules, each turning the other way."""
    forward, turn = rule_base.outputs
    last = len(turn.labels) - 1
    rules = tuple(
        rule._replace(consequents=(rule.consequents[0], last - rule.consequents[1]))
        for rule in rule_base.rules
    )
    turn = turn._replace(low=-turn.high, high=-turn.low)
    return replace(rule_base, outputs=(forward, turn), rules=rules)


def _meanings(controller: Controller, output_names: list[str]) -> list[str]:
    """What the controller does, and a line for each variable."""
    task = controller.task
    known = {each.name.casefold(): each.meaning for each in task.inputs}
    lines = [f"{task.description} Perception, recovery and the safety filter are not included."]
    for name in controller.policy.input_names:
        lines.append(f"{name}: {known.get(name.casefold(), 'an input of your own')}.")
    for name, output in zip(output_names, named_outputs(controller.policy, task), strict=True):
        lines.append(f"{name}: {output.meaning}.")
    return lines
