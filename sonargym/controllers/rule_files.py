"""The rules in a controller file, of either kind; and what every such file begins with."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator
from pydantic_core import to_jsonable_python

from sonargym.arguments import checked
from sonargym.controllers.fuzzy import Rule, RuleBase, Variable, named
from sonargym.controllers.goal_seeker import LABELS, MAX_RULES, GoalRule, GoalRules
from sonargym.controllers.inference import LEFT_OUT
from sonargym.controllers.policy import Policy
from sonargym.errors import InputError, choose
from sonargym.file_kinds import expecting
from sonargym.output.files import write_text
from sonargym.storage import Schema, blaming, locate, read_json, shipped
from sonargym.tasks.goal.perception import RANGE_NAMES

FORMAT = 2
FILE_NAME = "controller.json"  # in a run's folder
SHIPPED = shipped(Path(__file__).parent / "shipped", ".json")
NO_TASK = "custom"  # the task in a file that holds only a behaviour's rules


class _Heading(Schema):
    format: int
    task: str
    origin: dict[str, Any] = Field(default_factory=dict)


class _VariableEntry(Schema):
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

    def variable(self) -> Variable:
        return Variable(self.name, *self.range, self.labels)


class _RuleEntry(Schema):
    given: dict[str, str] = Field(alias="if")
    then: dict[str, str]
    weight: float = Field(default=1.0, ge=0, le=1)


class RuleBaseFile(_Heading):
    inputs: tuple[_VariableEntry, ...] = Field(min_length=1)
    outputs: tuple[_VariableEntry, ...] = Field(min_length=1)
    rules: tuple[_RuleEntry, ...]

    def policy(self) -> RuleBase:
        inputs = tuple(entry.variable() for entry in self.inputs)
        outputs = tuple(entry.variable() for entry in self.outputs)
        if not self.rules and self.task != NO_TASK:
            raise InputError("rules: give at least one")
        rules = []
        for index, rule in enumerate(self.rules):
            with blaming(f"rules[{index}].if"):
                given = _label_indices("input", inputs, rule.given)
            with blaming(f"rules[{index}].then"):
                then = _label_indices("output", outputs, rule.then)
                if LEFT_OUT in then:
                    names = ", ".join(output.name for output in outputs)
                    raise InputError(f"give one label for each of {names}")
            rules.append(Rule(given, then, rule.weight))
        return RuleBase(inputs, outputs, tuple(rules))


def _label_indices(
    kind: str, variables: tuple[Variable, ...], labels: dict[str, str]
) -> tuple[int, ...]:
    by_name = {variable.name: variable.labels for variable in variables}
    given = _conditions(kind, labels, by_name)
    return tuple(
        choices.index(given[name]) if name in given else LEFT_OUT
        for name, choices in by_name.items()
    )


def _conditions(
    kind: str, given: dict[str, str], labels: dict[str, tuple[str, ...]]
) -> dict[str, str]:
    """Inputs or outputs with their labels, as `labels` spells them."""
    found = {}
    for typed, label in given.items():
        name = choose(kind, typed, labels)
        if name in found:
            raise InputError(f"{name} is given twice")
        found[name] = choose(f"label of {name}", label, labels[name])
    return found


def _goal_conditions(given: dict[str, str]) -> dict[str, str]:
    found = _conditions("input", given, dict.fromkeys(RANGE_NAMES, LABELS))
    return {name: label for name, label in sorted(found.items()) if label != "any"}


class _GoalConsequent(Schema):
    steering: float = Field(ge=-1, le=1)
    speed: float = Field(ge=0, le=1)


class _GoalRuleEntry(Schema):
    given: Annotated[dict[str, str], AfterValidator(_goal_conditions)] = Field(alias="if")
    then: _GoalConsequent


class GoalRulesFile(_Heading):
    """The goal seeker's variables are fixed, so its file lists none."""

    rules: tuple[_GoalRuleEntry, ...] = Field(max_length=MAX_RULES)

    def policy(self) -> GoalRules:
        rules = (GoalRule(rule.given, rule.then.steering, rule.then.speed) for rule in self.rules)
        return GoalRules(tuple(rules))


