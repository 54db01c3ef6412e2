"""Seeded training worlds for wall following.

A floor plan is a few overlapping rooms, whose corners are cut, rounded or sharpened. Features are
then placed along its walls one at a time. Each must leave the plan unambiguous: no opening between
MAX_GAP and MIN_PASSAGE wide, and no corner sharper than MIN_CORNER_DEG.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely
from numpy.random import Generator
from shapely import Polygon, affinity

from sonargym.arguments import Seed, checked
from sonargym.worlds.circuit import NOMAD_SCALE, Scale, rings
from sonargym.worlds.materials import CRITICAL_ANGLE_DEG
from sonargym.worlds.placing import placed, scaled
from sonargym.worlds.world import Shape, World, circle

MAX_GAP = 0.8  # m
MIN_PASSAGE = 1.15  # m
MIN_CORNER_DEG = 55.0
ROOM = 2.0  # m round each obstacle of a roomy world

# A feature is drawn against a wall that runs along the x axis, with the room above it:
# what to dig out of the wall, and what to add.
Feature = tuple[Polygon | None, Polygon | None]


@checked
def generate_world(seed: Seed, scale: Scale = NOMAD_SCALE, roomy: bool = False) -> World:
    """The training world for a seed, sized for a robot of that scale.

    A roomy world is larger, has plaster walls, and has only a few gaps, doors, partitions and passages.
    """
    rng = np.random.default_rng([seed, 0x5047])
    materials = list(CRITICAL_ANGLE_DEG)
    outline = floor_plan(rng, max(1.0, scale.reach / scale.body) * (1.5 if roomy else 1.0))
    material = "plaster" if roomy else str(rng.choice(materials, p=[0.2, 0.55, 0.2, 0.05]))
    world = World(f"{'roomy' if roomy else 'generated'}-{seed}", Shape(outline, material))
    walls = np.array([edge for edge in world.edges if math.dist(*edge) > 2.0])
    lengths = np.hypot(*(walls[:, 1] - walls[:, 0]).T)
    features = ROOMY_FEATURES if roomy else FEATURES
    for _ in range(6 if roomy else rng.integers(4, 13)):
        wall = walls[rng.choice(len(walls), p=lengths / lengths.sum())]
        draw = features[rng.integers(len(features))]
        feature = draw(rng)
        if roomy:
            material = "wood" if draw is _door else "plaster"
        else:
            material = str(rng.choice(materials, p=[0.15, 0.35, 0.35, 0.15]))
        changed = _with_feature(world, feature, material, wall, rng.uniform(0.15, 0.85))
        if changed and _is_unambiguous(changed.free_space) and (not roomy or _has_room(changed)):
            world = changed
    world = scaled(world, scale.body)
    return replace(world, start=world.start_beside_wall(0.265 * scale.body, 0.775 * scale.reach))


def floor_plan(rng: Generator, size: float) -> Polygon:
    while True:
        width, height = size * rng.uniform(5, 11, 2)
        plan = shapely.box(0, 0, width, height)
        for _ in range(rng.integers(1, 4)):
            x, y = rng.uniform(0, width), rng.uniform(0, height)
            half_width, half_height = size * rng.uniform(0.9, 4.0, 2)
            plan = plan.union(
                shapely.box(x - half_width, y - half_height, x + half_width, y + half_height)
            )
        corners = shapely.get_coordinates(shapely.orient_polygons(plan.simplify(0)).exterior)[:-1]
        neighbours = zip(
            np.roll(corners, 1, axis=0), corners, np.roll(corners, -1, axis=0), strict=True
        )
        plan = Polygon(np.vstack([_reshaped_corner(rng, *three) for three in neighbours]))
        if plan.is_valid and _sharpest_corner_deg(plan) >= MIN_CORNER_DEG and _is_unambiguous(plan):
            return plan


def _reshaped_corner(
    rng: Generator, before: np.ndarray, corner: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """The points that replace a right-angled corner: itself, a cut, a quarter circle or a skewed corner."""
    back, on = before - corner, after - corner
    room = min(math.hypot(*back), math.hypot(*on))
    back, on = back / math.hypot(*back), on / math.hypot(*on)
    kind = (
        rng.choice(["square", "cut", "round", "skew"], p=[0.64, 0.12, 0.1, 0.14])
        if room > 2
        else "square"
    )
    size = room * rng.uniform(0.25, 0.48)
    if kind == "cut":
        return corner + size * np.array([back, on * rng.uniform(0.6, 1.0)])
    if kind == "round":
        angles = np.linspace(0, math.pi / 2, 17)[:, None]
        return corner + size * ((1 - np.sin(angles)) * back + (1 - np.cos(angles)) * on)
    if kind == "skew":
        return corner - room * rng.uniform(0.3, 0.7) * (back if rng.random() < 0.5 else on)
    return corner


def _gap(rng: Generator) -> Feature:
    return _box(rng.uniform(0.3, MAX_GAP), -rng.uniform(0.4, 2.5), 0.01), None


def _alcove(rng: Generator) -> Feature:
    return _box(rng.uniform(MIN_PASSAGE, 3.0), -rng.uniform(0.3, 2.5), 0.01), None


def _door(rng: Generator) -> Feature:
    width, depth = rng.uniform(0.7, 1.0), rng.uniform(0.03, 0.12)
    return _box(width, -depth - 0.04, 0.01), _box(width + 0.02, -depth - 0.05, -depth)


def _panel(rng: Generator) -> Feature:
    return None, _box(rng.uniform(1.0, 3.0), -0.01, 0.01)


def _partition(rng: Generator) -> Feature:
    return None, _box(rng.uniform(0.1, 0.3), -0.01, rng.uniform(0.8, 3.5))


def _cabinet(rng: Generator) -> Feature:
    standoff = -0.01 if rng.random() < 0.7 else rng.uniform(0.05, 0.4)
    return None, _box(rng.uniform(0.5, 2.0), standoff, standoff + rng.uniform(0.3, 0.9))


def _passage(rng: Generator) -> Feature:
    width = rng.uniform(MIN_PASSAGE, 1.6)
    return None, _box(rng.uniform(0.2, 4.0), width, width + rng.uniform(0.6, 2.0))


def _furniture(rng: Generator) -> Feature:
    """A round or turned piece, either close to the wall or leaving a neck."""
    if rng.random() < 0.6:
        piece = circle(0, 0, rng.uniform(0.2, 0.7))
    else:
        piece = affinity.rotate(shapely.box(0, 0, *rng.uniform(0.5, 1.4, 2)), rng.uniform(0, 90))
    standoff = rng.uniform(-0.2, 0.3) if rng.random() < 0.4 else rng.uniform(MIN_PASSAGE, 2.0)
    return None, affinity.translate(piece, 0, standoff - piece.bounds[1])


FEATURES: tuple[Callable[[Generator], Feature], ...] = (
    *(_gap, _gap, _alcove, _door, _panel),
    *(_partition, _cabinet, _passage, _passage, _furniture, _furniture),
)
ROOMY_FEATURES = (_gap, _gap, _door, _partition, _passage)


def _box(width: float, bottom: float, top: float) -> Polygon:
    return shapely.box(-width / 2, bottom, width / 2, top)


def _with_feature(
    world: World, feature: Feature, material: str, wall: np.ndarray, share: float
) -> World | None:
    """The world with the feature a `share` of the way along a wall, or None if it doesn't fit there."""
    direction = wall[1] - wall[0]
    place = wall[0] + share * direction
    dug, added = (part and placed(part, place, direction) for part in feature)
    parts = shapely.union_all([dug, added])
    width = shapely.union_all(feature).bounds[2] - shapely.union_all(feature).bounds[0]
    if min(share, 1 - share) * math.dist(*wall) < width / 2 + 0.1:
        return None
    if any(parts.distance(obstacle.outline) < 0.3 for obstacle in world.obstacles):
        return None
    outline = world.boundary.outline
    if outline.exterior.distance(shapely.Point(place)) > 1e-6:  # that stretch of wall was dug out
        return None
    if dug:
        if (
            dug.buffer(0.15).difference(outline).geom_type != "Polygon"
            or dug.intersection(outline).area > 0.04
        ):
            return None
        outline = outline.union(dug)
    if not isinstance(outline, Polygon) or outline.interiors:
        return None
    obstacles = (*world.obstacles, Shape(added, material)) if added else world.obstacles
    return replace(world, boundary=Shape(outline, world.boundary.material), obstacles=obstacles)


