"""`sonargym sweep`."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import tyro

from sonargym.cli.jobs import JobOptions
from sonargym.cli.options import Worlds
from sonargym.errors import choose

Booleans = Annotated[list[str] | None, tyro.conf.arg(metavar="{true,false}...")]


@dataclass(kw_only=True)
class Command(JobOptions):
    """Train with every combination of settings and seeds, and drive each controller in every world.

    Each setting takes one value or several, and is by default that of train-wall or train-goal.
    An interrupted sweep resumes when the command is given again with the same --out.
    """

    task: Literal["wall", "goal"] = "wall"
    """What is learned."""
    worlds: Worlds = None
    """Worlds to drive in; a goal seeker is learned in each. By default those of `evaluate`."""
    robot: list[str] | None = None
    """Shipped robots or robot files."""
    top_speed: list[float] | None = None
    """Metres per second."""
    method: list[str] | None = None
    """For walls: wcor, cor, wm or alm."""
    beta: list[float] | None = None
    """For walls: how much the number of rules counts, from 0 to 1."""
    generations: list[int] | None = None
    """For walls: generations of the search over the examples."""
    refine: Booleans = None
    """For walls: whether the rules are refined by driving."""
    rules: list[int] | None = None
    """For walls: the rules that refinement leaves."""
    refine_generations: list[int] | None = None
    """For walls: generations of refinement."""
    perception: list[Literal["cones", "lines"]] | None = None
    """For walls: lines is the paper's."""
    recovery: Booleans = None
    """For walls: whether recovery may override the rules."""
    side: list[Literal["right", "left"]] | None = None
    """For walls: which to follow."""
    wall_distance: list[float] | None = None
    """For walls: metres from the hull."""
    population: list[int] | None = None
    """For goals: evaluation functions in the GP."""
    iterations: list[int] | None = None
    """For goals: functions that the GP tests after its first population."""
    ssga_population: list[int] | None = None
    """For goals: controllers in each SSGA."""
    ssga_iterations: list[int] | None = None
    """For goals: controllers that each SSGA tries after its first population."""
    epochs: list[int] | None = None
    """For goals: epochs of practice."""

    def given(self, **others: Any) -> dict[str, Any]:
        """The options as keyword arguments, with the words true and false as bools."""
        options = super().given(**others)
        for name in options.keys() & {"refine", "recovery"}:
            words = (choose(f"value of {name}", word, ("true", "false")) for word in options[name])
            options[name] = [word == "true" for word in words]
        return options

    def run(self) -> None:
        from sonargym.experiments.sweeps.sweep import sweep

        self.show("sweep", sweep)
