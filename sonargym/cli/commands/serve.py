"""`sonargym serve`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import tyro

from sonargym.cli.options import OutputOptions


@dataclass(kw_only=True)
class Command(OutputOptions):
    """Put a simulated robot behind a real protocol, to rehearse run-robot on."""

    backend: Annotated[str, tyro.conf.arg(metavar="URL")]
    """ros2, nomad://[HOST][:PORT] or nomad:///PATH.
    It stays on loopback unless a host is given, such as 0.0.0.0."""
    world: str = "A"
    """A shipped world, a file, generated-N, roomy-N, furnished-N or cluttered-N."""
    robot: str = "nomad200"
    """A shipped robot or a robot file."""
    side: Literal["right", "left"] = "right"
    """Which side the wall is on at the start."""
    seed: int = 0
    """The seed of the sensors' noise and the odometry's errors."""
    seconds: float | None = None
    """How long to serve; by default until Ctrl-C."""
    out: Path | None = None
    """A folder for the robot's true track; by default it isn't kept."""

    def run(self) -> None:
        from sonargym.deployment.serve import serve

        def announce(address: str) -> None:
            print(f"Serving; use --backend '{address}'", flush=True)

        robot = serve(**self.given(ready=announce))
        print(f"Served for {robot.reading.time:.0f} s, with {robot.bumps} collisions.")
