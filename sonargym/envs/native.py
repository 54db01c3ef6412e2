"""The native vector env: single envs that are reset by their own code, and stepped together by a kernel."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from sonargym.compiled import Floats, Ints, kernel
from sonargym.envs.base import RobotEnv
from sonargym.envs.checked_vector import CheckedVectorEnv
from sonargym.envs.struct_array import StructArray
from sonargym.plane import Pose
from sonargym.robots.simulators.simulation import Simulation, odometry
from sonargym.threads import cores, work_sharing

ENVS_PER_THREAD = 32  # at least; fewer are stepped about as soon as a thread wakes
SHARE = 8  # rows that a thread claims at a time


class Batch(NamedTuple):
    """A row for each sub-env: its action, and what the step made of it. The fields from `ranges` on are infos."""

    actions: Floats
    observations: Floats
    rewards: Floats
    terminated: NDArray[np.bool_]
    steps: Ints
    ranges: Floats
    ages: Floats
    odometry: Floats
    speed: Floats
    bumper: NDArray[np.bool_]
    time: Floats
    pose: Floats
    is_success: NDArray[np.bool_]


def _new_batch(count: int, env: RobotEnv) -> Batch:
    return Batch(
        actions=np.zeros((count, 2)),
        observations=np.zeros((count, *(env.observation_space.shape or ())), np.float32),
        ranges=np.zeros((count, len(env.robot.sonar.sensors))),
        ages=np.zeros((count, len(env.robot.sonar.sensors))),
        odometry=np.zeros((count, 3)),
        pose=np.zeros((count, 3)),
        steps=np.zeros(count, np.int64),
        rewards=np.zeros(count),
        speed=np.zeros(count),
        time=np.zeros(count),
        terminated=np.zeros(count, np.bool_),
        bumper=np.zeros(count, np.bool_),
        is_success=np.zeros(count, np.bool_),
    )


class NativeTask(NamedTuple):
    """A task as the vector env sees it."""

    state: Callable[
        [Any], Any
    ]  # of an env that was just reset: a named tuple of all that `step` works on
    # A kernel over a states's slots and sample, the rows to step, and the count of those that threads have claimed.
    step: Callable[[Ints, Any, Ints, Ints, Batch], None]


@kernel
def report(simulation: Simulation, batch: Batch, row: int) -> None:
    """Fill in what every task says of a step."""
    body = simulation.body
    for sensor in range(len(simulation.ranges)):
        batch.ranges[row, sensor] = simulation.ranges[sensor]
        batch.ages[row, sensor] = simulation.ages[sensor]
    batch.odometry[row, 0], batch.odometry[row, 1], batch.odometry[row, 2] = odometry(body)
    batch.steps[row], batch.time[row] = body.steps, body.time
    batch.speed[row], batch.bumper[row] = body.speed, body.bumper > 0
    batch.pose[row, 0], batch.pose[row, 1], batch.pose[row, 2] = body.x, body.y, body.heading


class NativeVectorEnv(CheckedVectorEnv):
    """Gives what a `SyncVectorEnv` of these `kinematic` envs gives, bit for bit, on all cores."""

    envs: list[RobotEnv]  # type: ignore[assignment]

    def __init__(
        self,
        env_fns: Sequence[Callable[[], RobotEnv]],
        task: NativeTask,
        autoreset_mode: AutoresetMode,
        max_episode_steps: int | None,
    ) -> None:
        super().__init__(env_fns, autoreset_mode=autoreset_mode)
        self._task = task
        self._max_steps = max_episode_steps or np.iinfo(np.int64).max
        self._batch = _new_batch(self.num_envs, self.envs[0])
        self._shelf: StructArray[Any] | None = None
        self._step_limits = np.zeros(self.num_envs, np.int64)
        self._ended = np.zeros(self.num_envs, np.bool_)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        states, self._shelf = (
            self._shelf,
            None,
        )  # a reset that fails half way leaves nothing to step
        observations, infos = super().reset(seed=seed, options=options)
        states = states or StructArray([self._task.state(env) for env in self.envs])
        self._info_keys = [key for key in infos if not key.startswith("_")]
        for row in np.flatnonzero(infos["_time"]).tolist():
            self._begin(
                states, row, observations[row], {key: infos[key][row] for key in self._info_keys}
            )
        self._shelf = states
        return self._batch.observations.copy(), infos

    def step(
        self, actions: Any
    ) -> tuple[Floats, Any, NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        states, ended = self._shelf, np.flatnonzero(self._ended)
        if states is None or (len(ended) and self.autoreset_mode == AutoresetMode.DISABLED):
            raise ResetNeeded("call reset() before step()")
        batch, rows = self._batch, np.flatnonzero(~self._ended)
        np.clip(self._checked_actions(actions, self._ended), -1.0, 1.0, out=batch.actions)
        batch.rewards[ended], batch.terminated[ended] = 0.0, False
        self._advance(states, rows, ended)
        if self.render_mode is not None:
            for row in rows:
                self.envs[row].trail.append(Pose(*batch.pose[row].tolist()))
        truncated = batch.steps >= self._step_limits
        self._ended = batch.terminated | truncated
        finals = (
            self._finish(states)
            if self.autoreset_mode == AutoresetMode.SAME_STEP and self._ended.any()
            else {}
        )
        infos = self._infos(np.ones(self.num_envs, np.bool_)) | finals
        return (
            batch.observations.copy(),
            batch.rewards.copy(),
            batch.terminated.copy(),
            truncated,
            infos,
        )

    def _advance(self, states: StructArray[Any], rows: Ints, ended: Ints) -> None:
        """Step some sub-envs and reset others. Resets hold the GIL, so this thread does them while others step."""
        claimed = np.zeros(1, np.int64)
        step = partial(self._task.step, states.slots, states.sample, rows, claimed, self._batch)
        with work_sharing(step, min(cores(), self.num_envs // ENVS_PER_THREAD) - 1):
            self._restart(states, ended)

    def _restart(self, states: StructArray[Any], rows: Ints) -> None:
        for row in rows.tolist():
            self._begin(states, row, *self.envs[row].reset())

    def _begin(
        self, states: StructArray[Any], row: int, observation: Floats, info: dict[str, Any]
    ) -> None:
        """Take over what a sub-env's reset returned."""
        states[row] = self._task.state(self.envs[row])
        self._batch.observations[row], self._batch.steps[row], self._ended[row] = (
            observation,
            0,
            False,
        )
        self._step_limits[row] = min(self.envs[row].step_limit, self._max_steps)
        for key in self._info_keys:
            getattr(self._batch, key)[row] = info[key]

    def _finish(self, states: StructArray[Any]) -> dict[str, Any]:
        """Reset the sub-envs that just ended; returns the infos that keep their last step."""
        ended, rows = self._ended.copy(), np.flatnonzero(self._ended)
        last = np.full(self.num_envs, None)
        for row in rows:
            last[row] = self._batch.observations[row].copy()
        finals = {
            "final_obs": last,
            "_final_obs": ended,
            "final_info": self._infos(ended),
            "_final_info": ended.copy(),
        }
        self._restart(states, rows)
        return finals

    def _infos(self, present: NDArray[np.bool_]) -> dict[str, Any]:
        infos, absent = {}, np.flatnonzero(~present)
        for key in self._info_keys:
            infos[key], infos[f"_{key}"] = getattr(self._batch, key).copy(), present.copy()
            infos[key][absent] = 0
        return infos
