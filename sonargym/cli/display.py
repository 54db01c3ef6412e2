"""Progress and tables in the terminal."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import rich.box
import rich.progress
import rich.table
from numba.core import event
from rich.console import Console
from rich.text import Text

from sonargym.evaluation.reports.tables import Table
from sonargym.evaluation.reports.tables import printable as printable
from sonargym.progress import Progress

COMPILING = "Compiling kernels; this happens only once, and takes up to half a minute"


class CompileNotice(event.Listener):  # type: ignore[misc]
    """Says why the first run is slow. Numba sends this event only for kernels that are not in its cache."""

    def __init__(self, console: Console) -> None:
        self._console, self._unsaid = console, threading.Lock()

    def on_start(self, _: Any) -> None:
        if self._unsaid.acquire(blocking=False):
            self._console.print(COMPILING)

    def on_end(self, _: Any) -> None:
        """Nothing more is to be said."""


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar for each step on a terminal; elsewhere a line for each step, and one every ten seconds."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeElapsedColumn(),
    )
    bars = rich.progress.Progress(
        *columns, console=console, disable=not console.is_terminal, refresh_per_second=4
    )
    tasks: dict[str, rich.progress.TaskID] = {}
    logged_at = 0.0

    def show(step: str, done: int, total: int) -> None:
        nonlocal logged_at
        is_new = step not in tasks
        if is_new:
            tasks[step] = bars.add_task(step)
        bars.update(tasks[step], completed=done, total=total)
        if bars.disable and (is_new or bars.get_time() - logged_at > 10):
            console.print(f"{step}: {done}/{total}")
            logged_at = bars.get_time()

    with bars, event.install_listener("numba:compile", CompileNotice(console)):
        yield show


def print_table(table: Table) -> None:
    """Print a table whole, however narrow the terminal. Empty columns are left out."""
    kept = [index for index in range(len(table.headings)) if any(row[index] for row in table.rows)]
    grid = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False, show_edge=False
    )
    for index in kept:
        heading = Text("\n".join(table.headings[index].rsplit(" ", 1)))
        grid.add_column(
            heading, justify="left" if index < table.text_columns else "right", no_wrap=True
        )
    for row in table.rows:
        grid.add_row(*(Text(printable(row[index])) for index in kept))
    Console(width=10_000).print(grid)
    print(printable(table.caption))


def print_tables(tables: Mapping[str, Table]) -> None:
    for title, table in tables.items():
        print(f"\n{printable(title)}")
        print_table(table)
