"""The training set (section 2.2), and the search space that it spans (eqs. 18 and 19)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonargym.compiled import Floats, Ints
from sonargym.controllers.fuzzy import Variable
from sonargym.learning.behaviour import Behaviour
from sonargym.threads import parallel_map

BLOCK = 640  # examples that are worked on at a time, so that their arrays stay in the cache
SCORE_TIE = 1e-3  # scores this close are equal but for rounding
DEGREE_TIE = 1e-9  # matching degrees this close are equal but for rounding


class Examples(NamedTuple):
    """Every state of the grid, with its best action and that action's score."""

    states: Floats  # shape (examples, inputs)
    actions: Floats  # shape (examples, outputs)
    scores: Floats  # shape (examples,); lower is better


class SearchSpace(NamedTuple):
    """The input subspaces that hold an example, and the consequents that each may take."""

    antecedents: Ints  # shape (subspaces, inputs)
    candidates: list[Ints]  # for each subspace, shape (candidates, outputs)


def blocks(count: int) -> list[slice]:
    """Slices of at most BLOCK that cover `count` examples."""
    return [slice(start, min(start + BLOCK, count)) for start in range(0, count, BLOCK)]


def generate_examples(behaviour: Behaviour) -> Examples:
    """Try each action of the `behaviour` in each state. Of equally good ones, the smallest wins."""
    states = behaviour.states()
    actions = behaviour.actions()
    sizes = np.round(np.square(actions).sum(axis=1), 9)
    actions = actions[np.argsort(sizes, kind="stable")]

    def best_in(block: slice) -> tuple[Ints, Floats]:
        rows = states[block].astype(np.float32)
        scores = np.empty((len(rows), len(actions)), np.float32)
        tried = np.repeat(actions.T[:, None].astype(np.float32), len(rows), axis=1)
        behaviour.fill_scores(rows, tried, scores)
        is_best = scores <= scores.min(axis=1, keepdims=True) + SCORE_TIE
        best = is_best.argmax(axis=1)
        return best, scores[np.arange(len(rows)), best]

    best, scores = zip(*parallel_map(best_in, blocks(len(states))), strict=True)
    return Examples(states, actions[np.concatenate(best)], np.concatenate(scores))


def search_space(behaviour: Behaviour, examples: Examples) -> SearchSpace:
    """The search space of eqs. 18 and 19.

    Args:
        behaviour: Gives the labels.
        examples: Each belongs to the subspace of its best-matching labels, or to all that tie.
    """
    antecedents = label_combinations(behaviour.inputs)
    consequents = label_combinations(behaviour.outputs)
    belongs = best_matches(behaviour.inputs, antecedents, examples.states)
    suggests = best_matches(behaviour.outputs, consequents, examples.actions)
    is_candidate = belongs.T.astype(np.float32) @ suggests.astype(np.float32) > 0
    positive = belongs.any(axis=0)
    return SearchSpace(antecedents[positive], [consequents[row] for row in is_candidate[positive]])


def matching_degrees(
    variables: tuple[Variable, ...],
    labels: Ints,
    values: Floats,
    conjunction: np.ufunc = np.minimum,
) -> Floats:
    """How well each row of values matches each row of labels; shape (n, m).

    Args:
        variables: One for each column of `labels` and `values`.
        labels: Indices of labels; shape (m, variables).
        values: Shape (n, variables).
        conjunction: Combines the memberships of a row.
    """
    degrees = np.ones((len(values), len(labels)))
    for k, variable in enumerate(variables):
        memberships = variable.memberships(values[:, k])
        conjunction(degrees, memberships[:, labels[:, k]], out=degrees)
    return degrees


def label_combinations(variables: tuple[Variable, ...]) -> Ints:
    """Every combination of the labels of the `variables`, as a row of indices each."""
    return np.array(list(np.ndindex(*(len(variable.labels) for variable in variables))))


def best_matches(
    variables: tuple[Variable, ...], labels: Ints, values: Floats
) -> NDArray[np.bool_]:
    """Whether no other labels match better, with the arguments and shape of `matching_degrees`."""
    return matching_degrees(variables, labels, values) >= 0.5 - DEGREE_TIE
