"""Reading the files that users write."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from pathlib import Path
from types import UnionType
from typing import Any, TypeAlias, TypeVar, get_args

import pydantic

from sonargym.arguments import check
from sonargym.errors import InputError
from sonargym.file_kinds import expecting

MAX_FILE_BYTES = 20_000_000

KeyPath: TypeAlias = Sequence[str | int]  # the keys and list indices that lead to a value in a file


class Schema(pydantic.BaseModel):
    """A part of a file: unknown keys, NaN and infinity are errors."""

    model_config = pydantic.ConfigDict(
        extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True
    )

    @classmethod
    def checked_changes(cls, changes: Mapping[str, Any]) -> dict[str, Any]:
        """New values from Python, converted and checked as strictly as arguments are.

        Args:
            changes: Values by field name, with a dict for a nested schema.
        """
        checked = dict(changes)
        for name in changes.keys() & cls.model_fields.keys():
            value = changes[name]
            annotation = cls.model_fields[name].annotation
            kind: Any = get_args(annotation)[0] if isinstance(annotation, UnionType) else annotation
            if isinstance(value, dict) and hasattr(kind, "checked_changes"):
                checked[name] = kind.checked_changes(value)
            elif kind in (bool, int, float):
                checked[name] = check(name, value, annotation)
            elif isinstance(value, Set):  # pydantic would take it for a list, in any order
                raise InputError(f"{name} must be a list or a single value, not a set")
        return checked


Parsed = TypeVar("Parsed", bound=pydantic.BaseModel)


def shipped(folder: Path, suffix: str) -> dict[str, Path]:
    """The files of one kind that come with the package, by name.

    Args:
        folder: Where they are.
        suffix: How their names end, such as ".yaml".
    """
    return {path.stem: path for path in sorted(folder.glob(f"*{suffix}"))}


def locate(
    kind: str, name: str | os.PathLike[str], known: Mapping[str, Path], others: Iterable[str] = ()
) -> Path:
    """The file that a shipped name or a path stands for.

    Args:
        kind: What is wanted, such as "world": a key of `file_kinds.ACCEPTED`.
        name: What the user gave: a shipped name in any letter case, or a path.
        known: The shipped files, by name.
        others: Valid names that have no file, for the message.
    """
    for known_name, path in known.items():
        if isinstance(name, str) and name.strip().casefold() == known_name.casefold():
            return path
    path = Path(name).expanduser()
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        names = ", ".join([*known, *others])
        with expecting(kind, path):  # it may be a bag's folder
            raise InputError(f"unknown {kind} {str(name)!r}: it is no file, nor one of {names}")
    return path


def read_bytes(path: Path) -> bytes:
    """The content of a file of at most MAX_FILE_BYTES; or else `InputError`.

    Args:
        path: The file.
    """
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(
            f"{path}: the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB"
        )
    return content


def read_json(path: Path) -> Any:
    """The content of a JSON file, in which no key may be given twice.

    Args:
        path: The file.
    """

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        content: dict[str, Any] = {}
        for key, value in pairs:
            if key in content:
                raise InputError(f"{path}: {key!r} is given twice")
            content[key] = value
        return content

    try:
        return json.loads(read_bytes(path), object_pairs_hook=mapping)
    except json.JSONDecodeError as error:
        cause = _json_fault(error)
        raise InputError(f"{path}: line {error.lineno}: not valid JSON: {cause}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not a JSON file in UTF-8") from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError(f"{path}: nested too deeply, or a number has too many digits") from None


def parse_json(path: Path, schema: type[Parsed]) -> Parsed:
    """The content of a JSON file, as an instance of a schema.

    Args:
        path: The file.
        schema: The class that describes the whole file.
    """
    content = read_json(path)
    with blaming(path):
        return schema.model_validate(content)


def _json_fault(error: json.JSONDecodeError) -> str:
    before = error.doc[: error.pos].rstrip()
    rest = error.doc[error.pos :]
    if not rest:
        return "the file ends too soon"
    if before.endswith(",") and rest[0] in "]}":  # as when the last rule has been deleted
        return f"remove the comma before {rest[0]!r}"
    return f"{error.msg}: {rest.splitlines()[0][:20]!r}"


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Turn the block's validation and input errors into an `InputError` that names their source.

    Args:
        place: What the message begins with, such as a file's path.
    """
    try:
        yield
    except pydantic.ValidationError as error:
        raise InputError(f"{place}: {describe(*first_problem(error))}") from None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def first_problem(error: pydantic.ValidationError) -> tuple[KeyPath, str]:
    """The key path and the cause of the problem that a user should hear of first.

    An unknown key comes first, since a misspelt key also leaves one missing.

    Args:
        error: What a schema raised.
    """
    problems = error.errors()
    unknown_keys = [problem for problem in problems if problem["type"] == "extra_forbidden"]
    problem = (unknown_keys or problems)[0]
    keys = problem["loc"]
    if unknown_keys:
        missing = _missing_keys(error, parent=keys[:-1])
        if not missing:
            return keys, "unknown key"
        verb = "is" if len(missing) == 1 else "are"
        return keys, f"unknown key; {', '.join(missing)} {verb} missing"
    if problem["type"] == "missing":
        return keys, "missing"
    if problem["type"] in ("list_type", "tuple_type"):
        return keys, "expected a list in brackets"
    if problem["type"] == "model_type":
        return keys, "expected keys and values"
    cause = problem["msg"].removeprefix("Value error, ")
    if problem["type"] != "value_error" and isinstance(problem["input"], str | int | float):
        cause += f", not {problem['input']!r:.40}"
    return keys, cause[0].lower() + cause[1:]


def _missing_keys(error: pydantic.ValidationError, parent: KeyPath) -> list[str]:
    missing = [problem["loc"] for problem in error.errors() if problem["type"] == "missing"]
    return [str(keys[-1]) for keys in missing if keys[:-1] == parent]


def describe(keys: KeyPath, cause: str) -> str:
    """A problem in words, such as `obstacles[2].radius: missing`.

    Args:
        keys: Where it is in the file; empty for the file as a whole.
        cause: What is wrong there.
    """
    steps = [f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys]
    path = "".join(steps).lstrip(".")
    return f"{path}: {cause}" if path else cause
