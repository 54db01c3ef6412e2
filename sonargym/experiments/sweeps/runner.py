"""Running jobs once: each result is kept in the output folder as soon as it is there."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from sonargym.errors import InputError
from sonargym.experiments.sweeps.jobs import Job, Result
from sonargym.experiments.sweeps.kept_jobs import keep, kept_result
from sonargym.experiments.sweeps.pools import run_locally, run_on_cluster
from sonargym.progress import Progress, silent

Name = TypeVar("Name")


@dataclass
class Runner:
    """With a scheduler's address, jobs go to its cluster; without, to `workers` processes, or one for each core."""

    scheduler: str | None = None
    workers: int | None = None
    progress: Progress = silent
    folder: Path | None = None
    errors: list[str] = field(default_factory=list)  # of the jobs that failed

    def __post_init__(self) -> None:
        if self.workers is not None and self.scheduler is not None:
            raise InputError("give a scheduler or a number of local workers, not both")
        if self.scheduler is not None and not self.scheduler.strip():
            raise InputError("the scheduler's address is empty; it looks like tcp://HOST:8786")

    def run(self, step: str, jobs: Mapping[Name, Job]) -> dict[Name, Result]:
        """The result of each job that succeeds. Those that fail go to `errors`, and are tried again next time."""
        keys = {name: job.key for name, job in jobs.items()}
        distinct = {keys[name]: job for name, job in jobs.items()}
        done: dict[str, Result] = {}
        for key, job in distinct.items():
            if self.folder and (kept := kept_result(self.folder, job)):
                done[key] = kept
        self.progress(step, len(done), len(distinct))
        if due := {key: job for key, job in distinct.items() if key not in done}:
            pool = (
                run_on_cluster(due, self.scheduler)
                if self.scheduler
                else run_locally(due, self.workers)
            )
            with closing(pool):
                for key, result in pool:
                    if self.folder and "error" not in result:
                        keep(self.folder, due[key], result)
                    done[key] = result
                    self.progress(step, len(done), len(distinct))
        self.errors += [
            f"{step}, {name}: {done[key]['error']}"
            for name, key in keys.items()
            if "error" in done[key]
        ]
        return {name: done[key] for name, key in keys.items() if "error" not in done[key]}
