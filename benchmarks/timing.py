"""Wall-clock timing for the benchmarks."""

import timeit
from collections.abc import Callable


def best_seconds(work: Callable[[], object], tries: int = 1) -> float:
    """The least wall-clock time of a call, with the garbage collector on.

    Args:
        work: What is called.
        tries: How often.
    """
    return min(timeit.repeat(work, setup="gc.enable()", repeat=tries, number=1))
