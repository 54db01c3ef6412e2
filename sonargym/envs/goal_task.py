"""Goal seeking as kernels: what an action means, what is seen of the goal, what is rewarded and when it ends."""

import math

from sonargym.compiled import Floats, Record, kernel, layout, new_record
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.observation import GOAL_BEARING, GOAL_DISTANCE, MAX_GOAL_DISTANCE
from sonargym.envs.goal_course import GoalCourse
from sonargym.plane import Pose, clip, compose, length, step_between, wrap
from sonargym.worlds.routes import route_length

ARRIVAL_BONUS = 20.0
COLLISION_PENALTY = 10.0
STEP_COST = 0.05

# The origin is where the odometry's frame lies in the world; `to_go` is the way that was left after the last step.
GOAL_TASK = layout("top_speed max_turn_rate period arrival origin_x origin_y origin_heading to_go")


def new_goal_task(setup: GoalSetup) -> Record:
    robot = setup.robot
    return new_record(
        GOAL_TASK,
        top_speed=setup.top_speed,
        max_turn_rate=robot.max_turn_rate,
        period=robot.period,
        arrival=setup.arrival,
    )


@kernel
def begin_seeking(task: Record, start: Pose, odometry: Pose, to_go: float) -> None:
    """Begin at `start`, where the odometry reads that and the goal is `to_go` metres away."""
    task.origin_x, task.origin_y, task.origin_heading = compose(
        start, step_between(odometry, Pose(0.0, 0.0, 0.0))
    )
    task.to_go = to_go


@kernel
def goal_command(task: Record, speed: float, turn: float) -> tuple[float, float]:
    """The speed and turn rate that an action asks for."""
    return clip(speed, 0.0, 1.0) * task.top_speed, turn * task.max_turn_rate


@kernel
def reckon(task: Record, odometry: Pose) -> Pose:
    """Where the robot is by its odometry."""
    return compose(Pose(task.origin_x, task.origin_y, task.origin_heading), odometry)


@kernel
def sight(goals: Floats, pose: Pose) -> tuple[float, float]:
    """The bearing (rad, left positive) and the distance of the nearest goal."""
    best_x = best_y = math.inf
    for goal in range(len(goals)):
        x, y = goals[goal, 0] - pose.x, goals[goal, 1] - pose.y
        if x * x + y * y < best_x * best_x + best_y * best_y:
            best_x, best_y = x, y
    return wrap(math.atan2(best_y, best_x) - pose.heading), length(best_x, best_y)


@kernel
def observe_goal(task: Record, goals: Floats, odometry: Pose, observation: Floats) -> None:
    """Fill in the last two fields of an observation."""
    bearing, distance = sight(goals, reckon(task, odometry))
    observation[GOAL_BEARING], observation[GOAL_DISTANCE] = (
        bearing,
        min(distance, MAX_GOAL_DISTANCE),
    )


@kernel
def has_arrived(task: Record, goals: Floats, pose: Pose, bumped: bool) -> bool:
    return not bumped and sight(goals, pose)[1] <= task.arrival


@kernel
def goal_reward(task: Record, to_go: float, arrived: bool, bumped: bool) -> float:
    """The reward of a step that leaves `to_go` metres. There is no progress where no route is known."""
    gained = task.to_go - to_go
    if math.isfinite(to_go):
        task.to_go = to_go
    progress = gained / (task.top_speed * task.period) if math.isfinite(gained) else 0.0
    return progress - STEP_COST + ARRIVAL_BONUS * arrived - COLLISION_PENALTY * bumped


@kernel
def goal_outcome(task: Record, course: GoalCourse, pose: Pose, bumped: bool) -> tuple[float, bool]:
    """The reward of a simulated step that ends at the true `pose`, and whether the episode is over."""
    arrived = has_arrived(task, course.goals, pose, bumped)
    return goal_reward(
        task, route_length(course.routes, pose.x, pose.y), arrived, bumped
    ), arrived or bumped
