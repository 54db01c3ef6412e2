"""Reporting the progress of long steps. The library is silent unless it is given a `Progress`."""

from typing import Protocol


class Progress(Protocol):
    """A callback that is told how far a step has got."""

    def __call__(self, step: str, done: int, total: int) -> None:
        """Take a report.

        Args:
            step: What is being done, in words. Every report of one step has the same text.
            done: How many of its parts are finished.
            total: How many parts it has.
        """


def silent(step: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""
