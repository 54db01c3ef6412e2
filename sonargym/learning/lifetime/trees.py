"""Evaluation functions as DEAP trees: random ones, and offspring by crossover and mutation."""

import random
from itertools import chain

from deap import base, gp

from sonargym.learning.lifetime.episodes import VARIABLES
from sonargym.learning.lifetime.functions import ARITY, Function, Token

MAX_NODES = 31
CROSSOVER = 0.5  # the probability that a child comes from a crossover
MUTATION = 0.5  # the probability that a crossed child is mutated; any other child always is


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
    """Extend f to f + c * x, for a variable x: the gentlest change that the operators allow."""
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
    """A tree of depth 1 to 3, by ramped half-and-half."""
    return _function(gp.PrimitiveTree(toolbox.expression()))


def offspring(first: Function, second: Function) -> Function:
    """A child by subtree crossover, and mutation by replacing a node, shortening or extending.

    Args:
        first: The parent that the child is a changed copy of.
        second: The parent that gives a subtree, if there is a crossover.
    """
    mutations = [toolbox.replace, toolbox.shorten, toolbox.extend, toolbox.add_term]
    while True:
        child = _tree(first)
        is_crossed = random.random() < CROSSOVER
        if is_crossed:
            child, _ = toolbox.mate(child, _tree(second))
        if not is_crossed or random.random() < MUTATION:
            mutate = random.choice(mutations)
            (child,) = mutate(child)
        if len(child) <= MAX_NODES:
            return _function(child)


def _tree(function: Function) -> gp.PrimitiveTree:
    """The function as DEAP's list of nodes, which is in prefix order."""

    def prefix(token: Token, *arguments: list[object]) -> list[object]:
        if isinstance(token, str):
            return [_PRIMITIVES.mapping[token], *chain(*arguments)]
        return [gp.Terminal(token, False, object)]

    return gp.PrimitiveTree(function.fold(prefix))


def _function(tree: gp.PrimitiveTree) -> Function:
    subtrees: list[tuple[Token, ...]] = []  # each in postfix
    for node in reversed(tree):
        arguments = [subtrees.pop() for _ in range(node.arity)]
        token = node.name if node.arity else node.value
        subtrees.append((*chain(*arguments), token))
    return Function(subtrees[0])
