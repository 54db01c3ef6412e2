"""An evaluation's runs, on all cores.

The calling process goes through the runs from the first, and never waits. Once the rest looks
long, worker processes take runs from the last, and the caller skips those that they have finished.
So a small evaluation starts no process, and a worker that fails costs only time.

An external agent may carry state from run to run, so its runs all stay in the caller, in order.
"""

import copy
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product, starmap
from typing import NamedTuple

from sonargym.controllers.controller import ControllerAgent
from sonargym.envs.base import RobotEnv
from sonargym.evaluation.agents import Agent
from sonargym.evaluation.external import RandomAgent
from sonargym.evaluation.runs import Run, env_for, run_once, run_seed
from sonargym.tasks.task import Task
from sonargym.worker_process import WorkerError, WorkerProcess
from sonargym.worlds.world import World

SECONDS_PER_WORKER = 3.0  # of remaining work; less would not repay a process's start


class RunKey(NamedTuple):
    """A run, by the names of its agent and its world, and its number from 0."""

    agent: str
    world: str
    number: int


@dataclass
class Driver:
    """Does any run of an evaluation, and keeps its env until the agent or the world changes."""

    task: Task
    agents: Mapping[str, Agent]  # by their names
    worlds: Mapping[str, World]  # by their names
    seed: int  # the evaluation's, from which each run's own is derived
    backend: str
    safety: bool  # whether agents without a safety filter are given one
    _envs: dict[tuple[str, str], RobotEnv] = field(default_factory=dict, init=False)

    def run(self, key: RunKey) -> Run:
        agent = self.agents[key.agent]
        world = self.worlds[key.world]
        pair = (key.agent, key.world)
        if pair not in self._envs:
            self.close()
            self._envs[pair] = env_for(agent, self.task, world, self.backend)
        seed = run_seed(self.seed, world, key.number)
        return run_once(self._envs[pair], agent, seed, self.safety)

    def close(self) -> None:
        while self._envs:
            self._envs.popitem()[1].close()


def run_in_parallel(
    driver: Driver,
    runs: int,
    workers: int,
    progress: Callable[[int], None],
) -> dict[RunKey, Run]:
    """Every run of an evaluation, by its key.

    Args:
        driver: Holds the agents and the worlds. It is closed afterwards.
        runs: Of each agent in each world.
        workers: The most processes to use, this one included.
        progress: Is told how many runs are done.
    """
    factories = {}
    for name, agent in driver.agents.items():
        factory = _factory(agent)
        if factory is not None:
            factories[name] = factory
    external_first = sorted(driver.agents, key=factories.__contains__)
    keys = list(starmap(RunKey, product(external_first, driver.worlds, range(runs))))
    pool = _Pool(driver, factories, deque(key for key in keys if key.agent in factories))
    with closing(driver), closing(pool):
        started = None  # after the first run, which loads the kernels
        for count, key in enumerate(keys):
            if key in pool.done:
                continue
            pool.done[key] = driver.run(key)
            progress(len(pool.done))
            if started is None:
                started = time.monotonic()
                continue
            left = min(len(pool.queue), len(keys) - len(pool.done) - 1)
            seconds = left * (time.monotonic() - started) / count
            pool.grow(min(workers - 1, left, int(seconds / SECONDS_PER_WORKER)))
    progress(len(keys))
    return pool.done


def _factory(agent: Agent) -> Callable[[], Agent] | None:
    """How a worker makes an agent of ours, whose runs don't depend on each other."""
    if type(agent) is ControllerAgent:
        return partial(ControllerAgent, agent.controller, agent.task)
    if type(agent) is RandomAgent:
        return partial(copy.copy, agent)
    return None


class _Pool:
    """Worker processes that take runs from the end of `queue`, and put them in `done`."""

    def __init__(
        self,
        driver: Driver,
        factories: Mapping[str, Callable[[], Agent]],
        queue: deque[RunKey],
    ) -> None:
        self.queue = queue
        self.done: dict[RunKey, Run] = {}
        self.threads: dict[WorkerProcess, threading.Thread] = {}
        self._driver = driver
        self._factories = factories

    def grow(self, size: int) -> None:
        while len(self.threads) < size:
            worker = WorkerProcess(threads=1)
            self.threads[worker] = threading.Thread(target=self._feed, args=[worker], daemon=True)
            self.threads[worker].start()

    def close(self) -> None:
        for worker in self.threads:
            worker.kill()
        for worker, thread in self.threads.items():
            thread.join()
            worker.close()

    def _feed(self, worker: WorkerProcess) -> None:
        # Copies, without the worlds' caches and the driver's envs.
        worlds = {name: replace(world) for name, world in self._driver.worlds.items()}
        plan = replace(self._driver, agents={}, worlds=worlds)
        # An IndexError is the end of the queue. After any other error, as for a policy that
        # can't be pickled, the caller does what is left.
        with suppress(IndexError, WorkerError, pickle.PicklingError, AttributeError):
            worker.call(_begin, plan, self._factories)
            key = self.queue.pop()
            while key not in self.done:
                self.done[key] = worker.call(_run, key)
                key = self.queue.pop()


_driver: Driver  # in a worker process


def _begin(plan: Driver, factories: Mapping[str, Callable[[], Agent]]) -> None:
    global _driver
    _driver = replace(plan, agents={name: factory() for name, factory in factories.items()})


def _run(key: RunKey) -> Run:
    return _driver.run(key)
