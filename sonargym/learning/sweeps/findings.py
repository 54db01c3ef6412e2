"""What a sweep or a reproduction found, and its files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sonargym.evaluation.report import Section, render_report
from sonargym.evaluation.table_files import write_table_files
from sonargym.evaluation.tables import Table
from sonargym.learning.sweeps.jobs import Result
from sonargym.output.files import write_text
from sonargym.output.folder import REPORT_FILES
from sonargym.version import __version__

FILES = (*REPORT_FILES, "controllers")


@dataclass(frozen=True)
class Findings:
    settings: dict[str, Any]
    results: list[Result]  # a row for each variant, seed and world
    trainings: list[Result]  # a row for each controller that was learned
    controllers: dict[str, str]  # the text of each one's file, by the `controller` of those rows
    errors: Sequence[str]  # of the jobs that failed
    tables: dict[str, Table] = field(default_factory=dict)  # by their titles

    def write(self, folder: Path) -> None:
        for name, text in self.controllers.items():
            write_text(folder / name, text)
        content = {name: getattr(self, name) for name in ("settings", "results", "trainings", "errors")}
        text = json.dumps({"version": __version__} | content, indent=2, ensure_ascii=False)
        write_text(folder / "report.json", text + "\n")
        write_table_files(folder, self.tables, self.results)
        sections = [Section(title, table=table) for title, table in self.tables.items()]
        failures = [Section("Jobs that failed", self.errors)] if self.errors else []
        write_text(folder / "report.html", render_report(failures + sections, self.settings))
