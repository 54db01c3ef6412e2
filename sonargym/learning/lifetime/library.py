"""A file of the functions that earlier searches found, for a new search to start from."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator

from sonargym.errors import InputError
from sonargym.file_kinds import expecting
from sonargym.learning.lifetime.episodes import VARIABLES
from sonargym.learning.lifetime.functions import ARITY, Function
from sonargym.learning.lifetime.trees import MAX_NODES
from sonargym.output.files import hidden_sibling, locked, write_text
from sonargym.storage import Schema, parse_json

KEPT = 5  # finalists that each search adds


def _evolvable(formula: str) -> str:
    """The formula, checked to be one that the GP could have made."""
    function = Function.parse(formula)
    if len(function) > MAX_NODES:
        raise ValueError(f"it has more than {MAX_NODES} nodes")
    names = {token for token in function.postfix if isinstance(token, str)}
    barred = names - {*ARITY, *VARIABLES}
    if barred:
        raise ValueError(f"the GP may not use {', '.join(sorted(barred))}")
    return formula


class Entry(Schema):
    formula: Annotated[str, AfterValidator(_evolvable)]
    world: str = ""  # the name of the world that it was evolved in


class LibraryFile(Schema):
    format: Literal[1]
    functions: tuple[Entry, ...]  # latest first


def read_library(path: Path) -> list[Function]:
    """The functions, latest first; none if there is no file yet.

    Args:
        path: The library's file.
    """
    return list(dict.fromkeys(Function.parse(entry.formula) for entry in _entries(path)))


def add_to_library(path: Path, world: str, finalists: Sequence[Function]) -> None:
    """Put the best finalists before those that the file already has.

    Args:
        path: The library's file, which need not exist.
        world: The name of the world that was searched in.
        finalists: The search's functions, best first.
    """
    new = [Entry(formula=str(function), world=world) for function in finalists[:KEPT]]
    with _lock(path):
        library = LibraryFile(format=1, functions=tuple(dict.fromkeys([*new, *_entries(path)])))
        write_text(path, library.model_dump_json(indent=2) + "\n")


def require_writable(path: Path) -> None:
    """Refuse a library that can't be added to, before a search is spent on it.

    Args:
        path: The library's file, which need not exist.
    """
    try:
        with _lock(path):
            pass
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}") from None


def _lock(path: Path) -> AbstractContextManager[None]:
    """Searches that share a library take turns, so that none loses another's functions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return locked(hidden_sibling(path, ".lock"), path, wait=True)


def _entries(path: Path) -> tuple[Entry, ...]:
    with expecting("library", path):
        return parse_json(path, LibraryFile).functions if path.exists() else ()
