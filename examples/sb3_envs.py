"""A Gymnasium vector env behind Stable-Baselines3's own vector interface."""

import math
from typing import Any

import numpy as np
from gymnasium import Env, Wrapper
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn


class Sb3Envs(VecEnv):
    """Its infos hold only what the learners read.

    Args:
        envs: Made with `autoreset_mode="SameStep"`.
        patience: An episode that has earned nothing for this many steps is terminated.
    """

    def __init__(self, envs: SyncVectorEnv, patience: float = math.inf) -> None:
        if envs.autoreset_mode != AutoresetMode.SAME_STEP:
            raise ValueError(
                'Stable-Baselines3 needs envs that were made with autoreset_mode="SameStep"'
            )
        self.envs = envs
        self._patience = patience
        self._idle_steps = np.zeros(envs.num_envs, int)  # since the last reward
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> np.ndarray:
        observations, _ = self.envs.reset(seed=self._seeds)
        self._reset_seeds()
        self._idle_steps[:] = 0
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, infos = self.envs.step(self._actions)
        ended = terminated | truncated
        env_infos: list[dict[str, Any]] = [{} for _ in ended]
        for row in np.flatnonzero(ended):
            env_infos[row] = _final_info(infos["final_obs"][row], not terminated[row])
        self._idle_steps = np.where(ended | (rewards > 0), 0, self._idle_steps + 1)
        given_up = self._idle_steps >= self._patience
        if given_up.any():
            for row in np.flatnonzero(given_up):
                env_infos[row] = _final_info(observations[row], is_truncated=False)
            observations, _ = self.envs.reset(options={"reset_mask": given_up})
            self._idle_steps[given_up] = 0
        return observations, rewards, ended | given_up, env_infos

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [env.get_wrapper_attr(attr_name) for env in self._selected(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for env in self._selected(indices):
            env.set_wrapper_attr(attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(
        self, wrapper_class: type[Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [isinstance(env, wrapper_class) for env in self._selected(indices)]

    def _selected(self, indices: VecEnvIndices) -> list[Env]:
        return [self.envs.envs[row] for row in self._get_indices(indices)]


def _final_info(observation: np.ndarray, is_truncated: bool) -> dict[str, Any]:
    return {"terminal_observation": observation, "TimeLimit.truncated": is_truncated}
