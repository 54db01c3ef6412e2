import cmath
import math
from pathlib import Path

import numpy as np
import pytest
import shapely
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from sonargym import InputError, load_world
from sonargym.cli.main import main
from sonargym.worlds.import_map import import_map
from sonargym.worlds.shapes import polygons
from sonargym.worlds.straightening import straighten
from sonargym.worlds.tracing import trace_rings

REAL_MAPS = sorted((Path(__file__).parents[3] / "shared/data/maps").glob("*/*.yaml"))
KEYS = {
    "resolution": 0.05,
    "origin": [0, 0, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
}
ROOM = shapely.box(1, 1, 7, 5).difference(shapely.box(5, 3, 7, 5))


def room_pixels():
    """ROOM, inside walls a pixel thick, in unexplored grey."""
    pixels = np.full((140, 200), 205, np.uint8)
    pixels[19:101, 19:141] = 0
    pixels[20:100, 20:140] = 254
    pixels[60:100, 100:140] = 0
    return pixels[::-1]


def write_map(folder, pixels, name="map.png", **keys):
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(folder / name)
    (folder / "map.yaml").write_text(yaml.safe_dump({"image": name} | KEYS | keys))
    return folder / "map.yaml"


def is_the_room(world, room=ROOM):
    return world.free_space.symmetric_difference(room).area < 0.01


def test_a_room_comes_out_exactly_with_a_start_beside_its_wall(tmp_path):
    world = load_world(write_map(tmp_path, room_pixels(), "map.pgm"))
    assert is_the_room(world) and len(world.edges) == 6
    assert world.start == pytest.approx((4, 1.775, 0), abs=1e-3)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P", "I;16", "1"])
def test_every_kind_of_image_gives_the_same_room(tmp_path, mode):
    special = {"I;16": room_pixels().astype(np.uint16) * 257, "1": room_pixels() > 250}
    image = special[mode] if mode in special else Image.fromarray(room_pixels()).convert(mode)
    assert is_the_room(load_world(write_map(tmp_path, image)))


@pytest.mark.parametrize(
    ("pixels", "keys"),
    [
        (255 - room_pixels(), {"negate": 1}),
        (255 - room_pixels(), {"negate": True}),
        (room_pixels(), {"mode": "Scale", "saved_by": "another tool"}),
        (room_pixels(), {"image": "/home/robot/maps/map.png"}),
        (np.choose(room_pixels() // 127, [100, 255, 0]).astype(np.uint8), {"mode": "raw"}),
    ],
)
def test_the_keys_mean_what_they_do_to_nav2(tmp_path, pixels, keys):
    assert is_the_room(load_world(write_map(tmp_path, pixels, **keys)))


def test_unknown_and_translucent_pixels_are_solid(tmp_path):
    pixels = np.dstack([room_pixels()] * 3 + [np.full((140, 200), 255, np.uint8)])
    pixels[90:100, 40:50, :3], pixels[90:100, 70:80, 3] = 205, 254
    assert load_world(write_map(tmp_path, pixels)).free_space.area == pytest.approx(ROOM.area - 0.5)


def open_door_pixels(grey=205):
    """The room, with a door that opens on the unexplored."""
    pixels = room_pixels()
    pixels[120, 40:70] = 205
    return np.where(pixels == 205, grey, pixels).astype(np.uint8)


@pytest.mark.parametrize("grey", [198, 204, 205, 206, 213])
@pytest.mark.parametrize("mode", ["trinary", "scale"])
@pytest.mark.parametrize("negate", [0, 1])
def test_unexplored_grey_is_solid_whatever_the_threshold(tmp_path, grey, mode, negate):
    pixels = 255 - open_door_pixels(grey) if negate else open_door_pixels(grey)
    image = Image.fromarray(pixels).convert("RGB" if grey % 2 else "L")
    for threshold in (0.196, 0.25, 0.6):
        path = write_map(tmp_path, image, mode=mode, negate=negate, free_thresh=threshold)
        assert is_the_room(load_world(path))


@pytest.mark.parametrize("quality", [50, 75, 95])
def test_unexplored_grey_is_solid_in_a_jpeg(tmp_path, quality):
    path = write_map(tmp_path, open_door_pixels(), "map.jpg", free_thresh=0.25)
    Image.fromarray(open_door_pixels()).convert("RGB").save(tmp_path / "map.jpg", quality=quality)
    for world in (load_world(path), import_map(tmp_path / "map.jpg", resolution=0.05)):
        assert world.free_space.symmetric_difference(ROOM).area < 0.5


@pytest.mark.parametrize("floor", ["lightgrey", "lightblue", "lightpink"])
def test_a_painted_floor_is_not_unexplored(tmp_path, floor):
    plan = Image.new("RGB", (100, 80), floor)
    plan.save(tmp_path / "plan.png")
    assert is_the_room(import_map(tmp_path / "plan.png", resolution=0.05), shapely.box(0, 0, 5, 4))


@pytest.mark.parametrize("yaw", ["nan", "-nan", ".nan", ".NaN", "-nan(ind)"])
def test_a_yaw_that_is_not_a_number_is_zero(tmp_path, yaw):
    path = write_map(tmp_path, room_pixels(), origin="ORIGIN")
    path.write_text(path.read_text().replace("ORIGIN", f"[0.0, 0.0, {yaw}]"))
    assert is_the_room(load_world(path))


ROCK = (90, 120, 229, 200)


@pytest.mark.parametrize(
    ("boxes", "is_indoors"),
    [
        ([ROCK], False),
        ([(80, 80, 229, 229)], False),
        ([ROCK, (30, 30, 100, 90), (200, 230, 290, 290)], False),
        ([(20, 60, 299, 259)], True),
        ([ROCK, (150, 120, 152, 165)], True),  # a partition
        ([ROCK, (140, 150, 160, 160)], True),  # a table
        ([ROCK, (228, 120, 280, 200)], True),  # a second room
    ],
)
def test_an_arena_is_the_open_space_and_a_building_is_its_inside(tmp_path, boxes, is_indoors):
    plan = Image.new("L", (320, 320), "white")
    for box in boxes:
        ImageDraw.Draw(plan).rectangle(box, outline="black", width=2)
    path = write_map(tmp_path, plan)
    for world in (load_world(path), import_map(tmp_path / "map.png", resolution=0.05)):
        assert (world.clearance(5, 8) > 0) == is_indoors
        assert (world.clearance(0.5, 0.5) > 0) != is_indoors


def world_with(folder, is_solid, resolution=0.05):
    """A room with an obstacle, given by which pixel centres, as x + iy from its middle, it has."""
    y, x = np.indices((240, 240)) - 119.5
    pixels = np.where(is_solid(x + 1j * y), 0, 254).astype(np.uint8)[::-1]
    origin = [-120 * resolution, -120 * resolution, 0]
    return load_world(write_map(folder, pixels, resolution=resolution, origin=origin))


@pytest.mark.parametrize("resolution", [0.02, 0.05, 0.1])
@pytest.mark.parametrize("radius", [2, 3, 4, 5.5, 9, 20, 45])
def test_a_round_pillar_stays_round(tmp_path, radius, resolution):
    for centre in (0, 0.5 + 0.5j, 0.3 - 0.15j):
        world = world_with(tmp_path, lambda point, at=centre: abs(point - at) <= radius, resolution)
        (pillar,) = world.obstacles
        spokes = abs(shapely.get_coordinates(pillar.outline) @ (1, 1j) / resolution - centre)
        assert len(spokes) > 8 and abs(spokes - radius).max() < 0.5


@pytest.mark.parametrize(
    ("side", "degrees"),
    [(4, 0), (5, 0), (6, 0), (6, 30), (8, 45), (9, 12), (20, 63), (60, 20)],
)
def test_a_square_pillar_stays_square(tmp_path, side, degrees):
    def is_solid(point):
        turned = (point - 0.2 - 0.1j) * cmath.rect(1, -math.radians(degrees))
        return np.maximum(abs(turned.real), abs(turned.imag)) < side / 2

    (pillar,) = world_with(tmp_path, is_solid).obstacles
    walls = np.diff(shapely.get_coordinates(pillar.outline) @ (1, 1j)) / 0.05
    assert abs(walls) == pytest.approx([side] * 4, abs=0.8)
    assert abs(np.angle(walls / np.roll(walls, 1), deg=True)) == pytest.approx([90] * 4, abs=1)


@pytest.mark.parametrize("radius", [5, 8, 14])
@pytest.mark.parametrize("inset", [0, 0.6])
def test_a_round_pillar_in_a_wall_has_no_corners(tmp_path, radius, inset):
    centre = 0.3 + 1j * inset * radius
    world = world_with(tmp_path, lambda point: (abs(point - centre) <= radius) | (point.imag < 0))
    corners = world.edges[:, 0] @ (1, 1j) / 0.05
    walls = np.diff(world.edges, axis=1)[:, 0] @ (1, 1j)
    on_pillar = (abs(corners) < 50) & (corners.imag > 3)
    assert abs(abs(corners[on_pillar] - centre) - radius).max() < 0.5
    assert abs(np.angle(walls / np.roll(walls, 1), deg=True)[on_pillar]).max() < 20


def test_short_walls_keep_their_right_angles(tmp_path):
    pixels = room_pixels()
    pixels[117:120, 40:44] = pixels[116:120, 60:63] = 0
    piers = shapely.box(2, 1, 2.2, 1.15).union(shapely.box(3, 1, 3.15, 1.2))
    world = load_world(write_map(tmp_path, pixels))
    assert world.free_space.symmetric_difference(ROOM.difference(piers)).area < 1e-6


def test_round_outlines_are_written_as_centre_and_radius(tmp_path):
    world = world_with(tmp_path, lambda point: (abs(point - 20) < 6) | (abs(point) > 100))
    import_map(tmp_path / "map.yaml", tmp_path / "out.yaml")
    written = yaml.safe_load((tmp_path / "out.yaml").read_text())
    assert written["boundary"]["radius"] == pytest.approx(5, abs=0.01)
    assert written["obstacles"][0]["center"] == pytest.approx([1, 0], abs=0.01)
    assert load_world(tmp_path / "out.yaml").free_space.equals(world.free_space)


def test_the_origin_and_its_yaw_place_the_lower_left_corner(tmp_path):
    world = load_world(write_map(tmp_path, room_pixels(), origin=[-3, 10, 2.0]))
    turned = shapely.affinity.rotate(ROOM, 2.0, (0, 0), use_radians=True)
    assert is_the_room(world, shapely.affinity.translate(turned, -3, 10))


def test_a_map_that_is_open_at_its_edges_is_closed_there(tmp_path):
    assert is_the_room(
        load_world(write_map(tmp_path, np.full((60, 80), 254, np.uint8))), shapely.box(0, 0, 4, 3)
    )


@pytest.mark.parametrize("degrees", [2, 10, 27, 45, 71])
def test_a_staircase_becomes_a_straight_wall(tmp_path, degrees):
    y, x = np.indices((200, 200))
    turned = (x - 99.5 + 1j * (y - 99.5)) * cmath.rect(1, -math.radians(degrees))
    pixels = np.where((abs(turned.real) < 70) & (abs(turned.imag) < 50), 254, 0).astype(np.uint8)
    walls = np.diff(load_world(write_map(tmp_path, pixels[::-1])).edges, axis=1)[:, 0] @ (1, 1j)
    is_true = abs((np.angle(walls, deg=True) - degrees + 45) % 90 - 45) < 0.5
    assert abs(walls[is_true]).sum() > 0.98 * 24 and len(walls) <= 6


def test_thin_walls_and_table_legs_are_kept(tmp_path):
    pixels = room_pixels()
    pixels[np.arange(60, 90), np.arange(40, 70)] = pixels[100, 100] = 0
    world = load_world(write_map(tmp_path, pixels))
    assert world.clearance(5.025, 1.975) < 0 and world.clearance(2.775, 3.225) < 0


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6), st.floats(0.05, 0.6))
def test_straightened_outlines_never_cross_however_ragged(seed, solid):
    rings = trace_rings(np.random.default_rng(seed).random((30, 30)) > solid)
    outlines = shapely.get_exterior_ring(polygons(straighten(rings, 1.0)))
    assert shapely.multilinestrings(outlines).is_simple
    assert (
        shapely.hausdorff_distance(outlines, shapely.get_exterior_ring(polygons(rings))).max() < 3.5
    )


def test_a_floor_plan_on_a_clear_background_and_a_start_that_picks_the_region(tmp_path):
    plan = Image.new("RGBA", (600, 400))
    ImageDraw.Draw(plan).rectangle((95, 145, 304, 304), outline="black", width=5)
    plan.save(tmp_path / "plan.png")
    inside = import_map(tmp_path / "plan.png", resolution=0.02, material="Brick")
    assert is_the_room(inside, shapely.box(2, 2, 6, 5)) and set(inside.materials) == {"brick"}
    outside = import_map(tmp_path / "plan.png", resolution=0.02, start=(9, 4, 90))
    assert outside.free_space.area > 80 and outside.start == (9, 4, math.pi / 2)
    with pytest.raises(InputError, match="not on a free pixel"):
        import_map(tmp_path / "plan.png", resolution=0.02, start=(1.95, 3, 0))
    for call in (import_map, load_world):
        with pytest.raises(InputError, match="--resolution"):
            call(tmp_path / "plan.png")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"image": "lost.pgm"}, "line 2: image: there is no file .*lost.pgm"),
        ({"image": "map.yaml"}, "not a whole image"),
        ({"origin": [0, 0, math.inf]}, r"origin\[2\]"),
        ({"origin": [math.nan, 0, 0]}, r"origin\[0\]"),
        ({"resolution": 50}, "resolution"),
        ({"resolution": 0.005}, "too small to drive in"),
        ({"mod": "raw"}, "mod: unknown key"),
        ({"mode": "binary"}, "choose from trinary"),
        ({"free_thresh": 0}, "no pixel is free"),
    ],
)
def test_a_faulty_map_is_named_with_the_cause(tmp_path, keys, message):
    with pytest.raises(InputError, match=f"map.yaml: .*{message}"):
        load_world(write_map(tmp_path, room_pixels(), **keys))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"P5 13000 13000 255 ", "limit"),
        (b"P5 90000 90000 255 ", "limit"),
        (b"P5 90 90 255 abc", "not a whole image"),
    ],
)
def test_a_huge_or_cut_off_image_is_refused(tmp_path, content, message):
    path = write_map(tmp_path, room_pixels(), "map.pgm")
    (tmp_path / "map.pgm").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_world(path)


