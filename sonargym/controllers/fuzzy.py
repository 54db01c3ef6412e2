"""Weighted linguistic rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sonargym.arguments import Share, checked, number_array
from sonargym.compiled import Floats
from sonargym.controllers.inference import (
    LEFT_OUT,
    SCRATCH_ROWS,
    RuleTable,
    infer,
    infer_in_batches,
)
from sonargym.controllers.policy import Firing, Policy
from sonargym.errors import InputError
from sonargym.tasks.task import Task

BATCH = 256  # rows that are inferred at a time, so that the scratch stays in the cache


@checked
class Variable(NamedTuple):
    """Evenly spaced triangular labels, lowest first, with peaks on both ends of the range."""

    name: str
    low: float
    high: float
    labels: tuple[str, ...]

    @property
    def peaks(self) -> Floats:
        return np.linspace(self.low, self.high, len(self.labels))

    def memberships(self, values: ArrayLike) -> Floats:
        """The degree of each label, in a new last axis. The values are clamped to the range."""
        places = np.arange(len(self.labels))
        position = np.interp(np.asarray(values, float), (self.low, self.high), (0, places[-1]))
        return np.maximum(0, 1 - np.abs(np.asarray(position)[..., None] - places))


@checked
class Rule(NamedTuple):
    antecedents: tuple[int, ...]  # the index of a label for each input, or -1 to leave it out
    consequents: tuple[int, ...]  # the index of a label for each output
    weight: Share = 1.0


@checked
@dataclass(frozen=True)
class RuleBase(Policy):
    """A function from inputs to outputs. It is a policy if a task has variables of those names."""

    inputs: tuple[Variable, ...] = ()
    outputs: tuple[Variable, ...] = ()
    rules: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        for variable in self.inputs + self.outputs:
            if not variable.low < variable.high or len(variable.labels) < 2:
                raise InputError(f"{variable.name} needs a range from low to high, and two labels")
        if len({name.casefold() for name in self.input_names}) < len(self.inputs):
            raise InputError("inputs: two have the same name")
        for number, rule in enumerate(self.rules, 1):
            is_valid = _are_labels(rule.antecedents, self.inputs, least=LEFT_OUT)
            if not (is_valid and _are_labels(rule.consequents, self.outputs, least=0)):
                raise InputError(
                    f"rule {number} needs the index of a label for each variable: {rule}"
                )

    def __call__(self, inputs: ArrayLike) -> Floats:
        """The outputs for one row of inputs, or for an array of rows."""
        values = np.asarray(number_array("inputs", inputs), float, order="C")
        if values.ndim not in (1, 2) or values.shape[-1] != len(self.inputs):
            names = ", ".join(self.input_names)
            raise InputError(f"expected rows of {names}, not an array of shape {values.shape}")
        is_one = values.ndim == 1
        rows = values[None] if is_one else values
        results = np.empty((len(rows), len(self.outputs)))
        if not infer_in_batches(*self.table, rows, self._scratch(1 if is_one else BATCH), results):
            raise InputError("an input is NaN")
        return results[0] if is_one else results

    def __len__(self) -> int:
        return len(self.rules)

    def __str__(self) -> str:
        return "\n".join(map(self.sentence, self.rules))

    def sentence(self, rule: Rule) -> str:
        """One of the rules in words."""
        given = _clause(self.inputs, rule.antecedents, " is ", " and ")
        then = _clause(self.outputs, rule.consequents, " is ", " and ")
        return f"IF {given} THEN {then} with [{rule.weight:.4f}]"

    @cached_property
    def table(self) -> RuleTable:
        last_labels = np.array([len(variable.labels) - 1.0 for variable in self.inputs])
        antecedents = np.array([rule.antecedents for rule in self.rules], float)
        consequents = np.array([rule.consequents for rule in self.rules], int)
        consequents = consequents.reshape(-1, len(self.outputs))
        peaks = [output.peaks[consequents[:, j]] for j, output in enumerate(self.outputs)]
        return RuleTable(
            np.array([variable.low for variable in self.inputs], float),
            last_labels / [variable.high - variable.low for variable in self.inputs],
            last_labels,
            antecedents.reshape(-1, len(self.inputs)),
            np.column_stack(peaks),
            np.array([rule.weight for rule in self.rules], float),
        )

    @staticmethod
    def act(parameters: RuleTable, state: Floats, inputs: Floats) -> tuple[float, float]:
        infer(parameters, inputs.reshape(1, len(inputs)), state)
        return state[0, 0], state[1, 0]

    @property
    def input_names(self) -> list[str]:
        return [variable.name for variable in self.inputs]

    @property
    def output_names(self) -> list[str]:
        return [variable.name for variable in self.outputs]

    def compiled_parameters(self) -> RuleTable:
        return self.table

    def new_state(self, task: Task) -> Floats:
        return self._scratch(1)

    def firings(self, inputs: Floats) -> list[Firing]:
        degrees = [each.memberships(x) for each, x in zip(self.inputs, inputs, strict=True)]
        found = []
        for given, then, weight in self.rules:
            held = [degrees[k][label] for k, label in enumerate(given) if label != LEFT_OUT]
            strength = weight * min(held, default=1.0)
            if strength:
                clauses = _clause(self.inputs, given), _clause(self.outputs, then)
                found.append(Firing(strength, *clauses))
        return found

    def _scratch(self, rows: int) -> Floats:
        return np.empty((len(self.outputs) + len(self.inputs) + SCRATCH_ROWS, rows))


def named(variables: Sequence[Variable], labels: Sequence[int]) -> dict[str, str]:
    """Label indices as `{variable: label}`, without the variables that are left out."""
    pairs = zip(variables, labels, strict=True)
    return {variable.name: variable.labels[label] for variable, label in pairs if label != LEFT_OUT}


def _are_labels(labels: Sequence[int], variables: Sequence[Variable], least: int) -> bool:
    if len(labels) != len(variables):
        return False
    return all(
        least <= label < len(each.labels) for label, each in zip(labels, variables, strict=True)
    )


def _clause(
    variables: Sequence[Variable], labels: Sequence[int], verb: str = " ", joint: str = ", "
) -> str:
    return joint.join(map(verb.join, named(variables, labels).items())) or "anything"
