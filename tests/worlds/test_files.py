import math
import time
from contextlib import nullcontext

import numpy as np
import pytest

from sonargym import GoalSetup, InputError, cluttered_world, load_controller, load_robot, load_world
from sonargym.controllers.files import save_controller
from sonargym.controllers.rule_files import SHIPPED as CONTROLLERS
from sonargym.robots.description import SHIPPED as ROBOTS
from sonargym.worlds.catalog import SHIPPED
from sonargym.worlds.files import write_world

POINTS = "[[0.0, 0.0], [8.0, 0.0], [8.0, 5.0], [0.0, 5.0]]"
CLEAN = f"""\
name: lab
goals: [[3.5, 2.5]]
boundary:
  material: plaster
  points: {POINTS}
obstacles:
  - material: wood
    center: [6.0, 3.0]
    radius: 0.25
movers:
  - {{radius: 0.2, material: brick, path: [[2, 2], [5, 2]], speed: 0.4, repeat: loop}}
"""


def load(folder, text, encoding="utf-8"):
    (folder / "lab.yaml").write_bytes(text.encode(encoding))
    return load_world(folder / "lab.yaml")


def meaning(world):
    start = world.start_beside_wall(0.265, 0.775)
    return world.name, world.edges.tolist(), world.materials, start, world.goals, world.movers


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("name", "\ufeffname"),
        ("\n", "\r\n"),
        ("name: lab", "---\nformat: 1\nname:  # the file's own"),
        ("plaster", "Plaster"),
        ("loop", "LOOP"),
        ("boundary", "Boundary"),
        (".0", ""),
        ("0.25", "25e-2"),
        ("0.25", "'0.25'"),
        (POINTS, "[[0, 0], [0, 5], [8, 5], [8, 0]]"),
        (POINTS, "[[8, 5], [0, 5], [0, 0], [8, 0]]"),
        (POINTS, "[[0, 0], [8, 0], [8, 0], [8, 5], [0, 5], [0, 0]]"),
        ("[[2, 2], [5, 2]]", "[[2, 2], [5, 2], [2, 2]]"),
        ("  - material: wood", "  - <<: &wooden {material: wood}"),
    ],
)
def test_a_file_as_people_write_it_is_the_clean_one(tmp_path, old, new):
    assert old in CLEAN
    assert meaning(load(tmp_path, CLEAN.replace(old, new))) == meaning(load(tmp_path, CLEAN))


def test_utf_16_is_read_and_other_encodings_are_named(tmp_path):
    assert load(tmp_path, CLEAN.replace("lab", "Büro"), "utf-16").name == "Büro"
    with pytest.raises(InputError, match="UTF-8"):
        load(tmp_path, CLEAN.replace("lab", "Büro"), "cp1252")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("obstacles", "obstacels", "line 6: obstacels: unknown key"),
        (
            "material: wood",
            "matrial: wood",
            r"line 7: obstacles\[0\].matrial: unknown key; material is missing",
        ),
        ("wood", "steel", "line 7: .*'steel'; choose from brick"),
        (POINTS, "[[0, 0], [8, 5], [8, 0], [0, 5]]", r"line 3: boundary: .*crosses.*\[4 2.5\]"),
        (POINTS, "[[0, 0], [8, 0], [0, 0]]", "3 different points"),
        (POINTS, "[[0, 0], [8000, 0], [8000, 5000]]", "line 3: .*millimetres"),
        (POINTS, "0, 0, 8, 0", "line 5: boundary.points: expected a list"),
        ("0.25", "2500", r"obstacles\[0\].*millimetres"),
        ("0.25", ".nan", "line 9: .*radius.*number"),
        ("8.0, 0.0", "NaN, 0.0", r"line 5: boundary.points\[1\]\[0\].*finite"),
        ("0.25", "0,25", "line 9: .*'0,25'"),
        ("0.25", "25", "no free space"),
        ("    radius: 0.25\n", "", "either points, or center and radius"),
        ("name: lab", "start: {x: 1,5, y: 1}", "line 1: .*decimals with a point"),
        ("name: lab", "start: {x: 6, y: 3}", "line 1: start: it is inside a wall"),
        ("name: lab", "start: {x: 2, y: 2}", "on top of the start"),
        ("name: lab", "goals: []", "line 2: 'goals' is given twice"),
        ("name: lab", "format: 2", "line 1: format"),
        ("name: lab", "name: *lab", "line 1: .*no &lab"),
        ("name: lab", "name: lab\n---", "second document"),
        ("  material: plaster", "\tmaterial: plaster", "line 4: .*not tabs"),
        ("name: lab", "name:\xa0lab", "line 2: .*non-breaking space"),
        ("radius: 0.25", "radius:\xa00.25", "non-breaking space"),
        (
            "  material: plaster\n  points",
            "\xa0\xa0material: plaster\n\xa0\xa0points",
            "line 4: .*non-breaking space",
        ),
        ("name: lab", "```yaml\nname: lab", "line 1: .*remove the lines of ```"),
        ("speed: 0.4", "speed: 400", r"line 11: movers\[0\]: speed must be"),
        ("speed: 0.4", "times: [0, 5]", "must end at its first point"),
        ("speed: 0.4", "times: [5, 5]", "must rise"),
        ("speed: 0.4", "times: [5]", "a time for each"),
        ("speed: 0.4, ", "", "either speed or times"),
        ("[[2, 2], [5, 2]]", "[]", "2 different points"),
        ("[[2, 2], [5, 2]]", "[[2000, 2000], [5000, 2000]]", "never enters"),
        (CLEAN, "", "key: value"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, old, new, message):
    assert old in CLEAN
    with pytest.raises(InputError, match=f"lab.yaml: .*{message}"):
        load(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        "#" * 20_000_001,
        "name: " + "[" * 1_000_000,
        "a0: &a0 [0, 0]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(60)),
        CLEAN.replace(
            "obstacles:\n",
            "obstacles:\n" + "  - {material: wood, center: [0, 0], radius: 400}\n" * 2000,
        ),
    ],
    ids=["bytes", "depth", "aliases", "segments"],
)
def test_input_past_a_limit_is_refused_quickly(tmp_path, text):
    began = time.process_time()
    with pytest.raises(InputError, match="limit"):
        load(tmp_path, text)
    assert time.process_time() - began < 2


