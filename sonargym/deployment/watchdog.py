"""Ending a real robot's run in good order when its agent hangs or fails."""

import threading
from queue import Empty, SimpleQueue

from sonargym.compiled import Floats
from sonargym.envs.checks import checked_action
from sonargym.evaluation.agents import Agent
from sonargym.evaluation.external import blame
from sonargym.robots.hardware.guard import FIRST_TIME
from sonargym.robots.hardware.link import RobotFault


class Watchdog:
    """Runs an agent in a thread of its own, which can be abandoned if the agent hangs.

    Args:
        agent: The agent. It is reset first, if it has a `reset`.
        seconds: How long to wait for each action but the first, which gets FIRST_TIME.
    """

    def __init__(self, agent: Agent, seconds: float) -> None:
        self._agent = agent
        self._seconds = seconds
        self._is_first = True
        self._observations: SimpleQueue[Floats | None] = SimpleQueue()
        self._answers: SimpleQueue[tuple[float, float] | BaseException] = SimpleQueue()
        threading.Thread(target=self._work, name="agent", daemon=True).start()

    def act(self, observation: Floats) -> tuple[float, float]:
        """The agent's checked action. Raises `RobotFault` if the agent hangs or fails.

        Args:
            observation: The env's latest.
        """
        seconds = FIRST_TIME if self._is_first else self._seconds
        self._is_first = False
        self._observations.put(observation)
        try:
            answer = self._answers.get(timeout=seconds)
        except Empty:
            raise RobotFault(f"the agent hangs: it gave no action for {seconds:.1f} s") from None
        if isinstance(answer, KeyboardInterrupt):
            raise answer
        if isinstance(answer, BaseException):
            raise RobotFault(f"the agent failed: {blame(answer)}") from answer
        return answer

    def close(self) -> None:
        """Have the thread end once the agent is idle."""
        self._observations.put(None)

    def _work(self) -> None:
        try:
            if hasattr(self._agent, "reset"):
                self._agent.reset()
            while (observation := self._observations.get()) is not None:
                self._answers.put(checked_action(self._agent.act(observation)))
        except BaseException as failure:
            self._answers.put(failure)
