"""The loop that every task shares: a backend is reset and stepped, and the task reads the result."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any

import gymnasium
import numpy as np

from sonargym.arguments import Natural, OneOf, check, checked
from sonargym.compiled import Floats
from sonargym.errors import InputError, SonargymError, choose
from sonargym.plane import Pose
from sonargym.robots.backend import Backend, Reading, Start, make_backend
from sonargym.robots.description import Robot
from sonargym.robots.simulators.bullet import BulletBackend
from sonargym.worlds.catalog import WorldLike, load_world
from sonargym.worlds.circuit import Scale
from sonargym.worlds.walls import distance_to_walls
from sonargym.worlds.world import World

START_SCATTER = (0.03, 0.03, math.radians(3.0))  # standard deviations, at the Nomad's scale
RENDER_MODES = ["rgb_array", "human"]
_NOT_PAIRS = (set, frozenset, dict, bytes)  # although they can unpack into two numbers
_FLAGS = (bool, np.bool_)

RenderMode = Annotated[str, OneOf("render mode (render_mode)", RENDER_MODES)]
Camera = Annotated[str, OneOf("camera", ("top", "3d"))]


class RobotEnv(gymnasium.Env[Floats, Floats], ABC):
    """A task says how an episode starts, what an action means, what is seen and what is rewarded."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 12}  # noqa: RUF012

    reading: Reading  # the latest
    step_limit: int  # the episode is truncated after this many steps

    def __init__(
        self,
        robot: Robot,
        world: WorldLike | Sequence[WorldLike],
        scale: Scale,
        backend: str | Backend,
        noise: bool,
        render_mode: str | None,
        camera: str,
    ) -> None:
        self.metadata = dict(self.metadata)  # the vector envs of older Gymnasiums write to it
        names = listed(world)
        if not names:
            raise InputError("the list of worlds is empty")
        self.worlds = [load_world(name, scale) for name in names]
        self.world = self.worlds[0]
        self.robot = robot if noise else robot.without_noise()
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (2,), np.float32)
        self.render_mode = render_mode
        self._camera = camera
        self._scatter = np.multiply(START_SCATTER, (scale.body, scale.body, 1.0)) * noise
        self._viewer: Any = None
        self.trail: list[Pose] = []  # the episode's true poses, if it is rendered
        self._steps: int | None = None
        for each in self.worlds:
            each.require_room(*self.start_in(each)[:2], robot.radius, "the start")
        self.backend = make_backend(backend, self.robot)

    @abstractmethod
    def start_in(self, world: World) -> Pose:
        """The start, before its scatter."""

    @abstractmethod
    def _begin(self, pose: Pose) -> None:
        """Forget the last episode, and set `step_limit`."""

    @abstractmethod
    def _command(self, first: float, second: float) -> tuple[float, float]:
        """The speed (m/s) and turn rate (rad/s) that an action asks for."""

    @abstractmethod
    def _observe(self, before: Reading) -> Floats:
        """The observation for `self.reading`, given the reading before it."""

    @abstractmethod
    def _outcome(self, before: Reading) -> tuple[float, bool]:
        """The reward of the step, and whether the episode is over."""

    @checked
    def reset(
        self, *, seed: Natural | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        options = {
            choose("reset option", name, ("pose",)): value
            for name, value in (options or {}).items()
        }
        given = options.get("pose")
        if given is not None:
            given = check("pose", given, Pose)
        super().reset(seed=seed)
        self.world = self.worlds[self.np_random.integers(len(self.worlds))]
        noise_seed = int(self.np_random.integers(2**63))
        if given:
            self.world.require_room(given.x, given.y, self.robot.radius, "the pose")
        pose = given or self._scattered_start()
        start = Start._make((self.world, pose, noise_seed))  # unchecked: vector envs reset in step
        self.reading = self.backend.reset(start)
        self._steps = 0
        self.trail.clear()
        self._begin(pose)
        return self._observe(self.reading), self._after_move()

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if self._steps is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        before = self.reading
        self.reading = self.backend.step(*self._command(*checked_action(action)))
        self._steps += 1
        observation = self._observe(before)
        reward, terminated = self._outcome(before)
        return observation, reward, terminated, self._steps >= self.step_limit, self._after_move()

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if not self.trail:
            raise SonargymError("there is nothing to draw before reset(), or without a simulator")
        if self._viewer is None:
            from sonargym.envs.viewer import Viewer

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

    def _after_move(self) -> dict[str, Any]:
        """Keep the picture up to date, and return the step's info."""
        reading, pose = self.reading, self.backend.pose
        info = {
            "ranges": reading.ranges,
            "ages": reading.ages,
            "odometry": np.array(reading.odometry),
            "speed": reading.speed,
            "bumper": reading.bumper,
            "time": reading.time,
        }
        if pose is not None:
            info["pose"] = np.array(pose)
            if self.render_mode is not None:
                self.trail.append(pose)
        if self.render_mode == "human":
            self.render()
        return info

    def _scattered_start(self) -> Pose:
        start = self.start_in(self.world)
        if self._overlaps_model(start):
            return start  # for the backend to refuse, whatever the seed
        for _ in range(100):
            pose = Pose(*self.np_random.normal(start, self._scatter).tolist())
            is_clear = distance_to_walls(self.world.walls, pose.x, pose.y) > self.robot.radius
            if is_clear and not self._overlaps_model(pose):
                return pose
        return start

    def _overlaps_model(self, pose: Pose) -> bool:
        return bool(self._bullet and self._bullet.prop_at(pose))


def listed(given: Any) -> list[Any]:
    """A list, from a sequence or from one thing. A string is one thing."""
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]


def checked_action(action: Any) -> tuple[float, float]:
    """An action as two finite numbers, clamped to [-1, 1]."""
    try:
        first, second = action.tolist() if hasattr(action, "tolist") else action
        has_flag = isinstance(first, _FLAGS) or isinstance(second, _FLAGS)
        if has_flag or isinstance(action, _NOT_PAIRS):
            raise TypeError
        is_finite = math.isfinite(first) and math.isfinite(second)
    except (TypeError, ValueError):
        raise InputError(f"an action is two numbers, not {action!r:.80}") from None
    if not is_finite:
        raise InputError(f"the action ({first}, {second}) holds a NaN or an infinity")
    return min(max(float(first), -1.0), 1.0), min(max(float(second), -1.0), 1.0)
