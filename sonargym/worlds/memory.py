"""Remembering what was worked out about a world."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

Function = TypeVar("Function", bound=Callable[..., Any])


def per_world(function: Function) -> Function:
    """Cache `function(world, *settings)` while the world lives, for any number of worlds.

    A result must not refer to its world, which would then live for ever.
    """
    known: WeakKeyDictionary[Any, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()

    @wraps(function)
    def remembered(world: Any, *settings: Any) -> Any:
        results = known.setdefault(world, {})
        try:
            return results[settings]
        except KeyError:
            pass
        return results.setdefault(settings, function(world, *settings))

    return cast(Function, remembered)
