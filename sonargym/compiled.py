"""How kernels are compiled and spread over the cores.

A kernel is a small function over scalars, arrays and records. It allocates nothing, so it needs
no reference counting, and it releases the GIL, so plain threads run it in parallel.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from sonargym.kernel_cache import KernelCache

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Record: TypeAlias = Any  # one row of a structured array: `row.x` in a kernel, `row["x"]` in Python
Records: TypeAlias = Any  # a structured array

Function = TypeVar("Function", bound=Callable[..., Any])
Job = TypeVar("Job")
Result = TypeVar("Result")


def kernel(function: Function) -> Function:
    """Compile on first use, with exact arithmetic, and keep the machine code on disk."""
    return _compile(function, fastmath=False)  # if left out, it would be that of the first caller


def simd_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered and fused, so that its loops vectorise."""
    return _compile(function, fastmath={"contract", "reassoc", "nsz", "arcp", "nnan"})


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    compiled = numba.njit(
        function,
        fastmath=fastmath,
        nogil=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        _nrt=False,
    )
    compiled._cache = KernelCache(function)
    return compiled


def new_record(layout: np.dtype[Any], **values: Any) -> Record:
    """A record that is zero in every field but those given."""
    record = np.zeros(1, layout)[0]
    for name, value in values.items():
        record[name] = value
    return record


def layout(floats: str = "", ints: str = "", **others: Any) -> np.dtype[Any]:
    """A record type with float64 and int64 fields, each given as names between spaces."""
    fields = dict.fromkeys(floats.split(), "f8") | dict.fromkeys(ints.split(), "i8") | others
    return np.dtype(list(fields.items()), align=True)


def cores() -> int:
    """The number of threads to use: every core, unless NUMBA_NUM_THREADS says otherwise."""
    return numba.config.NUMBA_NUM_THREADS


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), thread_name_prefix="sonargym")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_threads.cache_clear)  # threads don't survive a fork


def spread(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """`[work(job) for job in jobs]` on all cores. `work` must not call `spread` itself."""
    return list(_threads().map(work, jobs))


@contextmanager
def helped(work: Callable[[], None], helpers: int) -> Iterator[None]:
    """That many threads begin `work` beside the block. The caller then joins in, and waits for those that began.

    It suits work of a millisecond that shares itself out, where a thread that wakes late must cost nothing.
    """
    begun = [_threads().submit(work) for _ in range(helpers)]
    try:
        yield
        work()
    finally:
        for future in begun:
            if not future.cancel():
                future.result()
