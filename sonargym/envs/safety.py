"""The safety filter as a Gymnasium wrapper, for one env or a vector of them."""

import math
from typing import Any, NamedTuple, SupportsFloat, overload

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import VectorEnv, VectorWrapper
from numpy.typing import NDArray

from sonargym.arguments import checked
from sonargym.compiled import Floats, Ints, kernel
from sonargym.controllers.safety import (
    ActionFilter,
    build_action_filter,
    filter_action,
    reset_filter,
)
from sonargym.envs.base import RobotEnv
from sonargym.envs.checked_vector import action_rows
from sonargym.envs.checks import checked_action
from sonargym.envs.struct_array import StructArray
from sonargym.errors import InputError
from sonargym.numba_internals import load_struct
from sonargym.plane import Pose, clip, step_between
from sonargym.robots.scan import take_scan
from sonargym.tasks.task import Task

Env = gymnasium.Env[Any, Any]
Info = dict[str, Any]


class _Readings(NamedTuple):
    """The robot's own readings, with a row for each env. The filter sees no other info."""

    ranges: Floats  # m, for each sensor
    ages: Floats  # s since each sensor fired
    odometry: Floats  # x, y (m) and heading (rad)
    speed: Floats  # m/s
    time: Floats  # s since the reset


@overload
def with_safety(env: VectorEnv[Any, Any, Any]) -> "SafeVectorEnv": ...
@overload
def with_safety(env: Env) -> "SafeEnv": ...
@checked
def with_safety(env: gymnasium.Env | VectorEnv) -> "SafeEnv | SafeVectorEnv":
    """An env or a vector env of ours, in which every action passes the safety filter.

    After each step, `info["filtered"]` says whether the filter changed the action. Put it inside
    any wrapper that changes or repeats actions.

    Args:
        env: What `gymnasium.make` or `gymnasium.make_vec` gave.
    """
    return SafeVectorEnv(env) if isinstance(env, VectorEnv) else SafeEnv(env)


class SafeEnv(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """One env behind the safety filter. Make it with `with_safety`."""

    def __init__(self, env: Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        if not isinstance(env.unwrapped, RobotEnv):
            raise InputError(f"the safety filter needs one of sonargym's envs, not {env.unwrapped}")
        self._filters = _Filters(env.get_wrapper_attr("task"), 1)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._filters.keep_readings(info)
        return observation, info | {"filtered": False}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        actions = np.array([checked_action(action)])
        (is_filtered,) = self._filters.apply(actions).tolist()
        observation, reward, terminated, truncated, info = self.env.step(actions[0])
        self._filters.keep_readings(info)
        return observation, reward, terminated, truncated, info | {"filtered": is_filtered}


class SafeVectorEnv(VectorWrapper):
    """A vector env with a safety filter for each sub-env. Make it with `with_safety`."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        try:
            task = env.unwrapped.get_attr("task")[0]  # type: ignore[attr-defined]
        except AttributeError:
            raise InputError(
                f"the safety filter needs a vector of sonargym's envs, not {env}"
            ) from None
        self._filters = _Filters(task, env.num_envs)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Any, Info]:
        observations, infos = self.env.reset(seed=seed, options=options)
        self._filters.keep_readings(infos, infos["_time"])
        return observations, infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        actions = action_rows(actions, self.num_envs).copy()
        is_filtered = self._filters.apply(actions)
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        self._filters.keep_readings(infos)
        infos |= {"filtered": is_filtered, "_filtered": np.ones(self.num_envs, np.bool_)}
        return observations, rewards, terminated, truncated, infos


class _Filters:
    """A filter for each of some envs, and the readings that it has yet to take in."""

    def __init__(self, task: Task, count: int) -> None:
        self._filters = StructArray([build_action_filter(task) for _ in range(count)])
        sensors = len(task.robot.sonar.sensors)
        self._readings = _Readings(
            ranges=np.zeros((count, sensors)),
            ages=np.zeros((count, sensors)),
            odometry=np.zeros((count, 3)),
            speed=np.zeros(count),
            time=np.zeros(count),
        )
        self._last_odometry = np.zeros((count, 3))
        self._has_readings = False

    def keep_readings(self, info: Info, rows: NDArray[np.bool_] | None = None) -> None:
        """Keep the readings of all the envs, or of those rows."""
        for name, kept in zip(_Readings._fields, self._readings, strict=True):
            if rows is None:
                kept[...] = info[name]
            else:
                kept[rows] = info[name][rows]
        self._has_readings = True

    def apply(self, actions: Floats) -> NDArray[np.bool_]:
        """Change the actions, a row for each env, in place; returns which of them changed."""
        if not self._has_readings:
            raise ResetNeeded("call reset() before step()")
        is_changed = np.zeros(len(actions), np.bool_)
        slots = self._filters.slots
        sample = self._filters.sample
        _filter_all(slots, sample, self._readings, self._last_odometry, actions, is_changed)
        return is_changed


@kernel
def _filter_all(
    slots: Ints,
    sample: ActionFilter,
    readings: _Readings,
    last_odometry: Floats,
    actions: Floats,
    is_changed: NDArray[np.bool_],
) -> None:
    ranges, ages, odometry, speed, time = readings
    for row in range(len(actions)):
        action_filter = load_struct(slots[row], sample)
        scan = action_filter.safety.memory.scan
        now = Pose(odometry[row, 0], odometry[row, 1], odometry[row, 2])
        before = now
        if time[row] == 0.0:  # an episode begins
            reset_filter(action_filter)
        else:
            before = Pose(last_odometry[row, 0], last_odometry[row, 1], last_odometry[row, 2])
        last_odometry[row, 0], last_odometry[row, 1], last_odometry[row, 2] = now
        step = step_between(before, now)
        take_scan(scan, ranges[row], ages[row], step, speed[row])
        if math.isfinite(actions[row, 0] + actions[row, 1]):  # or else the env refuses it
            asked = clip(actions[row, 0], -1.0, 1.0), clip(actions[row, 1], -1.0, 1.0)
            taken = filter_action(action_filter, *asked)
            actions[row, 0], actions[row, 1] = taken
            is_changed[row] = taken != asked
