"""Loading external agents: `module:name`, `file.py:name`, `sb3:ppo:model.zip` and `random`.

The first three all run their author's code, since a Stable-Baselines3 model holds pickles.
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

from sonargym.errors import InputError, choose, require_library
from sonargym.evaluation.external import RandomAgent, blame

SB3_ALGORITHMS = ("a2c", "ddpg", "ppo", "sac", "td3")


def is_external(name: object) -> bool:
    """Whether a name is for `load_external` to load, or to refuse.

    Args:
        name: What the user gave as an agent, of any type.
    """
    if not isinstance(name, str):
        return False
    if _is_random(name) or name.endswith((".py", ".zip")):
        return True
    return ":" in name and not os.path.lexists(name)


def external_name(name: str) -> str:
    """A short name for tables: the object's, or the model file's.

    Args:
        name: A name for which `is_external` is true.
    """
    if _is_sb3(name):
        return Path(name.split(":", 2)[-1]).name.removesuffix(".zip")
    return "random" if _is_random(name) else name.rpartition(":")[2]


def load_external(name: str) -> object:
    """What a name stands for. Call it within `as_input_error`.

    Args:
        name: `random`, `module:name`, `file.py:name` or `sb3:ALGORITHM:model.zip`.
    """
    if _is_random(name):
        return RandomAgent()
    return _sb3_model(name) if _is_sb3(name) else _python_object(name)


def _is_random(name: str) -> bool:
    return name.strip().casefold() == "random"


def _is_sb3(name: str) -> bool:
    return name.casefold().startswith("sb3:")


@contextmanager
def as_input_error(name: str) -> Iterator[None]:
    """Turn whatever loading raises into an `InputError` that names the author's failing line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"agent {name!r}: {error}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"agent {name!r}: {blame(error)}") from error


def _python_object(name: str) -> object:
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
        _add_to_import_path(Path.cwd())
        module = import_module(source)
    try:
        return attrgetter(attribute)(module)
    except AttributeError:
        defined = ", ".join(_defined_in(module)) or "no function or class"
        raise InputError(f"{source} has no {attribute!r}; it defines {defined}") from None


def _defined_in(module: ModuleType) -> Iterator[str]:
    """The names that a module defines itself, and doesn't import."""
    for name, value in vars(module).items():
        if getattr(value, "__module__", "") == module.__name__:
            yield name


def _run_file(path: Path) -> ModuleType:
    """The file as a module of a name that hides no other. It can import the files beside it."""
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    path = path.resolve()
    _add_to_import_path(path.parent)
    digest = hashlib.sha256(bytes(path)).hexdigest()[:12]
    spec = util.spec_from_file_location(f"sonargym_agent_{digest}", path)
    assert spec and spec.loader
    module = util.module_from_spec(spec)
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module


def _add_to_import_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _sb3_model(name: str) -> object:
    _, _, algorithm_and_file = name.partition(":")
    algorithm, _, file = algorithm_and_file.partition(":")
    if not file:
        raise InputError("name the algorithm and the file, as in sb3:ppo:model.zip")
    algorithm = choose("algorithm", algorithm, SB3_ALGORITHMS).upper()
    path = Path(file).expanduser()
    if not path.is_file():
        path = Path(f"{path}.zip")
    if not path.is_file():
        raise InputError(f"there is no file {file}")
    require_library("this model", "stable_baselines3", "stable-baselines3")
    try:
        model_class = getattr(import_module("stable_baselines3"), algorithm)
        with path.open("rb") as stream:
            return model_class.load(stream, device="cpu")
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{path} is not a model saved by {algorithm} ({cause})") from error
