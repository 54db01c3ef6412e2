"""The report's figures.

They use no global Matplotlib state, so they work in any thread and without a display.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import ArrayLike

from sonargym.compiled import Floats
from sonargym.controllers.fuzzy import RuleBase, Variable
from sonargym.envs.top_view import GOAL
from sonargym.evaluation.runs import Run
from sonargym.plane import Pose, compose
from sonargym.robots.description import Robot
from sonargym.tasks.task import Task
from sonargym.tasks.track import HEADING, SPEED, X, Y
from sonargym.worlds.materials import COLOUR
from sonargym.worlds.walls import cast
from sonargym.worlds.world import World

MAX_PATHS = 30  # runs that a figure of paths shows
SURFACE_POINTS = 121  # along each axis of a control surface


def draw_world(axes: Axes, world: World) -> None:
    """Draw the `world` on the `axes`: white free space on grey, and walls by their material."""
    rings = shapely.get_rings(shapely.get_parts(world.free_space))
    paths = [Path(shapely.get_coordinates(ring), closed=True) for ring in rings]
    axes.add_artist(PathPatch(Path.make_compound_path(*paths), facecolor="white", linewidth=0))
    colours = [COLOUR[name] for name in world.materials]
    axes.add_collection(LineCollection(list(world.edges), colors=colours))
    axes.set(facecolor="#dfe1e5", aspect="equal", xlabel="m")


def paths_figure(task: Task, world: World, runs: Sequence[Run]) -> Figure:
    """The first run coloured by speed, as in the paper's Fig. 5, over the others in grey.

    Args:
        task: Gives the scale of the colours, and whether goals are shown.
        world: Where the runs were driven.
        runs: At least one. A cross marks the end of each that was not completed.
    """
    figure = Figure((5.2, 3.8))
    axes = figure.add_axes((0.08, 0.12, 0.76, 0.85))
    draw_world(axes, world)
    others = [run.track[:, [X, Y]] for run in runs[1:MAX_PATHS]]
    axes.add_collection(LineCollection(others, colors="#b9bec7", linewidths=0.6))
    track = runs[0].track
    x, y = track[:, [X, Y]].T
    speeds = 100 * track[:, SPEED]  # cm/s
    top_speed = 100 * task.top_speed
    marks = axes.scatter(x, y, s=7, c=speeds, cmap="plasma_r", vmin=0, vmax=top_speed, zorder=3)
    axes.plot(x[0], y[0], "o", color="#22a06b", markersize=8, zorder=4)
    for run in runs[:MAX_PATHS]:
        if run.outcome != "completed":
            axes.plot(run.track[-1, X], run.track[-1, Y], "x", color="red", markersize=8, zorder=5)
    figure.colorbar(marks, figure.add_axes((0.86, 0.2, 0.025, 0.7)), label="speed, cm/s")
    if task.uses_goals:
        _draw_rays(axes, world, task.robot, track)
        axes.plot(*np.transpose(world.goals), "*", color=GOAL, markersize=12, zorder=4)
    return figure


def _draw_rays(axes: Axes, world: World, robot: Robot, track: Floats) -> None:
    """The sensors now and then, as in the lifetime paper's Fig. 6a: broken if they meet no wall."""
    hits: list[ArrayLike] = []
    misses: list[ArrayLike] = []
    stride = max(15, len(track) // 12)
    for pose in track[::stride, [X, Y, HEADING]].tolist():
        for mount in robot.mounts.tolist():
            x, y, angle = compose(Pose(*pose), Pose(*mount))
            ux = math.cos(angle)
            uy = math.sin(angle)
            distance, segment = cast(world.walls, x, y, ux, uy, robot.sonar.max_range)
            rays = hits if segment >= 0 else misses
            rays.append([(x, y), (x + distance * ux, y + distance * uy)])
    solid = LineCollection(hits, colors="#22a06b", linewidths=0.6)
    broken = LineCollection(misses, colors="#8a8f98", linewidths=0.4, linestyles="--")
    axes.add_collection(solid, autolim=False)
    axes.add_collection(broken, autolim=False)


def curves_figure(curves: Mapping[str, Sequence[float]], x_label: str, y_label: str) -> Figure:
    """How a search went, as in the paper's Fig. 4.

    Args:
        curves: The values at each step, by the curve's label.
        x_label: What a step is.
        y_label: What the values are.
    """
    figure = Figure((5.2, 3.2))
    axes = figure.add_axes((0.17, 0.16, 0.79, 0.8), xlabel=x_label, ylabel=y_label)
    for label, values in curves.items():
        axes.plot(values, label=label)
    if len(curves) > 1:
        axes.legend()
    axes.grid(alpha=0.3)
    return figure


def memberships_figure(variables: Sequence[Variable]) -> Figure:
    """The labels of each of the `variables`, one above another, as in the paper's Fig. 6a."""
    figure = Figure((7.0, 1.0 * len(variables)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.04, 1.04), ylim=(0.8 - len(variables), 0.8))
    axes.set_axis_off()
    triangles = []
    for row, variable in enumerate(variables):
        places = np.linspace(0, 1, len(variable.labels))
        triangles += [np.column_stack([places, 0.4 * peak - row]) for peak in np.eye(len(places))]
        for place, label, peak in zip(places, variable.labels, variable.peaks, strict=True):
            align = "center"
            if len(label) > 4 and place in (0, 1):  # it would stick out of the figure
                align = "left" if place == 0 else "right"
            axes.text(place, 0.44 - row, label, ha=align, size=8, parse_math=False)
            value = f"{peak:.3g}"
            axes.text(place, -0.04 - row, value, ha="center", va="top", size=7, color="#666")
        size = _font_size(variable.name, 60)
        axes.text(-0.03, 0.62 - row, variable.name, weight="bold", size=size, parse_math=False)
    axes.add_collection(LineCollection(triangles, colors="#2f6fde", linewidths=1), autolim=False)
    return figure


def surfaces_figure(rule_base: RuleBase, across: int, up: int, others: Sequence[float]) -> Figure:
    """A panel for each output, over two of the inputs.

    Args:
        rule_base: What is plotted.
        across: The index of the input on the x axis.
        up: The index of the input on the y axis.
        others: A value for each input. Those that are not on an axis are held there.
    """
    x = rule_base.inputs[across]
    y = rule_base.inputs[up]
    grid = (SURFACE_POINTS, SURFACE_POINTS)
    x_values = np.linspace(x.low, x.high, SURFACE_POINTS)
    y_values = np.linspace(y.low, y.high, SURFACE_POINTS)
    rows = np.tile(np.array(others, float), (*grid, 1))
    rows[..., across], rows[..., up] = np.meshgrid(x_values, y_values)
    surfaces = rule_base(rows.reshape(-1, len(others))).T.reshape(-1, *grid)
    figure = Figure((4.2 * len(surfaces), 3.2), layout="constrained")
    panels = figure.subplots(1, len(surfaces), squeeze=False)
    for axes, surface, output in zip(panels[0], surfaces, rule_base.outputs, strict=True):
        extent = (x.low, x.high, y.low, y.high)
        image = axes.imshow(surface, "RdBu", aspect="auto", origin="lower", extent=extent)
        image.set_clim(output.low, output.high)
        axes.set(xticks=x.peaks, yticks=y.peaks)
        middle = (output.low + output.high) / 2
        bar = figure.colorbar(image, ticks=(output.low, middle, output.high))
        axes.set_xlabel(x.name, size=_font_size(x.name, 30), parse_math=False)
        axes.set_ylabel(y.name, size=_font_size(y.name, 30), parse_math=False)
        bar.set_label(output.name, size=_font_size(output.name, 30), parse_math=False)
    return figure


def _font_size(name: str, width: int) -> float:
    """The font size for a name, where `width` characters fit at the usual size."""
    return 10 * width / max(len(name), width)
