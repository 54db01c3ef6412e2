"""Finding a task by name. Each folder beside this file defines one in its `task.py`."""

from collections.abc import Iterable, Iterator, KeysView
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated

from sonargym.arguments import OneOf
from sonargym.errors import InputError, choose
from sonargym.tasks.task import KNOWN_TASKS, Task

DEFAULT_TASK = "wall"


@cache
def _import_shipped() -> None:
    folders = [path.parent.name for path in Path(__file__).parent.glob("*/task.py")]
    for name in [DEFAULT_TASK, *sorted(folders)]:
        import_module(f"sonargym.tasks.{name}.task")


def task_names() -> KeysView[str]:
    """A live view, which gains the tasks that users define."""
    _import_shipped()
    return KNOWN_TASKS.keys()


TaskName = Annotated[str, OneOf("task", task_names())]


def task_class(name: object) -> type[Task]:
    """The class of the task with that name, in any letter case."""
    return KNOWN_TASKS[choose("task", name, task_names())]


def task_classes() -> Iterator[type[Task]]:
    """Every task, the default first."""
    for name in sorted(task_names(), key=lambda name: name != DEFAULT_TASK):
        yield KNOWN_TASKS[name]


def task_with_inputs(names: Iterable[str]) -> Task:
    """The first task that has inputs of all those names, with its default settings."""
    wanted = list(names)
    offers = []
    for kind in task_classes():
        task = kind.of()
        offered = [each.name for each in task.inputs]
        if set(map(str.casefold, wanted)) <= set(map(str.casefold, offered)):
            return task
        offers.append(f"{task.name} has {', '.join(offered)}")
    raise InputError(
        f"no task has all the inputs {', '.join(wanted)} ({'; '.join(offers)}). "
        "Add yours in Python with `Task.with_input`, or only open the rules with load_rules"
    )


def choose_task(made_for: Task | None, asked_for: Task | str | None, **settings: object) -> Task:
    """The task for a command.

    Args:
        made_for: The task of its first controller, which has the defaults for all the rest.
        asked_for: The user's choice. With neither, it is the first task that has all the settings.
        settings: Of the task; None for those that the user left out.
    """
    if isinstance(asked_for, Task):
        return asked_for.but(**settings)
    if made_for is not None and asked_for in (None, made_for.name):
        return made_for.but(**settings)
    given = {name for name, value in settings.items() if value is not None}
    suitable = (kind.name for kind in task_classes() if given <= set(kind.setting_names()))
    return task_class(asked_for or next(suitable, DEFAULT_TASK)).of().but(**settings)
