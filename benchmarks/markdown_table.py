"""Print a Markdown table, one row at a time."""


def print_heading(*cells: str) -> None:
    """Start a table with those column headings, after a blank line."""
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|", flush=True)


def print_row(*cells: object) -> None:
    """Add a row of those cells."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
