"""Compiling a user's function, and saying plainly what is wrong with it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba import NumbaError

from sonargym.compiled import inline_kernel
from sonargym.errors import InputError

ADVICE = (
    "Numba compiles it, so keep to arithmetic, `math`, loops and indexing, make no arrays, "
    "and mark your own helper functions with `@numba.njit`"
)


def compile_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel of a plain function, or of one that its author has already given to Numba."""
    return inline_kernel(getattr(function, "py_func", function))


@contextmanager
def trying_out(name: str) -> Iterator[None]:
    """Turn any error of a first call into an `InputError` that says `name` can't run."""
    try:
        yield
    except NumbaError as error:
        lines = [line for line in str(error).splitlines() if line.strip()]
        cause = next((line for line in lines if "nopython mode pipeline" not in line), "")
        raise InputError(f"{name} can't run: {cause.strip():.200}. {ADVICE}") from error
    except Exception as error:
        raise InputError(f"{name} can't run: {type(error).__name__}: {error}") from error