def test_the_command_writes_a_world_and_a_preview_and_loses_nothing(tmp_path, capsys):
    source, out = str(write_map(tmp_path, room_pixels())), tmp_path / "lab.yaml"
    assert main(["import-map", source, "--out", str(out)]) == 0
    assert is_the_room(load_world(out)) and load_world(out).start == pytest.approx(
        load_world(source).start
    )
    with Image.open(tmp_path / "lab.preview.png") as preview:
        assert (
            (np.array(preview.convert("RGB")) == (0x22, 0xA0, 0x6B)).all(axis=2).any()
        )  # the start
    out.write_text("edited")
    assert main(["import-map", source, "--out", str(out)]) == 2
    assert main(["import-map", source, "--out", source, "--overwrite"]) == 2
    assert out.read_text() == "edited" and "the map itself" in capsys.readouterr().err


def overlap_with_image(world, path):
    """Intersection over union with the free pixels round the start, read without the package."""
    keys = yaml.safe_load(path.read_text())
    with Image.open(path.parent / keys["image"]) as image:
        pixels = np.array(image.convert("RGBA"))[::-1]
    free = (1 - pixels[..., :3].mean(axis=2) / 255 < 0.196) & (pixels[..., 3] == 255)
    origin, step = complex(*keys["origin"][:2]), cmath.rect(keys["resolution"], keys["origin"][2])
    start, filled = (
        (complex(*world.start[:2]) - origin) / step,
        Image.fromarray(free.astype(np.uint8)).copy(),
    )
    ImageDraw.floodfill(filled, (int(start.real), int(start.imag)), 2)
    y, x = np.indices(free.shape) + 0.5
    centres = origin + step * (x + 1j * y)
    ours, theirs = (
        shapely.contains_xy(world.free_space, centres.real, centres.imag),
        np.array(filled) == 2,
    )
    return (ours & theirs).sum() / (ours | theirs).sum()


