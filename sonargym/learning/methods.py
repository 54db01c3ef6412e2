"""The methods that learn rules from a behaviour's examples, by name."""

from typing import Annotated

from sonargym.arguments import OneOf, Seed, checked
from sonargym.learning.baselines import Alm, AntCor, WangMendel
from sonargym.learning.behaviour import Behaviour
from sonargym.learning.search import Search, WcorSettings
from sonargym.learning.wcor import Wcor

METHODS: dict[str, type[Search]] = {"wcor": Wcor, "cor": AntCor, "wm": WangMendel, "alm": Alm}

Method = Annotated[str, OneOf("method", METHODS)]


@checked
def new_search(method: Method, behaviour: Behaviour, settings: WcorSettings, seed: Seed) -> Search:
    """A search that has yet to be run, by its `evolve`.

    Args:
        method: "wcor", or one of its baselines "cor", "wm" and "alm".
        behaviour: Gives the examples and the fitness.
        settings: Of the search.
        seed: The same seed gives the same result.
    """
    return METHODS[method](behaviour, settings, seed)
