"""The picture by which a user checks an imported map."""

import math

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from sonargym.plane import Pose
from sonargym.worlds.occupancy import Occupancy
from sonargym.worlds.world import World

PREVIEW_PIXELS = 2000  # along the longer side of the image, at most
SOLID_RGB = (185, 190, 199)
FREE_RGB = (255, 255, 255)
BACKGROUND_COLOUR = "#dfe1e5"
WALL_COLOUR = "#c2281d"
START_COLOUR = "#22a06b"


def draw_preview(world: World, occupancy: Occupancy) -> Figure:
    """The traced walls and the start, over the image's pixels, with axes in metres.

    Args:
        world: The world that was traced.
        occupancy: The pixels that it was traced from.
    """
    left, bottom, right, top = shapely.buffer(world.boundary.outline.envelope, 0.5).bounds
    inches_per_metre = 11 / max(right - left, top - bottom)
    width = inches_per_metre * (right - left) + 0.8  # inches, with margins for the labels
    height = inches_per_metre * (top - bottom) + 0.7
    figure = Figure((width, height))
    inside_margins = (0.7 / width, 0.6 / height, 1 - 0.8 / width, 1 - 0.7 / height)
    axes = figure.add_axes(inside_margins, facecolor=BACKGROUND_COLOUR)
    _draw_pixels(axes, occupancy)
    axes.add_collection(LineCollection(list(world.edges), colors=WALL_COLOUR, linewidths=0.7))
    if world.start:
        _draw_start(axes, world.start)
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel="x, m", ylabel="y, m")
    return figure


def _draw_pixels(axes: Axes, occupancy: Occupancy) -> None:
    stride = math.ceil(max(occupancy.free.shape) / PREVIEW_PIXELS)
    free = occupancy.free[::stride, ::stride]
    step = stride * occupancy.step
    origin = occupancy.origin
    pixels_to_world = Affine2D.from_values(
        step.real, step.imag, -step.imag, step.real, origin.real, origin.imag
    )
    palette = np.array([SOLID_RGB, FREE_RGB], np.uint8)
    rows, columns = free.shape
    axes.imshow(
        palette[free.view(np.uint8)],
        origin="lower",
        extent=(0, columns, 0, rows),
        transform=pixels_to_world + axes.transData,
        interpolation="nearest",
    )


def _draw_start(axes: Axes, start: Pose) -> None:
    dx = math.cos(start.heading)
    dy = math.sin(start.heading)
    axes.plot(start.x, start.y, "o", color=START_COLOUR, markersize=8)
    axes.quiver(start.x, start.y, dx, dy, color=START_COLOUR, units="inches", scale=2.5, width=0.03)
