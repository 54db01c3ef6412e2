"""The errors that users are meant to read."""

import math
from collections.abc import Collection
from importlib.util import find_spec


class SonargymError(Exception):
    """A failure whose message says all there is to say; the CLI prints it and exits with 1."""


class InputError(SonargymError, ValueError):
    """Something that the user gave is wrong; the CLI prints the message and exits with 2."""


def choose(kind: str, name: object, choices: Collection[str]) -> str:
    """The choice that a name spells, in any letter case; or else `InputError`.

    Args:
        kind: What is being chosen, for the message, such as "material".
        name: What the user gave.
        choices: The names that are allowed.
    """
    for choice in choices:
        if choice.casefold() == str(name).strip().casefold():
            return choice
    raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")


def require_within(name: str, value: float, low: float, high: float) -> None:
    """Raise `InputError` for a setting outside [low, high].

    Args:
        name: The setting's name, for the message.
        value: What the user gave.
        low: The least that is allowed.
        high: The most that is allowed. It may be exceeded by the rounding of a float32.
    """
    if not (low <= value <= high or math.isclose(value, high, rel_tol=1e-7)):
        raise InputError(f"{name} must be between {low:g} and {high:g}, not {value}")


def require_library(user: str, module: str, package: str) -> None:
    """Raise `InputError` if an optional library is not installed.

    Args:
        user: What needs the library, for the message, such as "this model".
        module: The name by which it is imported.
        package: The name by which pip installs it.
    """
    if find_spec(module) is None:
        raise InputError(
            f"{user} needs a library that is not installed; run: pip install {package}"
        )
