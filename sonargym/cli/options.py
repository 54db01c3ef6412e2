"""Options that several commands share, so that they are spelt alike."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro

Switch = Annotated[bool, tyro.conf.FlagCreatePairsOff]  # a flag without a --no- form
Worlds = Annotated[list[str] | None, tyro.conf.arg(aliases=["--world"])]


@dataclass(kw_only=True)
class OutputOptions:
    out: Path | None = None
    """The folder for the results; by default a new one under runs/."""
    overwrite: Switch = False
    """Replace results that are already in that folder."""

    def given(self, **others: Any) -> dict[str, Any]:
        """The options as keyword arguments. Those left out get the library call's defaults.

        Args:
            **others: Arguments to add, or to pass in place of an option.
        """
        return {name: value for name, value in vars(self).items() if value is not None} | others

    @contextmanager
    def folder(self, label: str) -> Iterator[Path]:
        """Yields `--out`, or else a new folder, which is removed again if it stays empty.

        Args:
            label: How the name of a new folder begins.
        """
        from sonargym.output.folder import RUNS, new_folder

        had_parent = RUNS.exists()
        folder = self.out or new_folder(label)
        try:
            yield folder
        finally:
            if self.out is None:
                with suppress(OSError):
                    folder.rmdir()
                    if not had_parent:
                        RUNS.rmdir()


@dataclass(kw_only=True)
class RobotOptions:
    robot: str | None = None
    """A shipped robot or a file; by default the controller's, or nomad200 (seeker for goals)."""
    top_speed: float | None = None
    """Metres per second; by default the controller's or the robot's own."""


@dataclass(kw_only=True)
class GoalOptions(RobotOptions):
    goal: Annotated[tuple[float, float] | None, tyro.conf.arg(metavar="AHEAD LEFT")] = None
    """The goal, in metres ahead of the start and to its left; by default the world's own goals."""


@dataclass(kw_only=True)
class WallOptions(RobotOptions):
    side: Literal["right", "left"] | None = None
    """Which wall to follow; by default the controller's own, or the right."""
    wall_distance: float | None = None
    """Metres from the hull to the wall; by default the controller's or the robot's own."""


@dataclass(kw_only=True)
class PerceptionOptions:
    perception: Literal["cones", "lines"] | None = None
    """How a fuzzy follower finds the wall (lines is the paper's); by default its own, or cones."""
    recovery: bool | None = None
    """Whether recovery and the safety filter may override its rules. By default its own, or yes."""


@dataclass(kw_only=True)
class RunOptions:
    runs: int = 10
    """Runs in each world."""
    seed: int = 0
    """The same seed gives the same result."""
    backend: str = "bullet"
    """What moves the robot: bullet, bullet-wheels or kinematic."""


@dataclass(kw_only=True)
class TrialOptions(RunOptions):
    worlds: Worlds = None
    """Worlds to evaluate in: shipped names, files, generated-N, roomy-N, furnished-N or
    cluttered-N. By default A to F; for goals, slalom and three-goals too."""
