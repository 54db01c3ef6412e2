"""The frames of a video: the world from above, and a panel of the rules that fire."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageFont
from PIL.ImageDraw import ImageDraw as Pen

from sonargym.compiled import Floats
from sonargym.envs.top_view import FLOOR, GOAL, HULL, REFLECTOR, SOLID, TRAIL
from sonargym.evaluation.reports.trace import Trace
from sonargym.plane import Pose
from sonargym.robots.description import Robot
from sonargym.robots.sensors.echoes import trace_ping
from sonargym.tasks.track import HEADING, SPEED, TIME, X, Y
from sonargym.worlds.materials import COLOUR
from sonargym.worlds.world import World

VIEW = (560, 420)  # pixels; the width and height of the view from above
PANEL_WIDTH = 230  # pixels
TEXT_LEFT = VIEW[0] + 12  # pixels from the frame's left edge to the panel's text
TEXT_WIDTH = PANEL_WIDTH - 24  # pixels
LINE_HEIGHT = 19  # pixels
MIN_ROBOT_RADIUS = 4  # pixels; where the robot would be smaller, the view shows a part of the world
MAX_OFF_CENTRE = 0.35  # of the view's size; when the robot is farther out, the view is recentred
SHOWN_RULES = 5  # the most rules in the panel

CONE = "#d5efe1"
ECHO = "#22a06b"
GHOST_CONE = "#fde6cc"  # a ghost echo comes back by way of a specular reflection
GHOST = "#f08018"
LINES = "#a531d6"  # the wall segments that the robot has estimated
BAR = "#cfdef9"  # the empty part of a bar of firing strength
GREYS = ("#55585e", "#8a8f98", "#bcc0c6")  # for the edges of letters
LEGEND = {
    "echo": ECHO,
    "echo from a corner or post": REFLECTOR,
    "ghost echo, and its true path": GHOST,
    "the robot's map": LINES,
}
# Every colour of a frame. A few flat colours keep a GIF small.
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


class FrameData(NamedTuple):
    """What one frame shows."""

    step: int  # the row of the track
    ranges: Floats  # m, for each sensor
    trace: Trace  # what the controller perceived, and which of its rules fired


class FrameRenderer:
    """Draws the frames of one run. The view stands still until the robot nears its edge.

    Args:
        world: Where the run took place.
        robot: The robot that drove.
        track: A row for each control period, with the columns that `metrics` names.
        title: The first line of the panel.
    """

    def __init__(self, world: World, robot: Robot, track: Floats, title: str) -> None:
        self._world = world
        self._robot = robot
        self._track = track
        self._title = title
        self._font = ImageFont.load_default(13)
        self._palette = _palette_image()

        low, high = np.reshape(world.free_space.bounds, (2, 2))
        zoom_to_fit = 0.9 * (VIEW / (high - low)).min()
        min_zoom = MIN_ROBOT_RADIUS / robot.radius
        self._zoom = max(zoom_to_fit, min_zoom)  # pixels per metre
        self._follows_robot = zoom_to_fit < min_zoom
        self._centre_on(track[0, [X, Y]] if self._follows_robot else (low + high) / 2)

    def paint(self, moment: FrameData) -> Image.Image:
        """One frame, in the colours of PALETTE.

        Args:
            moment: What it shows. Moments must come in the order of time.
        """
        row = self._track[moment.step]
        pose = Pose(*row[[X, Y, HEADING]].tolist())
        time = float(row[TIME])
        off_centre = abs(row[[X, Y]] - self._centre) * self._zoom / VIEW
        if self._follows_robot and off_centre.max() > MAX_OFF_CENTRE:
            self._centre_on(row[[X, Y]])

        image = self._floor.copy()
        pen = Pen(image)
        self._draw_sonar(pen, pose, time, moment.ranges)
        image.paste(self._walls, mask=self._walls)
        pen.line(self._pixels(self._track[: moment.step + 1, [X, Y]]), TRAIL)
        for disc in self._world.discs_at(time):
            pen.circle(self._pixels(disc[:2]), disc.radius * self._zoom, COLOUR[disc.material])
        for line in moment.trace.lines:
            pen.line(self._pixels(_to_world(pose, line)), LINES, 3)
        self._draw_robot(pen, pose)
        self._draw_panel(pen, f"{time:.0f} s    {100 * row[SPEED]:.0f} cm/s", moment.trace)
        return image.quantize(palette=self._palette, dither=Image.Dither.NONE)

    def _pixels(self, points: ArrayLike) -> list[float]:
        """Points of the world as Pillow takes them: x, y, x, y, ... in pixels, with y down."""
        from_centre = np.subtract(points, self._centre) * (self._zoom, -self._zoom)
        return (from_centre + np.divide(VIEW, 2)).ravel().tolist()

    def _centre_on(self, centre: Floats) -> None:
        """Move the view, and redraw the two static layers: the floor, and the walls and goals."""
        self._centre = centre
        world = self._world
        size = (VIEW[0] + PANEL_WIDTH, VIEW[1])

        self._floor = Image.new("RGB", size, SOLID)
        pen = Pen(self._floor)
        rings = shapely.get_rings(shapely.get_parts(world.free_space))
        for ring in sorted(rings, key=lambda ring: -ring.envelope.area):  # outer rings first
            colour = FLOOR if ring.is_ccw else SOLID
            pen.polygon(self._pixels(shapely.get_coordinates(ring)), colour)

        self._walls = Image.new("RGBA", size)
        pen = Pen(self._walls)
        for edge, material in zip(world.edges, world.materials, strict=True):
            pen.line(self._pixels(edge), COLOUR[material], 2)
        for goal in world.goals:
            pen.circle(self._pixels(goal), 4, outline=GOAL)

    def _draw_robot(self, pen: Pen, pose: Pose) -> None:
        radius = self._robot.radius
        pen.circle(self._pixels(pose[:2]), radius * self._zoom, HULL)
        pen.line(self._pixels(_to_world(pose, [(0, 0), (radius, 0)])), FLOOR, 2)

    def _draw_sonar(self, pen: Pen, pose: Pose, time: float, ranges: Floats) -> None:
        """Each cone as far as its reading. A ghost echo's ends beyond the reflecting wall."""
        sonar = self._robot.sonar
        echoes = trace_ping(self._world, self._robot, pose, time).echoes
        across_cone = math.radians(sonar.cone_deg) * np.linspace(-0.5, 0.5, 5)
        lines = []  # drawn last, so that no cone hides them
        for (x, y, axis), reading, echo in zip(self._robot.mounts, ranges, echoes, strict=True):
            if reading < sonar.max_range:
                angles = axis + across_cone
                front = (x, y) + reading * np.column_stack([np.cos(angles), np.sin(angles)])
                cone = self._pixels(_to_world(pose, [(x, y), *front]))
                arc = cone[2:]
                is_ghost = len(echo.path) > 2
                pen.polygon(cone, GHOST_CONE if is_ghost else CONE)
                lines.append((arc, GHOST if is_ghost else ECHO, 2))
                if is_ghost:
                    lines.append((self._pixels(echo.path), GHOST, 1))
                was_heard = reading < 1.1 * max(echo.length, sonar.min_range)
                if echo.is_from_reflector and was_heard:
                    lines.append((self._pixels(echo.path), REFLECTOR, 2))
        for points, colour, width in lines:
            pen.line(points, colour, width)

    def _draw_panel(self, pen: Pen, status: str, trace: Trace) -> None:
        pen.rectangle((VIEW[0], 0, VIEW[0] + PANEL_WIDTH, VIEW[1]), FLOOR)
        for row, text in enumerate((self._title, status, trace.remark)):
            self._write(pen, text, top=10 + LINE_HEIGHT * row)
        self._draw_rules(pen, trace)
        for row, (text, colour) in enumerate(LEGEND.items()):
            top = VIEW[1] - 9 + LINE_HEIGHT * (row - len(LEGEND))
            pen.line((TEXT_LEFT, top + 8, TEXT_LEFT + 14, top + 8), colour, 3)
            self._write(pen, text, top, indent=22)

    def _draw_rules(self, pen: Pen, trace: Trace) -> None:
        """The strongest rules, each with a bar for its part of the total firing strength."""
        total = sum(firing.strength for firing in trace.firings)
        strongest = sorted(trace.firings, reverse=True)[:SHOWN_RULES]
        for row, (strength, antecedent, consequent) in enumerate(strongest):
            if strength > 0:
                top = 84 + 50 * row
                self._write(pen, f"IF {antecedent}", top)
                self._write(pen, f"THEN {consequent}", top + 16)
                filled = TEXT_WIDTH * strength / total
                pen.rectangle((TEXT_LEFT, top + 35, TEXT_LEFT + TEXT_WIDTH, top + 39), BAR)
                pen.rectangle((TEXT_LEFT, top + 35, TEXT_LEFT + filled, top + 39), TRAIL)

    def _write(self, pen: Pen, text: str, top: int, indent: int = 0) -> None:
        pen.text((TEXT_LEFT + indent, top), " ".join(text.splitlines()), HULL, self._font)


def _palette_image() -> Image.Image:
    """PALETTE in the form that `Image.quantize` takes."""
    image = Image.new("P", (1, 1))
    image.putpalette([level for colour in PALETTE for level in ImageColor.getrgb(colour)])
    return image


def _to_world(pose: Pose, points: ArrayLike) -> Floats:
    """Points of the robot's frame in the world's."""
    cos = math.cos(pose.heading)
    sin = math.sin(pose.heading)
    return np.asarray(points) @ ((cos, sin), (-sin, cos)) + pose[:2]
