"""What wall following is judged by, from the true geometry: distance to the wall, and progress along it."""

import math

from sonargym.compiled import Record, kernel, layout, new_record
from sonargym.controllers.setup import WallSetup
from sonargym.plane import Pose, clip, length
from sonargym.worlds.circuit import Circuit
from sonargym.worlds.walls import Walls, cast, nearest

COLLISION_PENALTY = 10.0
PROGRESS_REACH = 1.5  # m at the Nomad's scale: only points of the circuit this near can be passed

# `passed` counts the circuit's points behind the robot, on from the first one and over whole laps.
WALL_TASK = layout(
    "radius wall_distance mirror top_speed max_acceleration max_turn_rate period reach", "passed"
)


def new_wall_task(setup: WallSetup) -> Record:
    robot = setup.robot
    return new_record(
        WALL_TASK,
        **{
            name: getattr(robot, name)
            for name in ("radius", "max_acceleration", "max_turn_rate", "period")
        },
        **{name: getattr(setup, name) for name in ("wall_distance", "mirror", "top_speed")},
        reach=PROGRESS_REACH * setup.scale.reach,
    )


@kernel
def wall_command(
    task: Record, speed: float, acceleration: float, turn: float
) -> tuple[float, float]:
    """The speed and turn rate that an action asks for."""
    speed += acceleration * task.max_acceleration * task.period
    return clip(speed, 0.0, task.top_speed), turn * task.max_turn_rate


@kernel
def wall_error(task: Record, walls: Walls, pose: Pose) -> tuple[float, float]:
    """The distance from the hull to the nearest wall on its side, and how far that is from the reference.

    The reference is the wall distance, or the middle of a passage that is too narrow for that.
    """
    side_x, side_y = task.mirror * math.sin(pose.heading), -task.mirror * math.cos(pose.heading)
    distance = length(*nearest(walls, pose.x, pose.y, side_x, side_y)) - task.radius
    limit = 2.0 * task.wall_distance + 2.0 * task.radius
    opposite = cast(walls, pose.x, pose.y, -side_x, -side_y, limit)[0] - task.radius
    return distance, abs(distance - min(task.wall_distance, 0.5 * (distance + opposite)))


@kernel
def begin_progress(task: Record, circuit: Circuit, pose: Pose) -> None:
    points, best = circuit.points, math.inf
    for index in range(len(points)):
        distance = length(points[index, 0] - pose.x, points[index, 1] - pose.y)
        if distance < best:
            best, task.passed = distance, int(task.mirror) * index


@kernel
def advance(task: Record, circuit: Circuit, pose: Pose) -> float:
    """How many metres of new circuit the robot has passed.

    Its place is the nearest of the points that follow the last one without leaving its reach, so
    neither going back and forth nor skipping a part of the circuit gains anything.
    """
    points = circuit.points
    gained, best = 0, math.inf
    for ahead in range(len(points) // 2):
        index = int(task.mirror) * (task.passed + ahead) % len(points)
        square = (points[index, 0] - pose.x) ** 2 + (points[index, 1] - pose.y) ** 2
        if square > task.reach**2:
            break
        if square < best:
            gained, best = ahead, square
    task.passed += gained
    return gained * circuit.length / len(points)


@kernel
def wall_reward(task: Record, walls: Walls, circuit: Circuit, pose: Pose, bumped: bool) -> float:
    progress = advance(task, circuit, pose) / (task.top_speed * task.period)
    closeness = max(0.0, 1.0 - wall_error(task, walls, pose)[1] / task.wall_distance)
    return progress * (1.0 + closeness) / 2.0 - COLLISION_PENALTY * bumped
