"""A Python process that runs calls for its parent."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, TypeVar

from sonargym.arguments import Within
from sonargym.errors import SonargymError

Workers = Annotated[int, Within(1, 1024)]

Result = TypeVar("Result")


class WorkerError(SonargymError):
    """A call raised an exception in its worker, or the worker died."""


class WorkerProcess:
    """A child process that runs one call at a time.

    Unlike those of `multiprocessing`, it doesn't run the user's script again. It ends when its
    parent does, even if that is killed.

    Args:
        threads: How many threads its kernels may use.
    """

    def __init__(self, threads: int) -> None:
        limits = {"NUMBA_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__}; {__name__}.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | limits | {"PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0,  # Ctrl-C is for the parent, which then stops its workers
        )

    @property
    def is_dead(self) -> bool:
        return self._process.poll() is not None

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """The result of a call in the process; or else `WorkerError`.

        Args:
            function: What to call. It, its arguments and its result are pickled.
            *arguments: Its positional arguments.
        """
        assert self._process.stdin and self._process.stdout
        try:
            # Pickled twice, so that a call that the worker can't unpickle doesn't break the stream.
            request = pickle.dumps((function, arguments))
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.kill()
            raise WorkerError(f"its worker died (exit status {self._process.wait()})") from None
        if isinstance(answer, WorkerError):
            raise answer
        return answer

    def kill(self) -> None:
        """End the process at once. A call that is waiting for it raises `WorkerError`."""
        self._process.kill()

    def close(self) -> None:
        """End the process, wait for it, and close its pipes."""
        with suppress(OSError), self._process:
            self.kill()


def serve() -> None:
    """The worker's main loop: read calls from stdin, and write their results to stdout.

    Calls run in a thread, so that the process ends at once when its parent's pipe closes.
    """
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a call prints goes to stderr, and not among the answers

    def answer(request: bytes) -> None:
        try:
            function, arguments = pickle.loads(request)
            reply = pickle.dumps(function(*arguments))
        except BaseException as error:
            reply = pickle.dumps(WorkerError(f"{type(error).__name__}: {error}"))
        answers.write(reply)
        answers.flush()

    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            request = pickle.load(sys.stdin.buffer)
            threading.Thread(target=answer, args=[request], daemon=True).start()
    os._exit(0)