@pytest.mark.parametrize("path", REAL_MAPS, ids=lambda path: path.parent.name)
def test_real_maps_overlap_their_images(path):
    if path.parent.name == "fmt_negate_yaw":
        with pytest.raises(InputError, match="too small to drive in"):
            load_world(path)
    else:
        overlap = overlap_with_image(load_world(path), path)
        print(f"{path.parent.name}: {overlap:.1%}")
        assert overlap >= 0.95


@pytest.mark.parametrize("negate", [False, True])
@pytest.mark.parametrize(("grey", "free_thresh"), [(128, 0.55), (192, 0.25), (230, 0.196)])
def test_any_grey_round_a_white_floor_is_unexplored(tmp_path, grey, free_thresh, negate):
    pixels = room_pixels()
    pixels[pixels == 205] = grey
    pixels[120, 40:60] = grey  # a door
    pixels = 255 - pixels if negate else pixels
    assert is_the_room(
        load_world(write_map(tmp_path, pixels, free_thresh=free_thresh, negate=negate))
    )


def test_a_floor_that_is_light_grey_all_over_is_free(tmp_path):
    world = load_world(write_map(tmp_path, np.full((100, 100), 230, np.uint8)))
    assert world.free_space.area == pytest.approx(25, abs=0.1)


def test_a_guess_comes_with_the_start_for_the_other_region(tmp_path, caplog):
    plan = Image.new("L", (320, 320), "white")
    ImageDraw.Draw(plan).rectangle(ROCK, outline="black", width=2)
    plan.putpixel((150, 150), 0)  # no furniture
    path = write_map(tmp_path, plan)
    assert load_world(path).free_space.area == pytest.approx(227, abs=2)
    start = tuple(map(float, caplog.text.split()[-3:]))
    assert import_map(path, start=start).free_space.area == pytest.approx(26, abs=1)
