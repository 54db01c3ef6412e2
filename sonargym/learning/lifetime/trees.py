"""Evaluation functions as DEAP trees: random ones, and offspring by crossover and mutation."""

import random

from deap import base, gp

from sonargym.learning.lifetime.episodes import VARIABLES
from sonargym.learning.lifetime.functions import ARITY, Function, Token

MAX_NODES = 31
CROSSOVER, MUTATION = 0.5, 0.5  # chances; a child that is not crossed is always mutated


def _constant() -> float:
    return round(random.uniform(-1, 1), 2)


def _primitives() -> gp.PrimitiveSet:
    """Names only: trees are never compiled by DEAP, which would use `eval`."""
    primitives = gp.PrimitiveSet("f", 0)
    for name, arity in ARITY.items():
        primitives.addPrimitive(None, arity, name)
    for name in VARIABLES:
        primitives.addTerminal(name, name)
    primitives.addEphemeralConstant("constant", _constant)
    return primitives


_PRIMITIVES = _primitives()


def _add_term(tree: gp.PrimitiveTree) -> tuple[gp.PrimitiveTree]:
    """Extend f to f + c * x, for a variable x. This is the gentlest change that the operators allow."""
    nodes = _PRIMITIVES.mapping
    term = nodes["*"], gp.Terminal(_constant(), False, object), nodes[random.choice(VARIABLES)]
    return (gp.PrimitiveTree([nodes["+"], *tree, *term]),)


toolbox = base.Toolbox()
toolbox.register("expression", gp.genHalfAndHalf, _PRIMITIVES, 1, 3)
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("replace", gp.mutNodeReplacement, pset=_PRIMITIVES)
toolbox.register("shorten", gp.mutShrink)
toolbox.register("extend", gp.mutInsert, pset=_PRIMITIVES)
toolbox.register("add_term", _add_term)


def random_function() -> Function:
    return _function(gp.PrimitiveTree(toolbox.expression()))


def offspring(first: Function, second: Function) -> Function:
    """A child by subtree crossover, and mutation by replacing a node, shortening or extending."""
    while True:
        child, is_crossed = _tree(first), random.random() < CROSSOVER
        if is_crossed:
            child = toolbox.mate(child, _tree(second))[0]
        if not is_crossed or random.random() < MUTATION:
            child = random.choice(
                [toolbox.replace, toolbox.shorten, toolbox.extend, toolbox.add_term]
            )(child)[0]
        if len(child) <= MAX_NODES:
            return _function(child)


def _tree(function: Function) -> gp.PrimitiveTree:
    def prefix(token: Token, *arguments: list[object]) -> list[object]:
        node = (
            _PRIMITIVES.mapping[token]
            if isinstance(token, str)
            else gp.Terminal(token, False, object)
        )
        return [node, *(each for argument in arguments for each in argument)]

    return gp.PrimitiveTree(function.fold(prefix))


def _function(tree: gp.PrimitiveTree) -> Function:
    stack: list[tuple[Token, ...]] = []
    for node in reversed(tree):
        arguments = [token for _ in range(node.arity) for token in stack.pop()]
        stack.append((*arguments, node.name if node.arity else node.value))
    return Function(stack[0])
