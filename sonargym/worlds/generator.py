"""Seeded training worlds for wall following.

A floor plan is a few overlapping rooms, whose corners are cut, rounded or sharpened. Features are
then placed along its walls one at a time. Each must leave the plan unambiguous: no opening between
MAX_GAP and MIN_PASSAGE wide, and no corner sharper than MIN_CORNER_DEG.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from numpy.random import Generator
from shapely import Polygon, affinity

from sonargym.arguments import Seed, checked
from sonargym.compiled import Floats
from sonargym.worlds.circuit import rings
from sonargym.worlds.materials import CRITICAL_ANGLE_DEG
from sonargym.worlds.placing import placed, scaled
from sonargym.worlds.scale import NOMAD_OFFSET, NOMAD_RADIUS, NOMAD_SCALE, Scale
from sonargym.worlds.world import Shape, World, circle

MAX_GAP = 0.8  # m; the widest opening that a robot is to drive past
MIN_PASSAGE = 1.15  # m; the narrowest opening that a robot is to enter
MIN_CORNER_DEG = 55.0
ROOMY_CLEARANCE = 2.0  # m round each obstacle of a roomy world

MATERIALS = list(CRITICAL_ANGLE_DEG)
WALL_PROBABILITIES = [0.2, 0.55, 0.2, 0.05]  # of each of MATERIALS, for the boundary
FEATURE_PROBABILITIES = [0.15, 0.35, 0.35, 0.15]  # of each of MATERIALS, for a feature


class Feature(NamedTuple):
    """A change to a wall that runs along the x axis, with the room above it."""

    recess: Polygon | None = None  # cut out of the wall
    obstacle: Polygon | None = None  # added to the room


@checked
def generate_world(seed: Seed, scale: Scale = NOMAD_SCALE, roomy: bool = False) -> World:
    """The training world `generated-N` or `roomy-N`, with its start.

    Args:
        seed: The N of its name.
        scale: The robot that it is sized for.
        roomy: Make it larger, with plaster walls and only a few gaps, doors, partitions and
            passages.
    """
    rng = np.random.default_rng([seed, 0x5047])
    size = max(1.0, scale.reach / scale.body)
    if roomy:
        world = World(f"roomy-{seed}", Shape(floor_plan(rng, 1.5 * size), "plaster"))
    else:
        outline = floor_plan(rng, size)
        material = str(rng.choice(MATERIALS, p=WALL_PROBABILITIES))
        world = World(f"generated-{seed}", Shape(outline, material))
    world = scaled(_add_features(rng, world, roomy), scale.body)
    start = world.start_beside_wall(NOMAD_RADIUS * scale.body, NOMAD_OFFSET * scale.reach)
    return replace(world, start=start)


def _add_features(rng: Generator, world: World, roomy: bool) -> World:
    """Try random features on the long walls, and keep those that fit."""
    walls = np.array([edge for edge in world.edges if math.dist(*edge) > 2.0])
    lengths = np.hypot(*(walls[:, 1] - walls[:, 0]).T)
    features = ROOMY_FEATURES if roomy else FEATURES
    attempts = 6 if roomy else rng.integers(4, 13)
    for _ in range(attempts):
        wall = walls[rng.choice(len(walls), p=lengths / lengths.sum())]
        draw = features[rng.integers(len(features))]
        feature = draw(rng)
        if roomy:
            material = "wood" if draw is _door else "plaster"
        else:
            material = str(rng.choice(MATERIALS, p=FEATURE_PROBABILITIES))
        changed = _with_feature(world, feature, material, wall, fraction=rng.uniform(0.15, 0.85))
        if changed is None or not _is_unambiguous(changed.free_space):
            continue
        if not roomy or _obstacles_stand_apart(changed):
            world = changed
    return world


def floor_plan(rng: Generator, size: float) -> Polygon:
    """A random, unambiguous outline of overlapping rooms, in metres.

    Args:
        rng: The source of random numbers.
        size: The factor on the rooms' sides. At 1, the main room's are 5 to 11 m.
    """
    while True:
        plan = _reshape_corners(rng, _overlapping_rooms(rng, size))
        if plan.is_valid and _sharpest_corner_deg(plan) >= MIN_CORNER_DEG and _is_unambiguous(plan):
            return plan


def _overlapping_rooms(rng: Generator, size: float) -> Polygon:
    width, height = size * rng.uniform(5, 11, 2)
    plan = shapely.box(0, 0, width, height)
    for _ in range(rng.integers(1, 4)):
        x = rng.uniform(0, width)
        y = rng.uniform(0, height)
        half_width, half_height = size * rng.uniform(0.9, 4.0, 2)
        room = shapely.box(x - half_width, y - half_height, x + half_width, y + half_height)
        plan = plan.union(room)
    return plan


def _reshape_corners(rng: Generator, plan: Polygon) -> Polygon:
    ring = shapely.orient_polygons(plan.simplify(0)).exterior
    corners = shapely.get_coordinates(ring)[:-1]
    points = []
    for index, corner in enumerate(corners):
        after = corners[(index + 1) % len(corners)]
        points.append(_reshaped_corner(rng, corners[index - 1], corner, after))
    return Polygon(np.vstack(points))


def _reshaped_corner(rng: Generator, before: Floats, corner: Floats, after: Floats) -> Floats:
    """The points that replace a right angle: itself, a cut, a quarter circle or a skewed corner."""
    length_before = math.hypot(*(before - corner))
    length_after = math.hypot(*(after - corner))
    backward = (before - corner) / length_before
    forward = (after - corner) / length_after
    shorter_wall = min(length_before, length_after)
    kind = "square"
    if shorter_wall > 2:
        kind = rng.choice(["square", "cut", "round", "skew"], p=[0.64, 0.12, 0.1, 0.14])
    size = shorter_wall * rng.uniform(0.25, 0.48)
    if kind == "cut":
        return corner + size * np.array([backward, forward * rng.uniform(0.6, 1.0)])
    if kind == "round":
        angles = np.linspace(0, math.pi / 2, 17)[:, None]
        return corner + size * ((1 - np.sin(angles)) * backward + (1 - np.cos(angles)) * forward)
    if kind == "skew":
        shift = shorter_wall * rng.uniform(0.3, 0.7)
        direction = backward if rng.random() < 0.5 else forward
        return corner - shift * direction
    return corner


def _gap(rng: Generator) -> Feature:
    width = rng.uniform(0.3, MAX_GAP)
    depth = rng.uniform(0.4, 2.5)
    return Feature(recess=_box(width, -depth, 0.01))


def _alcove(rng: Generator) -> Feature:
    width = rng.uniform(MIN_PASSAGE, 3.0)
    depth = rng.uniform(0.3, 2.5)
    return Feature(recess=_box(width, -depth, 0.01))


def _door(rng: Generator) -> Feature:
    width = rng.uniform(0.7, 1.0)
    depth = rng.uniform(0.03, 0.12)
    return Feature(
        recess=_box(width, -depth - 0.04, 0.01),
        obstacle=_box(width + 0.02, -depth - 0.05, -depth),
    )


def _panel(rng: Generator) -> Feature:
    width = rng.uniform(1.0, 3.0)
    return Feature(obstacle=_box(width, -0.01, 0.01))


def _partition(rng: Generator) -> Feature:
    thickness = rng.uniform(0.1, 0.3)
    length = rng.uniform(0.8, 3.5)
    return Feature(obstacle=_box(thickness, -0.01, length))


def _cabinet(rng: Generator) -> Feature:
    standoff = -0.01 if rng.random() < 0.7 else rng.uniform(0.05, 0.4)
    width = rng.uniform(0.5, 2.0)
    depth = rng.uniform(0.3, 0.9)
    return Feature(obstacle=_box(width, standoff, standoff + depth))


def _passage(rng: Generator) -> Feature:
    """An island that leaves a passage between itself and the wall."""
    standoff = rng.uniform(MIN_PASSAGE, 1.6)
    length = rng.uniform(0.2, 4.0)
    depth = rng.uniform(0.6, 2.0)
    return Feature(obstacle=_box(length, standoff, standoff + depth))


def _furniture(rng: Generator) -> Feature:
    """A round or turned piece, either close to the wall or leaving a passage."""
    if rng.random() < 0.6:
        piece = circle(0, 0, rng.uniform(0.2, 0.7))
    else:
        width, depth = rng.uniform(0.5, 1.4, 2)
        piece = affinity.rotate(shapely.box(0, 0, width, depth), rng.uniform(0, 90))
    standoff = rng.uniform(-0.2, 0.3) if rng.random() < 0.4 else rng.uniform(MIN_PASSAGE, 2.0)
    bottom = piece.bounds[1]
    return Feature(obstacle=affinity.translate(piece, 0, standoff - bottom))


# A feature that is listed twice is chosen twice as often.
FEATURES: tuple[Callable[[Generator], Feature], ...] = (
    _gap,
    _gap,
    _alcove,
    _door,
    _panel,
    _partition,
    _cabinet,
    _passage,
    _passage,
    _furniture,
    _furniture,
)
ROOMY_FEATURES = (_gap, _gap, _door, _partition, _passage)


def _box(width: float, bottom: float, top: float) -> Polygon:
    return shapely.box(-width / 2, bottom, width / 2, top)


def _with_feature(
    world: World, feature: Feature, material: str, wall: Floats, fraction: float
) -> World | None:
    """The world with a feature that `fraction` of the way along a wall; None if it doesn't fit."""
    left, _, right, _ = shapely.union_all(feature).bounds
    to_wall_end = min(fraction, 1 - fraction) * math.dist(*wall)
    if to_wall_end < (right - left) / 2 + 0.1:
        return None

    direction = wall[1] - wall[0]
    point = wall[0] + fraction * direction
    recess = placed(feature.recess, point, direction) if feature.recess else None
    obstacle = placed(feature.obstacle, point, direction) if feature.obstacle else None
    footprint = shapely.union_all([recess, obstacle])
    if any(footprint.distance(other.outline) < 0.3 for other in world.obstacles):
        return None

    outline = world.boundary.outline
    if outline.exterior.distance(shapely.Point(point)) > 1e-6:  # an earlier recess is here
        return None
    if recess:
        if _breaks_through(recess, outline):
            return None
        outline = outline.union(recess)
    if not isinstance(outline, Polygon) or outline.interiors:
        return None
    obstacles = world.obstacles
    if obstacle:
        obstacles += (Shape(obstacle, material),)
    return replace(world, boundary=Shape(outline, world.boundary.material), obstacles=obstacles)


