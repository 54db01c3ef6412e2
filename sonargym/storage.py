"""Reading the files that users write."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args

import pydantic

from sonargym.arguments import check
from sonargym.errors import InputError
from sonargym.file_kinds import expecting

MAX_FILE_BYTES = 20_000_000


class Schema(pydantic.BaseModel):
    """A part of a file: unknown keys, NaN and infinity are errors."""

    model_config = pydantic.ConfigDict(
        extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True
    )

    @classmethod
    def checked_changes(cls, changes: Mapping[str, Any]) -> dict[str, Any]:
        """New values from Python, whose types are checked as strictly as those of arguments."""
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
    """The files of one kind that come with the package, by name."""
    return {path.stem: path for path in sorted(folder.glob(f"*{suffix}"))}


def locate(
    kind: str, name: str | os.PathLike[str], known: Mapping[str, Path], others: Iterable[str] = ()
) -> Path:
    """The file that a shipped name, in any letter case, or a path stands for. `others` are names that have no file."""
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
    """The content of a JSON file, in which no key may be given twice."""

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
        raise InputError(
            f"{path}: line {error.lineno}: not valid JSON: {_json_fault(error)}"
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not a JSON file in UTF-8") from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError(f"{path}: nested too deeply, or a number has too many digits") from None


def parse_json(path: Path, schema: type[Parsed]) -> Parsed:
    content = read_json(path)
    with blaming(path):
        return schema.model_validate(content)


def _json_fault(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if before.endswith(",") and rest.startswith(
        ("]", "}")
    ):  # as when the last rule has been deleted
        return f"remove the comma before {rest[0]!r}"
    return f"{error.msg}: {rest.splitlines()[0][:20]!r}" if rest else "the file ends too soon"


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Whatever bad input the block meets, in a schema or elsewhere, is said to be in that place."""
    try:
        yield
    except pydantic.ValidationError as error:
        raise InputError(f"{place}: {describe(*first_problem(error))}") from None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def first_problem(error: pydantic.ValidationError) -> tuple[Sequence[str | int], str]:
    """The place and the cause of what is wrong. A misspelt key comes before the key it leaves missing."""
    problems = error.errors()
    problem = min(problems, key=lambda problem: problem["type"] != "extra_forbidden")
    place, cause = problem["loc"], problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        missing = [
            str(p["loc"][-1])
            for p in problems
            if p["type"] == "missing" and p["loc"][:-1] == place[:-1]
        ]
        verb = "is" if len(missing) == 1 else "are"
        return place, "unknown key" + (f"; {', '.join(missing)} {verb} missing" if missing else "")
    if problem["type"] == "missing":
        return place, "missing"
    if problem["type"] in ("list_type", "tuple_type"):
        return place, "expected a list in brackets"
    if problem["type"] == "model_type":
        return place, "expected keys and values"
    if problem["type"] != "value_error" and isinstance(problem["input"], str | int | float):
        cause += f", not {problem['input']!r:.40}"
    return place, cause[0].lower() + cause[1:]


def describe(place: Sequence[str | int], cause: str) -> str:
    """For instance `obstacles[2].radius: missing`."""
    keys = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(
        "."
    )
    return f"{keys}: {cause}" if keys else cause
