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
    """A call gave no result."""


class WorkerProcess:
    """Unlike the processes of `multiprocessing`, it doesn't run the user's script again.

    It ends when its parent does, even if that is killed.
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
        """`function(*arguments)` in the process. They and the result are pickled."""
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(pickle.dumps((function, arguments)), self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.kill()
            raise WorkerError(f"its worker died (exit status {self._process.wait()})") from None
        if isinstance(answer, WorkerError):
            raise answer
        return answer

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.kill()


def serve() -> None:
    """Calls run in a thread, so that the process ends at once when its parent's pipe closes."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a call prints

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
