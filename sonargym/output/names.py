"""Users' names for agents and worlds as labels and as parts of paths."""

import re
from collections.abc import Iterable

RESERVED = r"^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))"  # names that Windows keeps for devices
UNSAFE = re.compile(rf"[^\w.-]|^[.-]|\.$|{RESERVED}", re.IGNORECASE)  # in one part of a path
MAX_LENGTH = 50  # characters of a name that go into a file's name


def distinct(names: Iterable[str]) -> list[str]:
    """The names in their order, numbered where they would be the same in some letter case.

    Args:
        names: Names that may repeat.
    """
    taken: dict[str, str] = {}
    for given in names:
        name = given.encode(errors="replace").decode()  # a file's name may not be valid Unicode
        candidate = name
        number = 1
        while candidate.casefold() in taken:
            number += 1
            candidate = f"{name}-{number}"
        taken[candidate.casefold()] = candidate
    return list(taken.values())


def file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, another that is safe as one part of a path, and unlike the rest.

    Args:
        names: Different names, of any characters.
    """
    names = list(names)
    safe = [UNSAFE.sub("_", name[:MAX_LENGTH]) or "_" for name in names]
    return dict(zip(names, distinct(safe), strict=True))
