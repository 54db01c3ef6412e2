"""A checkpoint is the result of every SSGA so far. The search is seeded, so it replays them and goes on."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from sonargym.errors import InputError
from sonargym.learning.lifetime.episodes import SUMMARY_SIZE
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.search import Result, Scorer
from sonargym.output.files import write_text
from sonargym.storage import Schema, parse_json

SAVE_SECONDS = 2.0
MAX_RESULTS = 30_000  # so that the file stays within the size that can be read

Episode = Annotated[list[float], Field(min_length=SUMMARY_SIZE, max_length=SUMMARY_SIZE)]


class CheckpointFile(Schema):
    format: Literal[1]
    settings: dict[str, Any]
    is_writing: bool
    results: list[tuple[str, int, float, Episode]]


class Checkpoint:
    """A scorer that remembers. Without a path it keeps no file."""

    def __init__(self, score: Scorer, settings: dict[str, Any], path: Path | None, overwrite: bool) -> None:
        self._score, self._settings, self.path = score, json.loads(json.dumps(settings)), path
        self._results: dict[tuple[str, int], Result] = {}
        self._saved_at = time.monotonic()
        self.is_writing = False  # the run had begun to write its results, so those in the folder are its own
        if path is not None and path.exists():
            try:
                self._resume(path)
            except InputError as error:
                if not overwrite:
                    raise InputError(f"{error}; choose another --out, or pass --overwrite to start again") from None

    def __call__(self, tests: Sequence[tuple[Function, int]]) -> list[Result]:
        keys = [(str(function), seed) for function, seed in tests]
        new = {key: test for key, test in zip(keys, tests, strict=True) if key not in self._results}
        self._results |= zip(new, self._score(list(new.values())), strict=True)
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()
        return [self._results[key] for key in keys]

    def save(self) -> None:
        if self.path is not None:
            results = [(*key, *result) for key, result in self._results.items()][:MAX_RESULTS]
            content = {"format": 1, "settings": self._settings, "is_writing": self.is_writing, "results": results}
            write_text(self.path, json.dumps(content))
        self._saved_at = time.monotonic()

    def _resume(self, path: Path) -> None:
        saved = parse_json(path, CheckpointFile)
        if changed := [name for name, value in self._settings.items() if saved.settings.get(name) != value]:
            raise InputError(f"{path} is from an unfinished run that differs in its {', '.join(changed)}")
        self._results = {(text, seed): Result(success, episode) for text, seed, success, episode in saved.results}
        self.is_writing = saved.is_writing
