"""The pixels of a map's image."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sonargym.errors import InputError
from sonargym.worlds.tracing import Flags

IMAGE_SUFFIXES = (
    *(".png", ".pgm", ".pbm", ".ppm", ".pnm", ".bmp"),
    *(".jpg", ".jpeg", ".gif", ".tif", ".tiff"),
)
FORMATS = ("PNG", "PPM", "BMP", "JPEG", "GIF", "TIFF")
MAX_PIXELS = 150_000_000
WHITE = 3 * 255
GREY_TINT = 16  # levels by which the red, green and blue of a grey pixel may differ


class Pixels(NamedTuple):
    """Arrays of `[y, x]`, bottom row first. One flag may stand for a whole array."""

    shade: NDArray[np.uint16]  # red + green + blue, with white paper behind the image
    is_grey: Flags | np.bool_ = np.True_
    is_opaque: Flags | np.bool_ = np.True_


def read_pixels(path: Path) -> Pixels:
    too_large = InputError(f"{path}: the image has more than the limit of {MAX_PIXELS:,} pixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            return _pixels(image)
    except Image.DecompressionBombError:
        raise too_large from None
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError) as error:
        unopened = getattr(error, "strerror", None)  # given if the fault is not in the content
        cause = unopened or f"not a whole image in PGM, PNG, BMP, JPEG, GIF or TIFF: {error}"
        raise InputError(f"{path}: {cause}") from None


def _pixels(image: Image.Image) -> Pixels:
    if image.mode.startswith("I"):  # 16 bits
        shade = np.clip(np.asarray(image)[::-1], 0, 65535) * np.float32(WHITE / 65535)
        return Pixels(shade.round().astype(np.uint16))
    if image.mode == "L" and not image.has_transparency_data:
        return Pixels(np.multiply(np.asarray(image)[::-1], 3, dtype=np.uint16))
    image = image.convert("RGBA")
    on_paper = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    channels = np.array([np.asarray(on_paper.getchannel(name))[::-1] for name in "RGB"])
    return Pixels(
        shade=channels.sum(axis=0, dtype=np.uint16),
        is_grey=np.ptp(channels, axis=0) <= GREY_TINT,
        is_opaque=np.asarray(image.getchannel("A"))[::-1] == 255,
    )
