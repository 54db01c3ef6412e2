"""Checkpoints across versions, and a library that several searches share."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from sonargym import InputError, load_robot, load_world, train_goal
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.library import add_to_library, read_library
from sonargym.learning.lifetime.ssga import Ssga

SAMPLES = Path(__file__).with_name("checkpoints-0.2.0")  # each was interrupted after four tests
TINY = {"population": 4, "iterations": 4, "ssga_population": 4, "ssga_iterations": 4, "epochs": 0}
COMMANDS = {
    "seeker": {"world": "F"},
    "nomad": {"world": SAMPLES / "yard.yaml", "robot": "nomad200"},
    "pioneer": {"world": ["cluttered-1", "cluttered-2"], "robot": "pioneer3dx"},
    "general": {"world": "cluttered"},
    "goal": {"world": "A", "goal": (1.5, 0.5)},
    "three": {"world": ["slalom", "three-goals"]},
}


def train(**options):
    return train_goal(**TINY | {"world": "F", "baselines": False, "evaluate": False} | options)


def interrupt(step, done, total):
    if done:
        raise KeyboardInterrupt


def interrupted(**options):
    with pytest.raises(KeyboardInterrupt):
        train(progress=interrupt, **options)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_checkpoint_of_0_2_0_is_resumed_without_repeating_a_test(tmp_path, monkeypatch, name):
    path = shutil.copy(SAMPLES / f"{name}.json", tmp_path / "checkpoint.json")
    saved = json.loads(path.read_text())["results"]
    monkeypatch.setattr(Ssga, "run", None)
    interrupted(out=tmp_path, **COMMANDS[name])
    assert json.loads(path.read_text())["results"] == saved


def test_it_ends_as_an_unbroken_run_and_names_the_version(tmp_path):
    shutil.copy(SAMPLES / "seeker.json", tmp_path / "checkpoint.json")
    interrupted(out=tmp_path)
    assert train(out=tmp_path).controller == train().controller
    assert json.loads((tmp_path / "report.json").read_text())["training"]["resumed_from"] == "0.2.0"


def test_a_later_version_with_more_robot_settings_resumes(tmp_path, monkeypatch):
    interrupted(out=tmp_path)
    content = json.loads((tmp_path / "checkpoint.json").read_text())
    content["settings"]["version"] = "0.2.9"
    del content["settings"]["robot"][0]["sonar"]["ring_time"]
    (tmp_path / "checkpoint.json").write_text(json.dumps(content))
    assert train(out=tmp_path).summary["resumed_from"] == "0.2.9"


@pytest.mark.parametrize("is_old", [True, False])
def test_a_checkpoint_of_another_search_is_refused(tmp_path, is_old):
    if is_old:
        shutil.copy(SAMPLES / "seeker.json", tmp_path / "checkpoint.json")
    else:
        interrupted(out=tmp_path)
    world = load_world("F")
    add_to_library(tmp_path / "life.json", "", [Function.parse("D")])
    for part, options in [
        ("world", {"world": "E"}),
        ("world", {"world": replace(world, boundary=world.boundary._replace(material="glass"))}),
        ("world", {"world": replace(world, start=world.start._replace(heading=0.123))}),
        ("robot", {"robot": load_robot("seeker").but(sonar={"noise": 0.02})}),
        ("robot", {"top_speed": 0.2}),
        ("seed", {"seed": 1}),
        ("settings", {"ssga_iterations": 5}),
        ("library", {"library": tmp_path / "life.json"}),
    ]:
        with pytest.raises(InputError, match=f"differs in its {part};"):
            train(out=tmp_path, **options)


def test_a_search_resumes_after_another_has_added_to_its_library(tmp_path):
    interrupted(out=tmp_path, library=tmp_path / "life.json")
    add_to_library(tmp_path / "life.json", "", [Function.parse("D")])
    assert train(out=tmp_path, library=tmp_path / "life.json").findings == train().findings


def test_writers_of_one_library_lose_no_function(tmp_path):
    functions = [Function.parse(f"D + s{number}") for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda each: add_to_library(tmp_path / "life.json", "", [each]), functions))
    assert set(read_library(tmp_path / "life.json")) == set(functions)
    assert [path.name for path in tmp_path.iterdir()] == ["life.json"]


def test_on_a_map_a_checkpoint_of_0_2_0_gives_its_functions_but_no_score(tmp_path, caplog):
    options = {"world": SAMPLES / "pillar.yaml", "goal": (1.5, 0.5), "out": tmp_path}
    path = shutil.copy(SAMPLES / "map.json", tmp_path / "checkpoint.json")
    old = json.loads(path.read_text())
    for result in old["results"]:
        result[2] = 0.123
    path.write_text(json.dumps(old))
    with pytest.raises(InputError, match="differs in its world, seed;"):
        train(seed=1, **options)
    interrupted(**options)
    new = json.loads(path.read_text())["results"]
    assert [result[0] for result in new[:2]] == [result[0] for result in old["results"][:2]]
    assert 0.123 not in [result[2] for result in new]
    assert "2 best functions" in caplog.text
    assert train(**options).summary["functions_carried_over"] == 2
    assert json.loads((tmp_path / "checkpoint.json.kept").read_text()) == old


def test_a_library_is_added_to_through_a_link(tmp_path):
    (tmp_path / "link.json").symlink_to("shared.json")
    train(library=tmp_path / "link.json")
    assert (tmp_path / "link.json").is_symlink() and read_library(tmp_path / "shared.json")
