"""A weighted rule base as a genome, from which rules are dropped as the search goes on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sonargym.compiled import Floats, Ints, kernel
from sonargym.controllers.controller import Controller
from sonargym.controllers.fuzzy import Rule, RuleBase
from sonargym.controllers.inference import LEFT_OUT, RuleTable
from sonargym.errors import InputError
from sonargym.learning.encodings import Encoding
from sonargym.learning.examples import Examples, label_combinations, matching_degrees

# Each candidate rule has four genes: its two consequents in [-1, 1], half the logarithm of its
# weight, and its priority. The rules with the highest priorities are the rule base.
WEIGHT = 2
PRIORITY = 3
GENE_LIMITS = (1.1, 1.1, 1.5, 3.0)
LEAST_WEIGHT = 0.05  # of a given rule, at the start
NEWCOMER_WEIGHT = 0.3  # of a rule for a subspace that the given rules leave empty
HEAD_START = 0.1  # in priority, of a given rule over a newcomer

# The schedule, in shares of the search:
PRUNED = 0.5  # until here, rules are dropped
CHOSEN = 0.7  # until here, rules can be swapped for others
LABELLED = 0.88  # until here, rules can change their consequents

HALF_RELEVANT = 0.5  # steps of full match, at which a drive counts half for a rule's genes


class RuleEncoding(Encoding):
    """Consequents are rounded to labels, so what is driven is what would be handed over.

    Args:
        controller: Its policy is a `RuleBase`.
        rules: How many stay in the end; by default all.
        examples: With these, every subspace is a candidate, and an empty one starts with its
            examples' mean action. Without, only the given rules are.
        steady_state: The inputs while all goes well. The rule that matches them best starts with
            the highest priority. If it were dropped while its consequents are still poor, it would
            never return, and the controller would chatter between the neighbouring rules.
    """

    def __init__(
        self,
        controller: Controller,
        rules: int | None = None,
        examples: Examples | None = None,
        steady_state: Sequence[float] | None = None,
    ) -> None:
        self._rule_base = rule_base = controller.rule_base
        if not rule_base.rules:
            raise InputError("there are no rules to tune")
        self._last_labels = np.array([len(output.labels) - 1 for output in rule_base.outputs])
        self._lows, self._highs = np.array([(each.low, each.high) for each in rule_base.outputs]).T
        self._antecedents = np.array([rule.antecedents for rule in rule_base.rules])
        weights = rule_base.table.weights.clip(LEAST_WEIGHT)
        genes = self._genes(rule_base.table.peaks, weights, HEAD_START)
        if examples is not None:
            genes = self._with_every_subspace(genes, examples)
        if steady_state is not None:
            state = np.array([steady_state])
            degrees = matching_degrees(rule_base.inputs, self._antecedents, state)
            genes[degrees.argmax(), PRIORITY] = GENE_LIMITS[PRIORITY]
        self._rules = min(rules or len(rule_base), len(genes))
        super().__init__(controller, genes.ravel(), np.tile(GENE_LIMITS, len(genes)))

    def freedom(self, progress: float) -> Floats:
        consequents = float(progress < LABELLED)
        priority = float(np.interp(progress, (PRUNED, CHOSEN), (1, 0)))
        return self._padded(
            np.tile((consequents, consequents, 1, priority), len(self._antecedents))
        )

    def usage(self, inputs: Floats) -> Floats:
        """How well each candidate rule matched, summed over the steps."""
        usage = np.zeros(len(self._antecedents))
        table = self._rule_base.table
        _add_matches(inputs, table.lows, table.scales, table.last_labels, self._antecedents, usage)
        return usage

    def relevance(self, usages: Floats) -> Floats:
        """The genes of a rule that never matched had no effect, and so must not drift."""
        return self._padded(np.repeat(usages / (usages + HALF_RELEVANT), len(GENE_LIMITS), axis=1))

    def _genes(self, actions: Floats, weights: Floats | float, priority: float) -> Floats:
        genes = np.empty((len(actions), len(GENE_LIMITS)))
        genes[:, :WEIGHT] = 2 * (actions - self._lows) / (self._highs - self._lows) - 1
        genes[:, WEIGHT] = np.log(weights) / 2
        genes[:, PRIORITY] = priority
        return genes

    def _with_every_subspace(self, given: Floats, examples: Examples) -> Floats:
        """Make every subspace a candidate; returns their genes."""
        inputs = self._rule_base.inputs
        subspaces = label_combinations(inputs)
        degrees = matching_degrees(inputs, subspaces, examples.states)
        actions = np.einsum("es,ea->sa", degrees, examples.actions) / degrees.sum(axis=0)[:, None]
        genes = self._genes(actions, NEWCOMER_WEIGHT, 0.0)
        shape = [len(variable.labels) for variable in inputs]
        genes[np.ravel_multi_index(tuple(self._antecedents.T), shape)] = given
        self._antecedents = subspaces
        return genes

    def _decoded(self, genes: Floats, progress: float) -> tuple[Ints, Ints, Floats]:
        """For each genome, the antecedents, consequents and weights of the rules that stay."""
        first_count = max(0.8 * len(self._antecedents), self._rules)
        log_count = np.interp(progress, (0.03, PRUNED), np.log((first_count, self._rules)))
        genes = genes.reshape(len(genes), -1, len(GENE_LIMITS))
        ranking = np.argsort(-genes[..., PRIORITY], axis=1, kind="stable")
        staying = np.sort(ranking[:, : round(np.exp(log_count))], axis=1)
        genes = np.take_along_axis(genes, staying[..., None], axis=1)
        consequents = np.rint((genes[..., :WEIGHT].clip(-1, 1) + 1) / 2 * self._last_labels)
        weights = np.exp(2 * (genes[..., WEIGHT] - genes[..., WEIGHT].max(axis=1, keepdims=True)))
        return self._antecedents[staying], consequents.astype(int), weights.round(4)

    def _policy(self, genes: Floats, progress: float) -> RuleBase:
        columns = (part[0].tolist() for part in self._decoded(genes[None], progress))
        rules = tuple(
            Rule(tuple(given), tuple(then), weight)
            for given, then, weight in zip(*columns, strict=True)
        )
        return replace(self._rule_base, rules=rules)

    def _parameters(self, genes: Floats, progress: float) -> list[RuleTable]:
        """The tables of a whole generation at once, which is much faster than one by one."""
        antecedents, consequents, weights = self._decoded(genes, progress)
        peaks = self._lows + (self._highs - self._lows) * consequents / self._last_labels
        columns = map(np.ascontiguousarray, (antecedents.astype(float), peaks, weights))
        return [
            self._rule_base.table._replace(antecedents=given, peaks=then, weights=weight)
            for given, then, weight in zip(*columns, strict=True)
        ]


@kernel
def _add_matches(
    inputs: Floats,
    lows: Floats,
    scales: Floats,
    last_labels: Floats,
    antecedents: Ints,
    usage: Floats,
) -> None:
    for row in range(len(inputs)):
        for rule in range(len(antecedents)):
            degree = 1.0
            for k in range(len(lows)):
                if antecedents[rule, k] != LEFT_OUT:
                    position = min(max((inputs[row, k] - lows[k]) * scales[k], 0.0), last_labels[k])
                    degree = min(degree, 1.0 - abs(position - antecedents[rule, k]))
                if degree <= 0.0:
                    break
            usage[rule] += max(degree, 0.0)
