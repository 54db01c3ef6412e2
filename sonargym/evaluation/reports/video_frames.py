"""The frames of a video: the world from above, and a panel of rules. Few flat colours keep a GIF small."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageDraw, ImageFont

from sonargym.compiled import Floats
from sonargym.envs.top_view import FLOOR, GOAL, HULL, REFLECTOR, SOLID, TRAIL
from sonargym.evaluation.metrics import HEADING, SPEED, TIME, X, Y
from sonargym.evaluation.reports.trace import Trace
from sonargym.plane import Pose
from sonargym.robots.description import Robot
from sonargym.robots.sensors.echoes import trace_ping
from sonargym.worlds.materials import COLOUR
from sonargym.worlds.world import World

VIEW = (560, 420)  # pixels
PANEL_WIDTH = 230
LEAST_RADIUS = 4  # pixels; where the robot would be smaller, the view shows a part of the world
SHOWN_RULES = 5
CONE, ECHO, GHOST_CONE, GHOST, LINES, BAR = (
    "#d5efe1",
    "#22a06b",
    "#fde6cc",
    "#f08018",
    "#a531d6",
    "#cfdef9",
)
GREYS = ("#55585e", "#8a8f98", "#bcc0c6")  # for the edges of letters
LEGEND = {
    "echo": ECHO,
    "echo from a corner or post": REFLECTOR,
    "ghost echo, and its true path": GHOST,
    "the robot's map": LINES,
}
PALETTE = (
    REFLECTOR,
    FLOOR,
    SOLID,
    HULL,
    TRAIL,
    GOAL,
    CONE,
    ECHO,
    GHOST_CONE,
    GHOST,
    LINES,
    BAR,
    *GREYS,
    *COLOUR.values(),
)


class Moment(NamedTuple):
    step: int  # the row of the track
    ranges: Floats
    trace: Trace


class Painter:
    """The view stands still until the robot nears its edge, and then jumps."""

    def __init__(self, world: World, robot: Robot, track: Floats, title: str) -> None:
        self._world, self._robot, self._track, self._title = world, robot, track, title
        low, high = np.reshape(world.free_space.bounds, (2, 2))
        whole = 0.9 * (VIEW / (high - low)).min()
        self._zoom, self._follows = (
            max(whole, LEAST_RADIUS / robot.radius),
            whole < LEAST_RADIUS / robot.radius,
        )
        self._font = ImageFont.load_default(13)
        self._palette = Image.new("P", (1, 1))
        self._palette.putpalette(
            [level for colour in PALETTE for level in ImageColor.getrgb(colour)]
        )
        self._look_at(track[0, [X, Y]] if self._follows else (low + high) / 2)

    def paint(self, moment: Moment) -> Image.Image:
        row = self._track[moment.step]
        pose, time = Pose(*row[[X, Y, HEADING]].tolist()), float(row[TIME])
        if self._follows and (abs(row[[X, Y]] - self._centre) * self._zoom / VIEW).max() > 0.35:
            self._look_at(row[[X, Y]])
        image = self._floor.copy()
        pen = ImageDraw.Draw(image)
        self._draw_sonar(pen, pose, time, moment.ranges)
        image.paste(self._walls, mask=self._walls)
        pen.line(self._pixels(self._track[: moment.step + 1, [X, Y]]), TRAIL)
        for disc in self._world.discs_at(time):
            pen.circle(self._pixels(disc[:2]), disc.radius * self._zoom, COLOUR[disc.material])
        for line in moment.trace.lines:
            pen.line(self._pixels(_placed(pose, line)), LINES, 3)
        pen.circle(self._pixels(pose[:2]), self._robot.radius * self._zoom, HULL)
        pen.line(self._pixels(_placed(pose, [(0, 0), (self._robot.radius, 0)])), FLOOR, 2)
        self._draw_panel(pen, f"{time:.0f} s    {100 * row[SPEED]:.0f} cm/s", moment.trace)
        return image.quantize(palette=self._palette, dither=Image.Dither.NONE)

    def _pixels(self, points: ArrayLike) -> list[float]:
        return (
            (np.subtract(points, self._centre) * (self._zoom, -self._zoom) + np.divide(VIEW, 2))
            .ravel()
            .tolist()
        )

    def _look_at(self, centre: Floats) -> None:
        world, size, self._centre = self._world, (VIEW[0] + PANEL_WIDTH, VIEW[1]), centre
        self._floor, self._walls = Image.new("RGB", size, SOLID), Image.new("RGBA", size)
        floor, walls = ImageDraw.Draw(self._floor), ImageDraw.Draw(self._walls)
        rings = shapely.get_rings(shapely.get_parts(world.free_space))
        for ring in sorted(rings, key=lambda ring: -ring.envelope.area):
            floor.polygon(
                self._pixels(shapely.get_coordinates(ring)), FLOOR if ring.is_ccw else SOLID
            )
        for edge, material in zip(world.edges, world.materials, strict=True):
            walls.line(self._pixels(edge), COLOUR[material], 2)
        for goal in world.goals:
            walls.circle(self._pixels(goal), 4, outline=GOAL)

    def _draw_sonar(
        self, pen: ImageDraw.ImageDraw, pose: Pose, time: float, ranges: Floats
    ) -> None:
        """Each cone as far as its reading, which for a ghost echo is beyond the wall that mirrored it."""
        sonar = self._robot.sonar
        echoes = trace_ping(self._world, self._robot, pose, time).echoes
        spread = math.radians(sonar.cone_deg) * np.linspace(-0.5, 0.5, 5)
        marks = []
        for (x, y, axis), reading, echo in zip(self._robot.mounts, ranges, echoes, strict=True):
            if reading < sonar.max_range:
                front = (x, y) + reading * np.column_stack(
                    [np.cos(axis + spread), np.sin(axis + spread)]
                )
                is_ghost, cone = len(echo.path) > 2, self._pixels(_placed(pose, [(x, y), *front]))
                pen.polygon(cone, GHOST_CONE if is_ghost else CONE)
                marks.append((cone[2:], GHOST if is_ghost else ECHO, 2))
                marks += [(self._pixels(echo.path), GHOST, 1)] * is_ghost
                if echo.is_from_reflector and reading < 1.1 * max(echo.length, sonar.min_range):
                    marks.append(
                        (self._pixels(echo.path), REFLECTOR, 2)
                    )  # unless this ping missed it
        for mark in marks:
            pen.line(*mark)

    def _draw_panel(self, pen: ImageDraw.ImageDraw, status: str, trace: Trace) -> None:
        left, width = VIEW[0] + 12, PANEL_WIDTH - 24

        def write(text: str, top: int, indent: int = 0) -> None:
            pen.text((left + indent, top), " ".join(text.splitlines()), HULL, self._font)

        pen.rectangle((VIEW[0], 0, VIEW[0] + PANEL_WIDTH, VIEW[1]), FLOOR)
        for row, text in enumerate((self._title, status, trace.remark)):
            write(text, 10 + 19 * row)
        total = sum(firing.strength for firing in trace.firings)
        for row, (strength, given, then) in enumerate(
            sorted(trace.firings, reverse=True)[:SHOWN_RULES]
        ):
            if strength > 0:
                top = 84 + 50 * row
                write(f"IF {given}", top)
                write(f"THEN {then}", top + 16)
                pen.rectangle((left, top + 35, left + width, top + 39), BAR)
                pen.rectangle((left, top + 35, left + width * strength / total, top + 39), TRAIL)
        for row, (text, colour) in enumerate(LEGEND.items()):
            top = VIEW[1] - 9 + 19 * (row - len(LEGEND))
            pen.line((left, top + 8, left + 14, top + 8), colour, 3)
            write(text, top, 22)


def _placed(pose: Pose, points: ArrayLike) -> Floats:
    """Points of the robot's frame in the world's."""
    cos, sin = math.cos(pose.heading), math.sin(pose.heading)
    return np.asarray(points) @ ((cos, sin), (-sin, cos)) + pose[:2]
