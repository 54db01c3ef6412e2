"""World files: YAML, in metres, with y up."""

import math
from pathlib import Path
from typing import Annotated, Self

import shapely
import yaml
from pydantic import Field, model_validator

from sonargym.output.files import write_text
from sonargym.plane import Pose
from sonargym.storage import KeyPath, Schema
from sonargym.worlds.limits import MAX_MOVERS, MAX_SIDE, exceeded_limit
from sonargym.worlds.materials import Material
from sonargym.worlds.movers import Mover
from sonargym.worlds.shapes import extent
from sonargym.worlds.world import Shape, World, circle, circle_sides
from sonargym.yaml_file import YamlFile

FORMAT = 1

# A world that is at least VAST_SIDE across is taken to be in centimetres, unless it has a mover,
# a wall shorter than DETAIL, or a start within NEAR_WALL of a wall.
VAST_SIDE = 300.0  # m
DETAIL = 2.0  # m
NEAR_WALL = 10.0  # m

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]
Point = tuple[Coordinate, Coordinate]


class ShapeEntry(Schema):
    """The boundary or an obstacle: a polygon of `points`, or a circle."""

    material: Material
    points: list[Point] | None = None
    center: Point | None = None
    radius: float | None = Field(default=None, gt=0, le=1e6)

    @model_validator(mode="after")
    def _is_one_simple_shape(self) -> Self:
        is_polygon = self.points is not None and self.center is None and self.radius is None
        is_circle = self.points is None and self.center is not None and self.radius is not None
        if not (is_polygon or is_circle):
            raise ValueError("give either points, or center and radius")
        if self.points is not None and len(set(self.points)) < 3:
            raise ValueError("an outline needs at least 3 different points")
        return self

    def segments(self) -> int:
        return circle_sides(self.radius) if self.radius else len(set(self.points or ()))

    def finest_detail(self) -> float:
        """The shortest side, or the diameter."""
        if self.radius:
            return 2 * self.radius
        points = self.points or []
        sides = map(math.dist, points, points[1:] + points[:1])
        return min(side for side in sides if side > 0)

    def shape(self) -> Shape:
        """The shape, which doesn't depend on the points' direction or on which comes first."""
        if self.center and self.radius:
            return Shape(circle(*self.center, self.radius), self.material)
        outline = shapely.remove_repeated_points(shapely.polygons(self.points))
        return Shape(shapely.normalize(outline), self.material)


class MoverEntry(Schema):
    """A moving obstacle. The fields are the arguments of `Mover.along`."""

    radius: float
    material: Material
    path: list[Point]
    speed: float | None = None
    times: list[float] | None = None
    repeat: str = "once"

    @model_validator(mode="after")
    def _is_valid_mover(self) -> Self:
        self.mover()
        return self

    def mover(self) -> Mover:
        return Mover.along(**dict(self))


class StartEntry(Schema):
    """The robot's first pose."""

    x: Coordinate
    y: Coordinate
    heading_deg: float = 0.0

    def pose(self) -> Pose:
        return Pose(self.x, self.y, math.radians(self.heading_deg))


class WorldFile(Schema):
    """A whole file. docs/worlds.md describes each key."""

    format: int = Field(default=FORMAT, ge=1, le=FORMAT)
    name: str = ""
    description: str = ""
    start: StartEntry | None = None
    goals: list[Point] = Field(default_factory=list)
    boundary: ShapeEntry
    obstacles: list[ShapeEntry] = Field(default_factory=list)
    movers: list[MoverEntry] = Field(default_factory=list, max_length=MAX_MOVERS)


def read_world(path: Path) -> World:
    """The world in a world file.

    Args:
        path: The file.
    """
    return parse_world(YamlFile(path))


