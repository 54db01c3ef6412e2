"""A command's output folder."""

import logging
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from datetime import datetime
from itertools import count
from pathlib import Path, PurePosixPath

from sonargym.errors import InputError, SonargymError
from sonargym.output.files import HIDDEN, locked
from sonargym.output.manifest import MANIFEST, checksum, our_files, write_manifest
from sonargym.output.transaction import Transaction

RUNS = Path("runs")  # where results go by default

# A command that writes any of a report's files replaces them all, so that no two reports are mixed.
REPORT_FILES = (
    "report.json",
    "report.html",
    "results.csv",
    "results.md",
    "results.tex",
    "tracks",
    "videos",
)


class OutputFolder:
    """A folder that one command has claimed.

    Args:
        path: The folder.
        results: The names of the files and subfolders that the command's results replace.
    """

    def __init__(self, path: Path, results: Collection[str]) -> None:
        self.path = path
        self.results = results
        self._transaction = Transaction(path, f"{HIDDEN}.tmp")
        self._transaction.roll_back()
        self._unfinished: OutputFolder | None = None

    def earlier_results(self) -> list[str]:
        """Those of `results` that are there. A subfolder counts only if it holds files of ours."""
        ours = {_first_part(name) for name in our_files(self.path)}
        return [name for name in self.results if name in ours or (self.path / name).is_file()]

    def require_no_results(self) -> None:
        """Raise `InputError` if the folder holds earlier results."""
        earlier = ", ".join(self.earlier_results())
        if earlier:
            advice = "choose another --out, or pass --overwrite"
            raise InputError(f"{self.path} already holds {earlier}; {advice}")

    def unfinished(self) -> "OutputFolder":
        """The folder for results that must not replace earlier ones: this one if it has none.

        Otherwise it is a new subfolder, `unfinished`, which is deleted when `replacing` succeeds.
        """
        if self._unfinished is None:
            if self.earlier_results():
                self._unfinished = OutputFolder(_unused(self.path / "unfinished"), self.results)
                self._unfinished.path.mkdir()
            else:
                self._unfinished = self
        return self._unfinished

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yields an empty folder whose files replace the earlier results when the block ends.

        All are replaced, or none. The user's files stay; one in a new file's way is renamed.
        """
        try:
            with self._transaction.staging() as staged:
                yield staged
                self._commit(staged)
        except OSError as error:
            cause = error.strerror or error
            raise SonargymError(f"can't write the results to {self.path}: {cause}") from error
        if self._unfinished and self._unfinished is not self:
            self._unfinished._discard()
            self._unfinished = None

    def keep_aside(self, name: str) -> None:
        """Rename a file that is in the way, and that may be the user's, to `NAME.kept`.

        Args:
            name: The file's path within the folder.
        """
        spare = self._spare_name(name)
        (self.path / name).rename(self.path / spare)
        self._warn_renamed(name, spare)

    def _commit(self, staged: Path) -> None:
        """Replace the earlier results with the staged files, and update the manifest."""
        paths = [path for path in staged.rglob("*") if path.is_file()]
        new = {path.relative_to(staged).as_posix(): checksum(path) for path in paths}
        ours = our_files(self.path)
        kept = {
            name: digest for name, digest in ours.items() if _first_part(name) not in self.results
        }
        write_manifest(staged, kept | new)

        identical = {name for name in new if checksum(self.path / name) == new[name]}
        old = (ours.keys() - kept.keys()) | identical
        conflicts = {self._conflict(name) for name in new.keys() - old}
        renamed = {name: self._spare_name(name) for name in conflicts if name}

        # report.json is removed first and added last, so a folder that has it is whole.
        remove = sorted(old, key=lambda name: name != "report.json")
        if (self.path / MANIFEST).exists():
            remove.append(MANIFEST)
        add = [MANIFEST, *sorted(new, key=lambda name: name == "report.json")]
        self._transaction.commit(remove, renamed, add)
        for name, spare in renamed.items():
            self._warn_renamed(name, spare)

    def _warn_renamed(self, name: str, spare: str) -> None:
        message = "%s was in the way, and is kept as %s"
        logging.getLogger(__name__).warning(message, self.path / name, self.path / spare)

    def _conflict(self, name: str) -> str | None:
        """What is in a new file's way: anything of its name, or a file where it needs a folder."""
        for parent in map(str, PurePosixPath(name).parents[:-1]):
            if os.path.lexists(self.path / parent) and not (self.path / parent).is_dir():
                return parent
        return name if os.path.lexists(self.path / name) else None

    def _spare_name(self, name: str) -> str:
        return _unused(self.path / f"{name}.kept").relative_to(self.path).as_posix()

    def _discard(self) -> None:
        with suppress(OSError):
            for name in (*self.results, MANIFEST):
                shutil.rmtree(self.path / name, ignore_errors=True)
                (self.path / name).unlink(missing_ok=True)
            self.path.rmdir()


@contextmanager
def claim_folder(
    out: str | os.PathLike[str],
    results: Collection[str],
    overwrite: bool,
) -> Iterator[OutputFolder]:
    """Yields a folder that is locked for the block, after checking that it can take results.

    Args:
        out: The folder, which is made if need be.
        results: The names of the files and subfolders that the command's results replace.
        overwrite: Whether the folder may hold such results already.
    """
    path = Path(out).expanduser()
    with ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(path / f"{HIDDEN}.lock", path))
            folder = OutputFolder(path, results)
            if not overwrite:
                folder.require_no_results()
        except OSError as error:
            raise InputError(f"can't write to the folder {path}: {error.strerror}") from None
        yield folder


def optional_folder(
    out: str | os.PathLike[str] | None, results: Collection[str], overwrite: bool
) -> AbstractContextManager[OutputFolder | None]:
    """`claim_folder`, for a library call that may write nothing.

    Args:
        out: The folder. If it is None, the block gets None.
        results: The names of the files and subfolders that the command's results replace.
        overwrite: Whether the folder may hold such results already.
    """
    return nullcontext() if out is None else claim_folder(out, results, overwrite)


def new_folder(label: str) -> Path:
    """Make a new folder under `runs/`, which no other command can have, and return it.

    Args:
        label: How its name begins. The date and time follow.
    """
    for folder in _numbered(RUNS / f"{label}-{datetime.now():%Y%m%d-%H%M%S}"):
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            advice = "choose a folder with --out"
            raise InputError(f"can't make {folder}: {error.strerror}; {advice}") from None
        break
    return folder


def _first_part(name: str) -> str:
    return name.partition("/")[0]


def _numbered(path: Path) -> Iterator[Path]:
    """`path`, `path-2`, `path-3`, and so on."""
    yield path
    for number in count(2):
        yield path.with_name(f"{path.name}-{number}")


def _unused(path: Path) -> Path:
    """The path itself, or else the first numbered one that doesn't exist."""
    return next(name for name in _numbered(path) if not os.path.lexists(name))
