"""The SSGA's genetic operators.

A genome has a row of GENES for each of MAX_RULES rules. The genes before STEERING are discrete,
and STEERING and SPEED are the rule's outputs. Lower scores are better.
"""

import math

from sonargym.compiled import Floats, kernel
from sonargym.controllers.goal_seeker import GENES, LABELS, MAX_RULES, SPEED, STEERING, VALID
from sonargym.plane import clip
from sonargym.rng import RandomStream, normal, uniform

FIRST_FLIP_RATE = 0.2  # the probability that a discrete gene changes, in the first population
FIRST_DEVIATION = 0.5  # the standard deviation of the outputs' noise, in the first population
FLIP_RATE = 0.02  # the probability that a discrete gene changes, in a child
ALPHA = 0.2  # of eq. 4: the standard deviation that the worst parent adds to BETA
BETA = 0.02  # of eq. 4: the standard deviation of the outputs' noise, for the best parent's child

_LABEL_COUNT = len(LABELS)


def new_stream(seed: int) -> RandomStream:
    """The random numbers for one run of the operators.

    Args:
        seed: From 0 to 2**64 - 1.
    """
    return RandomStream.new(random=seed)


@kernel
def _random_index(stream: RandomStream, count: int) -> int:
    return int(uniform(stream) * count)


@kernel
def _perturb(stream: RandomStream, genome: Floats, flip_rate: float, deviation: float) -> None:
    """Change each discrete gene with a probability of `flip_rate`, and add noise to the outputs."""
    for rule in range(MAX_RULES):
        for gene in range(STEERING):
            if uniform(stream) < flip_rate:
                choices = 2 if gene == VALID else _LABEL_COUNT
                shift = 1 + _random_index(stream, choices - 1)
                genome[rule, gene] = (genome[rule, gene] + shift) % choices
        steering = genome[rule, STEERING] + deviation * normal(stream)
        speed = genome[rule, SPEED] + deviation * normal(stream)
        genome[rule, STEERING] = clip(steering, -1.0, 1.0)
        genome[rule, SPEED] = clip(speed, 0.0, 1.0)


@kernel
def initialise(stream: RandomStream, genome: Floats) -> None:
    """Make a member of the first population, by a large mutation.

    Args:
        stream: The random numbers.
        genome: A copy of the rules to start from, which is changed in place.
    """
    _perturb(stream, genome, FIRST_FLIP_RATE, FIRST_DEVIATION)


@kernel
def select(stream: RandomStream, scores: Floats) -> tuple[int, int, int]:
    """The indices of the worst member, at random among equals, and of two other members as parents.

    Args:
        stream: The random numbers.
        scores: Each member's score; at least three.
    """
    worst = 0
    ties = 1
    for member in range(1, len(scores)):
        if scores[member] > scores[worst]:
            worst = member
            ties = 1
        elif scores[member] == scores[worst]:
            ties += 1
            if _random_index(stream, ties) == 0:
                worst = member
    others = len(scores) - 1
    first = _random_index(stream, others)
    second = (first + 1 + _random_index(stream, others - 1)) % others
    # The parents were numbered without the worst member.
    if first >= worst:
        first += 1
    if second >= worst:
        second += 1
    return worst, first, second


@kernel
def cross(stream: RandomStream, first: Floats, second: Floats, child: Floats) -> None:
    """One-point crossover.

    Args:
        stream: The random numbers.
        first: The genome that gives the genes before a random point.
        second: The genome that gives the rest.
        child: The genome to overwrite.
    """
    point = 1 + _random_index(stream, MAX_RULES * GENES - 1)
    for rule in range(MAX_RULES):
        for gene in range(GENES):
            if rule * GENES + gene < point:
                child[rule, gene] = first[rule, gene]
            else:
                child[rule, gene] = second[rule, gene]


@kernel
def mutation_deviation(scores: Floats, parent: int) -> float:
    """The standard deviation of eq. 4: α·(f - min f) / (max f - min f) + β.

    Args:
        scores: Each member's score f. Only the finite ones count towards min f and max f.
        parent: The index of the child's first parent.
    """
    if not math.isfinite(scores[parent]):
        return ALPHA + BETA
    low = scores[parent]
    high = scores[parent]
    for score in scores:
        if math.isfinite(score):
            low = min(low, score)
            high = max(high, score)
    if 0.0 < high - low < math.inf:
        return BETA + ALPHA * (scores[parent] - low) / (high - low)
    return BETA


@kernel
def mutate(stream: RandomStream, child: Floats, scores: Floats, parent: int) -> None:
    """Adaptive mutation: the worse its first parent is, the more a child's outputs change.

    Args:
        stream: The random numbers.
        child: The genome to change in place.
        scores: Each member's score.
        parent: The index of the child's first parent.
    """
    _perturb(stream, child, FLIP_RATE, mutation_deviation(scores, parent))
