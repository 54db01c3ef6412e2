"""Tables as CSV, Markdown and LaTeX, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sonargym.evaluation.reports.tables import Table, printable
from sonargym.output.files import write_text

_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%&_{}"},
        **{
            character: "{" + character + "}" for character in "[]*`"
        },  # a row that starts so would extend a \\
        **{
            "\\": r"\textbackslash{}",
            "^": r"\textasciicircum{}",
            "~": r"\textasciitilde{}",
            '"': r"\texttt{\char34}",
        },
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
        **{"±": r"$\pm$", "–": "--"},
    }
)


def write_table_files(
    folder: Path, tables: Mapping[str, Table], records: Sequence[Mapping[str, Any]]
) -> None:
    """The tables, by their titles, for people; and the numbers behind them, unrounded, for programs."""
    write_text(folder / "results.csv", csv_text(records))
    pages = (f"## {_markdown(title)}\n\n{markdown_text(table)}" for title, table in tables.items())
    write_text(folder / "results.md", "\n".join(pages))
    write_text(
        folder / "results.tex",
        "\n".join(latex_text(table, title) for title, table in tables.items()),
    )


def csv_text(records: Sequence[Mapping[str, Any]]) -> str:
    """A column for each key. Text that a spreadsheet would take for a formula gets an apostrophe before it."""

    def cell(value: Any) -> Any:
        return (
            re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", printable(value))
            if isinstance(value, str)
            else value
        )

    text = io.StringIO()
    writer = csv.DictWriter(
        text, dict.fromkeys(key for record in records for key in record), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({key: cell(value) for key, value in record.items()} for record in records)
    return text.getvalue()


def markdown_text(table: Table) -> str:
    rule = ["---" if index < table.text_columns else "---:" for index in range(len(table.headings))]
    lines = [
        "| " + " | ".join(map(_markdown, row)) + " |" for row in (table.headings, rule, *table.rows)
    ]
    return "\n".join(lines) + "\n" + f"\n{_markdown(table.caption)}\n" * bool(table.caption)


def latex_text(table: Table, title: str) -> str:
    """A float that needs no package but graphicx, which shrinks a wide table to the line."""
    headings, *rows = (
        " & ".join(map(_latex, row)) + r" \\" for row in (table.headings, *table.rows)
    )
    alignment = ("l" * table.text_columns).ljust(len(table.headings), "r")
    lines = [
        r"\begin{table}\centering",
        rf"\caption{{{_latex(f'{title}. {table.caption}'.strip())}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\hline", headings, r"\hline", *rows, r"\hline"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _markdown(text: str) -> str:
    """Escapes markup, HTML, maths, and what would turn into a link."""
    return re.sub(r"[\\`*_\[\]<>|&~$#@]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))


def _latex(text: str) -> str:
    return re.sub(r"-(?=-)", "\0", printable(text)).translate(_LATEX).replace("\0", "-{}")
