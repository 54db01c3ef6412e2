"""Stable-Baselines3 has a vector interface of its own; this puts a Gymnasium vector env behind it."""

import math
from typing import Any

import numpy as np
from gymnasium import Wrapper
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn


class Sb3Envs(VecEnv):
    """Takes envs that were made with `autoreset_mode="SameStep"`. Infos hold only what the learners read.

    An episode that has earned nothing for `patience` steps is terminated.
    """

    def __init__(self, envs: SyncVectorEnv, patience: float = math.inf) -> None:
        if envs.autoreset_mode != AutoresetMode.SAME_STEP:
            raise ValueError(
                'Stable-Baselines3 needs envs that were made with autoreset_mode="SameStep"'
            )
        self.envs, self._patience = envs, patience
        self._unpaid = np.zeros(envs.num_envs, int)  # steps since the last reward
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> np.ndarray:
        observations, _ = self.envs.reset(seed=self._seeds)
        self._reset_seeds()
        self._unpaid[:] = 0
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, infos = self.envs.step(self._actions)
        ended = terminated | truncated
        each: list[dict[str, Any]] = [{} for _ in ended]
        for row in np.flatnonzero(ended):
            each[row] = {
                "terminal_observation": infos["final_obs"][row],
                "TimeLimit.truncated": not terminated[row],
            }
        self._unpaid = np.where(ended | (rewards > 0), 0, self._unpaid + 1)
        if (given_up := self._unpaid >= self._patience).any():
            for row in np.flatnonzero(given_up):
                each[row] = {
                    "terminal_observation": observations[row],
                    "TimeLimit.truncated": False,
                }
            observations, _ = self.envs.reset(options={"reset_mask": given_up})
            self._unpaid[given_up] = 0
        return observations, rewards, ended | given_up, each

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [
            self.envs.envs[row].get_wrapper_attr(attr_name) for row in self._get_indices(indices)
        ]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for row in self._get_indices(indices):
            self.envs.envs[row].set_wrapper_attr(attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(
        self, wrapper_class: type[Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [
            isinstance(self.envs.envs[row], wrapper_class) for row in self._get_indices(indices)
        ]
