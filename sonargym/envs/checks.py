"""Checks of what callers and agents hand to an env."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sonargym.errors import InputError

_NOT_PAIRS = (set, frozenset, dict, bytes)  # although they can unpack into two numbers
_FLAGS = (bool, np.bool_)


def listed(given: Any) -> list[Any]:
    """`given` as a list, whether it is a sequence or one thing. A string is one thing."""
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]


def checked_action(action: Any) -> tuple[float, float]:
    """A caller's `action` as two finite numbers, clamped to [-1, 1]."""
    try:
        first, second = action.tolist() if hasattr(action, "tolist") else action
        has_flag = isinstance(first, _FLAGS) or isinstance(second, _FLAGS)
        if has_flag or isinstance(action, _NOT_PAIRS):
            raise TypeError
        is_finite = math.isfinite(first) and math.isfinite(second)
    except (TypeError, ValueError):
        raise InputError(f"an action is two numbers, not {action!r:.80}") from None
    if not is_finite:
        raise InputError(f"the action ({first}, {second}) holds a NaN or an infinity")
    return min(max(float(first), -1.0), 1.0), min(max(float(second), -1.0), 1.0)
