"""A checkpoint is the result of every SSGA so far. The search is seeded, so it replays them and goes on."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from sonargym.controllers.goal_setup import GoalSetup
from sonargym.errors import InputError
from sonargym.learning import keys_format_1
from sonargym.learning.keys import digest
from sonargym.learning.lifetime.episodes import SUMMARY_SIZE
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.learner import LifetimeSettings
from sonargym.learning.lifetime.search import Result, Scorer
from sonargym.output.files import write_text
from sonargym.output.folder import OutputFolder
from sonargym.robots.description import Robot
from sonargym.storage import Schema, blaming, parse_json
from sonargym.version import __version__
from sonargym.worlds.identity import world_content
from sonargym.worlds.world import World

FILE_NAME = "checkpoint.json"
SAVE_SECONDS = 2.0
MAX_RESULTS = 30_000  # so that the file stays within the size that can be read
UNSIMULATED = {"name", "model", "safe_speed", "ros2"}  # a robot's settings that no score depends on

Episode = Annotated[list[float], Field(min_length=SUMMARY_SIZE, max_length=SUMMARY_SIZE)]


class SavedSearch(BaseModel):
    """A robot or size that was saved without a later setting gets that setting's default."""

    world: str
    settings: LifetimeSettings
    seed: int
    robot: tuple[Robot, float]  # with the top speed
    library: list[str] | None
    version: str


class CheckpointFile(Schema):
    format: Literal[1, 2]
    settings: SavedSearch
    is_writing: bool = False  # version 0.2.0 had begun to write its results
    resumed_from: tuple[str, ...] = ()
    results: list[tuple[str, int, float, Episode]]


@dataclass(frozen=True)
class SearchKey:
    """What a search is given. Only a checkpoint with the same key is resumed, in any version."""

    worlds: Sequence[World]
    setup: GoalSetup
    sizes: LifetimeSettings
    seed: int
    library: Sequence[Function] | None

    def world_digest(self) -> str:
        return digest([world_content(world) for world in self.worlds])

    def differences(self, file: CheckpointFile) -> list[str]:
        saved = file.settings
        is_old = file.format == 1
        world = keys_format_1.worlds_digest(self.worlds) if is_old else self.world_digest()
        robot, top_speed = saved.robot
        theirs, ours = (each.model_dump(exclude=UNSIMULATED) for each in (robot, self.setup.robot))
        # Format 1 does not tell an empty library from none.
        library = (saved.library or None) if is_old else saved.library
        same = {
            "world": saved.world == world,
            "settings": saved.settings == self.sizes,
            "seed": saved.seed == self.seed,
            "robot": theirs == ours and top_speed == self.setup.top_speed,
            "library": self._has_library(library),
        }
        return [name for name, is_same in same.items() if not is_same]

    def _has_library(self, saved: Sequence[str] | None) -> bool:
        """Other searches may have added to the library since."""
        if saved is None:
            return not self.library
        return set(saved) <= set(map(str, self.library or ()))


class Checkpoint:
    """A scorer that remembers. Without a folder it keeps no file.

    Attributes:
        ancestors: The library's functions when the search first began.
        resumed_from: The other versions whose scores it holds.
        is_writing: Whether the results in the folder are the search's own, half written.
    """

    def __init__(
        self,
        score: Scorer,
        key: SearchKey,
        folder: OutputFolder | None,
        overwrite: bool,
    ) -> None:
        self.path = folder.path / FILE_NAME if folder else None
        self.ancestors = list(key.library or ())
        self.resumed_from: list[str] = []
        self.is_writing = False
        self._score = score
        self._key = key
        self._world = key.world_digest() if folder else ""
        self._results: dict[tuple[str, int], Result] = {}
        self._saved_at = time.monotonic()
        if folder and self.path and self.path.exists():
            try:
                self._resume(self.path)
            except InputError as error:
                if not overwrite:
                    advice = "choose another --out, or pass --overwrite to start again"
                    raise InputError(f"{error}; {advice}") from None
                folder.keep_aside(FILE_NAME)

    def __call__(self, tests: Sequence[tuple[Function, int]]) -> list[Result]:
        keys = [(str(function), seed) for function, seed in tests]
        new = {key: test for key, test in zip(keys, tests, strict=True) if key not in self._results}
        self._results |= zip(new, self._score(list(new.values())), strict=True)
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()
        return [self._results[key] for key in keys]

    def save(self) -> None:
        if self.path is not None:
            content = {
                "format": 2,
                "settings": self._settings(),
                "is_writing": self.is_writing,
                "resumed_from": self.resumed_from,
                "results": [(*key, *result) for key, result in self._results.items()][:MAX_RESULTS],
            }
            write_text(self.path, json.dumps(content))
        self._saved_at = time.monotonic()

    def _settings(self) -> dict[str, Any]:
        key = self._key
        return {
            "world": self._world,
            "settings": asdict(key.sizes),
            "seed": key.seed,
            "robot": [key.setup.robot.model_dump(), key.setup.top_speed],
            "library": None if key.library is None else list(map(str, self.ancestors)),
            "version": __version__,
        }

    def _resume(self, path: Path) -> None:
        file = parse_json(path, CheckpointFile)
        if changed := ", ".join(self._key.differences(file)):
            raise InputError(f"{path} is from an unfinished run that differs in its {changed}")
        with blaming(path):
            self.ancestors = [Function.parse(formula) for formula in file.settings.library or ()]
        for text, seed, success, episode in file.results:
            self._results[text, seed] = Result(success, episode)
        self.is_writing = file.is_writing
        self.resumed_from = list(file.resumed_from)
        if file.format == 1 or file.settings.version != __version__:
            self.resumed_from.append(file.settings.version)
