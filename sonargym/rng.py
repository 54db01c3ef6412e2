"""Random numbers for kernels, by SplitMix64.

Each episode has a stream of its own, so results do not depend on threads.
"""

import math

import numpy as np

from sonargym.compiled import kernel
from sonargym.records import Record


class RandomStream(Record):
    """A generator's state.

    Hold one as a field, and don't inherit from it: Numba warns when one kernel is given both a
    record and another that begins with the same fields.
    """

    random: np.uint64  # set it to a seed; each draw moves it on


@kernel
def uniform(stream: RandomStream) -> float:
    """Draw a number in [0, 1).

    Args:
        stream: Is moved on by one draw.
    """
    stream.random += np.uint64(0x9E3779B97F4A7C15)
    bits = stream.random
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(bits >> np.uint64(11)) * 2.0**-53


@kernel
def normal(stream: RandomStream) -> float:
    """Draw a standard normal number, by Marsaglia's polar method.

    Args:
        stream: Is moved on by two or more draws.
    """
    while True:
        a = 2.0 * uniform(stream) - 1.0
        b = 2.0 * uniform(stream) - 1.0
        square = a * a + b * b
        if 0.0 < square < 1.0:
            return a * math.sqrt(-2.0 * math.log(square) / square)
