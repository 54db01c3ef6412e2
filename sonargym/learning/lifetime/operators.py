"""The SSGA's operators on genomes. Each draws from the stream that it is given; lower scores are better."""

import math

from sonargym.compiled import Floats, Record, kernel, layout, new_record
from sonargym.controllers.goal_seeker import GENES, LABELS, MAX_RULES, SPEED, STEERING, VALID
from sonargym.plane import clip
from sonargym.rng import normal, uniform

FIRST_CHANGE, FIRST_DEVIATION = (
    0.2,
    0.5,
)  # how the first population differs from the rules that it starts from
CHANGE = 0.02  # the chance of each discrete gene
ALPHA, BETA = 0.2, 0.02  # of eq. 4

_LABELS = len(LABELS)
STREAM = layout(random="u8")


def new_stream(seed: int) -> Record:
    return new_record(STREAM, random=seed)


@kernel
def _below(stream: Record, count: int) -> int:
    return int(uniform(stream) * count)


@kernel
def perturb(stream: Record, genome: Floats, change: float, deviation: float) -> None:
    """Give each discrete gene another value with the chance `change`, and add normal noise to the outputs."""
    for rule in range(MAX_RULES):
        for gene in range(STEERING):
            if uniform(stream) < change:
                values = 2 if gene == VALID else _LABELS
                genome[rule, gene] = (genome[rule, gene] + 1 + _below(stream, values - 1)) % values
        genome[rule, STEERING] = clip(
            genome[rule, STEERING] + deviation * normal(stream), -1.0, 1.0
        )
        genome[rule, SPEED] = clip(genome[rule, SPEED] + deviation * normal(stream), 0.0, 1.0)


@kernel
def scatter(stream: Record, genome: Floats) -> None:
    """Make a member of the first population out of a copy of the given rules."""
    perturb(stream, genome, FIRST_CHANGE, FIRST_DEVIATION)


@kernel
def select(stream: Record, scores: Floats) -> tuple[int, int, int]:
    """The worst member, at random among equals, and two different parents among the rest."""
    worst, ties = 0, 1
    for member in range(1, len(scores)):
        if scores[member] > scores[worst]:
            worst, ties = member, 1
        elif scores[member] == scores[worst]:
            ties += 1
            if _below(stream, ties) == 0:
                worst = member
    others = len(scores) - 1
    first = _below(stream, others)
    second = (first + 1 + _below(stream, others - 1)) % others
    return worst, first + (first >= worst), second + (second >= worst)


@kernel
def cross(stream: Record, first: Floats, second: Floats, child: Floats) -> None:
    """One-point crossover: the first parent's genes up to a random point, and the second's from there."""
    point = 1 + _below(stream, MAX_RULES * GENES - 1)
    for rule in range(MAX_RULES):
        for gene in range(GENES):
            child[rule, gene] = (
                first[rule, gene] if rule * GENES + gene < point else second[rule, gene]
            )


@kernel
def mutation_deviation(scores: Floats, parent: int) -> float:
    """Eq. 4: α·(f - min f) / (max f - min f) + β, over the scores that are finite."""
    if not math.isfinite(scores[parent]):
        return ALPHA + BETA
    low = high = scores[parent]
    for score in scores:
        if math.isfinite(score):
            low, high = min(low, score), max(high, score)
    return BETA + (
        ALPHA * (scores[parent] - low) / (high - low) if 0.0 < high - low < math.inf else 0.0
    )


@kernel
def mutate(stream: Record, child: Floats, scores: Floats, parent: int) -> None:
    """The worse its first parent is within the population, the more a child's outputs change."""
    perturb(stream, child, CHANGE, mutation_deviation(scores, parent))
