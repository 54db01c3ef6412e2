"""`sonargym/Task-v0`: the env for any task. A backend is stepped, and the task reads the result."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import gymnasium
import numpy as np

from sonargym.arguments import Natural, OneOf, check, checked
from sonargym.compiled import Floats, kernel
from sonargym.envs.checks import checked_action, listed
from sonargym.errors import InputError, SonargymError, choose
from sonargym.plane import Pose
from sonargym.robots.backend import Backend, Reading, Start, make_backend
from sonargym.robots.hardware.address import is_address
from sonargym.robots.simulators.bullet import BulletBackend
from sonargym.tasks.actions import command_for
from sonargym.tasks.catalog import TaskName, task_class
from sonargym.tasks.observation import observe_reading, raw_bounds, reading_bounds
from sonargym.tasks.protocols import Episode, Perception
from sonargym.tasks.task import PerceptionSettings, Task
from sonargym.worlds.catalog import WorldLike
from sonargym.worlds.walls import distance_to_walls

if TYPE_CHECKING:
    from sonargym.envs.viewer import Viewer

START_SCATTER = (0.03, 0.03, math.radians(3.0))  # standard deviations, at the Nomad's scale
RENDER_MODES = ["rgb_array", "human"]
RAW_KINDS = ("ranges", "timed")

RenderMode = Annotated[str, OneOf("render mode (render_mode)", RENDER_MODES)]
Camera = Annotated[str, OneOf("camera", ("top", "3d"))]


class RobotEnv(gymnasium.Env[Floats, Floats]):
    """A robot at any task. `WallFollowingEnv` and `GoalSeekingEnv` specify theirs in full.

    ## Action
    Two float32 in [-1, 1]: the speed or the acceleration, as the task has it, and the turn rate.
    They are shares of the robot's limits. Left is positive.

    ## Observation
    Flat float32: the ranges (m); the speed (m/s); the odometry since the last step, forward (m),
    leftward (m) and turned (rad); if timed, each range's age (s); and the task's own fields.

    ## Arguments
    - `task`: a name, or a `Task` with its settings.
    - `world`: a name, a file, a `World`, or a list to draw from at each reset; by default the
      task's first.
    - `backend`: `"bullet"`, `"bullet-wheels"`, `"kinematic"`, or a real robot.
    - `observation`: `"ranges"`, `"timed"`, or the task's name if it can show its inputs.
    - `perception`: the settings with which those inputs are found; by default the task's.
    - `noise`: False turns off range noise, rounding, odometry error and the start's scatter.
    - `render_mode`: `"rgb_array"` or `"human"`, seen by the `camera` `"top"` or `"3d"`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 12}  # noqa: RUF012

    reading: Reading  # the latest
    episode: Episode  # the task's true state

    @checked
    def __init__(
        self,
        task: Task | TaskName,
        world: WorldLike | Sequence[WorldLike] | None = None,
        *,
        backend: str | Backend = "bullet",
        observation: str = "ranges",
        perception: PerceptionSettings | None = None,
        noise: bool = True,
        render_mode: RenderMode | None = None,
        camera: Camera = "top",
    ) -> None:
        self.metadata = dict(self.metadata)  # the vector envs of older Gymnasiums write to it
        self.task = task = task_class(task).of() if isinstance(task, str) else task
        self.robot = task.robot if noise else task.robot.without_noise()
        self.actuation = task.actuation()
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (2,), np.float32)
        self._choose_observation(observation, perception or task.default_perception)

        self._is_simulated = is_simulated(backend)
        names = listed(task.default_worlds[0] if world is None else world)
        if not names:
            raise InputError("the list of worlds is empty")
        self.worlds = [task.load_world(name, self._is_simulated) for name in names]
        self.world = self.worlds[0]
        # A real robot is told where it stands, and that must be the truth.
        size = task.scale.body if noise and self._is_simulated else 0.0
        self._scatter = np.multiply(START_SCATTER, (size, size, size > 0))

        self.render_mode = render_mode
        self.trail: list[Pose] = []  # the episode's true poses, if it is rendered
        self._camera = camera
        self._viewer: Viewer | None = None
        self._steps: int | None = None
        self.backend = make_backend(backend, self.robot)

    @property
    def setup(self) -> Task:
        """The task with its settings, for `load_agent`."""
        return self.task

    @checked
    def reset(
        self, *, seed: Natural | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Begin an episode. With `options={"pose": (x, y, heading)}`, it begins exactly there.

        Args:
            seed: Of the world's choice, the start and the noise.
            options: "pose" is x and y in metres, and the heading in radians.
        """
        given = _given_pose(options or {})
        super().reset(seed=seed)
        self.world = self.worlds[self.np_random.integers(len(self.worlds))]
        noise_seed = int(self.np_random.integers(2**63))
        if given:
            self.world.require_clearance(given.x, given.y, self.robot.radius, "the pose")
        pose = given or self.task.random_start_in(self.world, self.np_random)
        pose = pose or self._scattered_start()
        start = Start._make((self.world, pose, noise_seed))  # unchecked: vector envs reset in step
        self.reading = self.backend.reset(start)
        self._steps = 0
        self.trail.clear()
        self.episode = self.task.episode(self.world, pose, needs_reward=self._is_simulated)
        self.episode.begin(pose, self.reading.odometry)
        if self.perception:
            self.perception.reset()
        return self._observe(self.reading), self._info(is_success=False)

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Drive for one control period. The action is clamped to [-1, 1]²."""
        if self._steps is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        before = self.reading
        command = command_for(self.actuation, before.speed, *checked_action(action))
        self.reading = now = self.backend.step(*command)
        self._steps += 1
        observation = self._observe(before)
        pose = self.backend.pose
        if pose is None:
            reward, is_success = self.episode.reward_on_robot(now.odometry, now.bumper)
        else:
            reward, is_success = self.episode.reward(pose, now.time, now.bumper)
        terminated = is_success or now.bumper
        truncated = self._steps >= self.episode.step_limit
        return observation, reward, terminated, truncated, self._info(is_success)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if not self.trail:
            raise SonargymError("there is nothing to draw before reset(), or without a simulator")
        if self._viewer is None:
            from sonargym.envs.viewer import Viewer  # it is slow to import

            self._viewer = Viewer(self.robot, self._camera)
        frame = self._viewer.draw(self.world, self.trail, self._bullet)
        if self.render_mode == "rgb_array":
            return frame
        self._viewer.show(frame, 1 / self.metadata["render_fps"])
        return None

    def close(self) -> None:
        self.backend.close()
        if self._viewer is not None:
            self._viewer.close()
            self._viewer = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_viewer": None}  # a copy opens its own

    @property
    def _bullet(self) -> BulletBackend | None:
        return self.backend if isinstance(self.backend, BulletBackend) else None

    def _choose_observation(self, kind: str, settings: PerceptionSettings) -> None:
        task = self.task
        kinds = (*RAW_KINDS, task.name) if task.input_bounds else RAW_KINDS
        kind = choose("observation", kind, kinds)
        self.reading_bounds = reading_bounds(task.robot, is_timed=kind != "ranges")
        bounds = raw_bounds(task, is_timed=kind != "ranges")
        self.raw = bounds[0].copy()  # the latest raw observation
        self.perception = None
        if kind == task.name:
            self.perception = task.perception(settings)
            bounds = np.array(task.input_bounds, np.float32).T
        self.observation_space = gymnasium.spaces.Box(*bounds)
        self._observation_size = bounds.shape[1]

    def _observe(self, before: Reading) -> Floats:
        now = self.reading
        observation = np.empty(self._observation_size, np.float32)
        bounds = self.reading_bounds
        observe_reading(
            now.ranges, now.ages, now.speed, before.odometry, now.odometry, bounds, self.raw
        )
        if self.task.field_bounds:
            self.episode.observe(now.odometry, self.raw)
        present(self.perception, self.raw, observation)
        return observation

    def _info(self, is_success: bool) -> dict[str, Any]:
        """The step's info. This also keeps the picture up to date."""
        reading = self.reading
        info = {
            "ranges": reading.ranges,
            "ages": reading.ages,
            "odometry": np.array(reading.odometry),
            "speed": reading.speed,
            "bumper": reading.bumper,
            "time": reading.time,
        }
        pose = self.backend.pose
        if pose is not None:
            info["pose"] = np.array(pose)
            if self.render_mode is not None:
                self.trail.append(pose)
        if self.task.uses_goals:
            info["is_success"] = is_success
        if self.render_mode == "human":
            self.render()
        return info

    def _scattered_start(self) -> Pose:
        start = self.task.start(self.world)
        if self._overlaps_model(start):
            return start  # for the backend to refuse, whatever the seed
        for _ in range(100):
            pose = Pose(*(start + self._scatter * self.np_random.standard_normal(3)).tolist())
            is_clear = distance_to_walls(self.world.walls, pose.x, pose.y) > self.robot.radius
            if is_clear and not self._overlaps_model(pose):
                return pose
        return start

    def _overlaps_model(self, pose: Pose) -> bool:
        return bool(self._bullet and self._bullet.prop_at(pose))


def is_simulated(backend: str | Backend) -> bool:
    """Whether a backend, or the one of that name, knows the true pose."""
    return not is_address(backend) if isinstance(backend, str) else backend.pose is not None


def _given_pose(options: dict[str, Any]) -> Pose | None:
    options = {choose("reset option", name, ("pose",)): value for name, value in options.items()}
    pose = options.get("pose")
    return None if pose is None else check("pose", pose, Pose)


@kernel
def present(perception: Perception | None, raw: Floats, observation: Floats) -> None:
    """Fill in the observation: the raw one, or with a perception, the first of its inputs."""
    if perception is not None:
        perception.update(raw)
    for index in range(len(observation)):
        observation[index] = raw[index] if perception is None else perception.inputs[index]
