"""Where jobs run: in processes on this machine, or on a Dask cluster."""

from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from queue import SimpleQueue
from typing import TypeAlias

from sonargym.errors import InputError, require_library
from sonargym.experiments.sweeps.jobs import Job, Result
from sonargym.experiments.sweeps.worker import run_for_dask, run_in
from sonargym.threads import cores
from sonargym.version import __version__
from sonargym.worker_process import WorkerProcess

CONNECT_SECONDS = 10

# The jobs' keys and results, in any order. Closing it stops the jobs that are left.
Finished: TypeAlias = Generator[tuple[str, Result], None, None]


def run_locally(jobs: Mapping[str, Job], workers: int | None) -> Finished:
    """Run jobs in processes on this machine. Spare cores become the workers' threads.

    Args:
        jobs: By their keys.
        workers: The most processes to start; by default one for each core.
    """
    workers = workers or cores()
    count = min(workers, len(jobs))
    threads = max(min(workers, cores()) // count, 1)
    started = [WorkerProcess(threads) for _ in range(count)]
    idle: SimpleQueue[WorkerProcess] = SimpleQueue()
    for worker in started:
        idle.put(worker)

    def run(key: str) -> tuple[str, Result]:
        worker = idle.get()
        if worker.is_dead:
            worker = WorkerProcess(threads)
            started.append(worker)
        try:
            return key, run_in(worker, jobs[key])
        finally:
            idle.put(worker)

    dispatch = ThreadPoolExecutor(count)
    try:
        for future in as_completed([dispatch.submit(run, key) for key in jobs]):
            yield future.result()
    finally:
        dispatch.shutdown(wait=False, cancel_futures=True)
        for worker in started:
            worker.kill()
        dispatch.shutdown()
        for worker in started:
            worker.close()


def run_on_cluster(jobs: Mapping[str, Job], scheduler: str) -> Finished:
    """Run jobs on a Dask cluster, which gives those of a lost worker to another.

    Args:
        jobs: By their keys.
        scheduler: The address of the cluster's scheduler.
    """
    require_library("a Dask cluster", "distributed", "distributed")
    import distributed

    address = scheduler.strip()

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler!r}: {error}") from None
    with client:
        keys = {
            client.submit(run_for_dask, job, __version__, pure=False): key
            for key, job in jobs.items()
        }
        for future in distributed.as_completed(keys, loop=client.loop):
            try:
                result = future.result()
            except Exception as error:
                result = {"error": f"the cluster lost it ({type(error).__name__}: {error})"}
            yield keys[future], result
