"""Agents from elsewhere: `module:name`, `file.py:name` and `sb3:ppo:model.zip`; and `random`.

Each of these forms runs its author's code, since a Stable-Baselines3 model holds pickles.
"""

import hashlib
import inspect
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, util
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sonargym.compiled import Floats
from sonargym.controllers.observation import MAX_AGE
from sonargym.controllers.time_limit import SECONDS, Hang, TimeLimit
from sonargym.errors import InputError, choose

SB3_ALGORITHMS = ("a2c", "ddpg", "ppo", "sac", "td3")
WALL_INPUTS = 4
MAX_MESSAGE = 500  # characters


class RandomAgent:
    """Uniform actions. A run's stream comes from its first observation, and so from the env's seed alone."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self.reset()

    def reset(self) -> None:
        self._rng: np.random.Generator | None = None

    def act(self, observation: Floats) -> Floats:
        if self._rng is None:
            self._rng = np.random.default_rng([self._seed, *np.asarray(observation, np.float32).tobytes()])
        return self._rng.uniform(-1, 1, 2).astype(np.float32)


class ForeignAgent:
    """The Agent protocol over a callable, or over an object or class with `act` or `predict`.

    `predict` may be like Stable-Baselines3's: it is asked to be deterministic, and gets its state back.
    """

    def __init__(self, policy: Any) -> None:
        self.policy = policy = policy() if inspect.isclass(policy) else policy
        self._predicts = not hasattr(policy, "act") and hasattr(policy, "predict")
        self._call = policy.predict if self._predicts else getattr(policy, "act", policy)
        if not callable(self._call):
            raise InputError(
                f"an agent is a function, or has `act` or `predict`; this is of type {type(policy).__name__}"
            )
        self._keywords = set(inspect.signature(self._call).parameters) if self._predicts else set()
        self._state = None
        self._limit = TimeLimit(getattr(policy, "seconds_to_act", SECONDS))
        self.observation = getattr(policy, "observation", None)
        if not isinstance(self.observation, str):  # some keep their last observation under that name
            self.observation = _kind_of(getattr(policy, "observation_space", None))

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
        action = self._limit.call(
            self._call, observation, **{name: offered[name] for name in self._keywords & offered.keys()}
        )
        if self._predicts and isinstance(action, tuple) and len(action) == 2 and np.ndim(action[0]):
            action, self._state = action
        return action


def is_foreign(name: object) -> bool:
    """Whether `load_foreign` is the one to load, or to refuse, what goes by that name."""
    if not isinstance(name, str):
        return False
    return _is_random(name) or name.endswith((".py", ".zip")) or (":" in name and not os.path.lexists(name))


def foreign_name(name: str) -> str:
    """A short name for tables: the object's, or the model file's."""
    if _is_sb3(name):
        return Path(name.split(":", 2)[-1]).name.removesuffix(".zip")
    return "random" if _is_random(name) else name.rpartition(":")[2]


def load_foreign(name: str) -> RandomAgent | ForeignAgent:
    """A new agent for `random`, `module:name`, `file.py:name` or `sb3:ALGORITHM:model.zip`."""
    if _is_random(name):
        return RandomAgent()
    with _blaming(name):
        return ForeignAgent(_sb3_model(name) if _is_sb3(name) else _python_object(name))


def _is_random(name: str) -> bool:
    return name.strip().casefold() == "random"


def _is_sb3(name: str) -> bool:
    return name.casefold().startswith("sb3:")


def blame(error: BaseException) -> str:
    """What an agent did wrong, after the last place in its author's own code, if there is one."""
    libraries = [str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))]
    places = [
        f"{frame.filename}: line {frame.lineno}: "
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_absolute() and not any(map(Path(frame.filename).is_relative_to, libraries))
    ]
    if isinstance(error, SystemExit):
        cause = f"it exited with {error!r}"
    else:
        cause = (
            str(error)
            if isinstance(error, InputError | Hang)
            else f"{type(error).__name__}: {error}".removesuffix(": ")
        )
    return "".join([*places[-1:], cause[:MAX_MESSAGE]]).encode(errors="replace").decode()


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Turn whatever loading raises into an `InputError`, with the last place in the author's code."""
    try:
        yield
    except InputError as error:
        raise InputError(f"agent {name!r}: {error}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"agent {name!r}: {blame(error)}") from error


def _python_object(name: str) -> Any:
    source, _, attribute = name.rpartition(":")
    if name.endswith(".zip"):
        raise InputError(f"name its algorithm, as in sb3:ppo:{name}")
    if not source or not attribute or name.endswith(".py"):
        raise InputError("name the function, class or object too, as in file.py:name or module:name")
    if source.endswith(".py"):
        module = _run_file(Path(source).expanduser())
    else:
        _look_in(Path.cwd())
        module = import_module(source)
    try:
        return attrgetter(attribute)(module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise InputError(
            f"{source} has no {attribute!r}; it defines {', '.join(own) or 'no function or class'}"
        ) from None


def _run_file(path: Path) -> ModuleType:
    """The file as a module of a name that hides no other. It can import the files beside it."""
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    path = path.resolve()
    _look_in(path.parent)
    spec = util.spec_from_file_location(f"sonargym_agent_{hashlib.sha256(bytes(path)).hexdigest()[:12]}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _sb3_model(name: str) -> Any:
    _, algorithm, file = [*name.split(":", 2), ""][:3]
    if not file:
        raise InputError("name the algorithm and the file, as in sb3:ppo:model.zip")
    algorithm, path = choose("algorithm", algorithm, SB3_ALGORITHMS).upper(), Path(file).expanduser()
    path = path if path.is_file() else Path(f"{path}.zip")
    if not path.is_file():
        raise InputError(f"there is no file {file}")
    if util.find_spec("stable_baselines3") is None:
        raise InputError("Stable-Baselines3 is not installed; in sonargym's folder, run: pip install '.[rl]'")
    try:
        with path.open("rb") as stream:
            return getattr(import_module("stable_baselines3"), algorithm).load(stream, device="cpu")
    except Exception as error:
        raise InputError(f"{path} is not a model saved by {algorithm} ({type(error).__name__}: {error})") from error


def _kind_of(space: Any) -> str:
    """The kind of observation that a policy was trained on, going by its observation space."""
    high = np.ravel(getattr(space, "high", [0])).astype(np.float32)
    return "wall" if len(high) == WALL_INPUTS else "timed" if _has_ages(high) else "ranges"


def _has_ages(high: Floats) -> bool:
    """Whether ages follow the turn, whose bound is π. A goal's bearing, with the same bound, may come after them."""
    return bool(((high[:-1] == np.float32(np.pi)) & (high[1:] == MAX_AGE)).any())
