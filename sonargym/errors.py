"""The errors that users are meant to read."""

import math
from collections.abc import Collection
from importlib.util import find_spec


class SonargymError(Exception):
    """A failure whose message says all there is to say; the CLI prints it and exits with 1."""


class InputError(SonargymError, ValueError):
    """Something that the user gave is wrong; the CLI prints the message and exits with 2."""


def choose(kind: str, name: object, choices: Collection[str]) -> str:
    """The one of `choices` that `name` spells, in any letter case."""
    for choice in choices:
        if choice.casefold() == str(name).strip().casefold():
            return choice
    raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")


def require_within(name: str, value: float, low: float, high: float) -> None:
    """Refuse a setting outside [low, high], but for the rounding of a float32."""
    if not (low <= value <= high or math.isclose(value, high, rel_tol=1e-7)):
        raise InputError(f"{name} must be between {low:g} and {high:g}, not {value}")


def require_library(user: str, module: str, package: str) -> None:
    """Refuse what needs an extra that is absent. The advice names the package, so that it needs no checkout."""
    if find_spec(module) is None:
        raise InputError(
            f"{user} needs a library that is not installed; run: pip install {package}"
        )