@pytest.mark.parametrize(
    ("extra", "is_refused"),
    [
        ("", True),
        (
            "start: {x: 100, y: 77.5}\n"
            "obstacles: [{material: wood, center: [300, 200], radius: 25}]",
            True,
        ),
        (
            "obstacles: [{material: wood, points: [[0, 0], [90, 0], [90, 4], [90, 4], [0, 4]]}]",
            True,
        ),
        ("start: {x: 100, y: 0.775}", False),
        ("obstacles: [{material: wood, center: [300, 200], radius: 0.4}]", False),
        ("obstacles: [{material: wood, points: [[9, 9], [90, 9], [90, 10.2], [9, 10.2]]}]", False),
        ("movers: [{radius: 0.2, material: brick, path: [[2, 2], [5, 2]], speed: 0.4}]", False),
    ],
)
def test_a_room_in_centimetres_is_told_from_a_large_building(tmp_path, extra, is_refused):
    points = "[[0, 0], [600, 0], [600, 400], [0, 400]]"
    text = f"boundary: {{material: plaster, points: {points}}}\n{extra}"
    with (
        pytest.raises(InputError, match=r"line 1: boundary: .*centimetres")
        if is_refused
        else nullcontext()
    ):
        assert load(tmp_path, text).free_space.bounds == (0, 0, 600, 400)


def test_a_written_world_reads_back(tmp_path):
    world = load(
        tmp_path, CLEAN.replace("name: lab", "name: 'no'\nstart: {x: 1, y: 1, heading_deg: 90}")
    )
    write_world(world, tmp_path / "copy.yaml")
    copy = load_world(tmp_path / "copy.yaml")
    assert (copy.name, copy.start, copy.goals, copy.movers) == (
        "no",
        (1, 1, math.pi / 2),
        world.goals,
        world.movers,
    )
    assert copy.free_space.equals(world.free_space) and sorted(copy.materials) == sorted(
        world.materials
    )


def test_names_are_found_in_any_case_and_unknown_ones_list_the_choices():
    assert load_world("Office") is load_world("office")
    with pytest.raises(
        InputError, match=r"'G'.*A, B, C.*generated-N, roomy-N, furnished-N, cluttered-N"
    ):
        load_world("G")


def test_a_cluttered_layout_is_the_seekers_or_is_scaled_to_the_robot():
    assert np.array_equal(load_world(" Cluttered-3").edges, cluttered_world(3).edges)
    for setup in map(GoalSetup.of, ROBOTS):
        assert np.array_equal(
            load_world("cluttered-3", setup.scale).edges, cluttered_world(3, setup.size).edges
        )


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_world_has_room_at_its_start(name):
    world = load_world(name)
    assert world.name == name and world.clearance(*world.start[:2]) > 0.7


def test_a_door_is_of_its_own_material():
    world = load_world("F")
    doors = world.edges[np.array(world.materials) == "wood"]
    assert np.hypot(*(doors[:, 1] - doors[:, 0]).T) == pytest.approx([0.9, 0.9])


def test_robot_and_controller_files_as_windows_saves_them(tmp_path):
    def saved(path, *changes):
        text = path.read_text()
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / path.name).write_text(text, "utf-8-sig", newline="\r\n")
        return tmp_path / path.name

    robot = saved(
        ROBOTS["nomad200"],
        ("0.01", "1e-2"),
        ("model: nomad200", "Model: Nomad200"),
        ("rays: 7", "rays: 7.0"),
    )
    assert load_robot(robot) == load_robot("nomad200")
    controller = saved(
        CONTROLLERS["paper"], ('"RD": "L"', '"rd": "l"'), ('"right"', '"Right"'), ("0.01,", "1e-2,")
    )
    assert load_controller(controller) == load_controller("paper")


@pytest.mark.parametrize("name", ["wall", "goal"])
def test_whatever_origin_loads_can_be_saved(tmp_path, name):
    odd = '"origin": {"loss": [NaN, 1e999], "name": "\\ud800",'
    (path := tmp_path / "mine.json").write_text(
        CONTROLLERS[name].read_text().replace('"origin": {', odd)
    )
    save_controller(load_controller(path), path)
    assert load_controller(path).origin == load_controller(name).origin | {
        "loss": [None, None],
        "name": "\ud800",
    }


def test_a_runs_folder_is_answered_with_its_controller(tmp_path):
    save_controller(load_controller("wall"), tmp_path / "controller.json")
    with pytest.raises(InputError, match=r"is a folder; its controller is .*controller\.json"):
        load_controller(tmp_path)
