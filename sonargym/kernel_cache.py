"""The disk cache of compiled kernels, in place of Numba's own.

Numba's cache misses edits to a function that is called from another file, and crashes on a damaged
entry. Here an entry is named by a hash of all that its code depends on, and carries a checksum.
"""

import hashlib
import inspect
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
import platformdirs
from numba.core.base import BaseContext
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

FOLDER = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("sonargym"))
CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):  # type: ignore[misc]
    """A file for each signature of one function. A missing or damaged one is compiled again."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        self._fingerprint = _fingerprint(function.__module__)

    def load_overload(self, signature: object, context: BaseContext) -> CompileResult | None:
        context.refresh()
        try:
            content = self._path(signature, context).read_bytes()
        except OSError:
            return None
        payload = content[CHECKSUM_BYTES:]
        if content[:CHECKSUM_BYTES] != hashlib.sha256(payload).digest():
            return None
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: object, compiled: CompileResult) -> None:
        payload = dumps(compiled._reduce())
        path = self._path(signature, compiled.target_context)
        draft = path.with_name(uuid.uuid4().hex)
        with suppress(OSError):  # a full or read-only cache costs only time
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(path)

    def _path(self, signature: object, context: BaseContext) -> Path:
        toolchain = (sys.version, numba.__version__, context.codegen().magic_tuple())
        key = hashlib.sha256(repr((signature, toolchain)).encode()).hexdigest()[:24]
        return FOLDER / self._fingerprint / f"{self._function.__name__}-{key}.kernel"


@cache
def _fingerprint(module: str) -> str:
    """A hash of a module's source and, if it uses kernels, of the modules that it imports."""
    source = inspect.getsource(sys.modules[module])
    imported = re.findall(r"^from (sonargym\.[\w.]+) import", source, re.MULTILINE)
    if "sonargym.compiled" not in imported:
        imported = []
    parts = [source, *map(_fingerprint, imported)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]
