"""Kernels that are compiled into their callers."""

from typing import Any

from sonargym.compiled import Function, kernel


def inline_kernel(function: Function) -> Function:
    """A kernel that other kernels don't call but include.

    A call copies seven words for each array in its arguments, which takes longer than a small
    function that is given a large named tuple.

    Args:
        function: As for `kernel`.
    """
    dispatcher: Any = kernel(function)
    dispatcher.targetoptions["forceinline"] = True
    return dispatcher
