"""A controller as a genome: a vector of real genes, which is what optimisers work on.

The policy's genes come first, and then one in [-1, 1] for each tunable setting of perception.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sonargym.compiled import Floats
from sonargym.controllers.controller import Controller
from sonargym.controllers.policy import Policy
from sonargym.errors import InputError


class Candidate(NamedTuple):
    """A genome, ready to be put into a running controller."""

    parameters: Any  # see `Policy.compiled_parameters`
    settings: dict[str, float]  # of perception


class Scaling:
    """Between values within their bounds, which are given by name, and genes in [-1, 1]."""

    def __init__(self, bounds: Mapping[str, tuple[float, float]]) -> None:
        self._low, self._high = np.reshape(list(bounds.values()), (-1, 2)).T

    def genes(self, values: Floats) -> Floats:
        return 2 * (values - self._low) / (self._high - self._low) - 1

    def values(self, genes: Floats) -> Floats:
        """Genes beyond [-1, 1] give the bounds."""
        values = self._low + (self._high - self._low) * (genes + 1) / 2
        return values.clip(self._low, self._high)


class Encoding(ABC):
    """Between genomes and variants of one controller.

    What a genome means may change during a search, so methods take its `progress`, from 0 to 1.

    Args:
        genes: The policy's own, to start from.
        limits: How far from 0 each of those genes may go.

    Attributes:
        start: The controller's genome.
        limits: How far from 0 each gene may go.
    """

    def __init__(self, controller: Controller, genes: Floats, limits: Floats) -> None:
        self.original = controller
        self._size = len(genes)
        self._names = list(controller.perception.tunable)
        self._scaling = Scaling(controller.perception.tunable)
        settings = np.array([getattr(controller.perception, name) for name in self._names])
        self.start = np.append(genes, self._scaling.genes(settings))
        self.limits = self._padded(limits)

    def controller(self, genome: Floats, progress: float = 1.0) -> Controller:
        """The controller that a genome stands for."""
        perception = self.original.perception.model_copy(update=self._settings(genome))
        policy = self._policy(genome[: self._size], progress)
        return replace(self.original, policy=policy, perception=perception)

    def candidates(self, genomes: Floats, progress: float = 1.0) -> list[Candidate]:
        """One for each row of `genomes`."""
        parameters = self._parameters(genomes[:, : self._size], progress)
        return list(map(Candidate, parameters, map(self._settings, genomes)))

    def freedom(self, progress: float) -> Floats:
        """How much each gene may mutate at this stage, from 0 to 1."""
        return np.ones(len(self.start))

    def usage(self, inputs: Floats) -> Floats:
        """For `relevance`: a summary of the policy's inputs in a drive, shape (steps, inputs)."""
        return np.zeros(0)

    def relevance(self, usages: Floats) -> Floats:
        """For each row of `usages`, how much each gene mattered in such a drive, from 0 to 1."""
        return np.ones((len(usages), len(self.start)))

    @abstractmethod
    def _policy(self, genes: Floats, progress: float) -> Policy:
        """The policy that its own genes stand for."""

    def _parameters(self, genes: Floats, progress: float) -> list[Any]:
        return [self._policy(row, progress).compiled_parameters() for row in genes]

    def _settings(self, genome: Floats) -> dict[str, float]:
        values = self._scaling.values(genome[self._size :]).round(3)
        return dict(zip(self._names, values.tolist(), strict=True))

    def _padded(self, values: Floats) -> Floats:
        """Values for the policy's genes, in the last axis, followed by 1 for each setting."""
        ones = np.ones((*values.shape[:-1], len(self._names)))
        return np.concatenate([values, ones], axis=-1)


class VectorEncoding(Encoding):
    """A gene in [-1, 1] for each of a policy's parameters."""

    def __init__(self, controller: Controller) -> None:
        policy = controller.policy
        if not policy.bounds:
            raise InputError(
                f"the policy {type(policy).__name__} has no `bounds`, so nothing to tune"
            )
        self._bounds = Scaling(policy.bounds)
        genes = self._bounds.genes(policy.parameters)
        super().__init__(controller, genes, np.ones(len(genes)))

    def _policy(self, genes: Floats, progress: float) -> Policy:
        return self.original.policy.with_parameters(self._bounds.values(genes).tolist())
