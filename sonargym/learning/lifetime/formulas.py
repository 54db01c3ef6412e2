"""An evaluation function as a short formula: like terms are collected, and what can have no effect is dropped."""

import math
from typing import NamedTuple, TypeAlias

from sonargym.learning.lifetime.functions import Function, Token

MAX_DISTANCE = 1e9  # every other variable is in [0, 1]


class Term(NamedTuple):
    """A part of a formula that is no sum, and bounds on its value."""

    text: str
    low: float
    high: float


Sum: TypeAlias = dict[Term, float]  # with the factor of each term

ONE = Term("", 1.0, 1.0)


def readable(function: Function) -> str:
    """The same function, to four digits in each constant."""
    return _text(function.fold(_simplified))


def _simplified(token: Token, a: Sum | None = None, b: Sum | None = None) -> Sum:
    if not isinstance(token, str):
        return _combined(({ONE: 1.0}, token))
    if a is None:
        return {Term(token, 0.0, MAX_DISTANCE if token.endswith("D") else 1.0): 1.0}
    if b is None:
        return (
            _product(a, a)
            if token == "square"
            else _absolute(a)
            if token == "abs"
            else _combined((a, -1.0))
        )
    if token in ("+", "-"):
        return _combined((a, 1.0), (b, 1.0 if token == "+" else -1.0))
    return _product(a, b) if token == "*" else _extreme(token, a, b)


def _combined(*parts: tuple[Sum, float]) -> Sum:
    total: Sum = {}
    for part, weight in parts:
        for term, factor in part.items():
            total[term] = total.get(term, 0.0) + weight * factor
    return {term: factor for term, factor in total.items() if abs(factor) > 1e-12}


def _bounds(a: Sum) -> tuple[float, float]:
    ends = [sorted((factor * term.low, factor * term.high)) for term, factor in a.items()]
    return sum(low for low, _ in ends), sum(high for _, high in ends)


def _absolute(a: Sum) -> Sum:
    low, high = _bounds(a)
    if low >= 0 or high <= 0:
        return _combined((a, 1.0 if low >= 0 else -1.0))
    return {Term(f"abs({_text(a)})", 0.0, max(-low, high)): 1.0}


def _extreme(name: str, a: Sum, b: Sum) -> Sum:
    pick = max if name == "max" else min
    low, high = _bounds(_combined((a, 1.0), (b, -1.0)))
    if low >= 0 or high <= 0:
        return a if (low >= 0) == (pick is max) else b
    return {
        Term(
            f"{name}({', '.join(sorted(map(_text, (a, b))))})", *map(pick, _bounds(a), _bounds(b))
        ): 1.0
    }


def _product(a: Sum, b: Sum) -> Sum:
    for constant, other in ((a, b), (b, a)):
        if constant.keys() <= {ONE}:
            return _combined((other, constant.get(ONE, 0.0)))
    (first, first_factor), (second, second_factor) = sorted(map(_as_term, (a, b)))
    corners = [x * y for x in (first.low, first.high) for y in (second.low, second.high)]
    if first != second:
        term = Term(f"{first.text}*{second.text}", min(corners), max(corners))
    else:
        base = f"({first.text})" if "*" in first.text and len(a) == 1 else first.text
        term = Term(f"{base}**2", max(min(corners), 0.0), max(corners))
    return {term: first_factor * second_factor}


def _as_term(a: Sum) -> tuple[Term, float]:
    return next(iter(a.items())) if len(a) == 1 else (Term(f"({_text(a)})", *_bounds(a)), 1.0)


def _text(a: Sum) -> str:
    text = ""
    for term, factor in sorted(
        a.items(), key=lambda item: (item[0] == ONE, item[1] < 0, item[0].text)
    ):
        size = "" if term != ONE and math.isclose(abs(factor), 1.0) else f"{abs(factor):.4g}"
        text += (" - " if factor < 0 else " + ") + "*".join(filter(None, (size, term.text)))
    return ("-" * text.startswith(" -") + text[3:]) or "0"
