"""Loading agents from elsewhere by name: `module:name`, `file.py:name` and `sb3:ppo:model.zip`; and `random`.

Each of these forms runs its author's code, since a Stable-Baselines3 model holds pickles.
"""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, util
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from sonargym.errors import InputError, choose, require_library
from sonargym.evaluation.external import ExternalAgent, RandomAgent, blame

SB3_ALGORITHMS = ("a2c", "ddpg", "ppo", "sac", "td3")


def is_external(name: object) -> bool:
    """Whether `load_external` is the one to load, or to refuse, what goes by that name."""
    if not isinstance(name, str):
        return False
    return (
        _is_random(name)
        or name.endswith((".py", ".zip"))
        or (":" in name and not os.path.lexists(name))
    )


def external_name(name: str) -> str:
    """A short name for tables: the object's, or the model file's."""
    if _is_sb3(name):
        return Path(name.split(":", 2)[-1]).name.removesuffix(".zip")
    return "random" if _is_random(name) else name.rpartition(":")[2]


def load_external(name: str) -> RandomAgent | ExternalAgent:
    """A new agent for `random`, `module:name`, `file.py:name` or `sb3:ALGORITHM:model.zip`."""
    if _is_random(name):
        return RandomAgent()
    with _blaming(name):
        return ExternalAgent(_sb3_model(name) if _is_sb3(name) else _python_object(name))


def _is_random(name: str) -> bool:
    return name.strip().casefold() == "random"


def _is_sb3(name: str) -> bool:
    return name.casefold().startswith("sb3:")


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
        raise InputError(
            "name the function, class or object too, as in file.py:name or module:name"
        )
    if source.endswith(".py"):
        module = _run_file(Path(source).expanduser())
    else:
        _look_in(Path.cwd())
        module = import_module(source)
    try:
        return attrgetter(attribute)(module)
    except AttributeError:
        own = [
            key
            for key, value in vars(module).items()
            if getattr(value, "__module__", "") == module.__name__
        ]
        raise InputError(
            f"{source} has no {attribute!r}; it defines {', '.join(own) or 'no function or class'}"
        ) from None


def _run_file(path: Path) -> ModuleType:
    """The file as a module of a name that hides no other. It can import the files beside it."""
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    path = path.resolve()
    _look_in(path.parent)
    spec = util.spec_from_file_location(
        f"sonargym_agent_{hashlib.sha256(bytes(path)).hexdigest()[:12]}", path
    )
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
    algorithm, path = (
        choose("algorithm", algorithm, SB3_ALGORITHMS).upper(),
        Path(file).expanduser(),
    )
    path = path if path.is_file() else Path(f"{path}.zip")
    if not path.is_file():
        raise InputError(f"there is no file {file}")
    require_library("this model", "stable_baselines3", "stable-baselines3")
    try:
        with path.open("rb") as stream:
            return getattr(import_module("stable_baselines3"), algorithm).load(stream, device="cpu")
    except Exception as error:
        raise InputError(
            f"{path} is not a model saved by {algorithm} ({type(error).__name__}: {error})"
        ) from error
