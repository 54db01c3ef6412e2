"""Evaluation functions: formulas over an episode's summary, in postfix. Lower is better."""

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
# A program's codes: the operators in the order of ARITY, a constant, and then the variables.
ADD, SUBTRACT, MULTIPLY, MAX, MIN, NEGATE, ABS, SQUARE = range(len(ARITY))
CONSTANT = len(ARITY)
FIRST_VARIABLE = CONSTANT + 1
MAX_TEXT = 500  # characters of a formula

_INFIX = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}

Token: TypeAlias = str | float  # an operator, a variable or a constant
Value = TypeVar("Value")


class Program(NamedTuple):
    """A function in the form that kernels run."""

    codes: Ints  # one for each token
    constants: Floats  # each token's value if it is a constant, and otherwise 0


@dataclass(frozen=True)
class Function:
    """An evaluation function. Call it with an episode's summary; its length is its node count."""

    postfix: tuple[Token, ...]  # each operator follows its arguments

    @classmethod
    def parse(cls, text: str) -> Self:
        """The function that a formula stands for. Nothing in the formula is executed.

        Args:
            text: A formula over the names in `SUMMARY`, such as `D + T - 0.5 * min(s3, s4)`.
        """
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
            if token in _INFIX.values():
                return f"({parts[0]} {token} {parts[1]})"
            return f"{token}({', '.join(parts)})" if parts else str(token)

        text = self.fold(written)
        return text[1:-1] if self.postfix[-1] in _INFIX.values() else text

    def fold(self, combine: Callable[..., Value]) -> Value:
        """Reduce the tree from the leaves up, and return the result for its root.

        Args:
            combine: Called for each node with its token, and then the result for each argument.
        """
        stack: list[Value] = []
        for token in self.postfix:
            first = len(stack) - ARITY.get(str(token), 0)
            stack[first:] = [combine(token, *stack[first:])]
        return stack[0]

    @cached_property
    def program(self) -> Program:
        codes = []
        constants = []
        for token in self.postfix:
            codes.append(_code(token))
            constants.append(0.0 if isinstance(token, str) else token)
        return Program(np.array(codes), np.array(constants))


def _code(token: Token) -> int:
    if not isinstance(token, str):
        return CONSTANT
    if token in ARITY:
        return list(ARITY).index(token)
    return FIRST_VARIABLE + SUMMARY.index(token)


def _tokens(node: ast.expr) -> Iterator[Token]:
    """A parsed formula's tokens, in postfix."""
    match node:
        case ast.Constant(int() | float() as value) if abs(value) <= sys.float_info.max:
            yield float(value)
        case ast.UnaryOp(ast.USub(), operand):
            inner = list(_tokens(operand))
            if isinstance(operand, ast.Constant):
                yield -float(inner[0])
            else:
                yield from (*inner, "neg")
        case ast.Name(name):
            yield choose("variable", name, SUMMARY)
        case ast.BinOp(left, sign, right) if type(sign) in _INFIX:
            yield from (*_tokens(left), *_tokens(right), _INFIX[type(sign)])
        case ast.BinOp(base, ast.Pow(), ast.Constant(2)):
            yield from (*_tokens(base), "square")
        case ast.Call(ast.Name(name), arguments, []) if ARITY.get(name) == len(arguments):
            for argument in arguments:
                yield from _tokens(argument)
            yield name
        case _:
            raise InputError(
                f"can't read {ast.unparse(node)!r}; "
                "use + - *, max(a, b), min(a, b), abs(a), square(a) and numbers"
            )


@kernel
def run_program(program: Program, summary: Floats, stack: Floats) -> float:
    """A function's value; infinity, which is the worst, if it is not finite.

    Args:
        program: The function.
        summary: An episode's value of each name in `SUMMARY`.
        stack: Scratch space, with an element for each token.
    """
    top = -1
    for index in range(len(program.codes)):
        code = program.codes[index]
        if code >= FIRST_VARIABLE:
            top += 1
            stack[top] = summary[code - FIRST_VARIABLE]
        elif code == CONSTANT:
            top += 1
            stack[top] = program.constants[index]
        elif code >= NEGATE:
            stack[top] = _unary(code, stack[top])
        else:
            top -= 1
            stack[top] = _binary(code, stack[top], stack[top + 1])
    return stack[0] if math.isfinite(stack[0]) else math.inf


@kernel
def _unary(code: int, value: float) -> float:
    if code == NEGATE:
        return -value
    if code == ABS:
        return abs(value)
    return value * value


@kernel
def _binary(code: int, left: float, right: float) -> float:
    if code == ADD:
        return left + right
    if code == SUBTRACT:
        return left - right
    if code == MULTIPLY:
        return left * right
    if code == MAX:
        return max(left, right)
    return min(left, right)
