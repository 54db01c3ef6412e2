"""`import_map`: a ROS map or a floor plan as a world file, with a picture to check it by."""

import math
import os
from pathlib import Path
from typing import Annotated

from sonargym.arguments import Within, checked
from sonargym.errors import InputError
from sonargym.file_kinds import expecting
from sonargym.output.files import claim_files
from sonargym.plane import Pose
from sonargym.worlds.files import write_world
from sonargym.worlds.images import IMAGE_SUFFIXES
from sonargym.worlds.maps import map_world
from sonargym.worlds.materials import Material
from sonargym.worlds.occupancy import (
    COARSEST,
    FINEST,
    Occupancy,
    is_ros_map,
    read_floor_plan,
    read_ros_map,
)
from sonargym.worlds.preview import draw_preview
from sonargym.worlds.scale import NOMAD_SCALE, Scale
from sonargym.worlds.world import World
from sonargym.yaml_file import YamlFile


@checked
def import_map(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    resolution: Annotated[float, Within(FINEST, COARSEST)] | None = None,
    start: tuple[float, float, float] | None = None,
    material: Material = "plaster",
    scale: Scale = NOMAD_SCALE,
    overwrite: bool = False,
) -> World:
    """The world that is traced from a ROS map or a floor plan.

    Args:
        source: A ROS map's YAML file, or a floor-plan image.
        out: The world file to write, with a preview beside it. By default nothing is written.
        resolution: Metres per pixel. An image needs it, and a ROS map has its own.
        start: x and y in metres and the heading in degrees, in the map's frame. It also picks the
            free region. By default a start is found in the main region.
        material: What every wall is made of.
        scale: The robot that the start must suit.
        overwrite: Whether an earlier world file and preview may be replaced.
    """
    source = Path(source).expanduser()
    with expecting("map", source):
        occupancy = _read(source, resolution)
    pose = None
    if start is not None:
        x, y, heading_deg = start
        pose = Pose(x, y, math.radians(heading_deg))
    world = map_world(occupancy, source, scale, material, pose)
    if out is not None:
        _save(world, occupancy, source, Path(out).expanduser(), overwrite)
    return world


def preview_path(out: Path) -> Path:
    """Where the preview of an imported map is written.

    Args:
        out: The world file.
    """
    return out.with_suffix(".preview.png")


def _read(source: Path, resolution: float | None) -> Occupancy:
    if source.suffix.lower() in IMAGE_SUFFIXES:
        if resolution is None:
            raise InputError(
                f"{source}: an image needs --resolution, in metres per pixel; "
                "or give its map's YAML file"
            )
        return read_floor_plan(source, resolution)
    file = YamlFile(source)
    if not is_ros_map(file):
        raise InputError(
            f"{source}: not a ROS map, which has the keys image, resolution and origin"
        )
    if resolution is not None:
        raise InputError(f"{source}: a ROS map has a resolution of its own; leave out --resolution")
    return read_ros_map(file)


def _save(world: World, occupancy: Occupancy, source: Path, out: Path, overwrite: bool) -> None:
    paths = [out, preview_path(out)]
    for path in paths:
        if os.path.exists(path) and any(map(path.samefile, (source, occupancy.image))):  # noqa: PTH110
            raise InputError(f"{path} is the map itself; choose another --out")
    with claim_files(paths, overwrite) as (world_draft, preview_draft):
        figure = draw_preview(world, occupancy)
        figure.savefig(preview_draft, dpi=130, pil_kwargs={"compress_level": 3})
        write_world(world, world_draft)
