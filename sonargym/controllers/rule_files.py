"""The controller file of a user's own behaviour: variables and rules, and nothing of a robot."""

import os
from pathlib import Path
from typing import Any, Literal

from sonargym.arguments import checked
from sonargym.controllers.files import (
    Controller,
    RuleBaseFile,
    RuleEntry,
    file_text,
    locate_controller,
    parse_controller,
    rule_base_entries,
    task_of,
)
from sonargym.controllers.fuzzy import RuleBase
from sonargym.controllers.goal_seeker import GoalController
from sonargym.errors import InputError
from sonargym.file_kinds import expecting
from sonargym.output.files import write_text
from sonargym.storage import blaming, read_json


class CustomFile(RuleBaseFile):
    task: Literal["custom"]
    rules: tuple[RuleEntry, ...]


def save_rules(rule_base: RuleBase, path: Path, origin: dict[str, Any]) -> None:
    write_text(
        path, file_text({"task": "custom", "origin": origin, **rule_base_entries(rule_base)})
    )


def load_any(name: str | os.PathLike[str]) -> Controller | RuleBase:
    """A shipped controller, or a controller file of any task."""
    path = locate_controller(name)
    with expecting("controller", path):
        content = read_json(path)
        with blaming(path):
            if task_of(content) != "custom":
                return parse_controller(content)
            return CustomFile.model_validate(content | {"task": "custom"}).rule_base()


@checked
def load_rules(name: str | os.PathLike[str]) -> RuleBase:
    """The rule base of a behaviour's controller file, or of a wall follower."""
    loaded = load_any(name)
    if isinstance(loaded, GoalController):
        raise InputError(
            f"{name}: a goal seeker's rules have no output labels; open it with load_controller"
        )
    return loaded if isinstance(loaded, RuleBase) else loaded.rule_base
