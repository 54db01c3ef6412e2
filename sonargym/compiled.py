"""How kernels are compiled, cached and spread over the cores.

A kernel is a small function over scalars, arrays and records. It allocates nothing, so it needs
no reference counting, and it releases the GIL, so plain threads run it in parallel.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np
import platformdirs
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Record: TypeAlias = Any  # one row of a structured array: `row.x` in a kernel, `row["x"]` in Python
Records: TypeAlias = Any  # a structured array

Function = TypeVar("Function", bound=Callable[..., Any])
Job = TypeVar("Job")
Result = TypeVar("Result")

_CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("sonargym"))


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code in the user's cache folder."""
    return _compile(function)


def simd_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered and fused, so that its loops vectorise."""
    return _compile(function, fastmath={"contract", "reassoc", "nsz", "arcp", "nnan"})


def _compile(function: Function, **options: Any) -> Function:
    # Numba notices edits to a function's own file only, so the folder names all that it imports.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE / _fingerprint(function.__module__))
    try:
        return numba.njit(
            function,
            cache=True,
            nogil=True,
            error_model="numpy",
            no_cfunc_wrapper=True,
            _nrt=False,
            **options,
        )
    finally:
        numba.config.CACHE_DIR = theirs


@cache
def _fingerprint(module: str) -> str:
    """A hash of a module's source and of the source of every kernel module that it imports."""
    path = Path(__file__).parent.parent.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_text(encoding="utf-8") if path.is_file() else ""
    if "sonargym.compiled" not in source:
        return "plain"
    imported = re.findall(r"^from (sonargym\.[\w.]+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_fingerprint, imported)]).encode()).hexdigest()[:16]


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
