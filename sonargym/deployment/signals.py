"""Ending a run or a server in good order on a signal."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
]


@contextmanager
def interruptible() -> Iterator[None]:
    """The first signal to end the program raises a `KeyboardInterrupt` that names it; later ones do nothing."""
    caught: list[int] = []

    def interrupt(number: int, _: object) -> None:
        caught.append(number)
        if len(caught) == 1:
            stop = KeyboardInterrupt(
                "Ctrl-C (SIGINT)" if number == signal.SIGINT else signal.Signals(number).name
            )
            stop.add_note(f"stopped by {stop}")
            raise stop

    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, interrupt) for number in SIGNALS if is_main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
