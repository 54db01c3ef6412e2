"""The controller file of a goal seeker."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from sonargym.controllers.goal_seeker import INPUTS, LABELS, MAX_RULES, GoalController, GoalRule
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.errors import choose
from sonargym.robots.description import Robot
from sonargym.storage import Schema


def _conditions(given: dict[str, str]) -> dict[str, str]:
    names = [variable.name for variable in INPUTS]
    labels = {
        choose("input", name, names): choose(f"label of {name}", label, LABELS)
        for name, label in given.items()
    }
    if len(labels) < len(given):
        raise ValueError("an input is given twice")
    return {name: label for name, label in sorted(labels.items()) if label != "any"}


class Consequent(Schema):
    steering: float = Field(ge=-1, le=1)
    speed: float = Field(ge=0, le=1)


class GoalRuleEntry(Schema):
    given: Annotated[dict[str, str], AfterValidator(_conditions)] = Field(alias="if")
    then: Consequent


class GoalControllerFile(Schema):
    format: int
    task: Literal["goal"]
    origin: dict[str, Any] = Field(default_factory=dict)
    rules: tuple[GoalRuleEntry, ...] = Field(max_length=MAX_RULES)
    safety: bool = False
    top_speed: float
    robot: Robot

    def controller(self) -> GoalController:
        rules = tuple(
            GoalRule(rule.given, rule.then.steering, rule.then.speed) for rule in self.rules
        )
        return GoalController(
            rules, GoalSetup.of(self.robot, self.top_speed), self.origin, self.safety
        )


def goal_entries(controller: GoalController) -> dict[str, Any]:
    """The content of a goal seeker's file."""
    return {
        "task": "goal",
        "origin": controller.origin,
        "rules": [
            {"if": given, "then": {"steering": steering, "speed": speed}}
            for given, steering, speed in controller.rules
        ],
        "safety": controller.safety,
        "top_speed": controller.setup.top_speed,
        "robot": controller.setup.robot.model_dump(exclude_none=True),
    }
