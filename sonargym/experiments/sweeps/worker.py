"""A job's life in a worker.

DEAP draws from Python's global random generator, and so do Dask's threads. A job is therefore
repeatable only in a process that does nothing else.
"""

import threading

from sonargym.errors import SonargymError
from sonargym.experiments.sweeps.jobs import Job, Result
from sonargym.threads import cores
from sonargym.version import __version__
from sonargym.worker_process import WorkerError, WorkerProcess

_dask_thread = threading.local()


def run_in(process: WorkerProcess, job: Job) -> Result:
    """Run the `job` in the `process`; returns its result, or {"error": what went wrong}."""
    try:
        return process.call(_attempt, job)
    except WorkerError as error:
        return {"error": str(error)}


def run_for_dask(job: Job, version: str) -> Result:
    """Run a job in the process that belongs to this thread of a Dask worker, as `run_in` does.

    Args:
        job: What to run.
        version: Of the sonargym that started the sweep. A worker with another one refuses.
    """
    if version != __version__:
        error = f"a worker has sonargym {__version__}, and the sweep was started with {version}"
        return {"error": error}
    if not hasattr(_dask_thread, "process") or _dask_thread.process.is_dead:
        _dask_thread.process = WorkerProcess(cores())
    return run_in(_dask_thread.process, job)


def _attempt(job: Job) -> Result:
    try:
        return job.run()
    except SonargymError as error:
        return {"error": str(error)}
