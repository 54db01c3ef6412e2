import numpy as np
import pytest
import shapely

from sonargym import generate_world, load_world
from sonargym.worlds.circuit import circuits
from sonargym.worlds.generator import MAX_GAP, MIN_CORNER_DEG, MIN_PASSAGE
from sonargym.worlds.materials import CRITICAL_ANGLE_DEG
from sonargym.worlds.scale import NOMAD_SCALE, Scale


@pytest.fixture(scope="module")
def worlds():
    return [generate_world(seed) for seed in range(40)]


def turns_deg(ring):
    steps = np.diff(shapely.get_coordinates(ring), axis=0) @ (1, 1j)
    steps = steps[abs(steps) > 1e-9]
    return np.angle(steps / np.roll(steps, 1), deg=True)


def test_a_seed_gives_one_world(worlds):
    assert np.array_equal(load_world("Generated-7").edges, worlds[7].edges)
    assert len({world.edges.tobytes() for world in worlds}) == len(worlds)


def test_the_start_has_a_wall_on_its_right(worlds):
    for world in worlds:
        x, y, heading = world.start
        assert world.free_space.is_valid and world.clearance(x, y) > 0.5
        assert world.clearance(x + 0.775 * np.sin(heading), y - 0.775 * np.cos(heading)) < 0.01


def test_every_opening_is_a_gap_or_a_passage(worlds):
    """Where a disc a little wider than a gap can go, one as wide as a passage comes close."""
    for world in worlds:
        narrow, wide = (
            world.free_space.buffer(-width / 2) for width in (MAX_GAP + 0.02, MIN_PASSAGE - 0.02)
        )
        assert narrow.geom_type == wide.geom_type == "Polygon"
        assert len(narrow.interiors) == len(wide.interiors)
        assert wide.buffer(0.45).contains(narrow)


def test_the_plans_have_every_kind_of_corner_and_material_and_none_too_sharp(worlds):
    turns = np.concatenate(
        [turns_deg(shapely.orient_polygons(w.boundary.outline).exterior) for w in worlds]
    )
    assert abs(turns).max() <= 180 - MIN_CORNER_DEG + 1e-6
    for low, high in [
        (89, 91),
        (-91, -89),
        (20, 70),
        (100, 125),
        (1, 10),
    ]:  # concave, convex, oblique, acute, curved
        assert ((low < turns) & (turns < high)).any()
    assert {material for world in worlds for material in world.materials} == set(CRITICAL_ANGLE_DEG)


def test_a_world_scales_with_the_robot(worlds):
    assert generate_world(3, Scale(0.2, 0.2)).free_space.area == pytest.approx(
        0.04 * worlds[3].free_space.area
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_furnished_world_is_seeded_and_scaled_and_has_a_start_beside_a_wall(seed):
    world = load_world(f"furnished-{seed}")
    assert (
        np.array_equal(world.edges, load_world(f"furnished-{seed}").edges)
        and world.free_space.is_valid
    )
    assert world.clearance(*world.start[:2]) == pytest.approx(0.775, abs=0.04)
    small = load_world(f"furnished-{seed}", Scale(0.2, 0.2))
    assert small.free_space.area == pytest.approx(0.04 * world.free_space.area)


@pytest.mark.parametrize("seed", [101, 182, 190, 217, 280, 1030])
def test_the_circuit_nearest_the_start_is_that_of_the_wall_on_its_right(seed):
    world = generate_world(seed)
    x, y, heading = world.start
    points = circuits(world, NOMAD_SCALE).nearest(x, y).points
    beside = points[np.hypot(*(points - (x, y)).T).argmin()] - (x, y)
    assert beside == pytest.approx(0.275 * np.array([np.sin(heading), -np.cos(heading)]), abs=0.03)
