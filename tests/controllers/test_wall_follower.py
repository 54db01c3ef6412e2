import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely

from sonargym import InputError, WallSetup, evaluate, load_agent, load_controller
from sonargym.controllers.files import save_controller
from sonargym.controllers.fuzzy import Rule
from sonargym.controllers.rule_files import SHIPPED
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.plane import Pose
from sonargym.worlds.world import Shape, World

ROOM = World("room", Shape(shapely.box(0, 0, 9, 7), "plaster"), start=Pose(2, 0.775, 0))


def always(acceleration_label, recovery):
    """A controller that goes straight on, and accelerates by that label, whatever it sees."""
    paper = load_controller("paper")
    rules = tuple(Rule(labels, (acceleration_label, 4)) for labels in np.ndindex(4, 2, 5, 2))
    return replace(paper, policy=replace(paper.rule_base, rules=rules)).but(recovery=recovery)


def outcome(controller, world=ROOM, **options):
    (row,) = evaluate(controller, world, runs=1, backend="kinematic", **options).results
    return row


def test_wall_beats_the_paper_in_every_test_world():
    assert len(load_controller("wall").rule_base) <= 20
    rows = evaluate("wall").results
    assert [row["completed"] for row in rows] == [10] * 6
    assert all(abs(row["distance_cm"] - 51) <= 4 for row in rows if row["world"] != "C")
    assert min(row["clearance_cm"] for row in rows) >= 12
    assert np.mean([row["speed_cm_s"] for row in rows]) >= 60
    assert np.mean([row["speed_change_cm_s"] for row in rows]) <= 0.5
    assert np.mean([row["error_cm"] for row in rows]) <= 3.5


def test_the_published_rules_lap_the_test_worlds():
    rule_base = load_controller("paper").rule_base
    assert len(rule_base) == 41
    first = (
        "IF RD is L and DQ is L and OR is LL and LV is L THEN LA is VHB and AV is VHR with [0.4610]"
    )
    assert str(rule_base).splitlines()[0] == first
    assert sum(row["completed"] for row in evaluate("paper").results) >= 57


def test_the_three_backends_agree_on_lap_time():
    backends = ("bullet", "bullet-wheels", "kinematic")
    times = [
        evaluate("wall", "B", runs=2, backend=backend).results[0]["time_s"] for backend in backends
    ]
    assert max(times) / min(times) < 1.02


@pytest.mark.parametrize("options", [{"side": "left"}, {"wall_distance": 0.7}, {"top_speed": 0.38}])
def test_wall_needs_no_retraining_for_other_settings(options):
    row = outcome("wall", **options)
    assert row["completed"] == 1
    assert row["distance_cm"] == pytest.approx(100 * options.get("wall_distance", 0.51), abs=6)
    assert row["speed_cm_s"] == pytest.approx(100 * options.get("top_speed", 0.61), abs=5)


def test_the_safety_filter_keeps_reckless_rules_off_the_walls():
    assert outcome(always(8, recovery=False))["collisions"] == 1
    guarded = outcome(always(8, recovery=True))
    assert guarded["collisions"] == 0 and guarded["safety_share"] > 0


def test_recovery_gets_timid_rules_out_of_a_stall():
    assert outcome(always(0, recovery=False))["stalls"] == 1
    env, agent = WallFollowingEnv(ROOM, backend="kinematic"), always(0, recovery=True).agent()
    observation, _ = env.reset(seed=0)
    for _ in range(45):
        observation, *_, info = env.step(agent.act(observation))
    assert info["pose"][0] > 2.5 and agent.interventions >= 2


def test_wall_turns_round_in_a_dead_end():
    outline = shapely.box(0, 0, 6, 6).union(shapely.box(5, 0, 7.5, 1.4))
    assert outcome("wall", replace(ROOM, boundary=Shape(outline, "plaster")))["completed"] == 1


@pytest.mark.parametrize("width", [1.3, 1.5])
def test_wall_comes_back_out_of_a_long_dead_end(width):
    outline = shapely.box(0, 0, 6, 6).union(shapely.box(5, 0, 12, width))
    (row,) = evaluate(
        "wall", replace(ROOM, boundary=Shape(outline, "plaster")), runs=5, backend="kinematic"
    ).results
    assert row["completed"] == 5


def test_wall_gets_about_among_furniture():
    rows = evaluate(
        "wall", [f"furnished-{seed}" for seed in range(30)], runs=1, backend="kinematic", seconds=90
    ).results
    assert sum(row["completed"] for row in rows) >= 28


def test_wall_finds_the_way_out_of_a_small_room_whose_door_is_narrower_than_a_passage():
    outline = shapely.box(0, 0, 9, 7).union(shapely.box(3, -2.5, 5.2, -0.1))
    outline = outline.union(shapely.box(3.6, -0.2, 4.58, 0.1))
    pocket = World("pocket", Shape(outline, "plaster"), start=Pose(4, -1.7, 0))
    runs = evaluate("wall", pocket, runs=20, backend="kinematic", seconds=90).runs["wall", "pocket"]
    assert sum(run.track[:, 2].max() > 1 for run in runs) >= 10


def test_a_robot_that_gets_nowhere_begins_an_escape_and_touches_nothing():
    paper = load_controller("paper")
    spinning = replace(paper.rule_base, rules=(Rule((-1, -1, -1, -1), (4, 8)),))
    closet = World(
        "closet", Shape(shapely.box(0, 0, 1.1, 2.2), "plaster"), start=Pose(0.55, 1, 1.5)
    )
    agent = replace(paper, policy=spinning).agent()
    env = WallFollowingEnv(closet, backend="kinematic")
    observation, _ = env.reset(seed=0)
    has_escaped = False
    for _ in range(90):
        observation, _, terminated, *_ = env.step(agent.act(observation))
        has_escaped |= agent.state.recovery.state["is_escaping"]
        assert not terminated
    assert has_escaped


