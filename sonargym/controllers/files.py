"""Controller files: readable JSON that holds all that is needed to run a controller."""

import json
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, overload

from pydantic import Field, model_validator
from pydantic_core import to_jsonable_python

from sonargym.arguments import checked
from sonargym.controllers.fuzzy import Rule, RuleBase, Variable, named
from sonargym.controllers.goal_file import GoalControllerFile, goal_entries
from sonargym.controllers.goal_seeker import GoalController
from sonargym.controllers.migration import migrated
from sonargym.controllers.perception.senses import VERSIONS, PerceptionSettings
from sonargym.controllers.setup import WallSetup
from sonargym.controllers.tasks import Task
from sonargym.controllers.wall_follower import INPUTS, OUTPUTS, WallController
from sonargym.errors import InputError, choose
from sonargym.file_kinds import expecting
from sonargym.output.files import write_text
from sonargym.robots.description import Robot
from sonargym.storage import Schema, blaming, locate, read_json, shipped

FORMAT = 2
FILE_NAME = "controller.json"  # in a run's folder
SHIPPED = shipped(Path(__file__).parent / "shipped", ".json")
PERCEPTION_CHANGED = (
    "sonargym: %s was tuned with another version of the perception %r; it runs with today's, "
    "but train it again for the best result"
)

Controller: TypeAlias = WallController | GoalController


class VariableEntry(Schema):
    name: str
    range: tuple[float, float]
    labels: tuple[str, ...] = Field(min_length=2, max_length=99)

    @model_validator(mode="after")
    def _is_a_partition(self) -> Self:
        if self.range[0] >= self.range[1]:
            raise ValueError("the range must go from low to high")
        if len({label.casefold() for label in self.labels}) < len(self.labels):
            raise ValueError("two labels have the same name")
        return self


class RuleEntry(Schema):
    given: dict[str, str] = Field(alias="if")
    then: dict[str, str]
    weight: float = Field(default=1.0, ge=0, le=1)


class RuleBaseFile(Schema):
    """The part of a file that any weighted rule base has."""

    format: int
    origin: dict[str, Any] = Field(default_factory=dict)
    inputs: tuple[VariableEntry, ...] = Field(min_length=1)
    outputs: tuple[VariableEntry, ...] = Field(min_length=1)
    rules: tuple[RuleEntry, ...] = Field(min_length=1)

    def rule_base(self) -> RuleBase:
        inputs, outputs = (
            tuple(Variable(entry.name, *entry.range, entry.labels) for entry in entries)
            for entries in (self.inputs, self.outputs)
        )
        rules = [
            Rule(
                _label_indices(inputs, rule.given, f"rules[{index}].if"),
                _label_indices(outputs, rule.then, f"rules[{index}].then"),
                rule.weight,
            )
            for index, rule in enumerate(self.rules)
        ]
        return RuleBase(inputs, outputs, tuple(rules))


class WallControllerFile(RuleBaseFile):
    task: Literal["wall"]
    robot: Robot
    wall_distance: float
    top_speed: float
    side: str = "right"
    perception: PerceptionSettings
    recovery: bool
    safety: bool

    def controller(self) -> WallController:
        rule_base = self.rule_base()
        for given, expected in ((rule_base.inputs, INPUTS), (rule_base.outputs, OUTPUTS)):
            names = [variable.name for variable in expected]
            if [variable.name.upper() for variable in given] != names:
                raise InputError(
                    f"a wall follower's variables must be {', '.join(names)}, in that order"
                )
        setup = WallSetup.of(self.robot, self.side, self.wall_distance, self.top_speed)
        return WallController(
            rule_base, setup, self.perception, self.recovery, self.safety, self.origin
        )


@overload
def load_controller(name: str | os.PathLike[str], task: Literal["wall"]) -> WallController: ...
@overload
def load_controller(name: str | os.PathLike[str], task: Literal["goal"]) -> GoalController: ...
@overload
def load_controller(name: str | os.PathLike[str], task: None = None) -> Controller: ...
@checked
def load_controller(name: str | os.PathLike[str], task: Task | None = None) -> Controller:
    """A shipped controller or a controller file. If a task is given, a controller for the other one is refused."""
    path = locate_controller(name)
    with expecting("controller", path):
        content = read_json(path)
        with blaming(path):
            controller = parse_controller(content, task)
    if isinstance(controller, WallController) and controller.perception.has_changed:
        logging.getLogger("sonargym").warning(PERCEPTION_CHANGED, path, controller.perception.kind)
    return controller


