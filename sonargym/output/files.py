"""Writing single files, whole or not at all."""

import hashlib
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from sonargym.errors import InputError
from sonargym.output.transaction import Transaction

HIDDEN = ".sonargym"  # how the names of locks and drafts begin


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a draft file that becomes `path` when the block ends, or is deleted if it fails.

    Args:
        path: The file to write. Its folder is made if need be.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{HIDDEN}-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 with Unix line ends, atomically.

    Args:
        path: The file, which is replaced if it exists.
        text: Its whole content.
    """
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


@contextmanager
def locked(lock_file: Path, guarded: Path, wait: bool = False) -> Iterator[None]:
    """Hold an exclusive lock for the block. The system releases that of a killed process.

    Args:
        lock_file: The file that is locked. It is deleted afterwards.
        guarded: What the lock protects, for the error message.
        wait: Wait for a lock that another process holds, in place of raising `InputError`.
    """
    lock = filelock.FileLock(lock_file, blocking=wait)
    try:
        lock.acquire()
    except filelock.Timeout:
        advice = "wait for it, or choose another --out"
        raise InputError(f"another command is writing to {guarded}; {advice}") from None
    try:
        yield
    finally:
        # Safe while the lock is held, since filelock tries again if it has locked an unlinked file.
        with suppress(OSError):  # on Windows, filelock removes the file itself
            lock_file.unlink()
        lock.release()


def hidden_sibling(path: Path, suffix: str) -> Path:
    """A hidden name beside a file, which is short however long the file's own is.

    Args:
        path: The file.
        suffix: How the name ends, such as ".lock".
    """
    digest = hashlib.sha256(os.fsencode(path.name)).hexdigest()
    return path.with_name(f"{HIDDEN}-{digest[:16]}{suffix}")


@contextmanager
def claim_files(paths: Sequence[Path], overwrite: bool) -> Iterator[list[Path]]:
    """Yields a draft for each file. The drafts replace the files together when the block ends.

    Args:
        paths: Files in one folder. No other command can claim the first meanwhile.
        overwrite: Whether files that are already there may be replaced.
    """
    first = paths[0]
    try:
        _require_files(paths)
        first.parent.mkdir(parents=True, exist_ok=True)
        transaction = Transaction(first.parent, hidden_sibling(first, ".tmp").name)
        with locked(hidden_sibling(first, ".lock"), first), transaction.staging() as staged:
            existing = [path for path in paths if os.path.lexists(path)]
            if existing and not overwrite:
                advice = "choose another name, or pass --overwrite"
                raise InputError(f"{existing[0]} is already there; {advice}")
            yield [staged / path.name for path in paths]
            if len(paths) == 1:  # one rename, so that the file is never missing
                (staged / first.name).replace(first)
            else:
                transaction.commit(
                    remove=[path.name for path in existing],
                    rename={},
                    add=[path.name for path in paths],
                )
    except OSError as error:
        raise InputError(f"can't write {first}: {error.strerror}") from None


def _require_files(paths: Sequence[Path]) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "a device or a pipe"
            raise InputError(f"{path} is {kind}; give the name of a file")
