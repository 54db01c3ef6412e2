"""Filling in the templates beside this file. Users' names pass through a filter, so that they stay text."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2

from sonargym.controllers.fuzzy import RuleBase, Variable, named
from sonargym.version import __version__

# What fuzzylite reads as a keyword, a hedge or a function wherever it stands in a rule.
FLL_WORDS = (
    "if is then and or with any extremely not seldom somewhat very abs acos acosh asin asinh atan atan2 atanh ceil "
    "cos cosh eq exp fabs floor fmod ge gt le log log10 log1p lt max min neq pi pow round sin sinh sqrt tan tanh"
)


def render(template: str, **values: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(
        comment=_comment, number=lambda value: repr(float(value)), fll_names=_with_fll_names
    )
    return templates.get_template(f"{template}.jinja").render(
        version=__version__, named=named, **values
    )


def _comment(text: object) -> str:
    """One line, without a character that could end or continue a comment."""
    return re.sub(r"[^\w .,:;()\[\]=+'-]", "_", str(text))


def _with_fll_names(rule_base: RuleBase) -> RuleBase:
    variables = rule_base.inputs + rule_base.outputs
    names = _identifiers((variable.name for variable in variables), [])
    renamed = tuple(
        Variable(name, low, high, _identifiers(labels, names))
        for name, (_, low, high, labels) in zip(names, variables, strict=True)
    )
    return RuleBase(
        renamed[: len(rule_base.inputs)], renamed[len(rule_base.inputs) :], rule_base.rules
    )


def _identifiers(names: Iterable[str], taken: Iterable[str]) -> tuple[str, ...]:
    """The names in ASCII letters, digits and underscores, unlike each other, those taken and FLL's own words."""
    found: list[str] = []
    reserved = {*taken, *FLL_WORDS.split()}
    for name in names:
        identifier = re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)
        while identifier in reserved or identifier in found:
            identifier += "_"
        found.append(identifier)
    return tuple(found)
