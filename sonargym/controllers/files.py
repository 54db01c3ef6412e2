"""Controller files: readable JSON that holds all that is needed to run a controller."""

import logging
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pydantic

from sonargym.arguments import checked
from sonargym.controllers.controller import Controller
from sonargym.controllers.fuzzy import RuleBase
from sonargym.controllers.pipeline import named_outputs
from sonargym.controllers.rule_files import (
    NO_TASK,
    RuleBaseFile,
    file_text,
    locate_controller,
    opened,
    policy_entries,
    rules_schema,
)
from sonargym.errors import InputError, choose
from sonargym.output.files import write_text
from sonargym.storage import Schema, blaming
from sonargym.tasks.catalog import TaskName, task_class, task_names, task_with_inputs
from sonargym.tasks.task import Task


class BareRules(NamedTuple):
    """What a behaviour's file holds: rules, with no task or robot."""

    rule_base: RuleBase
    origin: dict[str, Any]

    def as_controller(self, task: Task | None = None) -> Controller:
        """The rules as a controller; by default for the first task that has their inputs."""
        task = task or task_with_inputs(self.rule_base.input_names)
        return Controller(self.rule_base, task, task.default_perception, origin=self.origin)


@checked
def load_controller(name: str | os.PathLike[str], task: TaskName | None = None) -> Controller:
    """A shipped controller, or a controller file.

    Args:
        name: A shipped name or a path.
        task: If given, a controller for another task is refused.
    """
    path = locate_controller(name)
    loaded = load_file(path)
    with blaming(path):
        if isinstance(loaded, BareRules):
            return loaded.as_controller(task_class(task).of() if task else None)
        if task not in (None, loaded.task.name):
            raise InputError(f"this controller is for the task {loaded.task.name!r}, not {task!r}")
    return loaded


def load_file(path: Path) -> Controller | BareRules:
    """Whatever a controller file holds.

    Args:
        path: A controller file, or a behaviour's.
    """
    with opened(path) as content:
        if choose("task", content.get("task"), [*task_names(), NO_TASK]) == NO_TASK:
            file = RuleBaseFile.model_validate(content | {"task": NO_TASK})
            return BareRules(file.policy(), file.origin)
        controller = parse_controller(content)
    if warning := controller.perception.warning():
        logging.getLogger("sonargym").warning("sonargym: %s %s", path, warning)
    return controller


def parse_controller(content: dict[str, Any]) -> Controller:
    """The controller in the JSON content of a file that names a task."""
    kind = task_class(content.get("task"))
    content = kind.migrated(content | {"task": kind.name})
    file = _schema(rules_schema(content), kind).model_validate(content)
    task = kind.of(**{name: getattr(file, name) for name in kind.stored_settings.model_fields})
    policy = file.policy()
    named_outputs(policy, task)
    return Controller(policy, task, file.perception, file.recovery, file.safety, file.origin)


@cache
def _schema(rules: type[Schema], task: type[Task]) -> Any:
    """The schema of a whole file. The stages that a task has must be stated."""
    perception = type(task.default_perception)
    return pydantic.create_model(
        "ControllerFile",
        __base__=(rules, task.stored_settings),
        perception=(perception, ... if perception.model_fields else task.default_perception),
        recovery=(bool, ... if task.has_recovery else True),
        safety=(bool, ... if task.has_recovery else False),
    )


@checked
def save_controller(controller: Controller, path: Path) -> None:
    """Write a controller whose policy is rules to the file `path`.

    Args:
        controller: Its policy must be rules, since a file holds no code.
        path: The file to write.
    """
    write_text(path, controller_text(controller))


def controller_text(controller: Controller) -> str:
    """The content of the controller's file."""
    task = controller.task
    entries = policy_entries(controller.policy)
    if perception := controller.perception.stored():
        entries["perception"] = perception
    if task.has_recovery:
        entries["recovery"] = controller.recovery
    entries["safety"] = controller.safety
    entries |= task.stored() | {"robot": task.robot.model_dump(exclude_none=True)}
    return file_text(task.name, controller.origin, entries)