def rules_schema(content: dict[str, Any]) -> type[RuleBaseFile | GoalRulesFile]:
    """The schema for the kind of rules in a file's content."""
    is_rule_base = content.keys() & {"inputs", "outputs", "perception"}
    return RuleBaseFile if is_rule_base else GoalRulesFile


def policy_entries(policy: Policy) -> dict[str, Any]:
    """A policy's part of a file."""
    if isinstance(policy, GoalRules):
        rules = [
            {"if": given, "then": {"steering": steering, "speed": speed}}
            for given, steering, speed in policy.rules
        ]
        return {"rules": rules}
    if not isinstance(policy, RuleBase):
        raise InputError(
            f"a controller file holds rules and no code, so it can't hold {type(policy).__name__}; "
            "keep the policy's parameters instead"
        )
    rules = [
        {"if": named(policy.inputs, given), "then": named(policy.outputs, then), "weight": weight}
        for given, then, weight in policy.rules
    ]
    return {
        "inputs": list(map(_variable_entry, policy.inputs)),
        "outputs": list(map(_variable_entry, policy.outputs)),
        "rules": rules,
    }


def _variable_entry(variable: Variable) -> dict[str, object]:
    return {
        "name": variable.name,
        "range": [variable.low, variable.high],
        "labels": variable.labels,
    }


def file_text(task: str, origin: dict[str, Any], entries: dict[str, Any]) -> str:
    """JSON with a line for each key, variable and rule. A NaN in the origin becomes null.

    Args:
        task: Its name, or NO_TASK.
        origin: How the rules were made.
        entries: The rest of the file, by key.
    """

    def text(value: object) -> str:
        if isinstance(value, list):
            return "[\n    " + ",\n    ".join(map(text, value)) + "\n  ]"
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    origin = to_jsonable_python(origin, inf_nan_mode="null")
    content = {"format": FORMAT, "task": task, "origin": origin} | entries
    lines = [f'  "{key}": {text(value)}' for key, value in content.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def locate_controller(
    name: str | os.PathLike[str], kind: str = "controller", others: Iterable[str] = ()
) -> Path:
    """The file of a shipped name or a path. Whoever gives a run's folder is told of its file.

    Args:
        kind: What to call it in an error.
        others: Names without a file, for an error to offer.
    """
    try:
        return locate(kind, name, SHIPPED, others)
    except InputError:
        inside = Path(name, FILE_NAME).expanduser()
        if os.path.isfile(inside):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            raise InputError(f"{name} is a folder; its controller is {inside}") from None
        raise


@contextmanager
def opened(path: Path) -> Iterator[dict[str, Any]]:
    """The content of a controller file of a known format. Errors in the block name the file."""
    with expecting("controller", path):
        content = read_json(path)
        with blaming(path):
            if not isinstance(content, dict) or "format" not in content:
                raise InputError('not a controller file: it has no "format"')
            if content["format"] not in range(1, FORMAT + 1):
                found = content["format"]
                raise InputError(f"the format is {found!r}, and this version reads 1 to {FORMAT}")
            yield content


def save_rules(rule_base: RuleBase, path: Path, origin: dict[str, Any]) -> None:
    """Write a behaviour's rules, with no task or robot. `origin` says how they were made."""
    write_text(path, file_text(NO_TASK, origin, policy_entries(rule_base)))


@checked
def load_rules(name: str | os.PathLike[str]) -> RuleBase:
    """The weighted rule base in a controller file, or of a shipped controller.

    Args:
        name: A shipped name or a path.
    """
    with opened(locate_controller(name)) as content:
        if rules_schema(content) is GoalRulesFile:
            raise InputError(
                "a goal seeker's rules have no output labels; open it with load_controller"
            )
        own = {key: content[key] for key in content.keys() & RuleBaseFile.model_fields}
        return RuleBaseFile.model_validate(own).policy()
