"""Checking the arguments of public calls against their annotations.

A value must plainly mean what its annotation says: `np.int64(3)` and `3.0` are counts, and `True`
and `"3"` are not. That lies between pydantic's lax and strict modes, so neither serves here.
"""

import inspect
import math
import os
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial, wraps
from itertools import islice
from numbers import Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Protocol, TypeVar, Union, cast, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from sonargym.errors import InputError, choose

MAX_ITEMS = 1_000_000  # in a list, so that an endless iterator is refused

Target = TypeVar("Target", bound=Callable[..., Any])


@dataclass(frozen=True)
class Within:
    """The bounds of a number, both included: `Annotated[int, Within(1, 10)]`."""

    low: float = -math.inf  # the least that is allowed
    high: float = math.inf  # the most that is allowed


@dataclass(frozen=True, eq=False)
class OneOf:
    """The choices for a name, in any letter case: `Annotated[str, OneOf("side", SIDES)]`."""

    kind: str  # what is being chosen, for messages
    choices: Collection[str]  # the names that are allowed


Seed = Annotated[int, Within(0, 2**63 - 1)]
Natural = Annotated[int, Within(0)]
Count = Annotated[int, Within(1)]
Positive = Annotated[float, Within(1e-9)]
Share = Annotated[float, Within(0, 1)]


def checked(target: Target) -> Target:
    """A decorator that raises `InputError` for an argument that doesn't fit its annotation.

    The target gets Python's values in place of NumPy's, and each choice as its annotation has it.

    Args:
        target: A function, a dataclass or a named tuple.
    """
    if isinstance(target, type):
        constructor = "__new__" if issubclass(target, tuple) else "__init__"
        setattr(target, constructor, checked(getattr(target, constructor)))
        return target
    parameters = inspect.signature(target).parameters
    named = {name: each for name, each in parameters.items() if each.kind != each.VAR_KEYWORD}
    takes_any_keyword = len(named) < len(parameters)
    positional = [name for name, each in named.items() if each.kind != each.KEYWORD_ONLY]
    hints = {name: each.annotation for name, each in named.items() if each.annotation != each.empty}
    rules = {name: _rule(hint) for name, hint in hints.items()}

    def converted(name: str, value: object) -> object:
        if name in rules and value is not named[name].default:
            return rules[name].apply(name, value)
        if name not in named and not takes_any_keyword:
            raise InputError(f"unknown argument {name!r}; choose from {', '.join(rules)}")
        return value

    @wraps(target)
    def call(*args: object, **keywords: object) -> object:
        keywords = {name: converted(name, value) for name, value in keywords.items()}
        surplus = args[len(positional) :]
        return target(*map(converted, positional, args), *surplus, **keywords)

    return cast(Target, call)


def check(name: str, value: object, annotation: object) -> Any:
    """A value that no signature describes, checked and converted as `checked` would.

    Args:
        name: What the message calls it.
        value: What the user gave.
        annotation: The type that it must fit.
    """
    return _rule(annotation).apply(name, value)


def number_array(name: str, value: object) -> NDArray[Any]:
    """A value as an array of numbers, of any shape. This is quick enough for every control period.

    Args:
        name: What the message calls it.
        value: What the user gave.
    """
    try:
        array = np.asarray(value)
        if array.dtype.kind in "fiu":
            return array
    except ValueError:  # rows of different lengths
        pass
    raise InputError(f"{name} must be an array of numbers, not {reprlib.repr(value):.80}")


class _Mismatch(Exception):
    """A value is not what a rule takes."""


class _Rule(NamedTuple):
    """How the values of one annotation are checked."""

    takes: str  # what is accepted, in words
    convert: Callable[[Any], object]  # returns the plain value, or raises _Mismatch

    def apply(self, name: str, value: object) -> object:
        try:
            return self.convert(value)
        except _Mismatch:
            shown = reprlib.repr(value)
            raise InputError(f"{name} must be {self.takes}, not {shown:.80}") from None
        except OverflowError:
            raise InputError(f"{name} has more than {MAX_ITEMS:,} items") from None


