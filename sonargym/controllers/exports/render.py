"""Filling in the templates beside this file. Filters keep users' names from becoming code."""

import re
from collections.abc import Iterable
from pathlib import Path

import jinja2

from sonargym.controllers.fuzzy import RuleBase, Variable, named
from sonargym.version import __version__

# What fuzzylite reads as a keyword, a hedge or a function wherever it stands in a rule.
FLL_WORDS = (
    "if is then and or with any extremely not seldom somewhat very "
    "abs acos acosh asin asinh atan atan2 atanh ceil cos cosh eq exp fabs floor fmod ge gt le "
    "log log10 log1p lt max min neq pi pow round sin sinh sqrt tan tanh"
)


def render(template: str, **values: object) -> str:
    """A template's text, filled in.

    Args:
        template: Its file's name, without `.jinja`.
        values: Its variables.
    """
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(comment=_comment, number=_number, fll_names=_with_fll_names)
    loaded = templates.get_template(f"{template}.jinja")
    return loaded.render(version=__version__, named=named, **values)


def _number(value: float) -> str:
    return repr(float(value))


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
    input_count = len(rule_base.inputs)
    return RuleBase(renamed[:input_count], renamed[input_count:], rule_base.rules)


def _identifiers(names: Iterable[str], taken: Iterable[str]) -> tuple[str, ...]:
    """The names as ASCII identifiers that differ from each other, those taken and FLL's words."""
    found: list[str] = []
    reserved = {*taken, *FLL_WORDS.split()}
    for name in names:
        identifier = re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)
        while identifier in reserved or identifier in found:
            identifier += "_"
        found.append(identifier)
    return tuple(found)
