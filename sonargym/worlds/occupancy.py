"""Which pixels of a ROS map or a floor plan are free, and where they lie in the world."""

import cmath
import os
import re
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from sonargym.compiled import Floats
from sonargym.errors import choose
from sonargym.storage import Schema
from sonargym.worlds.files import Coordinate
from sonargym.worlds.images import WHITE, Pixels, read_pixels
from sonargym.worlds.tracing import Flags, Points
from sonargym.yaml_file import YamlFile

FINEST = 0.001  # m per pixel
COARSEST = 2.0
SHADES = np.arange(WHITE + 1)
UNEXPLORED_GREY = 205  # what ROS's map savers write where they know nothing
MAP_GREY_BAND = 10  # levels either side of it, to which JPEG or an editor may have moved it
FLOOR_OCCUPANCY = 0.02  # below which a pixel is plainly explored floor
MIN_FLOOR_SHARE = 0.001  # of the image, for such pixels to be more than noise
PLAN_GREY_BAND = 5  # narrower, since a plan's floor may be painted light grey


def _zero_if_nan(yaw: object) -> object:
    """ROS's map saver writes `nan`, in its C library's spelling, when no orientation is set."""
    return 0.0 if re.fullmatch(r"[+-]?\.?nan(\(\w*\))?", str(yaw), re.IGNORECASE) else yaw


def _mode(name: str) -> str:
    return choose("mode", name, ("trinary", "scale", "raw"))


class MapFile(Schema):
    image: str
    resolution: float = Field(ge=FINEST, le=COARSEST)
    origin: tuple[Coordinate, Coordinate, Annotated[float, BeforeValidator(_zero_if_nan)]]
    negate: bool
    free_thresh: float = Field(ge=0, le=1)
    occupied_thresh: float = Field(ge=0, le=1)
    mode: Annotated[str, AfterValidator(_mode)] = "trinary"


class Occupancy(NamedTuple):
    """Pixels as `[y, x]` from the lower-left corner. Pixel point p is at `origin + step * p`."""

    free: Flags
    origin: complex
    step: complex
    image: Path
    has_clear_background: bool = False

    def to_world(self, points: Points) -> Points:
        return self.origin + self.step * points


def is_ros_map(file: YamlFile) -> bool:
    shared_keys = file.content.keys() & MapFile.model_fields.keys()
    return "boundary" not in file.content and len(shared_keys) > 1


def read_ros_map(file: YamlFile) -> Occupancy:
    """The map by nav2's rules, except that unexplored grey is never free."""
    for key in file.content.keys() - MapFile.model_fields.keys():
        if not get_close_matches(key, MapFile.model_fields, cutoff=0.8):
            del file.content[key]  # other tools keep their own keys here
    entry = file.parse(MapFile)
    # Map savers write the path that the image had on the robot.
    places = [file.path.parent / name for name in (entry.image, PureWindowsPath(entry.image).name)]
    image = next(filter(os.path.isfile, places), None)
    if image is None:
        raise file.error(["image"], f"there is no file {str(places[0])!r}")
    x, y, yaw = entry.origin
    free = _free_in_map(read_pixels(image), entry)
    return Occupancy(free, complex(x, y), cmath.rect(entry.resolution, yaw), image)


def read_floor_plan(image: Path, resolution: float) -> Occupancy:
    """Light is free and dark is solid. The lower-left corner is the origin."""
    pixels = read_pixels(image)
    free = pixels.shade > 3 * UNEXPLORED_GREY
    free &= ~_is_near_grey(pixels, UNEXPLORED_GREY, PLAN_GREY_BAND)
    has_clear_background = not np.ravel(pixels.is_opaque)[0]
    return Occupancy(free, 0j, complex(resolution), image, has_clear_background)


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
    """The level round the image's rim, if the map has a clearly freer one for its floor."""
    shade = pixels.shade
    rim = np.concatenate([shade[0], shade[-1], shade[:, 0], shade[:, -1]])
    counts = np.bincount(rim)
    background = int(counts.argmax())
    is_floor = occupancy < min(FLOOR_OCCUPANCY, occupancy[background] - 2 * MAP_GREY_BAND / 255)
    is_unexplored = counts[background] > len(rim) / 2 and is_floor[shade].mean() > MIN_FLOOR_SHARE
    return [round(background / 3)] if is_unexplored else []


def _is_near_grey(pixels: Pixels, level: int, band: int) -> Flags:
    return (abs(SHADES - 3 * level) <= 3 * band)[pixels.shade] & pixels.is_grey
