"""`sonargym run-robot`."""

from dataclasses import dataclass
from typing import Annotated

import tyro

from sonargym.cli.options import GoalOptions, OutputOptions, Switch, WallOptions


@dataclass(kw_only=True)
class Command(OutputOptions, GoalOptions, WallOptions):
    """Drive a real robot with an agent, under the robot's speed cap, and record the run."""

    agent: Annotated[str, tyro.conf.Positional, tyro.conf.arg(metavar="AGENT")]
    """A shipped agent, a controller file, file.py:name, module:name or sb3:ppo:model.zip."""
    backend: Annotated[str, tyro.conf.arg(metavar="URL")]
    """Where the robot is: ros2, ros2?domain=N, nomad://HOST[:PORT] or nomad:///dev/ttyS0."""
    robot: str | None = None
    """A shipped robot or a robot file; by default the controller's own.
    Required on ROS 2, unless the controller was trained for a robot of your own."""
    task: str | None = None
    """wall, goal or target; by default the controller's task, or wall unless there is a goal."""
    world: str | None = None
    """In place of --goal: the world at whose start the robot stands, and whose goals it seeks."""
    seconds: float | None = None
    """How long to drive; by default until the goal is reached, or Ctrl-C."""
    dry_run: Switch = False
    """Show the sensors and the agent's actions, and send no motion."""

    def run(self) -> None:
        from sonargym.cli.status import run_summary, status_display
        from sonargym.deployment.drawing import PICTURE_NAME
        from sonargym.deployment.recording import FILE_NAME
        from sonargym.deployment.run_robot import run_robot

        with self.folder("robot") as folder, status_display(self.backend, self.dry_run) as status:
            recording = run_robot(**self.given(out=folder, status=status))
        print(run_summary(recording))
        print(f"Recording: {folder / FILE_NAME}\nPicture: {folder / PICTURE_NAME}")
