"""A recording as a backend, so that an env gives the observations that it gave on the day."""

from collections.abc import Iterator

import numpy as np

from sonargym.compiled import Floats
from sonargym.deployment.recording import Recording
from sonargym.robots.backend import Reading, Start


class Playback:
    """A backend that gives the readings of a `recording`, whatever it is told to do."""

    pose = None

    def __init__(self, recording: Recording) -> None:
        self._steps = recording.steps

    def reset(self, start: Start) -> Reading:
        self._remaining = iter(self._steps)
        return next(self._remaining).reading

    def step(self, speed: float, turn_rate: float) -> Reading:
        return next(self._remaining).reading

    def close(self) -> None:
        """There is nothing to let go of."""


def observations(recording: Recording, kind: str | None) -> Iterator[Floats]:
    """The observation for each reading.

    Args:
        recording: Holds the readings.
        kind: The env's `observation`, or None for its default.
    """
    env = recording.opening.mission.env(Playback(recording), kind)
    yield env.reset()[0]
    for _ in recording.steps[1:]:
        yield env.step(np.zeros(2))[0]