def _sharpest_corner_deg(plan: Polygon) -> float:
    vectors = np.diff(shapely.get_coordinates(plan.exterior), axis=0) @ (1, 1j)
    return 180 - float(np.abs(np.angle(vectors / np.roll(vectors, 1), deg=True)).max())


def _is_unambiguous(free_space: shapely.Geometry) -> bool:
    """Whether discs as wide as the widest gap and as the narrowest passage roll round the same walls."""
    small, large = MAX_GAP / 2 + 1e-3, MIN_PASSAGE / 2 - 1e-3
    tight, loose = rings(free_space, small), rings(free_space, large)
    if len(tight) != len(loose) or free_space.buffer(-small).geom_type != "Polygon":
        return False
    in_sharpest_corner = (large - small) / math.sin(math.radians(MIN_CORNER_DEG - 1) / 2)
    apart = shapely.hausdorff_distance(
        shapely.multilinestrings(tight), shapely.multilinestrings(loose)
    )
    return bool(apart <= in_sharpest_corner)


def _has_room(world: World) -> bool:
    """Whether each obstacle is near one straight wall and nothing else, so that it makes no dead end."""
    outlines = [obstacle.outline for obstacle in world.obstacles if obstacle.outline.area > 0.06]
    walls = world.boundary.outline.exterior
    return all(
        shapely.convex_hull(walls.intersection(outline.buffer(ROOM))).area < 0.5
        and shapely.dwithin(outline, outlines, ROOM).sum() == 1
        for outline in outlines
    )
