"""The learner of each task that can be swept."""

from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any, NamedTuple

from sonargym.arguments import OneOf
from sonargym.learning.lifetime.learner import LifetimeSettings
from sonargym.learning.train_goal import train_goal
from sonargym.learning.train_wall import train_wall


class Learner(NamedTuple):
    """How a sweep trains for one task."""

    train: Callable[..., Any]
    method: str  # its name in tables, unless a sweep's settings have one
    axes: tuple[str, ...]  # the keywords of `train` that can be swept
    fixed: dict[str, object]  # keywords that `train` always gets
    takes_world: bool  # it learns anew in each world; otherwise once for them all


_SEARCH = ("method", "beta", "generations", "refine", "rules", "refine_generations")
_FOLLOWING = ("perception", "recovery", "robot", "side", "wall_distance", "top_speed")
_SIZES = tuple(field.name for field in fields(LifetimeSettings))

LEARNERS = {
    "wall": Learner(train_wall, "wcor", _SEARCH + _FOLLOWING, {}, takes_world=False),
    "goal": Learner(
        train_goal,
        "lifetime",
        (*_SIZES, "robot", "top_speed"),
        {"baselines": False},
        takes_world=True,
    ),
}

LearnedTask = Annotated[str, OneOf("task", LEARNERS)]
