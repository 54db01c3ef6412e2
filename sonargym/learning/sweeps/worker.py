"""A job's life in a worker."""

import threading

from sonargym.errors import SonargymError
from sonargym.learning.sweeps.jobs import Job, Result
from sonargym.version import __version__

_ALONE = threading.Lock()  # DEAP draws from the global generator, so a process runs one job at a time


def attempt(job: Job, version: str) -> Result:
    """The job's result, or else {"error": what went wrong}."""
    if version != __version__:
        return {"error": f"a worker has sonargym {__version__}, and the sweep was started with {version}"}
    try:
        with _ALONE:
            return job.run()
    except BaseException as error:
        return {"error": str(error) if isinstance(error, SonargymError) else f"{type(error).__name__}: {error}"}
