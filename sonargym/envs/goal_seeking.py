"""`sonargym/GoalSeeking-v0`."""

from collections.abc import Sequence
from typing import Annotated

from sonargym.arguments import OneOf, checked
from sonargym.envs.base import RAW_KINDS, Camera, RenderMode, RobotEnv, is_simulated
from sonargym.errors import InputError
from sonargym.robots.backend import Backend, robot_or_default
from sonargym.robots.description import RobotLike
from sonargym.tasks.goal.task import Goal, GoalSetup
from sonargym.worlds.catalog import WorldLike


class GoalSeekingEnv(RobotEnv):
    """Reach any one of a world's goals without touching anything.

    ## Action
    Two float32 in [-1, 1]: the speed and the turn rate, as shares of the robot's limits. Left is
    positive. The robot doesn't reverse, so a speed of 0 or less stops it. A NaN raises
    `InputError`.

    ## Observation
    Flat float32. For a robot with n sensors (the seeker has 8, from 0 on the right to 7):

    | Index | Value |
    |---|---|
    | 0 … n-1 | range from each sensor, m; `max_range` if there was no echo |
    | n | speed, m/s |
    | n+1, n+2, n+3 | odometry since the last step: forward (m), leftward (m), turn (rad) |
    | n+4 … 2n+3 | only with `observation="timed"`: age of each range, s |
    | last but one | bearing of the nearest goal, rad in [-π, π], left positive |
    | last | its distance, m |

    The goal is placed by odometry from the start, on every backend. The seeker's odometry is
    exact.

    `info` has the robot's readings: `ranges` (m) and their `ages` (s), `odometry` since the reset,
    `speed`, `bumper` and `time` (s). It also has `is_success` and, in simulation, the true `pose`.

    ## Reward
    `progress - 0.05 + 20 * arrived - 10 * bumped`. Progress is how much shorter the way to a goal
    has become, over what top speed covers in a step. In simulation the way leads round the walls;
    on a real robot it is the straight line.

    ## Start
    At rest at the world's start, off by 1.6 cm and 3° (standard deviations, for the seeker).
    `reset(options={"pose": (x, y, heading)})` uses that pose exactly.

    ## End
    Terminated on contact, or within 0.2 m of a goal (scaled with the robot's radius). Truncated
    after the time to cross the world three times at top speed: 300 steps in a world of up to 10 m.

    ## Arguments
    - `world`: a shipped name, a file, `"cluttered-N"`, a `World`, or a list to draw from at each
      reset; by default `"slalom"`. A real robot needs either `goal`, or a world whose start it
      stands on.
    - `goal`: (ahead, left), in metres from the start, in place of the world's goals.
    - `backend`: `"bullet"`, `"kinematic"`, or a real robot.
    - `robot`: a shipped name, a file or a `Robot`; by default `"seeker"`, except on ROS 2.
    - `top_speed` (m/s): by default the robot's own.
    - `observation`: `"ranges"` or `"timed"`.
    - `noise`: False turns off range noise, rounding, odometry error and the start's scatter.
    - `render_mode`: `"rgb_array"` or `"human"`, seen by the `camera` `"top"` or `"3d"`.
    """

    task: GoalSetup

    @checked
    def __init__(
        self,
        world: WorldLike | Sequence[WorldLike] | None = None,
        *,
        goal: Goal | None = None,
        backend: str | Backend = "bullet",
        robot: RobotLike | None = None,
        top_speed: float | None = None,
        observation: Annotated[str, OneOf("observation", RAW_KINDS)] = "ranges",
        noise: bool = True,
        render_mode: RenderMode | None = None,
        camera: Camera = "top",
    ) -> None:
        robot = robot_or_default(backend, robot, "seeker")
        if world is None and goal is None and not is_simulated(backend):
            advice = "give it as metres ahead and to the left (--goal)"
            raise InputError(f"a real robot needs a goal: {advice}")
        super().__init__(
            GoalSetup.of(robot, top_speed, goal),
            world,
            backend=backend,
            observation=observation,
            noise=noise,
            render_mode=render_mode,
            camera=camera,
        )
