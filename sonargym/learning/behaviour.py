"""A behaviour, as in section 2.4 of the WCOR paper: variables, a one-step model and a score."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sonargym.arguments import checked
from sonargym.compiled import Floats
from sonargym.controllers.fuzzy import Variable
from sonargym.errors import InputError

MAX_ACTIONS = 20_000  # combinations of the outputs' values
MAX_MATCHES = 10**8  # examples times combinations of labels


@checked
@dataclass(frozen=True)
class Behaviour:
    """What a controller sees and does, what an action leads to, and how good that is.

    `model` and `score` are plain NumPy. They get arrays that broadcast together, and are called
    on several threads.

    Args:
        inputs: What the controller sees.
        outputs: What it does.
        precisions: The step between the examples' values, for each input and then each output.
        model: `model(*inputs, *outputs)` gives a tuple of quantities that describe the state after
            the action.
        score: `score(*quantities)` is how far that state is from the ideal one, from 0 up
            (eqs. 8 and 15).
        kernel: Optionally, a compiled `fill_scores` that does the work of `model` and `score`.
    """

    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    precisions: tuple[float, ...]
    model: Callable[..., Any]
    score: Callable[..., Any]
    kernel: Callable[[Floats, Floats, Floats], None] | None = None

    def __post_init__(self) -> None:
        variables = self.inputs + self.outputs
        names = [variable.name for variable in variables]
        has_repeats = len({name.casefold() for name in names}) < len(names)
        if not self.inputs or not self.outputs or has_repeats:
            raise InputError(
                "a behaviour needs at least one input and one output, each with a name of its own"
            )
        if len(self.precisions) != len(variables):
            raise InputError(
                f"give a precision for each of {', '.join(names)}; there are {len(self.precisions)}"
            )
        counts = list(map(_value_count, variables, self.precisions))
        examples = math.prod(counts[: len(self.inputs)])
        actions = math.prod(counts[len(self.inputs) :])
        antecedents = math.prod(len(variable.labels) for variable in self.inputs)
        consequents = math.prod(len(variable.labels) for variable in self.outputs)
        labels = max(antecedents, consequents)
        if actions > MAX_ACTIONS:
            raise InputError(
                f"the outputs' precisions give {actions:,} actions, "
                f"and the limit is {MAX_ACTIONS:,}"
            )
        if examples * labels > MAX_MATCHES:
            raise InputError(
                f"{examples:,} examples times {labels:,} combinations of labels is past the "
                f"limit of {MAX_MATCHES:,}; use coarser precisions or fewer labels"
            )

    def states(self) -> Floats:
        """Every combination of the inputs' values, a row each."""
        return _combinations(self.inputs, self.precisions[: len(self.inputs)])

    def actions(self) -> Floats:
        """Every combination of the outputs' values, a row each."""
        return _combinations(self.outputs, self.precisions[len(self.inputs) :])

    def fill_scores(self, states: Floats, actions: Floats, scores: Floats) -> None:
        """Score m actions in each of n states. The arrays are float32.

        Args:
            states: Shape (n, inputs).
            actions: Shape (outputs, n, m).
            scores: Is filled in; shape (n, m).
        """
        if self.kernel:
            return self.kernel(states, actions, scores)
        # The model gets copies, so that it may change its arguments in place.
        after = self.model(*states.T[..., None].copy(), *actions.copy())
        scores[...] = self.score(*after) if isinstance(after, tuple | list) else self.score(after)
        if not 0 <= scores.min() <= scores.max() < np.inf:
            is_valid = (scores >= 0) & np.isfinite(scores)
            row, column = np.argwhere(~is_valid)[0]
            values = [*states[row], *actions[:, row, column]]
            pairs = zip(self.inputs + self.outputs, values, strict=True)
            where = ", ".join(f"{variable.name} = {value:g}" for variable, value in pairs)
            raise InputError(
                "a score must be finite and at least 0, "
                f"but it is {scores[row, column]:g} for {where}"
            )


def _value_count(variable: Variable, precision: float) -> int:
    """How many values the variable takes in the examples, once it is checked."""
    name, low, high, labels = variable
    if low >= high:
        raise InputError(f"the range of {name} must go from low to high, not from {low} to {high}")
    has_repeats = len({label.casefold() for label in labels}) < len(labels)
    if has_repeats or not 2 <= len(labels) <= 99:
        raise InputError(
            f"{name} needs 2 to 99 different labels, as in ('low', 'high'), not {labels!r:.60}"
        )
    if not 1e-9 * (high - low) < precision <= high - low:
        raise InputError(
            f"the precision of {name} must be above 0 and at most {high - low:g}, not {precision}"
        )
    return int((high - low) / precision + 1e-9) + 1


def _combinations(variables: Sequence[Variable], precisions: Sequence[float]) -> Floats:
    axes = [
        variable.low + precision * np.arange(_value_count(variable, precision), dtype=float)
        for variable, precision in zip(variables, precisions, strict=True)
    ]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
