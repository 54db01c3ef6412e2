"""`Policy`: the part of a controller that decides, from named inputs to two outputs."""

import copy
from collections import namedtuple
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self, cast

import numpy as np

from sonargym.arguments import check, checked
from sonargym.compiled import Floats, inline_kernel, kernel, kernel_methods
from sonargym.controllers.user_code import compile_function, trying_out
from sonargym.errors import InputError
from sonargym.tasks.task import Task

_Bounds = Mapping[str, tuple[float, float]]


class Firing(NamedTuple):
    """A rule that fires, in words."""

    strength: float
    given: str
    then: str


class CompiledPolicy(Protocol):
    """A policy as kernels see it."""

    @property
    def parameters(self) -> Any: ...

    @property
    def state(self) -> Any: ...

    def _replace(self, *, parameters: Any) -> Self: ...

    def restart(self) -> None: ...

    def decide(self, inputs: Floats) -> tuple[float, float]: ...


class Policy:
    """Subclass this, name your inputs and parameters, and write `act`. See docs/policies.md.

    Numba compiles `act` and `reset`, so they are plain arithmetic that makes no arrays.

    Attributes:
        inputs: The names of the task's inputs that `act` gets, in its order.
        outputs: The names of what `act` returns, such as ("speed", "turn"); by default the two
            numbers of the task's action.
        bounds: The lowest and highest value of each parameter, by name.
        state_size: How many numbers `act` keeps from one period to the next.
        parameters: The vector that is tuned, in the order of `bounds`.

    Args:
        parameters: By default the middle of the bounds.
    """

    inputs: Sequence[Any] = ()
    outputs: Sequence[Any] = ()
    bounds: ClassVar[Mapping[str, tuple[float, float]]] = {}
    state_size: ClassVar[int] = 0
    Compiled: ClassVar[Any]

    @checked
    def __init__(self, parameters: Sequence[float] | None = None) -> None:
        for name, (low, high) in check("bounds", self.bounds, _Bounds).items():
            if low >= high:
                raise InputError(f"the bounds of {name} must go from low to high")
        if parameters is None:
            parameters = [(low + high) / 2 for low, high in self.bounds.values()]
        self.parameters: Floats = self._checked(parameters)

    def __init_subclass__(cls) -> None:
        cls.Compiled = _compiled_class(cls)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.parameters.round(4).tolist()})"

    @staticmethod
    def act(parameters: Any, state: Any, inputs: Floats) -> tuple[float, float]:
        """The outputs for one control period. It may change `state`.

        Args:
            parameters: The vector, in the order of `bounds`. Don't change it.
            state: `state_size` numbers that last from period to period.
            inputs: Their values, in the order of `inputs` and in the units of docs/tasks.md.
        """
        raise NotImplementedError

    @staticmethod
    def reset(state: Any) -> None:
        """Prepare `state` for a new run. Unless `new_state` is overridden, it has been zeroed."""

    @property
    def input_names(self) -> list[str]:
        return list(self.inputs)

    @property
    def output_names(self) -> list[str]:
        return list(self.outputs)

    def with_parameters(self, parameters: Sequence[float]) -> Self:
        """The same policy with another vector.

        Args:
            parameters: A value for each of `bounds`, in its order and units.
        """
        changed = copy.copy(self)
        changed.parameters = self._checked(parameters)
        return changed

    def compiled_parameters(self) -> Any:
        """What `act` gets as its parameters; by default the vector."""
        return self.parameters

    def new_state(self, task: Task) -> Any:
        """What `act` gets as its state. Override this to put in constants of the task."""
        return np.zeros(self.state_size)

    def firings(self, inputs: Floats) -> list[Firing]:
        """The rules that those inputs fire, if the policy has any."""
        return []

    def compile(self, task: Task) -> CompiledPolicy:
        """A new running copy of the policy, for that task."""
        compiled = self.Compiled(self.compiled_parameters(), self.new_state(task))
        if not type(self).__module__.startswith("sonargym."):
            self._try_out(compiled)
        return compiled

    def _checked(self, parameters: Sequence[float]) -> Floats:
        vector = np.array(check("parameters", parameters, Sequence[float]))
        if len(vector) != len(self.bounds):
            names = ", ".join(self.bounds) or "none"
            raise InputError(
                f"give one parameter for each of the bounds ({names}), not {len(vector)}"
            )
        for value, (name, (low, high)) in zip(vector, self.bounds.items(), strict=True):
            if not low <= value <= high:
                raise InputError(f"the parameter {name} must be from {low} to {high}, not {value}")
        return vector

    def _try_out(self, compiled: CompiledPolicy) -> None:
        """Compile a user's code now, so that its faults are named before anything drives."""
        name = f"the policy {type(self).__name__}"
        if type(self).act is Policy.act:
            raise InputError(f"{name} needs a static method act(parameters, state, inputs)")
        with trying_out(name):
            compiled.restart()
            compiled.decide(np.zeros(len(self.inputs)))


def _compiled_class(policy: type[Policy]) -> type:
    """A named tuple class whose kernel methods call the policy's `act` and `reset`."""
    act = compile_function(policy.act)
    reset = compile_function(policy.reset)
    clear = _zero if policy.new_state is Policy.new_state else _leave

    def restart(self: CompiledPolicy) -> None:
        clear(self.state)
        reset(self.state)

    def decide(self: CompiledPolicy, inputs: Floats) -> tuple[float, float]:
        forward, turn = act(self.parameters, self.state, inputs)
        return float(forward), float(turn)

    compiled = cast(Any, namedtuple("Compiled", ["parameters", "state"]))
    # With these names, pickle and the cache of kernels find the class within its policy.
    compiled.__name__ += policy.__name__
    compiled.__module__ = policy.__module__
    compiled.__qualname__ = f"{policy.__qualname__}.Compiled"
    for method in (restart, decide):
        method.__module__ = policy.__module__
        method.__qualname__ = f"{compiled.__qualname__}.{method.__name__}"
        setattr(compiled, method.__name__, inline_kernel(method))
    return kernel_methods(compiled)


@kernel
def _zero(state: Floats) -> None:
    state[:] = 0.0


@kernel
def _leave(state: Any) -> None:
    """A state of the policy's own making is for its `reset` alone."""
