"""Running jobs once: each result is kept in the output folder as soon as it is there."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from sonargym.errors import InputError
from sonargym.experiments.sweeps.jobs import Job, Result
from sonargym.experiments.sweeps.kept_jobs import keep, kept_result
from sonargym.experiments.sweeps.pools import Finished, run_locally, run_on_cluster
from sonargym.progress import Progress, silent

Name = TypeVar("Name")


@dataclass
class Runner:
    """Runs jobs on a cluster or in local processes, but for those whose results are kept."""

    scheduler: str | None = None  # the address of a Dask cluster
    workers: int | None = None  # local processes; by default one for each core
    progress: Progress = silent
    folder: Path | None = None  # where results are kept
    errors: list[str] = field(default_factory=list)  # of the jobs that failed

    def __post_init__(self) -> None:
        if self.workers is not None and self.scheduler is not None:
            raise InputError("give a scheduler or a number of local workers, not both")
        if self.scheduler is not None and not self.scheduler.strip():
            raise InputError("the scheduler's address is empty; it looks like tcp://HOST:8786")

    def run(self, step: str, jobs: Mapping[Name, Job]) -> dict[Name, Result]:
        """The result of each job that succeeds. Failures go to `errors`, and are not kept.

        Args:
            step: What progress and errors call this stage.
            jobs: By any names. Equal jobs are run once.
        """
        keys = {name: job.key for name, job in jobs.items()}
        distinct = {keys[name]: job for name, job in jobs.items()}
        done: dict[str, Result] = {}
        for key, job in distinct.items():
            kept = kept_result(self.folder, job) if self.folder else None
            if kept:
                done[key] = kept
        self.progress(step, len(done), len(distinct))
        due = {key: job for key, job in distinct.items() if key not in done}
        if due:
            with closing(self._start(due)) as pool:
                for key, result in pool:
                    if self.folder and "error" not in result:
                        keep(self.folder, due[key], result)
                    done[key] = result
                    self.progress(step, len(done), len(distinct))
        succeeded = {}
        for name, key in keys.items():
            if "error" in done[key]:
                self.errors.append(f"{step}, {name}: {done[key]['error']}")
            else:
                succeeded[name] = done[key]
        return succeeded

    def _start(self, jobs: Mapping[str, Job]) -> Finished:
        if self.scheduler:
            return run_on_cluster(jobs, self.scheduler)
        return run_locally(jobs, self.workers)
