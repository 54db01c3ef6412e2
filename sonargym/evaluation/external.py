"""Agents that are no controller of ours: any Python object as an agent, and `random`."""

import inspect
import sysconfig
import traceback
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sonargym.compiled import Floats
from sonargym.errors import InputError
from sonargym.evaluation.time_limit import SECONDS, Hang, TimeLimit
from sonargym.tasks.catalog import task_classes
from sonargym.tasks.observation import MAX_AGE

MAX_MESSAGE = 500  # characters


class RandomAgent:
    """Uniform actions, drawn from `seed` and a run's first observation, so that runs repeat."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self.reset()

    def reset(self) -> None:
        self._rng: np.random.Generator | None = None

    def act(self, observation: Floats) -> Floats:
        if self._rng is None:
            first_observation = np.asarray(observation, np.float32).tobytes()
            self._rng = np.random.default_rng([self._seed, *first_observation])
        return self._rng.uniform(-1, 1, 2).astype(np.float32)


class ExternalAgent:
    """The Agent protocol over a callable, or over an object or class with `act` or `predict`.

    Args:
        policy: A class is called without arguments. A `predict` like Stable-Baselines3's is asked
            to be deterministic, and gets its state back.
    """

    def __init__(self, policy: Any) -> None:
        if inspect.isclass(policy):
            policy = policy()
        self.policy = policy
        self._predicts = not hasattr(policy, "act") and hasattr(policy, "predict")
        self._call = policy.predict if self._predicts else getattr(policy, "act", policy)
        if not callable(self._call):
            raise InputError(
                "an agent is a function, or has `act` or `predict`; "
                f"this is of type {type(policy).__name__}"
            )
        self._keywords = set(inspect.signature(self._call).parameters) if self._predicts else set()
        self._state = None
        self._limit = TimeLimit(getattr(policy, "seconds_to_act", SECONDS))
        self.observation = getattr(policy, "observation", None)
        if not isinstance(self.observation, str):  # it may be the policy's last observation
            self.observation = _kind_of(getattr(policy, "observation_space", None))

    @property
    def origin(self) -> dict[str, object]:
        """What `why_unfinished` reads."""
        return {"unfinished": getattr(self.policy, "unfinished", None)}

    @property
    def interventions(self) -> int:
        count = getattr(self.policy, "interventions", 0)
        return int(count) if isinstance(count, int | np.integer) else 0

    def reset(self) -> None:
        self._state = None
        if hasattr(self.policy, "reset"):
            self._limit.call(self.policy.reset)

    def act(self, observation: Floats) -> ArrayLike:
        offered = {"deterministic": True, "state": self._state}
        keywords = {name: value for name, value in offered.items() if name in self._keywords}
        try:
            action = self._limit.call(self._call, observation, **keywords)
        except ValueError as error:
            shape = getattr(getattr(self.policy, "observation_space", None), "shape", None)
            if not self._predicts or shape in (None, np.shape(observation)):
                raise
            raise InputError(
                f"it was made for observations of shape {shape}, not {np.shape(observation)}; "
                "give the --task and --robot that it was trained with"
            ) from error
        if self._predicts and isinstance(action, tuple) and len(action) == 2 and np.ndim(action[0]):
            action, self._state = action
        return action


def blame(error: BaseException) -> str:
    """A message for an agent's `error`, with the last place in its author's own code, if any."""
    if isinstance(error, SystemExit):
        cause = f"it exited with {error!r}"
    elif isinstance(error, InputError | Hang):
        cause = str(error)
    else:
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    message = _last_own_line(error) + cause[:MAX_MESSAGE]
    return message.encode(errors="replace").decode()


def _last_own_line(error: BaseException) -> str:
    """The last place in the traceback that is outside sonargym and the installed libraries."""
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    libraries.append(str(Path(__file__).parents[1]))
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_absolute() and not any(map(path.is_relative_to, libraries)):
            return f"{frame.filename}: line {frame.lineno}: "
    return ""


def _kind_of(space: Any) -> str:
    """The kind of observation that a policy was trained on, going by its observation space."""
    high = np.ravel(getattr(space, "high", [0])).astype(np.float32)
    for task in task_classes():
        if len(high) == len(task.input_bounds):
            return task.name
    return "timed" if _has_ages(high) else "ranges"


def _has_ages(high: Floats) -> bool:
    """Whether the upper bounds have an age after the turn. A goal's bearing is also bound by π."""
    is_turn = high[:-1] == np.float32(np.pi)
    is_next_an_age = high[1:] == MAX_AGE
    return bool((is_turn & is_next_an_age).any())
