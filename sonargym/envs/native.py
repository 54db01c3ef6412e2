"""The native vector env: single envs that their own code resets, and one kernel steps together."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from sonargym.compiled import Flags, Floats, Ints
from sonargym.envs.base import RobotEnv
from sonargym.envs.batch import EnvState, new_batch, state_of, step_rows
from sonargym.envs.checked_vector import CheckedVectorEnv
from sonargym.envs.struct_array import StructArray
from sonargym.plane import Pose
from sonargym.threads import cores, work_sharing

ENVS_PER_THREAD = 32  # at least; fewer are stepped about as soon as a thread wakes

Info = dict[str, Any]
States = StructArray[EnvState]


class NativeVectorEnv(CheckedVectorEnv):
    """Gives what a `SyncVectorEnv` of these `kinematic` envs gives, bit for bit, on all cores."""

    envs: list[RobotEnv]  # type: ignore[assignment]

    def __init__(
        self,
        env_fns: Sequence[Callable[[], RobotEnv]],
        autoreset_mode: AutoresetMode,
        max_episode_steps: int | None,
    ) -> None:
        super().__init__(env_fns, autoreset_mode=autoreset_mode)
        self._max_steps = max_episode_steps or np.iinfo(np.int64).max
        self._batch = new_batch(self.num_envs, self.envs[0])
        self._states: States | None = None
        self._step_limits = np.zeros(self.num_envs, np.int64)
        self._ended = np.zeros(self.num_envs, np.bool_)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Floats, Info]:
        states = self._states
        self._states = None  # a reset that fails half way leaves nothing to step
        observations, infos = super().reset(seed=seed, options=options)
        states = states or StructArray(list(map(state_of, self.envs)))
        self._info_keys = [key for key in infos if not key.startswith("_")]
        for row in np.flatnonzero(infos["_time"]).tolist():
            info = {key: infos[key][row] for key in self._info_keys}
            self._begin(states, row, observations[row], info)
        self._states = states
        return self._batch.observations.copy(), infos

    def step(self, actions: Any) -> tuple[Floats, Any, Flags, Flags, Info]:
        states = self._states
        ended = np.flatnonzero(self._ended)
        if states is None or (len(ended) and self.autoreset_mode == AutoresetMode.DISABLED):
            raise ResetNeeded("call reset() before step()")
        batch = self._batch
        rows = np.flatnonzero(~self._ended)
        np.clip(self._checked_actions(actions, self._ended), -1.0, 1.0, out=batch.actions)
        batch.rewards[ended] = 0.0
        batch.terminated[ended] = False
        self._advance(states, rows, ended)
        if self.render_mode is not None:
            for row in rows:
                self.envs[row].trail.append(Pose(*batch.pose[row].tolist()))
        truncated = batch.steps >= self._step_limits
        self._ended = batch.terminated | truncated
        finals = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and self._ended.any():
            finals = self._finish(states)
        infos = self._infos(np.ones(self.num_envs, np.bool_)) | finals
        observations = batch.observations.copy()
        return observations, batch.rewards.copy(), batch.terminated.copy(), truncated, infos

    def _advance(self, states: States, rows: Ints, ended: Ints) -> None:
        """Step `rows` and reset `ended`. Resets hold the GIL, so other threads step meanwhile."""
        claimed = np.zeros(1, np.int64)
        step = partial(step_rows, states.slots, states.sample, rows, claimed, self._batch)
        with work_sharing(step, min(cores(), self.num_envs // ENVS_PER_THREAD) - 1):
            self._restart(states, ended)

    def _restart(self, states: States, rows: Ints) -> None:
        for row in rows.tolist():
            self._begin(states, row, *self.envs[row].reset())

    def _begin(self, states: States, row: int, observation: Floats, info: Info) -> None:
        """Take over what a sub-env's reset returned."""
        env = self.envs[row]
        states[row] = state_of(env)
        self._batch.observations[row] = observation
        self._batch.steps[row] = 0
        self._ended[row] = False
        self._step_limits[row] = min(env.episode.step_limit, self._max_steps)
        for key in self._info_keys:
            getattr(self._batch, key)[row] = info[key]

    def _finish(self, states: States) -> Info:
        """Reset the sub-envs that just ended; returns the infos that keep their last step."""
        ended = self._ended.copy()
        rows = np.flatnonzero(ended)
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

    def _infos(self, is_present: Flags) -> Info:
        infos = {}
        absent = np.flatnonzero(~is_present)
        for key in self._info_keys:
            infos[key] = getattr(self._batch, key).copy()
            infos[key][absent] = 0
            infos[f"_{key}"] = is_present.copy()
        return infos
