"""The pixels of a map's image."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sonargym.compiled import Flags
from sonargym.errors import InputError

NETPBM_SUFFIXES = (".pgm", ".pbm", ".ppm", ".pnm")
IMAGE_SUFFIXES = (".png", *NETPBM_SUFFIXES, ".bmp", ".jpg", ".jpeg", ".gif", ".tif", ".tiff")
FORMATS = ("PNG", "PPM", "BMP", "JPEG", "GIF", "TIFF")  # as Pillow names them
MAX_PIXELS = 150_000_000
WHITE = 3 * 255  # the shade of a white pixel
GREY_TINT = 16  # levels by which the red, green and blue of a grey pixel may differ


class Pixels(NamedTuple):
    """Arrays of `[y, x]`, bottom row first. One flag may stand for a whole array."""

    shade: NDArray[np.uint16]  # red + green + blue, over a white background
    is_grey: Flags | np.bool_ = np.True_
    is_opaque: Flags | np.bool_ = np.True_


def read_pixels(path: Path) -> Pixels:
    """The pixels of an image.

    Args:
        path: An image file in one of FORMATS.
    """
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
        cause = getattr(error, "strerror", None)  # set if the file could not be opened
        if not cause:
            cause = f"not a whole image in PGM, PNG, BMP, JPEG, GIF or TIFF: {error}"
        raise InputError(f"{path}: {cause}") from None


def _pixels(image: Image.Image) -> Pixels:
    if image.mode.startswith("I"):  # 16 bits
        shade = np.clip(np.asarray(image)[::-1], 0, 65535) * np.float32(WHITE / 65535)
        return Pixels(shade.round().astype(np.uint16))
    if image.mode == "L" and not image.has_transparency_data:
        return Pixels(np.multiply(np.asarray(image)[::-1], 3, dtype=np.uint16))
    image = image.convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    channels = np.array([np.asarray(on_white.getchannel(name))[::-1] for name in "RGB"])
    return Pixels(
        shade=channels.sum(axis=0, dtype=np.uint16),
        is_grey=np.ptp(channels, axis=0) <= GREY_TINT,
        is_opaque=np.asarray(image.getchannel("A"))[::-1] == 255,
    )
