"""What a sweep or a reproduction found, and its files."""

import json
import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sonargym.controllers.unfinished import unfinished_note
from sonargym.evaluation.reports.page import render_report
from sonargym.evaluation.reports.sections import Section
from sonargym.evaluation.reports.table_files import write_table_files
from sonargym.evaluation.reports.tables import Table
from sonargym.experiments.sweeps.jobs import Result
from sonargym.learning.keys import digest
from sonargym.output.files import write_text
from sonargym.output.folder import REPORT_FILES, OutputFolder, optional_folder
from sonargym.version import __version__

FILES = (*REPORT_FILES, "controllers")


@dataclass(frozen=True)
class Findings:
    """The rows, controllers and tables of a sweep or a reproduction."""

    settings: dict[str, Any]  # those that all the jobs share
    results: list[Result]  # a row for each variant, seed and world
    trainings: list[Result]  # a row for each controller that was learned
    controllers: dict[str, str]  # the text of each one's file, by the `controller` of those rows
    errors: Sequence[str]  # of the jobs that failed
    tables: dict[str, Table] = field(default_factory=dict)  # by their titles
    folder: Path | None = field(default=None, compare=False)  # where the files are

    @property
    def unfinished(self) -> list[Result]:
        """The trainings whose controllers failed their check."""
        return [row for row in self.trainings if "unfinished" in row]

    @property
    def notes(self) -> list[str]:
        """What every table has to say of the controllers behind it."""
        notes = [unfinished_note(row["controller"], row["unfinished"]) for row in self.unfinished]
        versions = Counter(row.get("trained_by_version") for row in self.trainings)
        for version in filter(None, versions):
            notes.append(
                f"{versions[version]} of the {len(self.trainings)} controllers were trained by "
                f"version {version}, and this version may train others; to train them all anew, "
                "choose another --out."
            )
        return notes

    def write(self, folder: Path, plan_key: str) -> None:
        """Write the controllers, the tables and the reports.

        Args:
            folder: Where they go.
            plan_key: The digest by which a repeat of the same study is recognised.
        """
        for name, text in self.controllers.items():
            write_text(folder / name, text)
        content = {
            "version": __version__,
            "plan": plan_key,
            "settings": self.settings,
            "results": self.results,
            "trainings": self.trainings,
            "errors": self.errors,
        }
        text = json.dumps(content, indent=2, ensure_ascii=False)
        write_text(folder / "report.json", text + "\n")
        write_table_files(folder, self.tables, self.results)
        sections = [Section(title, table=table) for title, table in self.tables.items()]
        failures = [Section("Jobs that failed", self.errors)] if self.errors else []
        write_text(folder / "report.html", render_report(failures + sections, self.settings))


def find_and_write(
    find: Callable[[Path | None], Findings],
    plan: object,
    out: str | os.PathLike[str] | None,
    overwrite: bool,
) -> Findings:
    """Run a study, and write its files to `out`, if given.

    Args:
        find: Runs the jobs, and keeps them in the folder that it is given.
        plan: All that decides the results. Those of the same plan and version are replaced unasked.
        out: The output folder.
        overwrite: Whether other results may be replaced; they are only if all goes well.
    """
    plan_key = digest([__version__, plan])
    with optional_folder(out, FILES, overwrite=True) as folder:
        is_repeated = folder is not None and _plan_key(folder) == plan_key
        if folder and not (overwrite or is_repeated):
            folder.require_no_results()
        try:
            findings = find(folder.path if folder else None)
            for title, table in findings.tables.items():
                caption = " ".join([table.caption, *findings.notes])
                findings.tables[title] = table._replace(caption=caption)
            if folder is None:
                return findings
            is_finished = not (findings.errors or findings.unfinished)
            destination = folder if is_finished or is_repeated else folder.unfinished()
            with destination.replacing() as staged:
                findings.write(staged, plan_key)
            return replace(findings, folder=destination.path)
        except KeyboardInterrupt as interrupt:
            if folder:
                interrupt.add_note(f"to go on, run the same command with --out {folder.path}")
            raise


def _plan_key(folder: OutputFolder) -> str | None:
    """The plan's digest in the folder's report, if that can be read."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads((folder.path / "report.json").read_bytes())["plan"]
    return None
