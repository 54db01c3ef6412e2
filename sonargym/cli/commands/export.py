"""`sonargym export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from sonargym.cli.options import Switch


@dataclass(kw_only=True)
class Command:
    """Write a controller's rules as fuzzylite FLL, or as one C99 file for a microcontroller."""

    agent: Annotated[str, tyro.conf.Positional, tyro.conf.arg(metavar="AGENT")]
    """A shipped controller or a controller file."""
    format: Annotated[str | None, tyro.conf.arg(metavar="{fll,c}")] = None
    """By default, the suffix of --out."""
    out: Path | None = None
    """The file to write; by default the text is printed."""
    overwrite: Switch = False
    """Replace a file that is already there."""

    def run(self) -> None:
        from sonargym.controllers.exports.export import export

        text = export(self.agent, self.out, format=self.format, overwrite=self.overwrite)
        if self.out:
            print(f"Exported: {self.out}")
        else:
            print(text, end="")
