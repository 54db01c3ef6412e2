"""The inputs that a user has added to a task, in compiled form."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from sonargym.compiled import Floats, kernel, kernel_methods
from sonargym.controllers.user_code import compile_function, trying_out
from sonargym.tasks.observation import reading_bounds
from sonargym.tasks.task import Task

InputFunction: TypeAlias = Callable[[Floats], float]
_Filler: TypeAlias = Callable[[Floats, Floats], None]


class AddedInputs(Protocol):
    def fill_in(self, observation: Floats, values: Floats) -> None:
        """Set `values`, which has a place for each input, from the ranges and the motion."""


def compile_inputs(task: Task) -> AddedInputs | None:
    """None if it has no added inputs, so that the kernels of shipped controllers stay cached."""
    functions = []
    for name, _, function in task.added_inputs:
        assert function
        functions.append(function)
        with trying_out(f"the input {name!r}"):
            farthest = reading_bounds(task.robot, is_timed=False)[1]
            _compiled((function,)).fill_in(farthest, np.zeros(1))
    return _compiled(tuple(functions)) if functions else None


@cache
def _compiled(functions: tuple[InputFunction, ...]) -> AddedInputs:
    fill = _filler(functions)

    @kernel_methods
    class Compiled(NamedTuple):
        size: int

        @kernel
        def fill_in(self, observation: Floats, values: Floats) -> None:
            fill(observation, values)

    return Compiled(len(functions))


def _filler(functions: tuple[InputFunction, ...]) -> _Filler:
    """A kernel that sets the first value, and leaves the others to a kernel like itself."""
    if not functions:
        return _fill_nothing
    first = compile_function(functions[0])
    fill_others = _filler(functions[1:])

    @kernel
    def fill(observation: Floats, values: Floats) -> None:
        values[0] = first(observation)
        fill_others(observation, values[1:])

    return fill


@kernel
def _fill_nothing(observation: Floats, values: Floats) -> None:
    """The end of the chain."""
