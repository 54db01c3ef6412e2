"""Changing several files of a folder, all or none, with a rollback journal."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Annotated

from pydantic import AfterValidator

from sonargym.storage import Schema, parse_json


def _inside(name: str) -> str:
    if PurePath(name).anchor or ".." in PurePath(name).parts:
        raise ValueError("the path leads out of the folder")
    return name


RelativePath = Annotated[str, AfterValidator(_inside)]


class Journal(Schema):
    """The renames of a commit, in their order."""

    moves: list[tuple[RelativePath, RelativePath]]


class Transaction:
    """An atomic change to the files of a folder. The caller must hold a lock.

    Args:
        folder: The folder whose files change.
        name: Its hidden subfolder for the staged files and the journal.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self._name = name
        self._journal = folder / name / "journal.json"

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Yields an empty folder for the new files. Nothing changes unless the block commits."""
        self.roll_back()
        staged = self._folder / self._name / "new"
        try:
            staged.mkdir(parents=True)
            yield staged
        finally:
            self.roll_back()

    def commit(self, remove: Sequence[str], rename: Mapping[str, str], add: Sequence[str]) -> None:
        """Remove and rename files of the folder, and then add staged ones, in the order given.

        Every old file is gone before a new one is added, so not even a kill leaves a mix of both.

        Args:
            remove: The files to delete, as paths within the folder.
            rename: The new path of each file that is to move.
            add: The files to add, as paths within the staging folder.
        """
        moves = [(name, f"{self._name}/old-{number}") for number, name in enumerate(remove)]
        moves += rename.items()
        moves += [(f"{self._name}/new/{name}", name) for name in add]
        draft = self._journal.with_suffix(".tmp")
        draft.write_text(json.dumps({"moves": moves}), encoding="utf-8")
        draft.replace(self._journal)
        for source, target in moves:
            (self._folder / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self._folder / source, self._folder / target)
        self._journal.unlink()
        for name in remove:
            _remove_empty_parents(self._folder / name, self._folder)

    def roll_back(self) -> None:
        """Undo a commit that was cut short, even by a kill, and drop what is staged."""
        if self._journal.exists():
            for source, target in reversed(parse_json(self._journal, Journal).moves):
                self._move_back(self._folder / source, self._folder / target)
            self._journal.unlink()
        shutil.rmtree(self._folder / self._name, ignore_errors=True)

    def _move_back(self, source: Path, target: Path) -> None:
        if os.path.lexists(target) and not os.path.lexists(source):
            source.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(target, source)
        _remove_empty_parents(target, self._folder)


def _remove_empty_parents(path: Path, root: Path) -> None:
    """Remove the folders between `root` and `path`, as far as they are empty."""
    for parent in path.relative_to(root).parents[:-1]:
        with suppress(OSError):
            (root / parent).rmdir()
