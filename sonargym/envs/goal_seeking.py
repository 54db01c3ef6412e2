"""`sonargym/GoalSeeking-v0`."""

from collections.abc import Sequence
from typing import Annotated, Any

import gymnasium
import numpy as np

from sonargym.arguments import OneOf, checked
from sonargym.compiled import Floats
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.observation import bounds, goal_bounds, observe
from sonargym.envs.base import Camera, RenderMode, RobotEnv, listed
from sonargym.envs.goal_course import (
    Goal,
    goal_course,
    goal_start,
    goal_step_limit,
    load_goal_world,
)
from sonargym.envs.goal_task import (
    begin_seeking,
    goal_command,
    goal_outcome,
    goal_reward,
    has_arrived,
    new_goal_task,
    observe_goal,
    reckon,
    sight,
)
from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.robots.backend import SIMULATORS, Backend, Reading, robot_or_default
from sonargym.robots.description import RobotLike
from sonargym.worlds.catalog import WorldLike
from sonargym.worlds.routes import route_length
from sonargym.worlds.world import World


class GoalSeekingEnv(RobotEnv):
    """Reach any one of a world's goals without touching anything.

    ## Action
    Two float32 in [-1, 1]: the speed and the turn rate, as shares of the robot's limits. Left is
    positive. The robot doesn't reverse, so a speed of 0 or less stops it. A NaN raises `InputError`.

    ## Observation
    Flat float32. For a robot with n sensors (the seeker has 8: number 0 on the right, 7 on the left):

    | Index | Value |
    |---|---|
    | 0 … n-1 | range from each sensor, m; `max_range` if there was no echo |
    | n | speed, m/s |
    | n+1, n+2, n+3 | odometry since the last step: forward (m), leftward (m), turn (rad) |
    | n+4 … 2n+3 | only with `observation="timed"`: age of each range, s |
    | last but one | bearing of the nearest goal, rad in [-π, π], left positive |
    | last | its distance, m |

    The goal is placed by odometry from the start, on every backend. The seeker's odometry is exact.

    `info` has the robot's readings: `ranges` (m) and their `ages` (s), `odometry` since the reset, `speed`,
    `bumper` and `time` (s). It also has `is_success` and, in simulation, the true `pose`.

    ## Reward
    `progress - 0.05 + 20 * arrived - 10 * bumped`. Progress is how much shorter the way to a goal
    has become, over what top speed covers in a step. In simulation the way leads round the walls;
    on a real robot it is the straight line.

    ## Start
    At rest at the world's start, off by 1.6 cm and 3° (standard deviations, for the seeker).
    `reset(options={"pose": (x, y, heading)})` uses that pose exactly.

    ## End
    Terminated on contact, or within 0.2 m of a goal (scaled with the robot's radius). Truncated after
    the time to cross the world three times at top speed: 300 steps in a world of up to 10 m.

    ## Arguments
    - `world`: a shipped name, a file, `"cluttered-N"`, a `World`, or a list to draw from at each reset;
      by default `"slalom"`. A real robot needs either `goal`, or a world whose start it stands on.
    - `goal`: (ahead, left), in metres from the start, in place of the world's goals.
    - `backend`: `"bullet"`, `"kinematic"`, or a real robot.
    - `robot`: a shipped name, a file or a `Robot`; by default `"seeker"`, except on ROS 2.
    - `top_speed` (m/s): by default the robot's own.
    - `observation`: `"ranges"` or `"timed"`.
    - `noise`: False turns off range noise, rounding, odometry error and the start's scatter.
    - `render_mode`: `"rgb_array"` or `"human"`, seen by the `camera` `"top"` or `"3d"`.
    """

    @checked
    def __init__(
        self,
        world: WorldLike | Sequence[WorldLike] | None = None,
        *,
        goal: Goal | None = None,
        backend: str | Backend = "bullet",
        robot: RobotLike | None = None,
        top_speed: float | None = None,
        observation: Annotated[str, OneOf("observation", ("ranges", "timed"))] = "ranges",
        noise: bool = True,
        render_mode: RenderMode | None = None,
        camera: Camera = "top",
    ) -> None:
        robot = robot_or_default(backend, robot, "seeker")
        self.setup = setup = GoalSetup.of(robot, top_speed)
        timed = observation == "timed"
        simulated = str(backend).strip().casefold() in SIMULATORS
        if world is None and goal is None and not simulated:
            raise InputError(
                f"the backend {backend!r} is none of {', '.join(SIMULATORS)}, and a real robot needs a goal: "
                "give it as metres ahead and to the left (--goal)"
            )
        worlds = [
            load_goal_world(each, setup, goal, simulated)
            for each in listed("slalom" if world is None else world)
        ]
        self.task = new_goal_task(setup)
        self.limits = np.array(bounds(setup.robot, timed))
        self.observation_space = gymnasium.spaces.Box(*goal_bounds(setup.robot, timed))
        self._size = len(self.observation_space.low)
        super().__init__(setup.robot, worlds, setup.scale, backend, noise, render_mode, camera)
        if not simulated:
            self._scatter *= 0.0  # a real robot is told where it stands, and that must be the truth

    def start_in(self, world: World) -> Pose:
        return goal_start(world, self.setup)

    def _begin(self, pose: Pose) -> None:
        self.course = course = goal_course(self.world, self.robot.radius)
        self.step_limit = goal_step_limit(self.world, self.setup)
        self._arrived = False
        is_real = self.backend.pose is None
        to_go = (
            sight(course.goals, pose)[1] if is_real else route_length(course.routes, pose.x, pose.y)
        )
        begin_seeking(self.task, pose, self.reading.odometry, to_go)

    def _command(self, first: float, second: float) -> tuple[float, float]:
        return goal_command(self.task, first, second)

    def _observe(self, before: Reading) -> Floats:
        now, observation = self.reading, np.empty(self._size, np.float32)
        observe(
            now.ranges, now.ages, now.speed, before.odometry, now.odometry, self.limits, observation
        )
        observe_goal(self.task, self.course.goals, now.odometry, observation)
        return observation

    def _outcome(self, before: Reading) -> tuple[float, bool]:
        pose, bumped, goals = self.backend.pose, self.reading.bumper, self.course.goals
        if pose is not None:
            reward, is_over = goal_outcome(self.task, self.course, pose, bumped)
            self._arrived = is_over and not bumped
            return reward, is_over
        pose = reckon(self.task, self.reading.odometry)
        self._arrived = has_arrived(self.task, goals, pose, bumped)
        return goal_reward(
            self.task, sight(goals, pose)[1], self._arrived, bumped
        ), self._arrived or bumped

    def _after_move(self) -> dict[str, Any]:
        return super()._after_move() | {"is_success": self._arrived}