def _breaks_through(recess: Polygon, outline: Polygon) -> bool:
    """Whether a recess reaches, or nearly reaches, another part of the floor plan."""
    wall_round_recess = recess.buffer(0.15).difference(outline)
    return wall_round_recess.geom_type != "Polygon" or recess.intersection(outline).area > 0.04


def _sharpest_corner_deg(plan: Polygon) -> float:
    sides = np.diff(shapely.get_coordinates(plan.exterior), axis=0) @ (1, 1j)  # as x + iy
    turns_deg = np.angle(sides / np.roll(sides, 1), deg=True)
    return 180 - float(np.abs(turns_deg).max())


def _is_unambiguous(free_space: shapely.Geometry) -> bool:
    """Whether discs of diameters MAX_GAP and MIN_PASSAGE would follow the same walls."""
    small_radius = MAX_GAP / 2 + 1e-3
    large_radius = MIN_PASSAGE / 2 - 1e-3
    small_paths = rings(free_space, small_radius)
    large_paths = rings(free_space, large_radius)
    if len(small_paths) != len(large_paths):
        return False
    if free_space.buffer(-small_radius).geom_type != "Polygon":  # some part is cut off
        return False
    # The two discs' paths are farthest apart in the sharpest corner that is allowed.
    allowed = (large_radius - small_radius) / math.sin(math.radians(MIN_CORNER_DEG - 1) / 2)
    distance = shapely.hausdorff_distance(
        shapely.multilinestrings(small_paths), shapely.multilinestrings(large_paths)
    )
    return bool(distance <= allowed)


def _obstacles_stand_apart(world: World) -> bool:
    """Whether each obstacle is near one straight wall only, so that it makes no dead end."""
    outlines = [obstacle.outline for obstacle in world.obstacles if obstacle.outline.area > 0.06]
    walls = world.boundary.outline.exterior
    for outline in outlines:
        nearby_walls = walls.intersection(outline.buffer(ROOMY_CLEARANCE))
        is_straight = shapely.convex_hull(nearby_walls).area < 0.5
        is_alone = shapely.dwithin(outline, outlines, ROOMY_CLEARANCE).sum() == 1
        if not (is_straight and is_alone):
            return False
    return True
