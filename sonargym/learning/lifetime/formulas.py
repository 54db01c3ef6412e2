"""Evaluation functions as short formulas: SymPy simplifies them, and they are printed here.

SymPy's own text would not do, since `Function.parse` reads only squares among the powers, and
`max` and `min` of only two arguments.
"""

import math
import operator
from functools import reduce
from typing import TYPE_CHECKING

from sonargym.learning.lifetime.functions import Function, Token

if TYPE_CHECKING:
    from sympy import Expr

NEGLIGIBLE = 1e-12  # a smaller coefficient is what rounding left of terms that cancel
MAX_DEGREE = 8  # SymPy finds signs by a polynomial's roots, which can take minutes at high degrees


def readable(function: Function) -> str:
    """A simplified formula that `Function.parse` reads, with four digits in each constant.

    Args:
        function: The function to print. One whose degree is over MAX_DEGREE is not simplified.
    """
    if function.fold(_degree) > MAX_DEGREE:
        return str(function)
    return _sum_text(function.fold(_expression))


def _degree(token: Token, *degrees: int) -> int:
    """A bound on a node's polynomial degree, given those of its arguments."""
    if not degrees:
        return 1 if isinstance(token, str) else 0
    if token == "square":
        return 2 * degrees[0]
    return sum(degrees) if token == "*" else max(degrees)


def _expression(token: Token, *arguments: "Expr") -> "Expr":
    """One node. As SymPy builds it, it collects like terms and drops what has no effect."""
    import sympy  # slow to import, and needed only for reports

    if not isinstance(token, str):
        return sympy.Float(token)
    if not arguments:
        return sympy.Symbol(token, nonnegative=True)
    operations = {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "max": sympy.Max,
        "min": sympy.Min,
        "neg": operator.neg,
        "abs": sympy.Abs,
        "square": lambda base: base**2,
    }
    return operations[token](*arguments)


def _sum_text(expression: "Expr") -> str:
    """The terms that are added, then those that are subtracted, and last the constant."""
    terms = [term.as_coeff_Mul() for term in expression.as_ordered_terms()]
    terms.sort(key=lambda term: (term[1].is_Number, float(term[0]) < 0))
    text = ""
    for coefficient, product in terms:
        size = abs(float(coefficient))
        if size < NEGLIGIBLE:
            continue
        if text:
            text += " - " if coefficient < 0 else " + "
        elif coefficient < 0:
            text = "-"
        text += _term_text(size, product)
    return text or "0"


def _term_text(size: float, product: "Expr") -> str:
    if product.is_Number:
        return f"{size:.4g}"
    factors = [_power_text(*factor.as_base_exp()) for factor in product.as_ordered_factors()]
    if not math.isclose(size, 1.0):
        factors.insert(0, f"{size:.4g}")
    return "*".join(factors)


def _power_text(base: "Expr", exponent: int) -> str:
    """A power, written with squares and products."""
    if exponent == 1:
        return _base_text(base)
    if exponent == 2:
        return f"{_base_text(base)}**2"
    if exponent % 2:
        return f"{_base_text(base)}*{_power_text(base, exponent - 1)}"
    return f"({_power_text(base, exponent // 2)})**2"


def _base_text(base: "Expr") -> str:
    """A variable, a sum in brackets, or a call of `abs`, `max` or `min`."""
    if base.is_Symbol:
        return base.name
    if base.is_Add or base.is_Mul:
        return f"({_sum_text(base)})"
    name = type(base).__name__.lower()
    arguments = sorted(map(_sum_text, base.args))
    if len(arguments) == 1:
        return f"{name}({arguments[0]})"
    return reduce(lambda left, right: f"{name}({left}, {right})", arguments)
