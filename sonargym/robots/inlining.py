"""Kernels that are compiled into their callers."""

from typing import Any

from sonargym.compiled import Function


def inlined(function: Function) -> Function:
    """Have other kernels include a kernel's code in place of a call. Put it above `@kernel`.

    A call copies seven words for each array in its arguments. For a small function that is given a
    large named tuple, that takes longer than its work.

    Args:
        function: A kernel that has not been compiled yet.
    """
    dispatcher: Any = function
    dispatcher.targetoptions["forceinline"] = True
    return function
