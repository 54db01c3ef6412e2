"""Progress and tables in the terminal."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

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
LOG_INTERVAL = 10.0  # s between lines of progress, where there is no terminal for a bar


class CompileNotice(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow. Numba calls it only for kernels that aren't cached.

    Args:
        console: Where the notice is printed.
    """

    def __init__(self, console: Console) -> None:
        self._console = console
        self._once = threading.Lock()  # taken by the first thread that compiles, and never released

    def on_start(self, _: object) -> None:
        if self._once.acquire(blocking=False):
            self._console.print(COMPILING)

    def on_end(self, _: object) -> None:
        """Nothing is printed when a kernel is ready."""


def stderr_console() -> Console:
    """A console for progress, which prints text as it is given."""
    return Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """Yields a `Progress` that draws a bar for each step, or without a terminal prints lines."""
    console = stderr_console()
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
        if bars.disable and (is_new or bars.get_time() - logged_at > LOG_INTERVAL):
            console.print(f"{step}: {done}/{total}")
            logged_at = bars.get_time()

    with bars, event.install_listener("numba:compile", CompileNotice(console)):
        yield show


def print_table(table: Table) -> None:
    """Print a table whole, however narrow the terminal, and then its caption.

    Args:
        table: The table. Its empty columns are left out.
    """
    kept = [index for index in range(len(table.headings)) if any(row[index] for row in table.rows)]
    grid = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False, show_edge=False
    )
    for index in kept:
        heading = "\n".join(table.headings[index].rsplit(" ", 1))  # the last word on its own line
        is_text = index < table.text_columns
        grid.add_column(Text(heading), justify="left" if is_text else "right", no_wrap=True)
    for row in table.rows:
        grid.add_row(*(Text(printable(row[index])) for index in kept))
    Console(width=10_000).print(grid)
    print(printable(table.caption))


def print_tables(tables: Mapping[str, Table]) -> None:
    """Print tables, each under its title.

    Args:
        tables: The tables, by title.
    """
    for title, table in tables.items():
        print(f"\n{printable(title)}")
        print_table(table)
