"""Following a wall for a set time, where a lap is ambiguous: in real buildings, or from a random start."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Record, kernel
from sonargym.controllers.setup import WallSetup
from sonargym.envs.base import RobotEnv
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.envs.wall_reward import new_wall_task
from sonargym.errors import InputError
from sonargym.evaluation.laps import COLLISION, COMPLETED, RUNNING, STALL, TIMEOUT, has_stalled
from sonargym.evaluation.wall_trial import WallTrial
from sonargym.plane import Pose, length, wrap
from sonargym.worlds.walls import Walls, nearest
from sonargym.worlds.world import World

MIN_SHARE_NEAR, MIN_SHARE_NEW = 0.8, 0.5
ALONG_COSINE = math.cos(
    math.pi / 4
)  # the robot passes along a wall that is within 45° of straight to its side
# Metres, at the Nomad's scale:
SAME_WALL = 0.15  # a point of wall this near to one that was passed is not new,
RECENT = 3.0  # unless that was within this much driving, as when going round a corner
SAME_PLACE = 0.5  # the circuit closes this near to an earlier place, with about the same heading
FREE_MARGIN = 0.05  # a random start is at least this far from any wall


class Following(NamedTuple):
    near: float  # the share of the time that was spent within two wall distances of a wall on its side
    new: float  # the share of the distance that was along new wall, until the circuit closed


@kernel
def measure_following(
    task: Record, walls: Walls, poses: Floats, scale: float, passed: Floats
) -> Following:
    """`passed` is scratch, as large as `poses`: for each, the point of wall beside it and the distance driven."""
    near = new = driven = until_closed = 0.0
    is_closed = False
    for step in range(len(poses)):
        x, y, heading = poses[step, 0], poses[step, 1], poses[step, 2]
        stride = length(x - poses[max(step - 1, 0), 0], y - poses[max(step - 1, 0), 1])
        driven += stride
        dx, dy = nearest(
            walls, x, y, task.mirror * math.sin(heading), -task.mirror * math.cos(heading)
        )
        is_new = is_near = length(dx, dy) - task.radius <= 2.0 * task.wall_distance
        near += is_near
        is_new &= abs(dx * math.cos(heading) + dy * math.sin(heading)) < ALONG_COSINE * length(
            dx, dy
        )
        passed[step, 0], passed[step, 1], passed[step, 2] = (
            x + dx if is_near else math.inf,
            y + dy,
            driven,
        )
        for earlier in range(0 if is_closed or not is_near else step):
            if driven - passed[earlier, 2] < RECENT * scale:
                break
            if length(x + dx - passed[earlier, 0], y + dy - passed[earlier, 1]) < SAME_WALL * scale:
                is_new = False
                is_same_place = (
                    length(x - poses[earlier, 0], y - poses[earlier, 1]) < SAME_PLACE * scale
                )
                is_closed |= (
                    is_same_place and abs(wrap(heading - poses[earlier, 2])) < 0.25 * math.pi
                )
        if not is_closed:
            until_closed += stride
            new += stride * is_new
    return Following(near / len(poses), new / max(until_closed, 1e-9))


def follows_wall(setup: WallSetup, world: World, poses: Floats) -> bool:
    """Whether a run's poses, a row for each control period, count as following the wall."""
    near, new = measure_following(
        new_wall_task(setup), world.walls, poses, setup.scale.reach, np.empty_like(poses)
    )
    return near >= MIN_SHARE_NEAR and new >= MIN_SHARE_NEW


class FollowingTrial(WallTrial):
    """A run is completed if the robot follows the wall for `seconds`; if it doesn't follow, that is a time-out."""

    def __init__(self, setup: WallSetup, seconds: float, random_start: bool) -> None:
        super().__init__(setup)
        self.seconds, self.random_start = seconds, random_start

    def settings(self) -> dict[str, object]:
        return super().settings() | {"seconds": self.seconds, "random_start": self.random_start}

    def env(self, world: World, backend: str, observation: str) -> RobotEnv:
        kind = _RandomStartEnv if self.random_start else WallFollowingEnv
        return kind(world, backend=backend, observation=observation, **vars(self.setup))

    def referee(self, env: RobotEnv) -> Callable[[Pose, bool], int]:
        setup, steps = self.setup, itertools.count(1)
        poses = np.empty((max(round(self.seconds / setup.robot.period), 1) + 1, 3))
        poses[0] = env.backend.pose or env.start_in(env.world)

        def judge(pose: Pose, bumped: bool) -> int:
            poses[step := next(steps)] = pose
            if bumped:
                return COLLISION
            if has_stalled(poses, step, setup.robot.period, setup.scale.reach):
                return STALL
            if step + 1 < len(poses):
                return RUNNING
            return COMPLETED if follows_wall(setup, env.world, poses) else TIMEOUT

        return judge


class _RandomStartEnv(WallFollowingEnv):
    def _scattered_start(self) -> Pose:
        """Any pose with room for the robot."""
        left, bottom, right, top = self.world.free_space.bounds
        least = self.robot.radius + FREE_MARGIN * self.setup.scale.body
        for _ in range(100_000):
            pose = Pose(
                *self.np_random.uniform((left, bottom, -math.pi), (right, top, math.pi)).tolist()
            )
            if self.world.clearance(pose.x, pose.y) >= least:
                return pose
        raise InputError(f"world {self.world.name!r} has too little free space for a random start")
