"""Occupancy images: ROS maps as nav2 reads them, and plain floor plans."""

import cmath
import os
import warnings
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import Annotated, NamedTuple

import numpy as np
from PIL import Image
from pydantic import AfterValidator, Field

from sonargym.errors import InputError, choose, require_within
from sonargym.storage import Schema
from sonargym.worlds.files import Coordinate
from sonargym.worlds.tracing import Flags, Points
from sonargym.yaml_file import YamlFile

IMAGE_SUFFIXES = (".png", ".pgm", ".pbm", ".ppm", ".pnm", ".bmp", ".jpg", ".jpeg", ".gif", ".tif", ".tiff")
FORMATS = ("PNG", "PPM", "BMP", "JPEG", "GIF", "TIFF")
MAX_PIXELS = 150_000_000
FINEST, COARSEST = 0.001, 2.0  # m per pixel
UNEXPLORED_GREY = 205  # what ROS's map savers write where they know nothing


class MapFile(Schema):
    image: str
    resolution: float = Field(ge=FINEST, le=COARSEST)
    origin: tuple[Coordinate, Coordinate, float]
    negate: bool
    free_thresh: float = Field(ge=0, le=1)
    occupied_thresh: float = Field(ge=0, le=1)
    mode: Annotated[str, AfterValidator(lambda name: choose("mode", name, ("trinary", "scale", "raw")))] = "trinary"


class Occupancy(NamedTuple):
    """Pixels as `[y, x]` from the lower-left corner. The pixel point p lies at `origin + step * p` in the world."""

    free: Flags
    unexplored: Flags  # in the savers' grey, which some thresholds make free
    origin: complex
    step: complex
    image: Path

    def to_world(self, points: Points) -> Points:
        return self.origin + self.step * points

    def is_explored(self, x: float, y: float) -> bool:
        pixel = (complex(x, y) - self.origin) / self.step
        return not self.unexplored[int(pixel.imag), int(pixel.real)]


def is_ros_map(file: YamlFile) -> bool:
    return "boundary" not in file.content and len(file.content.keys() & MapFile.model_fields.keys()) > 1


def read_ros_map(file: YamlFile) -> Occupancy:
    for key in file.content.keys() - MapFile.model_fields.keys():
        if not get_close_matches(key, MapFile.model_fields, cutoff=0.8):
            del file.content[key]  # other tools keep their own keys here
    entry = file.parse(MapFile)
    # Map savers write the path that the image had on the robot.
    places = [file.path.parent / name for name in (entry.image, PureWindowsPath(entry.image).name)]
    image = next(filter(os.path.isfile, places), None)
    if image is None:
        raise file.error(["image"], f"there is no file {str(places[0])!r}")
    shade = _read_shade(image)
    if entry.mode == "raw":
        occupancy = np.arange(766) / 300
    else:
        occupancy = np.arange(766) / 765 if entry.negate else 1 - np.arange(766) / 765
    is_free = (occupancy < entry.free_thresh) & (occupancy <= entry.occupied_thresh)
    x, y, yaw = entry.origin
    return _classified(shade, is_free, complex(x, y), cmath.rect(entry.resolution, yaw), image)


def read_floor_plan(image: Path, resolution: float) -> Occupancy:
    """Light is free and dark is solid. The lower-left corner is the origin."""
    require_within("the resolution (m per pixel)", resolution, FINEST, COARSEST)
    is_free = 1 - np.arange(766) / 765 < 0.196
    return _classified(_read_shade(image, on_paper=True), is_free, 0j, complex(resolution), image)


def _classified(shade: np.ndarray, is_free: Flags, origin: complex, step: complex, image: Path) -> Occupancy:
    return Occupancy(np.append(is_free, False)[shade], shade == 3 * UNEXPLORED_GREY, origin, step, image)


def _read_shade(path: Path, on_paper: bool = False) -> np.ndarray:
    """Red + green + blue of each pixel, bottom row first. One that isn't opaque gives 766, or shows white paper."""
    too_large = InputError(f"{path}: the image has more than the limit of {MAX_PIXELS:,} pixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise too_large
            if opened.mode.startswith("I"):  # 16 bits
                return (np.clip(np.asarray(opened), 0, 65535) * np.float32(3 / 257)).round().astype(np.uint16)[::-1]
            if opened.mode == "L" and not opened.has_transparency_data:
                return np.multiply(np.asarray(opened), 3, dtype=np.uint16)[::-1]
            image = opened.convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError) as error:
        unopened = getattr(error, "strerror", None)  # the system's words, where the fault is not in the content
        cause = unopened or f"not a whole image in PGM, PNG, BMP, JPEG, GIF or TIFF: {error}"
        raise InputError(f"{path}: {cause}") from None
    if on_paper:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    red, green, blue, alpha = np.moveaxis(np.asarray(image)[::-1], 2, 0)
    return np.where(alpha == 255, red.astype(np.uint16) + green + blue, np.uint16(766))
