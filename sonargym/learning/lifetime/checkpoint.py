"""A checkpoint: the result of every SSGA so far, which a seeded search replays before going on."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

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
from sonargym.tasks.goal.task import GoalSetup
from sonargym.version import __version__
from sonargym.worlds.identity import world_content
from sonargym.worlds.maps import is_traced
from sonargym.worlds.world import World

FILE_NAME = "checkpoint.json"
SAVE_SECONDS = 2.0
MAX_RESULTS = 30_000  # so that the file stays within the size that can be read
UNSIMULATED = {"name", "model", "safe_speed", "ros2"}  # a robot's settings that no score depends on

EpisodeSummary = Annotated[list[float], Field(min_length=SUMMARY_SIZE, max_length=SUMMARY_SIZE)]


class SavedSearch(BaseModel):
    """A `SearchKey` as it is stored. Settings that an older file lacks get their defaults."""

    world: str  # a digest of the worlds
    settings: LifetimeSettings
    seed: int
    robot: tuple[Robot, float]  # with the top speed
    library: list[str] | None
    version: str


class CheckpointFile(Schema):
    """The content of `checkpoint.json`."""

    format: Literal[1, 2]
    settings: SavedSearch
    is_writing: bool = False  # version 0.2.0 had begun to write its results
    resumed_from: tuple[str, ...] = ()  # see `Checkpoint`
    carried_over: tuple[str, ...] = ()  # see `Checkpoint`
    results: list[tuple[str, int, float, EpisodeSummary]]  # formula, seed, success and episode


@dataclass(frozen=True)
class SearchKey:
    """What a search is given. Only a checkpoint with the same key is resumed, in any version."""

    worlds: Sequence[World]
    task: GoalSetup
    sizes: LifetimeSettings
    seed: int
    library: Sequence[Function] | None

    def world_digest(self) -> str:
        return digest([world_content(world) for world in self.worlds])

    def differences(self, file: CheckpointFile) -> list[str]:
        """The names of the parts in which the search in `file` differs from this one."""
        saved = file.settings
        is_old = file.format == 1
        world = keys_format_1.worlds_digest(self.worlds) if is_old else self.world_digest()
        robot, top_speed = saved.robot
        saved_robot = robot.model_dump(exclude=UNSIMULATED)
        own_robot = self.task.robot.model_dump(exclude=UNSIMULATED)
        # Format 1 does not tell an empty library from none.
        library = saved.library
        if is_old and not library:
            library = None
        same = {
            "world": saved.world == world,
            "settings": saved.settings == self.sizes,
            "seed": saved.seed == self.seed,
            "robot": saved_robot == own_robot and top_speed == self.task.top_speed,
            "library": self._has_library(library),
        }
        return [name for name, is_same in same.items() if not is_same]

    def _has_library(self, saved: Sequence[str] | None) -> bool:
        """Whether the library still holds the saved functions; others may have been added."""
        if saved is None:
            return not self.library
        return set(saved) <= set(map(str, self.library or ()))


class Checkpoint:
    """A scorer that caches its results, and saves them every few seconds.

    Args:
        score: Scores what is not cached.
        key: Of the search.
        folder: Holds the file, which is resumed if it is there. Without one, no file is kept.
        overwrite: Whether a file that can't be resumed is set aside, rather than refused.

    Attributes:
        carried_over: The best functions of a search whose scores could not be kept.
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
        self.carried_over: list[Function] = []
        self.resumed_from: list[str] = []
        self.is_writing = False
        self._library = list(key.library or ())  # as it was when the search first began
        self._score = score
        self._key = key
        self._world = key.world_digest() if folder else ""
        self._results: dict[tuple[str, int], Result] = {}
        self._saved_at = time.monotonic()
        if folder and self.path and self.path.exists():
            try:
                self._resume(folder)
            except InputError as error:
                if not overwrite:
                    advice = "choose another --out, or pass --overwrite to start again"
                    raise InputError(f"{error}; {advice}") from None
                folder.keep_aside(FILE_NAME)

    @property
    def ancestors(self) -> list[Function]:
        """The functions that the search starts from."""
        return list(dict.fromkeys([*self.carried_over, *self._library]))

    def __call__(self, tests: Sequence[tuple[Function, int]]) -> list[Result]:
        """The result of each of the `tests`: a function, and the seed of its SSGA."""
        keys = [(str(function), seed) for function, seed in tests]
        new = {key: test for key, test in zip(keys, tests, strict=True) if key not in self._results}
        self._results |= zip(new, self._score(list(new.values())), strict=True)
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()
        return [self._results[key] for key in keys]

    def save(self) -> None:
        """Write the file, if there is one."""
        if self.path is not None:
            rows = [(*key, *result) for key, result in self._results.items()]
            content = {
                "format": 2,
                "settings": self._settings(),
                "is_writing": self.is_writing,
                "resumed_from": self.resumed_from,
                "carried_over": list(map(str, self.carried_over)),
                "results": rows[:MAX_RESULTS],
            }
            write_text(self.path, json.dumps(content))
        self._saved_at = time.monotonic()

    def _settings(self) -> dict[str, Any]:
        key = self._key
        return {
            "world": self._world,
            "settings": asdict(key.sizes),
            "seed": key.seed,
            "robot": [key.task.robot.model_dump(), key.task.top_speed],
            "library": None if key.library is None else list(map(str, self._library)),
            "version": __version__,
        }

    def _resume(self, folder: OutputFolder) -> None:
        path = folder.path / FILE_NAME
        file = parse_json(path, CheckpointFile)
        changed = ", ".join(self._key.differences(file))
        # Format 1 has only a hash of the walls as 0.2.0 traced them, so a map can't be recognised.
        has_map = any(map(is_traced, self._key.worlds))
        is_retraced = has_map and changed == "world" and file.format == 1
        if changed and not is_retraced:
            raise InputError(f"{path} is from an unfinished run that differs in its {changed}")
        formulas = _best_formulas(file) if is_retraced else file.carried_over
        with blaming(path):
            self._library = list(map(Function.parse, file.settings.library or ()))
            self.carried_over = list(map(Function.parse, formulas))
        self.is_writing = file.is_writing
        if is_retraced:
            message = (
                "Version %s traced maps differently, so its scores may be of other walls. "
                "Going on from its %d best functions, which are scored again"
            )
            logging.getLogger(__name__).warning(message, file.settings.version, len(formulas))
            folder.keep_aside(FILE_NAME)
            return
        for text, seed, success, episode in file.results:
            self._results[text, seed] = Result(success, episode)
        self.resumed_from = list(file.resumed_from)
        if file.format == 1 or file.settings.version != __version__:
            self.resumed_from.append(file.settings.version)


def _best_formulas(file: CheckpointFile) -> Sequence[str]:
    """The formulas with the best mean scores, best first; as many as a first population takes."""
    scores: dict[str, list[float]] = {}
    for formula, _, success, _ in file.results:
        scores.setdefault(formula, []).append(success)
    ranking = sorted(scores, key=lambda formula: -fmean(scores[formula]))
    return ranking[: file.settings.settings.population // 2]
