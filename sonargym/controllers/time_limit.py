"""A limit on the time that a foreign agent takes to answer.

An alarm signal breaks into the agent's own thread, so nothing is left running, and the traceback says
where it hung. Python delivers signals only to the main thread, and Windows has no alarm.
"""

import signal
import threading
from collections.abc import Callable
from numbers import Real
from typing import Any, NoReturn

from sonargym.errors import InputError

SECONDS = 30.0
AFTER_A_HANG = 0.1  # of the limit, so that an agent that always hangs doesn't take hours
LONGEST = 1e8  # s; what every system's timer can count


class Hang(BaseException):
    """No `Exception`, so that the agent's own handlers let it pass."""


class TimeLimit:
    def __init__(self, seconds: float) -> None:
        if not (isinstance(seconds, Real) and seconds > 0):
            raise InputError(f"seconds_to_act must be a number above 0, not {seconds!r:.40}")
        self._full: float = min(float(seconds), LONGEST)
        self._seconds: float = self._full

    def call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """The function's result, or `Hang`. A timer that the program has set waits meanwhile."""
        if not hasattr(signal, "SIGALRM") or threading.current_thread() is not threading.main_thread():
            return function(*arguments, **keywords)
        their_handler = signal.signal(signal.SIGALRM, self._ring)
        their_timer = signal.setitimer(signal.ITIMER_REAL, self._seconds)
        try:
            return function(*arguments, **keywords)
        finally:
            signal.setitimer(signal.ITIMER_REAL, *their_timer)
            signal.signal(signal.SIGALRM, their_handler or signal.SIG_DFL)

    def _ring(self, *_: object) -> NoReturn:
        seconds, self._seconds = self._seconds, AFTER_A_HANG * self._full
        raise Hang(f"it hangs: it gave no answer for {seconds:g} s")
