"""Which task is meant, and with what settings."""

from typing import Annotated

from sonargym.arguments import OneOf
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.perception.senses import KINDS
from sonargym.controllers.setup import WallSetup
from sonargym.errors import InputError, choose
from sonargym.robots.description import RobotLike

Task = Annotated[str, OneOf("task", ("wall", "goal"))]
Perception = Annotated[str, OneOf("perception", KINDS)]


def task_setup(
    made_for: WallSetup | GoalSetup | None,
    task: str | None,
    robot: RobotLike | None,
    side: str | None,
    wall_distance: float | None,
    top_speed: float | None,
    has_goal: bool,
) -> WallSetup | GoalSetup:
    """The task and the settings that aren't given are those that the controller, if any, was made for."""
    seeks_goal = isinstance(made_for, GoalSetup) or (made_for is None and has_goal)
    if choose("task", task or ("goal" if seeks_goal else "wall"), ("wall", "goal")) == "wall":
        if has_goal:
            raise InputError("a goal is a setting of the task 'goal', not of 'wall'")
        own = made_for if isinstance(made_for, WallSetup) else WallSetup.of()
        return own.but(robot, side, wall_distance, top_speed)
    if side is not None or wall_distance is not None:
        raise InputError(
            "the side and the wall distance are settings of the task 'wall', not of 'goal'"
        )
    return (made_for if isinstance(made_for, GoalSetup) else GoalSetup.of()).but(robot, top_speed)
