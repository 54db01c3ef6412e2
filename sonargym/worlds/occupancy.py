"""Which pixels of a ROS map or a floor plan are free, and where they lie in the world."""

import cmath
import os
import re
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from sonargym.compiled import Flags, Floats, Points
from sonargym.errors import choose
from sonargym.storage import Schema
from sonargym.worlds.files import Coordinate
from sonargym.worlds.images import WHITE, Pixels, read_pixels
from sonargym.yaml_file import YamlFile

FINEST = 0.001  # m per pixel
COARSEST = 2.0  # m per pixel
SHADES = np.arange(WHITE + 1)  # every shade that a pixel can have, for look-up tables
UNEXPLORED_GREY = 205  # the level that ROS's map savers write for unknown space
MAP_GREY_BAND = 10  # levels by which JPEG or an editor may have shifted a map's unexplored grey
PLAN_GREY_BAND = 5  # levels round unexplored grey that are solid in a plan, whose floor may be grey
FLOOR_OCCUPANCY = 0.02  # a pixel with a lower occupancy is plainly explored floor
MIN_FLOOR_FRACTION = 0.001  # of the image; fewer floor pixels than this are noise


def _zero_if_nan(yaw: object) -> object:
    """ROS's map saver writes `nan`, in its C library's spelling, when no orientation is set."""
    return 0.0 if re.fullmatch(r"[+-]?\.?nan(\(\w*\))?", str(yaw), re.IGNORECASE) else yaw


def _mode(name: str) -> str:
    return choose("mode", name, ("trinary", "scale", "raw"))


class MapFile(Schema):
    """The YAML file of a ROS map. docs/maps.md describes each key."""

    image: str
    resolution: float = Field(ge=FINEST, le=COARSEST)
    origin: tuple[Coordinate, Coordinate, Annotated[float, BeforeValidator(_zero_if_nan)]]
    negate: bool
    free_thresh: float = Field(ge=0, le=1)
    occupied_thresh: float = Field(ge=0, le=1)
    mode: Annotated[str, AfterValidator(_mode)] = "trinary"


class Occupancy(NamedTuple):
    """A binary occupancy grid, and where it lies in the world."""

    free: Flags  # indexed `[y, x]` from the lower-left corner
    origin: complex  # m; the lower-left corner
    step: complex  # m; the vector from one pixel to the next in its row
    image: Path  # the file that the pixels came from
    has_transparent_background: bool = False

    def to_world(self, points: Points) -> Points:
        """Points in the world's frame, in metres.

        Args:
            points: The points in pixels from the lower-left corner.
        """
        return self.origin + self.step * points


def is_ros_map(file: YamlFile) -> bool:
    """Whether a YAML file has the keys of a ROS map, and not those of a world file.

    Args:
        file: The file's content.
    """
    shared_keys = file.content.keys() & MapFile.model_fields.keys()
    return "boundary" not in file.content and len(shared_keys) > 1


def read_ros_map(file: YamlFile) -> Occupancy:
    """The free pixels of a ROS map by nav2's rules, except that unexplored grey is never free.

    Args:
        file: The map's YAML file. Keys of other tools are removed from its content.
    """
    for key in file.content.keys() - MapFile.model_fields.keys():
        if not get_close_matches(key, MapFile.model_fields, cutoff=0.8):
            del file.content[key]  # other tools keep their own keys here
    entry = file.parse(MapFile)
    # Map savers write the path that the image had on the robot.
    folder = file.path.parent
    candidates = [folder / entry.image, folder / PureWindowsPath(entry.image).name]
    image = next(filter(os.path.isfile, candidates), None)
    if image is None:
        raise file.error(["image"], f"there is no file {str(candidates[0])!r}")
    x, y, yaw = entry.origin
    free = _free_in_map(read_pixels(image), entry)
    return Occupancy(free, complex(x, y), cmath.rect(entry.resolution, yaw), image)


def read_floor_plan(image: Path, resolution: float) -> Occupancy:
    """The free pixels of a floor plan, in which light is free and dark is solid.

    Args:
        image: The image file. Its lower-left corner is the origin.
        resolution: Metres per pixel.
    """
    pixels = read_pixels(image)
    free = pixels.shade > 3 * UNEXPLORED_GREY
    free &= ~_is_near_grey(pixels, UNEXPLORED_GREY, PLAN_GREY_BAND)
    has_transparent_background = not np.ravel(pixels.is_opaque)[0]
    return Occupancy(free, 0j, complex(resolution), image, has_transparent_background)


def _free_in_map(pixels: Pixels, entry: MapFile) -> Flags:
    if entry.mode == "raw":  # the occupancy in percent; the unknown is above 100
        occupancy = SHADES / 300
        greys = []
    elif entry.negate:
        occupancy = SHADES / WHITE
        greys = [UNEXPLORED_GREY, 255 - UNEXPLORED_GREY]
    else:
        occupancy = 1 - SHADES / WHITE
        greys = [UNEXPLORED_GREY]
    is_free = (occupancy < entry.free_thresh) & (occupancy <= entry.occupied_thresh)
    free = is_free[pixels.shade] & pixels.is_opaque
    if entry.mode == "trinary":
        greys += _background_grey(pixels, occupancy)
    for grey in greys:
        free &= ~_is_near_grey(pixels, grey, MAP_GREY_BAND)
    return free


def _background_grey(pixels: Pixels, occupancy: Floats) -> list[int]:
    """The grey level that fills the image's border, if the floor is clearly freer; or no level."""
    shade = pixels.shade
    border = np.concatenate([shade[0], shade[-1], shade[:, 0], shade[:, -1]])
    counts = np.bincount(border)
    background = int(counts.argmax())
    if counts[background] <= len(border) / 2:
        return []
    is_floor = occupancy < min(FLOOR_OCCUPANCY, occupancy[background] - 2 * MAP_GREY_BAND / 255)
    has_floor = is_floor[shade].mean() > MIN_FLOOR_FRACTION
    return [round(background / 3)] if has_floor else []


def _is_near_grey(pixels: Pixels, level: int, band: int) -> Flags:
    is_near = abs(SHADES - 3 * level) <= 3 * band
    return is_near[pixels.shade] & pixels.is_grey
