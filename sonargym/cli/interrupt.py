"""Ctrl-C that ends a command as an interruption, whichever library it lands in."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def reliable_interrupt() -> Iterator[None]:
    """Make Ctrl-C in the block raise `KeyboardInterrupt`.

    Matplotlib's C code would otherwise replace it with a `TypeError` or a `ValueError`.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    is_pressed = False

    def interrupt(*_: object) -> None:
        nonlocal is_pressed
        is_pressed = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except (TypeError, ValueError):
        if is_pressed:
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
