"""A limit on the time that an external agent takes to answer.

On the main thread of a Unix process, the agent runs in that thread, and a watchdog interrupts it
with a signal. No signal reaches another thread, or exists on Windows, so there the agent runs in a
thread of its own, which is left behind if it hangs.
"""

import ctypes
import math
import signal
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable
from functools import partial
from numbers import Real
from queue import Empty, SimpleQueue
from types import TracebackType
from typing import Any, TypeAlias

from sonargym.errors import InputError

SECONDS = 30.0  # the default limit on a call
AFTER_A_HANG = 0.1  # the fraction of the limit left after a hang, so that many don't take hours
POLL_SECONDS = 0.1  # how often the watchdog looks at the deadline
# The watchdog's signal. It is ignored by default and seldom used, so its handler can stay
# installed. SIGALRM is left to the program.
SIGNAL: int | None = getattr(signal, "SIGURG", None)

Call: TypeAlias = Callable[[], object]


class Hang(BaseException):
    """A call ran out of time. This is no `Exception`, so the agent's own handlers let it pass."""


class TimeLimit:
    """A timeout for calls.

    Args:
        seconds: The limit on each call. With infinity, calls are made directly.
    """

    def __init__(self, seconds: float) -> None:
        if not (isinstance(seconds, Real) and seconds > 0):
            raise InputError(f"seconds_to_act must be a number above 0, not {seconds!r:.40}")
        self._full_seconds: float = float(seconds)
        self._seconds: float = self._full_seconds

    def call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """A function's result. Raises `Hang` if it takes too long.

        Args:
            function: What to call.
            *arguments: Its positional arguments.
            **keywords: Its keyword arguments.
        """
        call = partial(function, *arguments, **keywords)
        if self._full_seconds > threading.TIMEOUT_MAX:
            return call()
        try:
            if SIGNAL and threading.current_thread() is threading.main_thread():
                return _WATCHDOG.run(call, self._seconds)
            return _run_in_thread(call, self._seconds)
        except Hang as hang:
            hang.args = hang.args or (f"it hangs: it gave no answer for {self._seconds:g} s",)
            self._seconds = AFTER_A_HANG * self._full_seconds
            raise


class _Watchdog:
    """Raises `Hang` in the main thread while a call is overdue."""

    def __init__(self) -> None:
        self._deadline = math.inf
        self._thread: threading.Thread | None = None

    def run(self, call: Call, seconds: float) -> object:
        if not (self._thread and self._thread.is_alive()):  # threads don't survive a fork
            self._start()
        outer = self._deadline  # one agent may call another
        try:
            self._deadline = min(outer, time.monotonic() + seconds)
            return call()
        finally:
            self._deadline = outer

    def _start(self) -> None:
        assert SIGNAL
        signal.signal(SIGNAL, self._interrupt)
        arguments = (threading.get_ident(), SIGNAL)
        self._thread = threading.Thread(target=self._watch, args=arguments, daemon=True)
        self._thread.start()

    def _watch(self, thread: int, number: int) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            if time.monotonic() > self._deadline:
                signal.pthread_kill(thread, number)

    def _interrupt(self, *_: object) -> None:
        if time.monotonic() > self._deadline:
            # Interrupt again soon, in case the agent catches this.
            self._deadline = time.monotonic() + 10 * POLL_SECONDS
            raise Hang


class _AgentThread:
    """A thread that makes calls until this object is dropped."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[Call | None] = SimpleQueue()
        self._answers: SimpleQueue[tuple[object, BaseException | None]] = SimpleQueue()
        queues = (self._calls, self._answers)
        self._thread = threading.Thread(target=self._work, args=queues, daemon=True)
        self._thread.start()
        weakref.finalize(self, self._calls.put, None)

    def run(self, call: Call, seconds: float) -> object:
        self._calls.put(call)
        try:
            result, error = self._answers.get(timeout=seconds)
        except Empty:
            raise Hang().with_traceback(self._stop()) from None
        if error is not None:
            raise error
        return result

    def _stop(self) -> TracebackType | None:
        """Have the call end at its next line of Python. Returns its stack as a traceback."""
        ident = self._thread.ident
        assert ident
        stack = None
        for frame, line in traceback.walk_stack(sys._current_frames()[ident]):
            stack = TracebackType(stack, frame, frame.f_lasti, line)
        stop = ctypes.py_object(SystemExit)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(ident), stop)
        return stack

    @staticmethod
    def _work(
        calls: SimpleQueue[Call | None],
        answers: SimpleQueue[tuple[object, BaseException | None]],
    ) -> None:
        for call in iter(calls.get, None):
            try:
                answers.put((call(), None))
            except BaseException as error:
                answers.put((None, error))


_WATCHDOG = _Watchdog()
_CALLER = threading.local()  # each calling thread keeps its `_AgentThread` between calls


def _run_in_thread(call: Call, seconds: float) -> object:
    thread = vars(_CALLER).pop("thread", None) or _AgentThread()
    result = thread.run(call, seconds)
    _CALLER.thread = thread  # after a failure it may still be busy, so the next call gets a new one
    return result
