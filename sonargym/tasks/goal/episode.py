"""Goal seeking in one world: what is seen of the goal, the reward, how a run ends, and its cost."""

import math
from typing import NamedTuple

from sonargym.compiled import Floats, inline_kernel, kernel, kernel_methods
from sonargym.plane import Pose, compose, length, step_between, wrap
from sonargym.records import Record
from sonargym.tasks.protocols import COLLISION_PENALTY
from sonargym.tasks.track import (
    COLLISION,
    COMPLETED,
    RUNNING,
    TIMEOUT,
    X,
    Y,
    least_clearance,
    pose_in,
)
from sonargym.worlds.routes import Routes, route_length
from sonargym.worlds.walls import Walls

GOAL_BEARING = -2  # in an observation
GOAL_DISTANCE = -1
MAX_GOAL_DISTANCE = 1500.0  # m; no world is longer from corner to corner

ARRIVAL_BONUS = 20.0
STEP_COST = 0.05
GRAZING = 1.3  # radii; in training, an arrival costs more if the hull came this near to a wall


class GoalState(Record):
    radius: float  # m
    stride: float  # m in a period at top speed
    arrival: float  # m from the robot's centre to a goal that is reached
    side: float  # m, of the paper's square world
    origin: complex  # m; where the odometry's frame lies in the world
    origin_facing: complex  # the direction of that frame
    origin_heading: float  # rad
    to_go: float  # m; the way that was left after the last step


@kernel_methods
class GoalEpisode(NamedTuple):
    """See `Episode`."""

    walls: Walls
    step_limit: int
    state: GoalState
    goals: Floats  # m, shape (n, 2)
    routes: Routes | None  # without them, the way to a goal is the straight line

    @kernel
    def begin(self, start: Pose, odometry: Pose) -> None:
        origin = compose(start, step_between(odometry, Pose(0.0, 0.0, 0.0)))
        self.state.origin = complex(origin.x, origin.y)
        self.state.origin_facing = complex(math.cos(origin.heading), math.sin(origin.heading))
        self.state.origin_heading = origin.heading
        self.state.to_go = _way_left(self.routes, self.goals, start)

    @inline_kernel
    def observe(self, odometry: Pose, observation: Floats) -> None:
        pose = _reckoned(self.state, odometry)
        x, y = to_nearest_goal(self.goals, pose.x, pose.y)
        observation[GOAL_BEARING] = wrap(math.atan2(y, x) - pose.heading)
        observation[GOAL_DISTANCE] = min(length(x, y), MAX_GOAL_DISTANCE)

    @kernel
    def reward(self, pose: Pose, time: float, bumped: bool) -> tuple[float, bool]:
        """There is no progress where no route is known."""
        state = self.state
        to_go = _way_left(self.routes, self.goals, pose)
        gained = state.to_go - to_go
        if math.isfinite(to_go):
            state.to_go = to_go
        progress = gained / state.stride if math.isfinite(gained) else 0.0
        arrived = not bumped and _goal_distance(self.goals, pose.x, pose.y) <= state.arrival
        return progress - STEP_COST + ARRIVAL_BONUS * arrived - COLLISION_PENALTY * bumped, arrived

    @kernel
    def reward_on_robot(self, odometry: Pose, bumped: bool) -> tuple[float, bool]:
        return self.reward(_reckoned(self.state, odometry), 0.0, bumped)

    @inline_kernel
    def judge(self, track: Floats, bumped: bool) -> int:
        if bumped:
            return COLLISION
        if _goal_distance(self.goals, track[-1, X], track[-1, Y]) <= self.state.arrival:
            return COMPLETED
        return RUNNING if len(track) <= self.step_limit else TIMEOUT

    @kernel
    def cost(self, track: Floats, outcome: int, interventions: int) -> float:
        """A failure costs most, by the distance left; an arrival by its time and by grazing."""
        state = self.state
        if outcome != COMPLETED:
            end = pose_in(track[-1])
            left = _goal_distance(self.goals, end.x, end.y) / state.side
            return 1.0 + 0.5 * (outcome != TIMEOUT) + left
        clearance = least_clearance(self.walls, state.radius, track)
        grazing = max(1.0 - clearance / (GRAZING * state.radius), 0.0)
        return 0.2 * ((len(track) - 1) / self.step_limit + grazing)


@inline_kernel
def to_nearest_goal(goals: Floats, x: float, y: float) -> tuple[float, float]:
    """The vector (m) from a place to the nearest of the goals, whose shape is (n, 2).

    Args:
        x: m.
        y: m.
    """
    best_x = math.inf
    best_y = math.inf
    for goal in range(len(goals)):
        dx = goals[goal, 0] - x
        dy = goals[goal, 1] - y
        if dx * dx + dy * dy < best_x * best_x + best_y * best_y:
            best_x = dx
            best_y = dy
    return best_x, best_y


@inline_kernel
def _goal_distance(goals: Floats, x: float, y: float) -> float:
    return length(*to_nearest_goal(goals, x, y))


@kernel
def _way_left(routes: Routes | None, goals: Floats, pose: Pose) -> float:
    if routes is None:
        return _goal_distance(goals, pose.x, pose.y)
    return route_length(routes, pose.x, pose.y)


@kernel
def _reckoned(state: GoalState, odometry: Pose) -> Pose:
    """Where the robot is in the world, by its odometry."""
    place = state.origin + state.origin_facing * complex(odometry.x, odometry.y)
    return Pose(place.real, place.imag, state.origin_heading + odometry.heading)