@cache
def _rule(annotation: Any) -> _Rule:
    kind = get_origin(annotation) or annotation
    parts = get_args(annotation)
    constraint = Within()
    if kind is Annotated:
        kind, constraint, *_ = parts
    if isinstance(constraint, OneOf):
        return _choice_rule(constraint)
    if kind in (int, float):
        return _number_rule(kind, constraint)
    if kind in (Union, UnionType):
        return _union_rule(parts)
    if kind in (Sequence, Iterable) or parts[1:] == (...,):
        return _list_rule(_rule(parts[0]), build=tuple if kind is tuple else list)
    if kind is tuple:
        return _tuple_rule(dict(enumerate(parts)), tuple)
    if issubclass(kind, tuple):
        return _tuple_rule(kind.__annotations__, kind._make)
    if kind in (Mapping, dict):
        return _mapping_rule(*map(_rule, parts))
    if Protocol in kind.__bases__ and "__call__" in vars(kind):
        kind = Callable
    if kind in _SIMPLE:
        return _SIMPLE[kind]
    article = "an" if kind.__name__[0] in "AEIOU" else "a"
    return _Rule(f"{article} {kind.__name__}", partial(_instance, kind))


def _require(condition: bool) -> None:
    if not condition:
        raise _Mismatch


def _instance(kind: Any, value: Any) -> Any:
    _require(isinstance(value, kind))
    return value


def _plain(value: Any) -> object:
    """Python's own value for a scalar or an array of NumPy, PyTorch and the like."""
    return value.tolist() if hasattr(type(value), "tolist") else value


def _flag(value: object) -> bool:
    value = _plain(value)
    _require(isinstance(value, int) and value in (0, 1))
    return bool(value)


def _items(value: object) -> list[object]:
    """The items of anything that holds them in an order, but for text."""
    value = _plain(value)
    _require(not isinstance(value, str | bytes | Set | Mapping))
    items = list(islice(_instance(Iterable, value), MAX_ITEMS + 1))
    if len(items) > MAX_ITEMS:
        raise OverflowError
    return items


def _choice_rule(one_of: OneOf) -> _Rule:
    return _Rule(", ".join(one_of.choices), partial(choose, one_of.kind, choices=one_of.choices))


def _list_rule(item: _Rule, build: Callable[[Iterable[object]], object]) -> _Rule:
    """For a sequence of any length."""

    def convert(value: object) -> object:
        return build(map(item.convert, _items(value)))

    return _Rule(f"a list (each item {item.takes})", convert)


def _number_rule(kind: type, bounds: Within) -> _Rule:
    def convert(value: object) -> object:
        number = _instance(Real, _plain(value))
        _require(not isinstance(number, bool))
        _require(abs(number) < 1e300)  # False for NaN too
        _require(bounds.low <= number <= bounds.high)
        _require(kind is float or number % 1 == 0)
        return kind(number)

    words = "a whole number" if kind is int else "a finite number"
    if bounds.high < math.inf:
        words += f" between {bounds.low} and {bounds.high}"
    elif bounds.low > -math.inf:
        words += f" from {bounds.low} up"
    return _Rule(words, convert)


def _union_rule(options: Sequence[object]) -> _Rule:
    rules = list(map(_rule, options))

    def convert(value: object) -> object:
        if value is None and NoneType in options:
            return None
        for rule in rules:
            with suppress(_Mismatch):
                return rule.convert(value)
        raise _Mismatch

    return _Rule(" or ".join(rule.takes for rule in rules), convert)


def _tuple_rule(fields: Mapping[Any, object], build: Callable[[Any], object]) -> _Rule:
    """For a tuple of a fixed length, or a named tuple."""
    rules = list(map(_rule, fields.values()))

    def convert(value: object) -> object:
        items = _items(value)
        _require(len(items) == len(rules))
        return build(rule.convert(item) for rule, item in zip(rules, items, strict=True))

    if build is tuple and len(set(rules)) == 1:
        return _Rule(f"{len(rules)} values (each {rules[0].takes})", convert)
    words = [f"{name}: {rule.takes}" for name, rule in zip(fields, rules, strict=True)]
    return _Rule(f"({'; '.join(words)})", convert)


def _mapping_rule(key: _Rule, item: _Rule) -> _Rule:
    def convert(value: object) -> object:
        pairs = _instance(Mapping, value).items()
        return {key.convert(name): item.convert(held) for name, held in pairs}

    return _Rule(f"a dict (each key {key.takes})", convert)


_SIMPLE: dict[object, _Rule] = {
    Any: _Rule("anything", lambda value: value),
    NoneType: _Rule("None", partial(_instance, NoneType)),
    bool: _Rule("True or False", _flag),
    str: _Rule("a string", lambda value: _instance(str, _plain(value))),
    os.PathLike: _Rule("a path", partial(_instance, os.PathLike)),
    Path: _Rule("a path", lambda value: Path(_instance(str | os.PathLike, value))),
    Callable: _Rule("a function", partial(_instance, Callable)),
}
