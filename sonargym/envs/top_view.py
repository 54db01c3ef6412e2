"""A world from above, with the robot, its trail, its cones and the rays that bounce."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from sonargym.compiled import Floats
from sonargym.plane import Pose
from sonargym.robots.description import Robot
from sonargym.robots.sensors.echoes import trace_ping
from sonargym.worlds.materials import COLOUR
from sonargym.worlds.world import World

OVERSAMPLING = 2  # pixels drawn for each one shown, along each axis
DASHES = 6  # in a ray that meets nothing
SOLID = "#dfe1e5"
FLOOR = "#ffffff"
TRAIL = "#2f6fde"
HULL = "#202226"
GOAL = "#d92d73"
ECHO_CONE = "#22a06b55"
SILENT_CONE = "#8a8f9820"
BOUNCED_RAY = "#f0801890"
REFLECTOR = "#c62828"  # a corner or a round thing that echoes


class TopView:
    """Draws frames of a world from above.

    Args:
        world: What is drawn.
        robot: Gives the hull and the sensors.
        size: A frame's width and height in pixels, before oversampling.
    """

    def __init__(self, world: World, robot: Robot, size: tuple[int, int]) -> None:
        self.world = world
        self._robot = robot
        left, bottom, right, top = world.free_space.bounds
        width = OVERSAMPLING * size[0]
        height = OVERSAMPLING * size[1]
        self._zoom = 0.94 * min(width / (right - left), height / (top - bottom))
        origin_x = (width - self._zoom * (left + right)) / 2
        origin_y = (height + self._zoom * (bottom + top)) / 2
        self._origin = np.array([origin_x, origin_y])
        self._background = Image.new("RGB", (width, height), SOLID)
        pen = ImageDraw.Draw(self._background)
        parts = shapely.get_parts(world.free_space)
        for part in sorted(parts, key=lambda part: -part.envelope.area):
            for index, ring in enumerate(shapely.get_rings(part)):
                pen.polygon(self.pixels(shapely.get_coordinates(ring)), SOLID if index else FLOOR)
        for edge, material in zip(world.edges, world.materials, strict=True):
            pen.line(self.pixels(edge), COLOUR[material], 2 * OVERSAMPLING)
        for goal in world.goals:
            pen.circle(self.pixels(goal), 4 * OVERSAMPLING, outline=GOAL, width=OVERSAMPLING)

    def pixels(self, points: ArrayLike) -> list[float]:
        """Pillow's flat list of pixel coordinates for `points`, rows of x and y in metres."""
        return (self._origin + np.multiply(points, (self._zoom, -self._zoom))).ravel().tolist()

    def draw(
        self,
        trail: Sequence[Pose],
        time: float = 0.0,
        models: Iterable[tuple[Floats, str]] = (),
    ) -> Image.Image:
        """The oversampled picture, with the robot at the end of its trail.

        Args:
            trail: The robot's poses so far.
            time: s since the reset, which places the moving obstacles.
            models: Silhouettes, each with its material: rows of left, bottom, right and top (m).
        """
        image = self._background.copy()
        pen = ImageDraw.Draw(image, "RGBA")
        x, y, heading = trail[-1]
        self._draw_sonar(pen, trail[-1], time)
        for rectangles, material in models:
            for left, bottom, right, top in rectangles.tolist():
                pen.rectangle(self.pixels([(left, top), (right, bottom)]), COLOUR[material])
        for disc in self.world.discs_at(time):
            pen.circle(self.pixels(disc[:2]), disc.radius * self._zoom, COLOUR[disc.material])
        if len(trail) > 1:
            pen.line(self.pixels(np.array(trail)[:, :2]), TRAIL, OVERSAMPLING)
        radius = self._robot.radius
        pen.circle(self.pixels((x, y)), radius * self._zoom, HULL)
        nose = (x + radius * math.cos(heading), y + radius * math.sin(heading))
        pen.line(self.pixels([(x, y), nose]), FLOOR, OVERSAMPLING)
        return image

    def _draw_sonar(self, pen: ImageDraw.ImageDraw, pose: Pose, time: float) -> None:
        echoes, legs = trace_ping(self.world, self._robot, pose, time)
        for bounce in legs[1:]:
            for leg in bounce:
                pen.line(self.pixels(leg), BOUNCED_RAY)
        for cone, echo in zip(legs[0].reshape(len(echoes), -1, 2, 2), echoes, strict=True):
            colour = ECHO_CONE if len(echo.path) else SILENT_CONE
            if echo.is_from_reflector:
                pen.circle(self.pixels(echo.path[-1]), 2 * OVERSAMPLING, REFLECTOR)
            outline = self.pixels(np.vstack([cone[0, 0], cone[:, 1]]))
            opaque = colour[:7]
            if len(cone) > 1:
                pen.polygon(outline, colour)
            elif colour == ECHO_CONE:
                pen.line(outline, opaque, OVERSAMPLING)
            else:  # a single ray that meets nothing is a broken line
                for dash in np.linspace(cone[0, 0], cone[0, 1], 2 * DASHES).reshape(DASHES, 2, 2):
                    pen.line(self.pixels(dash), opaque, OVERSAMPLING)
