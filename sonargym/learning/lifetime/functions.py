"""Evaluation functions: formulas over an episode's summary, kept and run in postfix. Lower is better."""

import ast
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from sonargym.compiled import Floats, Ints, kernel
from sonargym.errors import InputError, choose
from sonargym.learning.lifetime.episodes import SUMMARY

ARITY = {"+": 2, "-": 2, "*": 2, "max": 2, "min": 2, "neg": 1, "abs": 1, "square": 1}
ADD, SUBTRACT, MULTIPLY, MAX, MIN, NEGATE, ABS, SQUARE, CONSTANT, FIRST_VARIABLE = range(
    len(ARITY) + 2
)
MAX_TEXT = 500  # characters of a formula

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}

Token: TypeAlias = str | float  # an operator, a variable or a constant
Value = TypeVar("Value")


class Program(NamedTuple):
    """A function for kernels: a code for each token, and the values of the constants among them."""

    codes: Ints
    constants: Floats


@dataclass(frozen=True)
class Function:
    postfix: tuple[Token, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """The function for a formula such as `D + T - 0.5 * min(s3, s4)`. Nothing in it is executed."""
        try:
            if len(text) > MAX_TEXT:
                raise InputError(f"it is longer than {MAX_TEXT} characters")
            return cls(tuple(_tokens(ast.parse(text.strip(), mode="eval").body)))
        except (SyntaxError, ValueError, RecursionError) as error:
            raise InputError(f"formula {text!r:.80}: {getattr(error, 'msg', error)}") from None

    def __call__(self, summary: Floats) -> float:
        return run_program(self.program, summary, np.empty(len(self.postfix)))

    def __len__(self) -> int:
        return len(self.postfix)

    def __str__(self) -> str:
        """The formula, token for token; `parse` reads it back."""

        def written(token: Token, *parts: str) -> str:
            if token in _SIGNS.values():
                return f"({parts[0]} {token} {parts[1]})"
            return f"{token}({', '.join(parts)})" if parts else str(token)

        text = self.fold(written)
        return text[1:-1] if self.postfix[-1] in _SIGNS.values() else text

    def fold(self, combine: Callable[..., Value]) -> Value:
        """Call `combine(token, *the results for its arguments)` from the leaves up."""
        stack: list[Value] = []
        for token in self.postfix:
            first = len(stack) - ARITY.get(str(token), 0)
            stack[first:] = [combine(token, *stack[first:])]
        return stack[0]

    @cached_property
    def program(self) -> Program:
        names = [*ARITY, "", *SUMMARY]
        codes = [
            names.index(token) if isinstance(token, str) else CONSTANT for token in self.postfix
        ]
        return Program(
            np.array(codes),
            np.array([0.0 if isinstance(each, str) else each for each in self.postfix]),
        )


def _tokens(node: ast.expr) -> Iterator[Token]:
    match node:
        case ast.Constant(int() | float() as value) if abs(value) <= sys.float_info.max:
            yield float(value)
        case ast.UnaryOp(ast.USub(), operand):
            inner = list(_tokens(operand))
            yield from [-float(inner[0])] if isinstance(operand, ast.Constant) else [*inner, "neg"]
        case ast.Name(name):
            yield choose("variable", name, SUMMARY)
        case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
            yield from (*_tokens(left), *_tokens(right), _SIGNS[type(sign)])
        case ast.BinOp(base, ast.Pow(), ast.Constant(2)):
            yield from (*_tokens(base), "square")
        case ast.Call(ast.Name(name), arguments, []) if ARITY.get(name) == len(arguments):
            yield from (*(token for argument in arguments for token in _tokens(argument)), name)
        case _:
            raise InputError(
                f"can't read {ast.unparse(node)!r}; use + - *, max(a, b), min(a, b), abs(a), square(a) and numbers"
            )


@kernel
def run_program(program: Program, summary: Floats, stack: Floats) -> float:
    """The function's value; infinity, which is the worst, if it is not finite."""
    top = -1
    for index in range(len(program.codes)):
        code = program.codes[index]
        if code >= CONSTANT:
            top += 1
            stack[top] = (
                program.constants[index] if code == CONSTANT else summary[code - FIRST_VARIABLE]
            )
        elif code >= NEGATE:
            a = stack[top]
            stack[top] = -a if code == NEGATE else abs(a) if code == ABS else a * a
        else:
            top -= 1
            a, b = stack[top], stack[top + 1]
            if code >= MAX:
                stack[top] = max(a, b) if code == MAX else min(a, b)
            else:
                stack[top] = a + b if code == ADD else a - b if code == SUBTRACT else a * b
    return stack[0] if math.isfinite(stack[0]) else math.inf
