"""Users' names for agents and worlds as labels and as parts of paths."""

import re
from collections.abc import Iterable

RESERVED = r"^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))"  # names that Windows keeps for devices


def distinct(names: Iterable[str]) -> list[str]:
    """The names, numbered where they would otherwise be the same in some letter case."""
    taken: dict[str, str] = {}
    for name in (
        given.encode(errors="replace").decode() for given in names
    ):  # a file's name may not be Unicode
        candidate, number = name, 1
        while candidate.casefold() in taken:
            number += 1
            candidate = f"{name}-{number}"
        taken[candidate.casefold()] = candidate
    return list(taken.values())


def file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, another that is safe as one part of a path, and unlike the rest."""
    names = list(names)
    safe = (re.sub(rf"(?i)[^\w.-]|^[.-]|\.$|{RESERVED}", "_", name[:50]) or "_" for name in names)
    return dict(zip(names, distinct(safe), strict=True))
