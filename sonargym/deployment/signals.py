"""Ending a run or a server in good order on a signal."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# The signals that ask a program to end, of those that this system has.
SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
]


@contextmanager
def interruptible() -> Iterator[None]:
    """Within the block, the first of SIGNALS raises a `KeyboardInterrupt` that names it.

    Later signals do nothing, so that they can't cut the clean-up short. Outside the main thread,
    where Python allows no handlers, it has no effect.
    """
    caught: list[int] = []

    def interrupt(number: int, _: object) -> None:
        caught.append(number)
        if len(caught) == 1:
            name = "Ctrl-C (SIGINT)" if number == signal.SIGINT else signal.Signals(number).name
            stop = KeyboardInterrupt(name)
            stop.add_note(f"stopped by {name}")
            raise stop

    previous_handlers = {}
    if threading.current_thread() is threading.main_thread():
        previous_handlers = {number: signal.signal(number, interrupt) for number in SIGNALS}
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
