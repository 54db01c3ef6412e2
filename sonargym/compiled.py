"""Kernels: small functions over numbers, arrays and records, which Numba compiles.

A kernel allocates nothing, so it needs no reference counting. It releases the GIL, so plain
threads run it in parallel.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from sonargym.numba_internals import allow_methods, jit

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Points: TypeAlias = NDArray[np.complex128]  # each is x + iy

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)


def kernel(function: Function) -> Function:
    """Compile a function on first use, with exact arithmetic."""
    return jit(function, fastmath=False)  # if left out, it would be that of the first caller


def inline_kernel(function: Function) -> Function:
    """A kernel whose code other kernels include, in place of a call.

    A call copies seven words for each array in its arguments. For a small function that is given a
    large named tuple, that takes longer than its work.
    """
    return jit(function, fastmath=False, inline=True)


def simd_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered and fused, so that its loops vectorise."""
    return jit(function, fastmath={"contract", "reassoc", "nsz", "arcp", "nnan"})


def kernel_methods(kind: Class) -> Class:
    """Mark a named tuple class whose `@kernel` methods are called from other kernels.

    The caller is compiled once for each class that it is given, so a call costs nothing extra.
    """
    allow_methods(kind)
    return kind
