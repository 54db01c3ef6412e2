"""Running kernels on all cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import numba

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    """The number of threads to use: every core, unless NUMBA_NUM_THREADS says otherwise."""
    return numba.config.NUMBA_NUM_THREADS


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), thread_name_prefix="sonargym")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads don't survive a fork


def parallel_map(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """`[work(job) for job in jobs]` on all cores. `work` must not call `parallel_map` itself."""
    return list(_pool().map(work, jobs))


@contextmanager
def work_sharing(work: Callable[[], None], threads: int) -> Iterator[None]:
    """Start `work` in other threads beside the block, and in the caller's thread after it.

    It suits work of a millisecond that shares itself out. A thread that has not started by the
    end is cancelled, so one that wakes late costs nothing.
    """
    futures = [_pool().submit(work) for _ in range(threads)]
    try:
        yield
        work()
    finally:
        for future in futures:
            if not future.cancel():
                future.result()