def test_a_wall_is_found_from_any_pose():
    (row,) = evaluate(
        "wall", ROOM, runs=20, backend="kinematic", seconds=90, random_start=True
    ).results
    assert row["completed"] == 20 and row["interventions"] > 0


def test_an_agent_refuses_another_robots_observation_and_nan():
    agent = load_agent("wall")
    with pytest.raises(InputError, match="nomad200"):
        agent.act(np.zeros(12))
    with pytest.raises(InputError, match="NaN"):
        agent.act(np.full(20, np.nan))


def test_a_controller_file_holds_all_of_the_controller(tmp_path):
    wall = load_controller("wall")
    changed = replace(wall, task=WallSetup.of("pioneer3dx", "left", 0.6, 0.4), recovery=False)
    save_controller(changed, tmp_path / "c.json")
    assert load_controller(tmp_path / "c.json") == changed


def test_the_first_released_format_still_opens_whole():
    controller = load_controller(Path(__file__).with_name("format-1-wall.json"))
    assert controller.rule_base.sentence(controller.rule_base.rules[1]).endswith(
        "LA is VHB and AV is VHL with [0.2500]"
    )
    assert (controller.task.side, controller.task.robot.radius) == ("left", 0.2)
    assert controller.origin["retired_perception"]["overhang"] == 0.2


def test_the_wall_follower_of_0_2_0_opens_whole_says_that_perception_has_changed_and_laps(
    tmp_path, caplog
):
    path = Path(__file__).with_name("wall-0.2.0.json")
    stored, controller = json.loads(path.read_bytes()), load_controller(path)
    assert "was tuned with another version of the perception 'cones'" in caplog.text
    save_controller(controller, tmp_path / "again.json")
    assert (
        load_controller(tmp_path / "again.json") == controller and controller.perception.warning()
    )
    saved = json.loads((tmp_path / "again.json").read_bytes())
    assert (saved["perception"] | saved["origin"].pop("retired_perception")).items() >= stored[
        "perception"
    ].items()
    assert saved["robot"]["sonar"].items() >= stored["robot"]["sonar"].items() and saved["safety"]
    assert all(
        saved[key] == stored[key] for key in stored.keys() - {"format", "perception", "robot"}
    )
    rows = evaluate(controller, runs=3, backend="kinematic").results
    assert [row["completed"] for row in rows] == [3] * 6 and np.mean(
        [row["error_cm"] for row in rows]
    ) < 5


def test_shipped_controllers_and_an_old_one_with_lines_load_without_a_word(tmp_path, caplog):
    stored = json.loads(Path(__file__).with_name("wall-0.2.0.json").read_bytes())
    stored["perception"]["kind"], stored["recovery"] = "lines", False
    (tmp_path / "lines.json").write_text(json.dumps(stored))
    assert not load_controller(tmp_path / "lines.json").safety
    assert [load_controller(name).safety for name in ("wall", "paper", "goal")] == [
        True
    ] * 3 and not caplog.text


@pytest.mark.parametrize("name", ["neck", "glass-front", "small-room"])
def test_wall_gets_round_worlds_that_0_2_0_did_not(name):
    seconds = 60 if name == "small-room" else None
    world = Path(__file__).with_name(f"{name}.yaml")
    assert (
        evaluate("wall", world, runs=20, backend="kinematic", seconds=seconds).results[0][
            "completed"
        ]
        == 20
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda c: c["rules"][3]["then"].update(LA="fast"),
            r"rules\[3\].then: unknown label of LA 'fast'",
        ),
        (lambda c: c["rules"][0]["then"].pop("AV"), r"rules\[0\].then: give one label for each"),
        (lambda c: c["rules"][0]["if"].update(XY="L"), r"rules\[0\].if: unknown input 'XY'"),
        (lambda c: c["rules"][1].update(weight=1.5), r"rules\[1\].weight"),
        (lambda c: c["rules"][1].update(weight=float("nan")), r"rules\[1\].weight"),
        (lambda c: c.update(rules=[]), "rules"),
        (lambda c: c.update(format=3), "the format is 3"),
        (lambda c: c["perception"].update(kind="radar"), "unknown perception 'radar'"),
        (lambda c: c["outputs"].reverse(), "unknown first output 'AV'"),
        (lambda c: c["inputs"].append(c["inputs"][0]), "inputs: two have the same name"),
        (lambda c: c.pop("safety"), "safety"),
    ],
)
def test_a_broken_controller_file_names_the_place_and_the_cause(tmp_path, change, message):
    content = json.loads(SHIPPED["paper"].read_bytes())
    change(content)
    (tmp_path / "broken.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=f"broken.json: .*{message}"):
        load_controller(tmp_path / "broken.json")


def test_a_loaded_agent_is_evaluated_on_its_own_robot():
    wall = load_controller("wall")
    evaluation = evaluate(
        wall.agent(wall.task.but(robot="pioneer3dx")), ROOM, runs=1, backend="kinematic"
    )
    assert (
        evaluation.task.reported()["robot"] == "pioneer3dx"
        and evaluation.results[0]["completed"] == 1
    )


@pytest.mark.parametrize(
    "world", ["generated-17", "generated-31", "generated-49", "roomy-36", "furnished-99"]
)
def test_recovery_does_not_dither_between_two_walls(world):
    runs = evaluate(
        "wall", world, runs=30, backend="kinematic", seconds=16, random_start=True
    ).runs["wall", world]
    assert all(run.track[:, 4].max() > 0.2 for run in runs if run.outcome == "stall")
