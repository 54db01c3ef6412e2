"""What `sweep` and `reproduce` share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import tyro

from sonargym.cli.options import OutputOptions
from sonargym.errors import SonargymError

SHOWN_ERRORS = 10  # the most failed jobs whose errors are printed


@dataclass(kw_only=True)
class JobOptions(OutputOptions):
    seeds: Annotated[list[int] | None, tyro.conf.arg(aliases=["--seed"])] = None
    """One controller is learned for each; by default 0 to 4 (0 to 2 for the lifetime paper)."""
    runs: int | None = None
    """Runs of each controller in each world; by default 10."""
    backend: str | None = None
    """What moves the robot: bullet (the default), bullet-wheels or kinematic."""
    workers: int | None = None
    """Local processes; by default one for each core."""
    scheduler: Annotated[str | None, tyro.conf.arg(metavar="ADDRESS")] = None
    """Run the jobs on the Dask cluster of this scheduler, such as tcp://HOST:8786."""

    def show(self, label: str, call: Callable[..., Any]) -> None:
        """Make the library call with these options, and print its findings.

        Args:
            label: How the name of a new output folder begins.
            call: The library's `sweep` or `reproduce`.
        """
        from sonargym.cli.display import print_tables, printable, progress_display

        with self.folder(label) as folder, progress_display() as progress:
            findings = call(**self.given(out=folder, progress=progress))
        print_tables(findings.tables)
        print(f"Report: {findings.folder / 'report.html'}")
        errors = findings.errors
        if errors:
            advice = (
                f"jobs that failed: {len(errors)}. "
                f"To try them again, run the same command with --out {folder}"
            )
            raise SonargymError("\n".join([advice, *map(printable, errors[:SHOWN_ERRORS])]))
        if findings.unfinished:
            raise SonargymError(f"controllers that failed their check: {len(findings.unfinished)}")
