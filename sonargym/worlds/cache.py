"""Caching what is computed from a world."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, cast
from weakref import WeakKeyDictionary

Function = TypeVar("Function", bound=Callable[..., object])


def per_world(function: Function) -> Function:
    """A decorator that caches a function's results for as long as their world is alive.

    Args:
        function: Called as `function(world, *settings)`, with hashable settings. Its result must
            not refer to the world, which would then never be freed.
    """
    caches: WeakKeyDictionary[object, dict[tuple[object, ...], object]] = WeakKeyDictionary()

    @wraps(function)
    def cached(world: object, *settings: object) -> object:
        results = caches.setdefault(world, {})
        try:
            return results[settings]
        except KeyError:
            pass
        return results.setdefault(settings, function(world, *settings))

    return cast(Function, cached)
