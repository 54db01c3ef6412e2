"""World files: YAML, in metres, with y up."""

import math
from pathlib import Path
from typing import Annotated, Any, Self

import shapely
import yaml
from pydantic import Field, model_validator

from sonargym.output.files import write_text
from sonargym.plane import Pose
from sonargym.storage import Schema
from sonargym.worlds.materials import Material
from sonargym.worlds.movers import Mover
from sonargym.worlds.world import Shape, World, circle, circle_sides
from sonargym.yaml_file import YamlFile

FORMAT = 1
MAX_SIDE = 1000.0  # m; a larger world was drawn in another unit
# A world this large is in centimetres, unless it has a detail this small, a mover, or a start this near a wall.
VAST_SIDE, DETAIL, NEAR_WALL = 300.0, 2.0, 10.0  # m
MAX_SEGMENTS = 200_000
MAX_MOVERS = 1000

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]
Point = tuple[Coordinate, Coordinate]


class ShapeEntry(Schema):
    material: Material
    points: list[Point] | None = None
    center: Point | None = None
    radius: float | None = Field(default=None, gt=0, le=1e6)

    @model_validator(mode="after")
    def _is_one_simple_shape(self) -> Self:
        given = (self.points is not None, self.center is not None, self.radius is not None)
        if given not in {(True, False, False), (False, True, True)}:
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
        return min(filter(None, map(math.dist, points, points[1:] + points[:1])))

    def shape(self) -> Shape:
        """The same, whichever way round the points go and wherever they begin."""
        if self.center and self.radius:
            return Shape(circle(*self.center, self.radius), self.material)
        return Shape(
            shapely.normalize(shapely.remove_repeated_points(shapely.polygons(self.points))),
            self.material,
        )


class MoverEntry(Schema):
    radius: float
    material: Material
    path: list[Point]
    speed: float | None = None
    times: list[float] | None = None
    repeat: str = "once"

    @model_validator(mode="after")
    def _is_a_timetable(self) -> Self:
        self.mover()
        return self

    def mover(self) -> Mover:
        return Mover.along(**dict(self))


class StartEntry(Schema):
    x: Coordinate
    y: Coordinate
    heading_deg: float = 0.0


class WorldFile(Schema):
    format: int = Field(default=FORMAT, ge=1, le=FORMAT)
    name: str = ""
    description: str = ""
    start: StartEntry | None = None
    goals: list[Point] = Field(default_factory=list)
    boundary: ShapeEntry
    obstacles: list[ShapeEntry] = Field(default_factory=list)
    movers: list[MoverEntry] = Field(default_factory=list, max_length=MAX_MOVERS)


def excess(side: float, segments: int) -> str:
    """Which limit is passed, if any, by a world that is `side` metres across."""
    if side >= MAX_SIDE:
        return (
            f"the world is {side:g} m across, and the limit is {MAX_SIDE:g} m; "
            "if it is drawn in millimetres or centimetres, give metres"
        )
    return (
        f"{segments:,} segments are more than the limit of {MAX_SEGMENTS:,}"
        if segments > MAX_SEGMENTS
        else ""
    )


def across(outline: shapely.Geometry) -> float:
    left, bottom, right, top = outline.bounds
    return max(right - left, top - bottom)


def read_world(path: Path) -> World:
    return parse_world(YamlFile(path))


def parse_world(file: YamlFile) -> World:
    entry = file.parse(WorldFile)
    boundary, *obstacles = _shapes(file, entry)
    world = World(
        name=entry.name or file.path.stem,
        boundary=boundary,
        obstacles=tuple(obstacles),
        start=Pose(entry.start.x, entry.start.y, math.radians(entry.start.heading_deg))
        if entry.start
        else None,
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
            f"the world is {across(boundary.outline):g} m across with no wall shorter than {DETAIL:g} m, as if it "
            f"were drawn in centimetres; give metres, or if it is that large, a start within {NEAR_WALL:g} m of a wall",
        )
    for index, mover in enumerate(entry.movers):
        if not world.free_space.intersects(shapely.LineString(mover.path)):
            raise file.error(["movers", index, "path"], "it never enters the free space")
        if world.start and math.dist(mover.path[0], world.start[:2]) <= mover.radius:
            raise file.error(["movers", index, "path"], "it begins on top of the start")
    return world


def _is_in_centimetres(entry: WorldFile, world: World) -> bool:
    return (
        across(world.boundary.outline) >= VAST_SIDE
        and not world.movers
        and not (world.start and world.clearance(world.start.x, world.start.y) <= NEAR_WALL)
        and all(shape.finest_detail() >= DETAIL for shape in (entry.boundary, *entry.obstacles))
    )


def _shapes(file: YamlFile, entry: WorldFile) -> list[Shape]:
    """The boundary and then the obstacles, each a simple outline within the limits."""
    entries = [entry.boundary, *entry.obstacles]
    if problem := excess(
        across(entry.boundary.shape().outline), sum(each.segments() for each in entries)
    ):
        raise file.error(["boundary"], problem)
    shapes = [each.shape() for each in entries]
    for index, (outline, _) in enumerate(shapes):
        place: list[str | int] = ["obstacles", index - 1] if index else ["boundary"]
        if (reason := shapely.is_valid_reason(outline)) != "Valid Geometry":
            raise file.error(
                place, f"the outline crosses or touches itself at {reason[reason.find('[') :]}"
            )
        if index and across(outline) >= MAX_SIDE:
            raise file.error(
                place, f"it is {across(outline):g} m across; give metres, not millimetres"
            )
    return shapes


def write_world(world: World, path: Path) -> None:
    """Save a world whose outlines have no holes."""
    content: dict[str, Any] = {
        "format": FORMAT,
        "name": world.name,
        "description": world.description,
    }
    if world.start:
        x, y, heading = map(float, world.start)
        content["start"] = {"x": x, "y": y, "heading_deg": math.degrees(heading)}
    content["goals"] = [[float(x), float(y)] for x, y in world.goals]
    content["boundary"] = _entry(world.boundary)
    content["obstacles"] = [_entry(obstacle) for obstacle in world.obstacles]
    if world.movers:
        content["movers"] = [
            {
                "radius": mover.radius,
                "material": mover.material,
                "path": [[x, y] for _, x, y in mover.waypoints],
                "times": [time for time, _, _ in mover.waypoints],
                "repeat": "loop" if mover.repeats else "once",
            }
            for mover in world.movers
        ]
    write_text(
        path, yaml.safe_dump(content, sort_keys=False, default_flow_style=None, allow_unicode=True)
    )


def _entry(shape: Shape) -> dict[str, Any]:
    """A shape as a file gives it: by its centre and radius if `circle` could have made it."""
    points = shapely.get_coordinates(shape.outline)[:-1]
    if len(points) >= circle_sides(0):
        x, y = points.mean(axis=0).round(6).tolist()
        radius = round(math.dist(points[0], (x, y)), 6)
        if circle(x, y, radius).normalize().equals_exact(shape.outline.normalize(), 1e-8):
            return {"material": shape.material, "center": [x, y], "radius": radius}
    return {"material": shape.material, "points": points.tolist()}
