"""The settings of wall following, which an env and its agent must agree on."""

from dataclasses import dataclass
from typing import Annotated, Self

from sonargym.arguments import OneOf, Positive, checked
from sonargym.errors import require_within
from sonargym.robots.description import Robot, RobotLike, load_robot
from sonargym.worlds.circuit import Scale

Side = Annotated[str, OneOf("side", ("right", "left"))]


@checked
@dataclass(frozen=True)
class WallSetup:
    """Which robot follows which wall, how far from its hull (m), and how fast at most (m/s)."""

    robot: Robot
    side: Side
    wall_distance: Positive
    top_speed: Positive

    @classmethod
    @checked
    def of(
        cls,
        robot: RobotLike = "nomad200",
        side: Side = "right",
        wall_distance: float | None = None,
        top_speed: float | None = None,
    ) -> Self:
        """Checked settings; the distance and the speed default to the robot's own."""
        robot = load_robot(robot)
        wall_distance = robot.wall_distance if wall_distance is None else wall_distance
        top_speed = robot.max_speed if top_speed is None else top_speed
        nearest = max(robot.sonar.min_range, 0.1 * robot.radius)
        farthest = robot.sonar.max_range / 2
        require_within("the wall distance (wall_distance, m)", wall_distance, nearest, farthest)
        require_top_speed(top_speed, robot)
        return cls(robot, side, wall_distance, top_speed)

    @checked
    def but(
        self,
        robot: RobotLike | None = None,
        side: Side | None = None,
        wall_distance: float | None = None,
        top_speed: float | None = None,
    ) -> Self:
        """The setup with those settings that are given. Another robot brings its own distance and speed."""
        if robot is None:
            robot = self.robot
            wall_distance = self.wall_distance if wall_distance is None else wall_distance
            top_speed = self.top_speed if top_speed is None else top_speed
        return self.of(robot, side or self.side, wall_distance, top_speed)

    @property
    def mirror(self) -> float:
        """1 for the right wall, -1 for the left: the factor that makes either look like the right."""
        return 1.0 if self.side == "right" else -1.0

    @property
    def offset(self) -> float:
        """From the robot's centre to the wall, in metres."""
        return self.robot.radius + self.wall_distance

    @property
    def speed_of_action(self) -> tuple[float, float]:
        """An action asks for the first times the present speed, plus the second (m/s) times itself."""
        return 1.0, self.robot.max_acceleration * self.robot.period

    @property
    def scale(self) -> Scale:
        return Scale.of(self.robot.radius, self.wall_distance)


def require_top_speed(top_speed: float, robot: Robot) -> None:
    """Refuse a top speed, in m/s, that the robot can't reach or that is a mere crawl."""
    most = robot.max_speed
    require_within("the top speed (top_speed, m/s)", top_speed, 0.01 * most, most)
