"""`sonargym import-map`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from sonargym.cli.options import Switch


@dataclass(kw_only=True)
class Command:
    """Turn a ROS map or a floor-plan image into a world file, with a preview picture."""

    source: Annotated[Path, tyro.conf.Positional, tyro.conf.arg(metavar="MAP")]
    """A ROS map's YAML file, or an image whose light pixels are free."""
    out: Path | None = None
    """The world file to write; by default MAP-world.yaml in this folder."""
    resolution: float | None = None
    """Metres per pixel, for an image."""
    start: Annotated[tuple[float, float, float] | None, tyro.conf.arg(metavar="X Y DEGREES")] = None
    """The start, which also picks the free region; by default beside a long wall of the largest."""
    material: str = "plaster"
    """What the walls are made of: brick, plaster, wood or glass."""
    robot: str = "nomad200"
    """The shipped robot or robot file that the start must suit."""
    overwrite: Switch = False
    """Replace a world file and a preview that are already there."""

    def run(self) -> None:
        from sonargym.tasks.wall.task import WallSetup
        from sonargym.worlds.import_map import import_map, preview_path

        out = self.out or Path(f"{self.source.stem}-world.yaml")
        world = import_map(
            self.source,
            out,
            resolution=self.resolution,
            start=self.start,
            material=self.material,
            scale=WallSetup.of(self.robot).scale,
            overwrite=self.overwrite,
        )
        area = world.free_space.area
        print(f"{area:,.1f} m2 of free space inside {len(world.edges):,} wall segments")
        print(f"World: {out}\nPreview: {preview_path(out)}")