def locate_controller(
    name: str | os.PathLike[str], kind: str = "controller", others: Iterable[str] = ()
) -> Path:
    """The file of a shipped name or a path. Whoever gives a run's folder is told which file to give."""
    try:
        return locate(kind, name, SHIPPED, others)
    except InputError:
        if os.path.isfile(inside := Path(name, FILE_NAME).expanduser()):  # noqa: PTH113
            raise InputError(f"{name} is a folder; its controller is {inside}") from None
        raise


def task_of(content: Any) -> str:
    """What a controller file's content is for: "wall", "goal", or "custom" for a behaviour's rules."""
    if not isinstance(content, dict) or "format" not in content:
        raise InputError('not a controller file: it has no "format"')
    if content["format"] not in range(1, FORMAT + 1):
        raise InputError(
            f"the format is {content['format']!r}, and this version reads 1 to {FORMAT}"
        )
    return choose("task", content.get("task"), ("wall", "goal", "custom"))


def parse_controller(content: Any, task: str | None = None) -> Controller:
    made_for = task_of(content)
    if made_for == "custom":
        raise InputError(
            "these are the rules of your own behaviour, not a robot's agent; open them with load_rules"
        )
    if task not in (None, made_for):
        raise InputError(f"this controller is for the task {made_for!r}, not {task!r}")
    schema = GoalControllerFile if made_for == "goal" else WallControllerFile
    return schema.model_validate(migrated(content | {"task": made_for})).controller()


@checked
def save_controller(controller: Controller, path: Path) -> None:
    write_text(path, controller_text(controller))


def controller_text(controller: Controller) -> str:
    return file_text(
        goal_entries(controller)
        if isinstance(controller, GoalController)
        else _wall_entries(controller)
    )


def _wall_entries(controller: WallController) -> dict[str, Any]:
    setup = controller.setup
    perception = controller.perception
    return {
        "task": "wall",
        "origin": controller.origin,
        **rule_base_entries(controller.rule_base),
        "perception": perception.model_dump()
        | {"version": perception.version or VERSIONS[perception.kind]},
        "recovery": controller.recovery,
        "safety": controller.safety,
        "side": setup.side,
        "wall_distance": setup.wall_distance,
        "top_speed": setup.top_speed,
        "robot": setup.robot.model_dump(exclude_none=True),
    }


def rule_base_entries(rule_base: RuleBase) -> dict[str, Any]:
    inputs, outputs = rule_base.inputs, rule_base.outputs
    return {
        "inputs": [{"name": v.name, "range": [v.low, v.high], "labels": v.labels} for v in inputs],
        "outputs": [
            {"name": v.name, "range": [v.low, v.high], "labels": v.labels} for v in outputs
        ],
        "rules": [
            {
                "if": named(inputs, rule.antecedents),
                "then": named(outputs, rule.consequents),
                "weight": rule.weight,
            }
            for rule in rule_base.rules
        ],
    }


def file_text(content: dict[str, Any]) -> str:
    """JSON with a line for each key, and for each variable and rule. A NaN in the origin becomes null."""
    content = content | {"origin": to_jsonable_python(content["origin"], inf_nan_mode="null")}

    def text(value: Any) -> str:
        if isinstance(value, list):
            return "[\n    " + ",\n    ".join(map(text, value)) + "\n  ]"
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    lines = [f'  "{key}": {text(value)}' for key, value in ({"format": FORMAT} | content).items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _label_indices(
    variables: tuple[Variable, ...], labels: dict[str, str], place: str
) -> tuple[int, ...]:
    names = [variable.name for variable in variables]
    try:
        given = {choose("variable", name, names): label for name, label in labels.items()}
        if len(given) != len(names) or len(labels) != len(names):
            raise InputError(f"give one label for each of {', '.join(names)}")
        return tuple(
            v.labels.index(choose(f"label of {v.name}", given[v.name], v.labels)) for v in variables
        )
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
