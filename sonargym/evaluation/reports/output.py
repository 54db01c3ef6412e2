"""The files of a report: `report.json`, `report.html`, the tables and the tracks."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sonargym.controllers.unfinished import unfinished_note
from sonargym.evaluation.comparison import csv_records, report_entries
from sonargym.evaluation.reports.page import render_report
from sonargym.evaluation.reports.sections import Section, agent_sections, evaluation_sections
from sonargym.evaluation.reports.table_files import write_table_files
from sonargym.evaluation.reports.tables import evaluation_tables
from sonargym.evaluation.results import Evaluation
from sonargym.output.files import write_text
from sonargym.output.names import file_names
from sonargym.progress import Progress, silent
from sonargym.tasks.track import TRACK_COLUMNS
from sonargym.version import __version__


def write_results(
    folder: Path,
    evaluation: Evaluation | None,
    training: dict[str, Any] | None = None,
    sections: Sequence[Section] | None = None,
    progress: Progress = silent,
) -> None:
    """Write the tracks, tables and reports.

    Args:
        folder: Where they go.
        evaluation: The runs, if there were any.
        training: The summary of a training, if there was one.
        sections: Follow the evaluation's in the page; by default those of its agents.
        progress: Is told when the writing begins and ends.
    """
    progress("Writing the report", 0, 1)
    content: dict[str, Any] = {"version": __version__, "results": []}
    if evaluation:
        content |= report_entries(evaluation)
        run_with = {
            "task": evaluation.task.name,
            "backend": evaluation.backend,
            "seed": evaluation.seed,
        }
        content["settings"] = run_with | evaluation.task.reported()
        content["errors"] = evaluation.errors
    if training:
        content["training"] = training
    if evaluation:
        _write_tracks(folder / "tracks", evaluation)
        write_table_files(folder, evaluation_tables(evaluation), csv_records(evaluation))
    write_text(folder / "report.json", json.dumps(content, indent=2, ensure_ascii=False) + "\n")
    if sections is None:
        sections = agent_sections(evaluation.agents) if evaluation else []
    facts = content.get("settings", {}) | (training or {})
    tables_and_paths = evaluation_sections(evaluation) if evaluation else []
    page = render_report([*_unfinished(evaluation, training), *tables_and_paths, *sections], facts)
    write_text(folder / "report.html", page)
    progress("Writing the report", 1, 1)


def _unfinished(evaluation: Evaluation | None, training: dict[str, Any] | None) -> list[Section]:
    """The section that opens the report of an unfinished controller."""
    if training and "unfinished" in training:
        notes = [unfinished_note("This controller", training["unfinished"])]
    else:
        notes = evaluation.unfinished_notes if evaluation else []
    return [Section("Unfinished", notes)] if notes else []


def _write_tracks(folder: Path, evaluation: Evaluation) -> None:
    agents = file_names(evaluation.agents)
    worlds = file_names(evaluation.worlds)
    header = ",".join(TRACK_COLUMNS) + "\n"
    row_format = ",".join(["%.6f"] * len(TRACK_COLUMNS)) + "\n"
    for (agent, world), runs in evaluation.runs.items():
        for number, run in enumerate(runs):
            track_format = row_format * len(run.track)
            text = header + track_format % tuple(run.track.ravel().tolist())
            write_text(folder / agents[agent] / f"{worlds[world]}-{number}.csv", text)
