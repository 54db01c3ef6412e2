"""Running jobs once: each result is kept in the output folder as soon as it is there."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from sonargym.errors import InputError, require_within
from sonargym.learning.sweeps.jobs import Job, Result, digest
from sonargym.learning.sweeps.pools import run_locally, run_on_cluster
from sonargym.output.files import write_text
from sonargym.output.folder import OutputFolder, optional_folder
from sonargym.progress import Progress, silent
from sonargym.storage import read_json
from sonargym.worker_process import MAX_WORKERS

FORMAT = 1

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
        if self.workers is not None:
            require_within("workers", self.workers, 1, MAX_WORKERS)
            if self.scheduler is not None:
                raise InputError("give a scheduler or a number of local workers, not both")
        if self.scheduler is not None and not self.scheduler.strip():
            raise InputError("the scheduler's address is empty; it looks like tcp://HOST:8786")

    @contextmanager
    def keeping(
        self, out: str | os.PathLike[str] | None, plan: Any, results: Collection[str], overwrite: bool
    ) -> Iterator[OutputFolder | None]:
        """Keep jobs in `out`. The results that are there may be replaced unasked only by those of the same plan."""
        with optional_folder(out, results, True) as folder:
            if folder:
                self.folder = folder.path
                mark = folder.path / "jobs" / "plan.json"
                if not (overwrite or _read(mark) == digest(plan)):
                    folder.require_no_results()
                _write(mark, digest(plan))
            try:
                yield folder
            except KeyboardInterrupt as interrupt:
                if folder:
                    interrupt.add_note(f"to go on, run the same command with --out {folder.path}")
                raise

    def run(self, step: str, jobs: Mapping[Name, Job]) -> dict[Name, Result]:
        """The result of each job that succeeds. Those that fail go to `errors`, and are tried again next time."""
        keys = {name: job.key for name, job in jobs.items()}
        distinct = {keys[name]: job for name, job in jobs.items()}
        done = {key: kept for key in distinct if self.folder and (kept := _read(self.folder / "jobs" / f"{key}.json"))}
        self.progress(step, len(done), len(distinct))
        if due := {key: job for key, job in distinct.items() if key not in done}:
            pool = run_on_cluster(due, self.scheduler) if self.scheduler else run_locally(due, self.workers)
            with closing(pool):
                for key, result in pool:
                    if self.folder and "error" not in result:
                        _write(self.folder / "jobs" / f"{key}.json", result)
                    done[key] = result
                    self.progress(step, len(done), len(distinct))
        self.errors += [f"{step}, {name}: {done[key]['error']}" for name, key in keys.items() if "error" in done[key]]
        return {name: done[key] for name, key in keys.items() if "error" not in done[key]}


def _write(path: Path, content: Any) -> None:
    write_text(path, json.dumps({"format": FORMAT, "content": content}) + "\n")


def _read(path: Path) -> Any:
    """What was kept there; None if the file is missing or damaged, since its job can be run again."""
    with suppress(InputError):
        if isinstance(kept := read_json(path), dict) and kept.get("format") == FORMAT:
            return kept.get("content")
    return None
