"""The inputs that a user has added to a task, in compiled form."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Protocol, TypeAlias

from sonargym.compiled import Floats, kernel, kernel_methods

InputFunction: TypeAlias = Callable[[Floats], float]
_Filler: TypeAlias = Callable[[Floats, Floats], None]


class AddedInputs(Protocol):
    def fill_in(self, observation: Floats, values: Floats) -> None:
        """Set `values`, which has a place for each input, from a raw observation."""


@cache
def compile_inputs(functions: tuple[InputFunction, ...]) -> AddedInputs | None:
    """None if there are no functions, so that the kernels of shipped controllers stay cached."""
    if not functions:
        return None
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
    first = kernel(functions[0])
    fill_others = _filler(functions[1:])

    @kernel
    def fill(observation: Floats, values: Floats) -> None:
        values[0] = first(observation)
        fill_others(observation, values[1:])

    return fill


@kernel
def _fill_nothing(observation: Floats, values: Floats) -> None:
    """The end of the chain."""
