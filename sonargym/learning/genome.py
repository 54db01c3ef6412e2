"""A wall follower as a vector of real genes, for refinement."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Ints
from sonargym.controllers.fuzzy import Rule, RuleTable
from sonargym.controllers.perception.senses import PerceptionSettings
from sonargym.controllers.wall_follower import WallController
from sonargym.learning.examples import Examples, matching_degrees

# Each subspace has four genes: its two consequents in [-1, 1], half the logarithm of its weight, and its
# claim to stay, for the rules with the strongest claims are the rule base. Perception's settings follow, in [-1, 1].
LA, AV, WEIGHT, CLAIM = range(4)
GENE_LIMITS = (1.1, 1.1, 1.5, 3.0)
# With wider ranges, or more settings, the many small errors outvote the rare collision, stall or skipped passage.
PERCEPTION_RANGES = {"near": (0.2, 0.5), "far": (0.75, 1.25), "lookahead": (0.0, 0.6)}
TUNABLE = tuple(PERCEPTION_RANGES)
NEWCOMER_WEIGHT = 0.3  # of a rule for a subspace that the first rule base leaves empty


class Decoded(NamedTuple):
    """Genomes as arrays, with a row for each genome and in it an entry for each rule that stays."""

    antecedents: Ints
    consequents: Ints
    weights: Floats
    perception: Floats


class Codec:
    """Between genomes and variants of one controller."""

    def __init__(self, controller: WallController) -> None:
        self._controller = controller
        self._shape = [len(variable.labels) for variable in controller.rule_base.inputs]
        self._last_labels = np.array(
            [len(variable.labels) - 1 for variable in controller.rule_base.outputs]
        )
        self.subspaces = np.array(list(np.ndindex(*self._shape)))
        self._low, self._high = np.array([PERCEPTION_RANGES[name] for name in TUNABLE]).T
        self.limits = self.join(GENE_LIMITS, 1.0)

    def join(self, rule_genes: Floats | tuple[float, ...], perception: Floats | float) -> Floats:
        """A genome from its two parts, each of which may be one value for all."""
        return np.append(
            np.broadcast_to(rule_genes, (len(self.subspaces), 4)),
            np.broadcast_to(perception, len(TUNABLE)),
        )

    def rule_genes(self, genomes: Floats) -> Floats:
        """A view of shape (..., subspaces, 4)."""
        return genomes[..., : -len(TUNABLE)].reshape(*genomes.shape[:-1], -1, 4)

    def encode(self, examples: Examples) -> Floats:
        """The controller's genome. An empty subspace gets the mean action of its examples, and a weaker claim."""
        rule_base = self._controller.rule_base
        degrees = matching_degrees(rule_base.inputs, self.subspaces, examples.states)
        genes = np.zeros((len(self.subspaces), 4))
        genes[:, [LA, AV]] = (
            np.einsum("es,ea->sa", degrees, examples.actions) / degrees.sum(axis=0)[:, None]
        )
        genes[:, WEIGHT] = np.log(NEWCOMER_WEIGHT) / 2
        for rule, peaks in zip(rule_base.rules, rule_base.table.peaks, strict=True):
            weight = max(rule.weight, 0.05)
            genes[np.ravel_multi_index(rule.antecedents, self._shape)] = (
                *peaks,
                np.log(weight) / 2,
                0.1,
            )
        settings = np.array([getattr(self._controller.perception, name) for name in TUNABLE])
        return self.join(genes, 2 * (settings - self._low) / (self._high - self._low) - 1)

    def decode(self, genomes: Floats, rules: int) -> Decoded:
        """Consequents are rounded to labels, so that what is driven is what would be handed over."""
        genes = self.rule_genes(genomes)
        staying = np.sort(np.argsort(-genes[..., CLAIM], axis=1, kind="stable")[:, :rules], axis=1)
        genes = np.take_along_axis(genes, staying[..., None], axis=1)
        consequents = np.rint((genes[..., :WEIGHT].clip(-1, 1) + 1) / 2 * self._last_labels).astype(
            int
        )
        weights = np.exp(2 * (genes[..., WEIGHT] - genes[..., WEIGHT].max(axis=1, keepdims=True)))
        perception = (
            self._low + (self._high - self._low) * (genomes[:, -len(TUNABLE) :].clip(-1, 1) + 1) / 2
        )
        return Decoded(self.subspaces[staying], consequents, weights.round(4), perception.round(3))

    def tables(self, decoded: Decoded) -> list[RuleTable]:
        table = self._controller.rule_base.table
        columns = (
            decoded.antecedents.astype(float),
            2 * decoded.consequents / self._last_labels - 1,
            decoded.weights,
        )
        return [
            table._replace(antecedents=antecedents, peaks=peaks, weights=weights)
            for antecedents, peaks, weights in zip(*map(np.ascontiguousarray, columns), strict=True)
        ]

    def controller(self, genome: Floats, rules: int) -> WallController:
        *columns, settings = (part[0].tolist() for part in self.decode(genome[None], rules))
        kept = tuple(
            Rule(tuple(given), tuple(then), weight)
            for given, then, weight in zip(*columns, strict=True)
        )
        perception = self._controller.perception.model_dump() | dict(
            zip(TUNABLE, settings, strict=True)
        )
        return replace(
            self._controller,
            rule_base=replace(self._controller.rule_base, rules=kept),
            perception=PerceptionSettings.model_validate(perception),
        )
