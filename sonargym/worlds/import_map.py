"""`import_map`: a ROS map or a floor plan as a world file, with a picture to check it by."""

import math
import os
from pathlib import Path
from typing import Annotated

import numpy as np
import shapely
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from sonargym.arguments import Within, checked
from sonargym.errors import InputError
from sonargym.file_kinds import expecting
from sonargym.output.files import claim_files
from sonargym.plane import Pose
from sonargym.worlds.circuit import NOMAD_SCALE, Scale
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
from sonargym.worlds.world import World
from sonargym.yaml_file import YamlFile

PREVIEW_PIXELS = 2000  # along the longer side of the image, at most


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
    """Trace a ROS map's YAML file, or a floor-plan image of `resolution` metres per pixel.

    `start` is x, y and the heading in degrees. With `out`, the world file and its preview are written.
    """
    source = Path(source).expanduser()
    with expecting("map", source):
        occupancy = _read(source, resolution)
    pose = None if start is None else Pose(start[0], start[1], math.radians(start[2]))
    world = map_world(occupancy, source, scale, material, pose)
    if out is not None:
        _save(world, occupancy, source, Path(out).expanduser(), overwrite)
    return world


def preview_path(out: Path) -> Path:
    return out.with_suffix(".preview.png")


def _read(source: Path, resolution: float | None) -> Occupancy:
    if source.suffix.lower() in IMAGE_SUFFIXES:
        if resolution is None:
            raise InputError(
                f"{source}: an image needs --resolution, in metres per pixel; or give its map's YAML file"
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
        _preview(world, occupancy).savefig(preview_draft, dpi=130, pil_kwargs={"compress_level": 3})
        write_world(world, world_draft)


def _preview(world: World, occupancy: Occupancy) -> Figure:
    """The traced walls and the start, over the image's pixels, with axes in metres."""
    left, bottom, right, top = shapely.buffer(world.boundary.outline.envelope, 0.5).bounds
    inches = 11 / max(right - left, top - bottom)
    width, height = inches * (right - left) + 0.8, inches * (top - bottom) + 0.7
    figure = Figure((width, height))
    axes = figure.add_axes(
        (0.7 / width, 0.6 / height, 1 - 0.8 / width, 1 - 0.7 / height), facecolor="#dfe1e5"
    )
    stride = math.ceil(max(occupancy.free.shape) / PREVIEW_PIXELS)
    free, step, origin = (
        occupancy.free[::stride, ::stride],
        stride * occupancy.step,
        occupancy.origin,
    )
    placed = Affine2D.from_values(
        step.real, step.imag, -step.imag, step.real, origin.real, origin.imag
    )
    colours = np.array([(185, 190, 199), (255, 255, 255)], np.uint8)[free.view(np.uint8)]
    extent = (0, free.shape[1], 0, free.shape[0])
    axes.imshow(
        colours,
        origin="lower",
        extent=extent,
        transform=placed + axes.transData,
        interpolation="nearest",
    )
    axes.add_collection(LineCollection(list(world.edges), colors="#c2281d", linewidths=0.7))
    if world.start:
        x, y, heading = world.start
        axes.plot(x, y, "o", color="#22a06b", markersize=8)
        axes.quiver(
            x,
            y,
            math.cos(heading),
            math.sin(heading),
            color="#22a06b",
            units="inches",
            scale=2.5,
            width=0.03,
        )
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel="x, m", ylabel="y, m")
    return figure
