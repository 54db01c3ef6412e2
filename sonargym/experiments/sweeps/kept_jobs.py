"""The results of a sweep's finished jobs, a file for each."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal

from sonargym.errors import InputError
from sonargym.experiments.sweeps.jobs import Job, Result
from sonargym.learning import keys_format_1
from sonargym.output.files import write_text
from sonargym.storage import Schema, read_json
from sonargym.version import __version__


class JobFile(Schema):
    """The file of a finished job."""

    format: Literal[1, 2]
    version: str = keys_format_1.VERSION
    content: Result


def keep(folder: Path, job: Job, result: Result) -> None:
    """Save the `result` of a `job` in a study's output `folder`."""
    content = {"format": 2, "version": __version__, "content": result}
    write_text(_path(folder, job.key), json.dumps(content) + "\n")


def kept_result(folder: Path, job: Job) -> Result | None:
    """The saved result of a `job` in the output `folder`; None if it is missing or damaged.

    Another version's training is used, and its result gets that `version`. Other jobs are cheap,
    and are run again, so that all controllers are measured alike.
    """
    file = _read(_path(folder, job.key))
    if file and (file.format, file.version) == (2, __version__):
        return file.content
    if not job.is_training:
        return None
    file = file or _read(_path(folder, f"{job.kind}-{keys_format_1.job_digest(job)}"))
    return file.content | {"version": file.version} if file else None


def _path(folder: Path, key: str) -> Path:
    return folder / "jobs" / f"{key}.json"


def _read(path: Path) -> JobFile | None:
    with suppress(InputError, ValueError):
        return JobFile.model_validate(read_json(path))
    return None
