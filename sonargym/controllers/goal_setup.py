"""The settings of goal seeking, which an env and its agent must agree on."""

from dataclasses import dataclass
from typing import Self

from sonargym.arguments import Positive, checked
from sonargym.controllers.setup import require_top_speed
from sonargym.robots.description import Robot, RobotLike, load_robot
from sonargym.worlds.circuit import Scale
from sonargym.worlds.clutter import SEEKER_RADIUS, SIDE

ARRIVAL = 0.2  # m, at the seeker's size


@checked
@dataclass(frozen=True)
class GoalSetup:
    """Which robot seeks the goal, and how fast at most (m/s)."""

    robot: Robot
    top_speed: Positive

    @classmethod
    @checked
    def of(cls, robot: RobotLike = "seeker", top_speed: float | None = None) -> Self:
        """Checked settings; the speed defaults to the robot's own."""
        robot = load_robot(robot)
        top_speed = robot.max_speed if top_speed is None else top_speed
        require_top_speed(top_speed, robot)
        return cls(robot, top_speed)

    @checked
    def but(self, robot: RobotLike | None = None, top_speed: float | None = None) -> Self:
        """The setup with those settings that are given. Another robot brings its own speed."""
        if robot is None:
            return self.of(self.robot, self.top_speed if top_speed is None else top_speed)
        return self.of(robot, top_speed)

    @property
    def size(self) -> float:
        """The robot's radius over the seeker's: the factor for every length of the task."""
        return self.robot.radius / SEEKER_RADIUS

    @property
    def arrival(self) -> float:
        """A goal is reached when the robot's centre is within this many metres of it."""
        return ARRIVAL * self.size

    @property
    def side(self) -> float:
        """The side of the paper's square world, in metres."""
        return SIDE * self.size

    @property
    def speed_of_action(self) -> tuple[float, float]:
        """See `WallSetup.speed_of_action`."""
        return 0.0, self.top_speed

    @property
    def scale(self) -> Scale:
        return Scale.of(self.robot.radius, self.robot.wall_distance)
