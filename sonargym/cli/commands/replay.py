"""`sonargym replay`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from sonargym.cli.options import OutputOptions


@dataclass(kw_only=True)
class Command(OutputOptions):
    """Draw a recording of run-robot, and show its readings to any agent."""

    recording: Annotated[Path, tyro.conf.Positional, tyro.conf.arg(metavar="RECORDING")]
    """A recording.jsonl, or its folder."""
    agent: Annotated[str | None, tyro.conf.Positional, tyro.conf.arg(metavar="AGENT")] = None
    """The agent whose actions to set beside the recorded ones."""

    def run(self) -> None:
        from sonargym.cli.status import run_summary
        from sonargym.deployment.drawing import PICTURE_NAME
        from sonargym.deployment.replay import ACTIONS_NAME, replay

        with self.folder("replay") as folder:
            recording, recorded, actions = replay(**self.given(out=folder))
        print(run_summary(recording))
        if actions is not None and len(actions):
            forward, turn = abs(actions - recorded).mean(axis=0)
            print(
                f"The actions differ from those recorded by {forward:.3f} forward "
                f"and {turn:.3f} in turn, on average."
            )
            print(f"Actions: {folder / ACTIONS_NAME}")
        print(f"Picture: {folder / PICTURE_NAME}")
