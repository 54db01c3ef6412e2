"""`sonargym/WallFollowing-v0`."""

import math
from collections.abc import Sequence
from typing import Annotated

import gymnasium
import numpy as np

from sonargym.arguments import OneOf, checked
from sonargym.compiled import Floats, kernel
from sonargym.controllers.observation import bounds, observe
from sonargym.controllers.perception.senses import (
    INPUT_HIGH,
    INPUT_LOW,
    PerceptionSettings,
    Senses,
    build_senses,
    forget,
    perceive,
)
from sonargym.controllers.setup import Side, WallSetup
from sonargym.controllers.tasks import Perception
from sonargym.envs.base import Camera, RenderMode, RobotEnv
from sonargym.envs.wall_reward import (
    COLLISION_PENALTY,
    begin_progress,
    new_wall_task,
    wall_command,
    wall_reward,
)
from sonargym.plane import Pose
from sonargym.robots.backend import Backend, Reading, robot_or_default
from sonargym.robots.description import RobotLike
from sonargym.worlds.catalog import WorldLike
from sonargym.worlds.circuit import Circuit, circuits
from sonargym.worlds.starts import facing, follower_start
from sonargym.worlds.world import World

TIME_LIMIT_LAPS = 4


class WallFollowingEnv(RobotEnv):
    """Drive along a wall, fast, at a set distance from it, on sonar and odometry alone.

    ## Action
    Two float32 in [-1, 1]: the acceleration and the turn rate, as shares of the robot's limits.
    Left is positive on either wall. The robot doesn't reverse. A NaN raises `InputError`.

    ## Observation
    Flat float32. For a robot with n sensors (the Nomad has 16: number 0 ahead, counter-clockwise):

    | `observation=` | Index | Value |
    |---|---|---|
    | `"ranges"` | 0 … n-1 | range from each sensor, m; `max_range` if there was no echo |
    | | n | speed, m/s |
    | | n+1, n+2, n+3 | odometry since the last step: forward (m), leftward (m), turn (rad) |
    | `"timed"` | 0 … n+3 | the same |
    | | n+4 … 2n+3 | age of each range, s; 0 unless sensors fire one at a time |
    | `"wall"` | 0 … 3 | RD in [0, 3], DQ in [0, 2], OR in [-45, 45] degrees, LV in [0, 1] |

    `info` has the robot's readings: `ranges` (m) and their `ages` (s), `odometry` since the reset, `speed`,
    `bumper` and `time` (s). It also has, in simulation, the true `pose`.

    ## Reward
    `progress * (1 + closeness) / 2 - 10 * bumped`. Progress is the length of circuit passed for the
    first time, over what top speed covers in a step. Closeness is `1 - error / wall_distance`, and
    at least 0, with the error of docs/evaluation.md. A real robot gets only the penalty.

    ## Start
    At rest at the world's start, off by 3 cm and 3° (standard deviations), and turned round for the
    left wall. `reset(options={"pose": (x, y, heading)})` uses that pose exactly.

    ## End
    Terminated on contact. Truncated after the time of four circuits at top speed.

    ## Arguments
    - `world`: a shipped name, a file, `"generated-N"`, a `World`, or a list to draw from at each reset.
    - `backend`: `"bullet"`, `"bullet-wheels"` or `"kinematic"`.
    - `robot`: a shipped name, a file or a `Robot`; by default `"nomad200"`, except on ROS 2.
    - `side`, `wall_distance` (m from the hull) and `top_speed` (m/s): by default the right, and the robot's own.
    - `observation`: see above. `perception` is how `"wall"` is found: `"cones"`, or the paper's `"lines"`.
      `"cones"` rounds corners and widens passages, so that RD = 1 and OR = 0 is a good course there too.
    - `noise`: False turns off range noise, rounding, odometry error and the start's scatter, but not reflection.
    - `render_mode`: `"rgb_array"` or `"human"`, seen by the `camera` `"top"` or `"3d"`.
    """

    @checked
    def __init__(
        self,
        world: WorldLike | Sequence[WorldLike] = "A",
        *,
        backend: str | Backend = "bullet",
        robot: RobotLike | None = None,
        side: Side = "right",
        wall_distance: float | None = None,
        top_speed: float | None = None,
        observation: Annotated[str, OneOf("observation", ("ranges", "timed", "wall"))] = "ranges",
        perception: Perception = "cones",
        noise: bool = True,
        render_mode: RenderMode | None = None,
        camera: Camera = "top",
    ) -> None:
        robot = robot_or_default(backend, robot, "nomad200")
        self.setup = setup = WallSetup.of(robot, side, wall_distance, top_speed)
        settings = PerceptionSettings(kind=perception)
        self.task = new_wall_task(setup)
        self.limits = np.array(bounds(setup.robot, timed=observation != "ranges"))
        self.raw = self.limits[0].copy()  # the latest observation of ranges and motion
        self.senses = build_senses(setup, settings) if observation == "wall" else None
        low, high = np.array((INPUT_LOW, INPUT_HIGH), np.float32) if self.senses else self.limits
        self.observation_space = gymnasium.spaces.Box(low, high)
        super().__init__(setup.robot, world, setup.scale, backend, noise, render_mode, camera)

    def start_in(self, world: World) -> Pose:
        return wall_start(world, self.setup)

    def _begin(self, pose: Pose) -> None:
        self.circuit = circuits(self.world, self.setup.scale).nearest(pose.x, pose.y)
        self.step_limit = lap_step_limit(self.circuit, self.setup)
        begin_progress(self.task, self.circuit, pose)
        if self.senses:
            forget(self.senses)

    def _command(self, first: float, second: float) -> tuple[float, float]:
        return wall_command(self.task, self.reading.speed, first, second)

    def _observe(self, before: Reading) -> Floats:
        now, observation = self.reading, np.empty(self.observation_space.shape or (), np.float32)
        observe(
            now.ranges, now.ages, now.speed, before.odometry, now.odometry, self.limits, self.raw
        )
        present(self.senses, self.raw, observation)
        return observation

    def _outcome(self, before: Reading) -> tuple[float, bool]:
        pose, bumped = self.backend.pose, self.reading.bumper
        if pose is None:
            return -COLLISION_PENALTY * bumped, bumped
        return wall_reward(self.task, self.world.walls, self.circuit, pose, bumped), bumped


@kernel
def present(senses: Senses | None, raw: Floats, observation: Floats) -> None:
    """Fill in the observation: the raw one, or what the senses make of it. Without them, they aren't compiled."""
    if senses is not None:
        perceive(senses, raw)
    for index in range(len(observation)):
        observation[index] = raw[index] if senses is None else senses.inputs[0, index]


def wall_start(world: World, setup: WallSetup) -> Pose:
    return facing(follower_start(world, setup.robot.radius, setup.offset), setup.side)


def lap_step_limit(circuit: Circuit, setup: WallSetup) -> int:
    return math.ceil(TIME_LIMIT_LAPS * circuit.length / (setup.top_speed * setup.robot.period))
