"""Tables as CSV, Markdown and LaTeX, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sonargym.evaluation.reports.tables import Table, printable
from sonargym.output.files import write_text

# Where a spreadsheet would see a formula: at the start of a cell, or after a semicolon.
FORMULA_START = re.compile(r"(^|;)(?=[\s\"]*[=+\-@])")
# Markup, HTML, maths, and what would turn into a link.
MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=//)|(?<=www)\.")
LATEX_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    # Unbraced, these could join what precedes them: a row that starts with [ extends the \\.
    **{character: "{" + character + "}" for character in "[]*`"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': r"\texttt{\char34}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "–": "--",
}


def write_table_files(
    folder: Path, tables: Mapping[str, Table], records: Sequence[Mapping[str, object]]
) -> None:
    """Write results.csv, results.md and results.tex.

    Args:
        folder: Where they go.
        tables: The tables for Markdown and LaTeX, by title.
        records: The unrounded numbers for the CSV file: a row each, with a column for each key.
    """
    markdown = [_markdown_section(table, title) for title, table in tables.items()]
    latex = [_latex_table(table, title) for title, table in tables.items()]
    write_text(folder / "results.csv", _csv_text(records))
    write_text(folder / "results.md", "\n".join(markdown))
    write_text(folder / "results.tex", "\n".join(latex))


def _csv_text(records: Sequence[Mapping[str, object]]) -> str:
    columns = dict.fromkeys(key for record in records for key in record)
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    for record in records:
        writer.writerow({key: _csv_cell(value) for key, value in record.items()})
    return text.getvalue()


def _csv_cell(value: object) -> object:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    if isinstance(value, str):
        return FORMULA_START.sub(r"\1'", printable(value))
    return value


def _markdown_section(table: Table, title: str) -> str:
    columns = range(len(table.headings))
    alignments = ["---" if column < table.text_columns else "---:" for column in columns]
    lines = [f"## {_escape_markdown(title)}", ""]
    for row in (table.headings, alignments, *table.rows):
        lines.append("| " + " | ".join(map(_escape_markdown, row)) + " |")
    if table.caption:
        lines += ["", _escape_markdown(table.caption)]
    return "\n".join(lines) + "\n"


def _latex_table(table: Table, title: str) -> str:
    """A float that needs no package but graphicx, which shrinks a wide table to the line."""
    caption = _escape_latex(f"{title}. {table.caption}".strip())
    alignment = ("l" * table.text_columns).ljust(len(table.headings), "r")
    lines = [
        r"\begin{table}\centering",
        rf"\caption{{{caption}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\hline",
        _latex_row(table.headings),
        r"\hline",
        *map(_latex_row, table.rows),
        r"\hline",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(map(_escape_latex, cells)) + r" \\"


def _escape_markdown(text: str) -> str:
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text))


def _escape_latex(text: str) -> str:
    # Two hyphens would make a dash. A null marks the first until the braces have been escaped.
    marked = re.sub(r"-(?=-)", "\0", printable(text))
    return marked.translate(str.maketrans(LATEX_ESCAPES)).replace("\0", "-{}")
