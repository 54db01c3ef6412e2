"""The disk cache of compiled kernels, in place of Numba's own.

Numba's cache misses edits to a function that is called from another file, and crashes on a damaged
entry. Here an entry is named by a hash of all that its code depends on, and carries a checksum.
"""

import hashlib
import inspect
import os
import re
import sys
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

FOLDER = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("sonargym"))
CHECKSUM_BYTES = hashlib.sha256().digest_size


class CacheEntry:
    """The file of one signature of one kernel.

    Users' code has no file, since we can't tell what it depends on.

    Args:
        function: The kernel's Python function.
        classes: The classes in its signature, whose methods it may call.
        key: The signature and the compiler, as text.
    """

    def __init__(self, function: Callable[..., object], classes: Sequence[type], key: str) -> None:
        self.path = None
        if is_ours(function) and all(map(is_ours, classes)):
            sources = [(each.__qualname__, _fingerprint(each.__module__)) for each in classes]
            name = f"{function.__qualname__}-{_hash(repr((key, sources, sys.version)))}.kernel"
            self.path = FOLDER / _fingerprint(function.__module__) / name

    def read(self) -> bytes | None:
        """The machine code; None if it is missing or damaged."""
        try:
            content = self.path.read_bytes() if self.path else b""
        except OSError:
            return None
        payload = content[CHECKSUM_BYTES:]
        return payload if content[:CHECKSUM_BYTES] == hashlib.sha256(payload).digest() else None

    def write(self, payload: bytes) -> None:
        """Save the machine code. A full or read-only cache costs only time."""
        assert self.path
        draft = self.path.with_name(uuid.uuid4().hex)
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(self.path)


def is_ours(definition: Callable[..., object]) -> bool:
    """Whether a function or class is in this package, and is not made anew by each call."""
    is_in_package = (definition.__module__ or "").startswith("sonargym.")
    return is_in_package and "<locals>" not in definition.__qualname__


@cache
def _fingerprint(module: str) -> str:
    """A hash of a module's source and, if it uses kernels, of the modules that it imports."""
    source = inspect.getsource(sys.modules[module])
    imported = re.findall(r"^from (sonargym\.[\w.]+) import", source, re.MULTILINE)
    if not {"sonargym.compiled", "sonargym.numba_internals"} & set(imported):
        imported = []
    return _hash("".join([source, *map(_fingerprint, imported)]))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