def parse_world(file: YamlFile) -> World:
    """The world in a world file that is already read, checked for mistakes.

    Args:
        file: The file's content.
    """
    entry = file.parse(WorldFile)
    boundary, *obstacles = _shapes(file, entry)
    world = World(
        name=entry.name or file.path.stem,
        boundary=boundary,
        obstacles=tuple(obstacles),
        start=entry.start.pose() if entry.start else None,
        goals=tuple(entry.goals),
        description=entry.description,
        movers=tuple(mover.mover() for mover in entry.movers),
    )
    if world.free_space.is_empty:
        raise file.error(["obstacles"], "they leave no free space")
    if world.start and world.clearance(world.start.x, world.start.y) <= 0:
        raise file.error(["start"], "it is inside a wall or outside the boundary")
    if _is_in_centimetres(entry, world):
        raise file.error(
            ["boundary"],
            f"the world is {extent(boundary.outline):g} m across with no wall shorter than "
            f"{DETAIL:g} m, as if it were drawn in centimetres; give metres, or if it is that "
            f"large, a start within {NEAR_WALL:g} m of a wall",
        )
    for index, mover in enumerate(entry.movers):
        if not world.free_space.intersects(shapely.LineString(mover.path)):
            raise file.error(["movers", index, "path"], "it never enters the free space")
        if world.start and math.dist(mover.path[0], world.start[:2]) <= mover.radius:
            raise file.error(["movers", index, "path"], "it begins on top of the start")
    return world


def _is_in_centimetres(entry: WorldFile, world: World) -> bool:
    if extent(world.boundary.outline) < VAST_SIDE or world.movers:
        return False
    if world.start and world.clearance(world.start.x, world.start.y) <= NEAR_WALL:
        return False
    return all(shape.finest_detail() >= DETAIL for shape in (entry.boundary, *entry.obstacles))


def _shapes(file: YamlFile, entry: WorldFile) -> list[Shape]:
    """The boundary and then the obstacles, each a simple outline within the limits."""
    entries = [entry.boundary, *entry.obstacles]
    segments = sum(each.segments() for each in entries)
    problem = exceeded_limit(extent(entry.boundary.shape().outline), segments)
    if problem:
        raise file.error(["boundary"], problem)
    boundary, *obstacles = (each.shape() for each in entries)
    _require_simple(file, ["boundary"], boundary)
    for index, obstacle in enumerate(obstacles):
        keys: KeyPath = ["obstacles", index]
        _require_simple(file, keys, obstacle)
        side = extent(obstacle.outline)
        if side >= MAX_SIDE:
            raise file.error(keys, f"it is {side:g} m across; give metres, not millimetres")
    return [boundary, *obstacles]


def _require_simple(file: YamlFile, keys: KeyPath, shape: Shape) -> None:
    reason = shapely.is_valid_reason(shape.outline)  # such as "Self-intersection[2 3]"
    if reason != "Valid Geometry":
        point = reason[reason.find("[") :]
        raise file.error(keys, f"the outline crosses or touches itself at {point}")


def write_world(world: World, path: Path) -> None:
    """Write a world file.

    Args:
        world: A world whose outlines have no holes.
        path: The file, which is replaced if it exists.
    """
    content: dict[str, object] = {
        "format": FORMAT,
        "name": world.name,
        "description": world.description,
    }
    if world.start:
        x, y, heading = map(float, world.start)
        content["start"] = {"x": x, "y": y, "heading_deg": math.degrees(heading)}
    content["goals"] = [[float(x), float(y)] for x, y in world.goals]
    content["boundary"] = _shape_entry(world.boundary)
    content["obstacles"] = [_shape_entry(obstacle) for obstacle in world.obstacles]
    if world.movers:
        content["movers"] = [_mover_entry(mover) for mover in world.movers]
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, allow_unicode=True)
    write_text(path, text)


def _mover_entry(mover: Mover) -> dict[str, object]:
    return {
        "radius": mover.radius,
        "material": mover.material,
        "path": [[x, y] for _, x, y in mover.waypoints],
        "times": [time for time, _, _ in mover.waypoints],
        "repeat": "loop" if mover.repeats else "once",
    }


def _shape_entry(shape: Shape) -> dict[str, object]:
    """A shape as a file gives it: by its centre and radius if `circle` could have made it."""
    points = shapely.get_coordinates(shape.outline)[:-1]
    if len(points) >= circle_sides(0):
        x, y = points.mean(axis=0).round(6).tolist()
        radius = round(math.dist(points[0], (x, y)), 6)
        if circle(x, y, radius).normalize().equals_exact(shape.outline.normalize(), 1e-8):
            return {"material": shape.material, "center": [x, y], "radius": radius}
    return {"material": shape.material, "points": points.tolist()}
