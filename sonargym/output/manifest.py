"""Which files of an output folder we wrote. One that was edited since is the user's."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from sonargym.output.files import write_text
from sonargym.output.names import file_names
from sonargym.output.transaction import RelativePath
from sonargym.storage import Schema

MANIFEST = "sonargym-manifest.json"

# How our files begin, for folders without a manifest, such as those of version 0.2.0.
SIGNATURES: dict[str, bytes | tuple[bytes, ...]] = {
    "report.json": (
        b'{\n  "version": "0.2.0",\n  "results": ',
        b'{\n  "version": "0.2.0",\n  "settings": ',
    ),
    "report.html": b'<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
    b'<meta name="viewport" content="width=device-width, initial-scale=1">\n'
    b"<title>sonargym report",
    "results.csv": (b"agent,world,runs,completed,collisions,", b"variant,seed,world,"),
    "results.tex": b"\\begin{table}\\centering\n\\caption{",
    "controller.json": b'{\n  "format": 1,\n  "task": ',
    "recording.jsonl": b'{"format":',
    "map.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x04\x38\0\0\x03\x0c",  # 1080 by 780 pixels
    "actions.csv": b"t,forward,turn,recorded_forward,",
    "track.csv": b"t,x,y,heading,speed",
    "training.json": b'{\n "format": 1,\n "settings": {\n  "algorithm": ',
}
# A file without a signature is ours if the file that is always written with it is ours.
WRITTEN_WITH = {"results.md": "results.tex", "model.zip": "training.json"}


class Manifest(Schema):
    """The content of a folder's MANIFEST."""

    format: Literal[1]
    sha256: dict[RelativePath, str]  # by the files' paths within the folder


def checksum(path: Path) -> str | None:
    """A file's SHA-256 in hexadecimal; None unless it is a regular file.

    Args:
        path: The file, which need not exist.
    """
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_manifest(folder: Path, checksums: Mapping[str, str | None]) -> None:
    """Write a folder's MANIFEST.

    Args:
        folder: The folder.
        checksums: The `checksum` of each file that we wrote, by its path within the folder.
    """
    write_text(folder / MANIFEST, json.dumps({"format": 1, "sha256": checksums}, indent=2) + "\n")


def our_files(folder: Path) -> dict[str, str]:
    """The checksums of the files that we wrote and that are unchanged, by their relative paths.

    Args:
        folder: An output folder, with or without a manifest.
    """
    try:
        listed = Manifest.model_validate_json((folder / MANIFEST).read_bytes()).sha256
    except (OSError, ValueError):
        found = {name: checksum(folder / name) for name in _recognised(folder)}
        return {name: digest for name, digest in found.items() if digest}
    return {name: digest for name, digest in listed.items() if checksum(folder / name) == digest}


def _recognised(folder: Path) -> list[str]:
    """The files with our signatures, and those that the report accounts for."""
    names = [name for name in SIGNATURES if _head(folder / name).startswith(SIGNATURES[name])]
    names += [name for name, partner in WRITTEN_WITH.items() if partner in names]
    if "report.json" in names:
        with suppress(ValueError, LookupError, TypeError):  # a damaged report accounts for nothing
            report = json.loads((folder / "report.json").read_bytes())
            names += list(_files_of_report(report))
    return names


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(256)


def _files_of_report(report: Mapping[str, Any]) -> Iterator[str]:
    """The controllers of a sweep's report, or the tracks and videos of an evaluation's."""
    if "trainings" in report:
        yield from (f"controllers/{Path(row['controller']).name}" for row in report["trainings"])
        return
    rows = report["results"]
    agents = file_names(dict.fromkeys(row["agent"] for row in rows))
    worlds = file_names(dict.fromkeys(row["world"] for row in rows))
    for row in rows:
        stem = f"{agents[row['agent']]}/{worlds[row['world']]}"
        yield f"videos/{stem}.gif"
        yield from (f"tracks/{stem}-{number}.csv" for number in range(row["runs"]))
