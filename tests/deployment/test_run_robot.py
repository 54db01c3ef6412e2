"""Whole runs, and what can be done with their recordings."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import sonargym
from sonargym.cli.main import main
from sonargym.controllers.rule_files import SHIPPED
from sonargym.deployment.drawing import echoes, line_map
from sonargym.deployment.mission import Mission, plan_mission, require_own_robot
from sonargym.deployment.recording import Opening, Recording, Step, load_recording, recorder
from sonargym.deployment.replay import replay
from sonargym.deployment.run_robot import run_robot
from sonargym.errors import InputError
from sonargym.evaluation.agents import task_of


def test_a_run_over_a_pseudo_terminal_and_its_replay(rehearse, capsys):
    rehearsal = rehearse("nomad", backend=f"nomad://{Path.cwd()}/port")
    assert (
        main(
            [
                "run-robot",
                "paper",
                "--backend",
                rehearsal.address,
                "--seconds",
                "1.5",
                "--out",
                "run",
            ]
        )
        == 0
    )
    assert "m/s" in capsys.readouterr().err
    assert 0.3 < max(speed for _, speed, _ in rehearsal.commands) <= 0.38
    assert rehearsal.commands[-1][1:] == (0, 0)
    report = json.loads(Path("run/report.json").read_text())
    assert report["run"]["outcome"] == "time"
    assert report["run"]["path_length_m"] > 0.1
    _, recorded, actions = replay("run", "paper")
    assert np.array_equal(actions, recorded)


def test_only_a_run_that_gets_under_way_replaces_an_older_one(rehearse):
    rehearsal = rehearse("nomad")
    options = {"seconds": 0.4, "out": "run", "overwrite": True}
    older = run_robot("paper", rehearsal.address, **options)
    with pytest.raises(sonargym.RobotFault, match=r"the recording is in run.unfinished"):
        run_robot(lambda observation: 1 / 0, rehearsal.address, **options)
    assert load_recording("run").steps == older.steps
    assert len(load_recording("run/unfinished").steps) == 1
    newer = run_robot("pid", rehearsal.address, **options)
    assert load_recording("run").steps == newer.steps
    assert {path.name for path in Path("run").iterdir()} == {
        "recording.jsonl",
        "report.json",
        "map.png",
        "sonargym-manifest.json",
        "unfinished",
    }


def test_a_small_robot_is_served_at_the_start_that_its_goals_are_measured_from(rehearse):
    rehearsal = rehearse("ros2", sonargym.load_robot("seeker"), "F")
    assert rehearsal.simulated._simulator.pose[:2] == pytest.approx(
        sonargym.load_world("F").start[:2]
    )


def test_a_goal_is_reached_over_ros2(rehearse):
    rehearsal = rehearse("ros2", sonargym.load_robot("seeker"), "slalom")
    recording = run_robot(
        "human", rehearsal.address, robot="seeker", goal=(0.4, 0.05), seconds=20, out="run"
    )
    assert recording.ending.outcome == "goal"
    assert 0.15 < rehearsal.simulated.reading.odometry.x < 0.4
    _, recorded, actions = replay("run", "human")
    assert np.array_equal(actions, recorded)


@pytest.mark.parametrize("protocol", ["nomad", "ros2"])
def test_a_dry_run_shows_the_sensors_and_commands_nothing(rehearse, capsys, protocol):
    rehearsal = rehearse(protocol)
    assert (
        main(
            ["run-robot", "paper", "--backend", rehearsal.address, "--seconds", "0.3", "--dry-run"]
        )
        == 0
    )
    assert "12: 0.51 m" in capsys.readouterr().err
    assert rehearsal.commands == []


@pytest.mark.parametrize(
    ("agent", "options", "cause"),
    [
        ("paper", {"backend": "bullet"}, "sonargym serve"),
        ("paper", {"top_speed": 0.5}, "speed cap of 0.38"),
        ("paper", {"seconds": -1}, "seconds"),
        ("paper", {"goal": (1, 0)}, "goal is not a setting of the task 'wall'"),
        ("human", {}, "needs a goal"),
        ("human", {"goal": (1, 0)}, "sonar 0 faces 0°, but that of the robot 'seeker' faces -90°"),
        ("paper", {"out": "old"}, "already holds recording.jsonl"),
        ("paper", {"backend": "nomad:///none?zero=yes", "dry_run": True}, "zeroing moves"),
    ],
)
def test_bad_settings_are_refused_before_the_robot_is_touched(agent, options, cause):
    pytest.importorskip("serial")
    Path("old").mkdir()
    Path("old/recording.jsonl").touch()
    with pytest.raises(InputError, match=cause):
        run_robot(agent, **{"backend": f"nomad://{Path.cwd()}/none"} | options)


@pytest.mark.parametrize("name", ["wall", "pid"])
def test_an_agent_that_is_already_loaded_brings_its_robot_and_speed_cap(name):
    agent = sonargym.load_agent(name, sonargym.WallSetup.of("pioneer3dx", "left"))
    mission = plan_mission(task_of(agent), None, None)
    assert (mission.robot.name, mission.side, mission.top_speed) == ("pioneer3dx", "left", 0.3)


@pytest.mark.parametrize(
    "agent", [*SHIPPED, "pid", "random", lambda observation: (1, 0), "copy.json"]
)
def test_ros2_needs_a_robot_for_a_shipped_or_external_agent(agent):
    Path("copy.json").write_text(
        SHIPPED["paper"].read_text().replace('"latency": 0.0', '"latency": 0.1')
    )
    with pytest.raises(InputError, match="pass --robot"):
        run_robot(agent, "ros2://127.0.0.1")


@pytest.mark.parametrize(
    "robot", ["pioneer3dx", sonargym.load_robot("nomad200").but(radius=0.2)], ids=["", "edited"]
)
def test_an_agent_for_a_robot_of_ones_own_needs_no_other(robot):
    agent = sonargym.load_agent("pid", sonargym.WallSetup.of(robot))
    assert require_own_robot(task_of(agent)) is None


@pytest.mark.parametrize("task", ["WallFollowing", "GoalSeeking"])
def test_an_env_on_ros2_needs_a_robot(task):
    with pytest.raises(InputError, match="pass robot="):
        gymnasium.make(f"sonargym/{task}-v0", backend="ros2://127.0.0.1")


def test_a_pioneer_that_only_spins_is_named_first_and_fails(rehearse, capsys, caplog):
    rehearsal = rehearse("ros2", sonargym.load_robot("pioneer3dx"))
    Path("agent.py").write_text("def spin(observation):\n    return -1.0, 1.0\n")
    options = [
        "--backend",
        f"{rehearsal.address}&cloud=sonar",
        "--robot",
        "pioneer3dx",
        "--seconds",
        "2",
    ]
    assert main(["run-robot", "agent.py:spin", *options, "--out", "run"]) == 1
    assert "only turned on the spot" in capsys.readouterr().err
    assert (
        "'pioneer3dx' (radius 0.26 m, 16 sensors), whose speed cap is 0.3 m/s" in caplog.messages[0]
    )
    assert load_recording("run").ending.outcome == "stall"


@pytest.fixture
def recorded():
    """A straight drive beside world B's bottom wall, with sensors that fire one at a time."""
    robot = (
        sonargym.load_robot("nomad200")
        .without_noise()
        .but(sonar={"ring_time": 0.64, "cone_deg": 0, "rays": 1})
    )
    mission = Mission(task="wall", robot=robot, top_speed=0.38)
    env = mission.env("kinematic", None)
    env.worlds = [sonargym.load_world("B")]
    env.reset(options={"pose": (3, 0.775, 0)})
    with recorder(Recording(Opening(mission=mission, origin={})), Path("drive.jsonl")) as record:
        for _ in range(30):
            record(Step(**env.reading._asdict(), action=(1, 0.02)))
            env.step((1, 0.02))
    return Path("drive.jsonl")


def test_echoes_and_lines_lie_on_the_wall(recorded):
    recording = load_recording(recorded)
    points, lines = echoes(recording), line_map(recording)
    points = points[(points.imag < -0.5) & (abs(points.real - 2) < 3)]
    assert len(points) > 30
    assert points.imag == pytest.approx(-0.775, abs=0.005)
    assert np.median(lines[..., 1]) == pytest.approx(-0.775, abs=0.02)


def test_any_agent_can_be_replayed(recorded, capsys):
    Path("mine.py").write_text("def lazy(observation):\n    return 0.0, observation[12] - 0.51\n")
    assert main(["replay", str(recorded), "mine.py:lazy", "--out", "again"]) == 0
    assert "1.000 forward" in capsys.readouterr().out
    table = np.loadtxt("again/actions.csv", delimiter=",", skiprows=1)
    assert table.shape == (29, 5)
    assert table[0, 2] == pytest.approx(0, abs=1e-4)
    assert table[-1, 2] > 0.1
    assert Path("again/map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("body", "cause"), [("sys.exit()", "exited"), ("time.sleep(1000)", "hangs")]
)
def test_a_replay_names_the_line_where_the_agent_failed(recorded, capsys, body, cause):
    Path("bad.py").write_text(f"import sys, time\ndef act(_): {body}\nact.seconds_to_act = 0.05")
    assert main(["replay", str(recorded), "bad.py:act"]) == 1
    assert f"bad.py: line 2: it {cause}" in capsys.readouterr().err


def test_a_whole_last_line_that_is_malformed_is_not_taken_for_a_cut(recorded):
    recorded.write_bytes(recorded.read_bytes()[:-100] + b"\n")
    with pytest.raises(InputError, match=r"drive.jsonl: line 31: not a line of JSON"):
        load_recording(recorded)


def test_a_recording_that_was_cut_off_still_opens(recorded):
    recorded.write_bytes(recorded.read_bytes()[:-100])
    recording = load_recording(recorded)
    assert (len(recording.steps), recording.ending.outcome) == (29, "unfinished")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format":1', '"format":2', "line 1: the format is 2"),
        ('"top_speed":0.38', '"top_speed":9', "line 1: mission: the top speed"),
        ('"ranges":[', '"ranges":[1,', "line 2: expected 16 ranges"),
        ('"time":0.0', '"time":NaN', "line 2: time"),
        ('"time":0.0', '"time', "line 2: not a line of JSON"),
    ],
)
def test_a_bad_recording_names_the_line(recorded, old, new, cause):
    recorded.write_text(recorded.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"drive.jsonl: {cause}"):
        load_recording(recorded)


def test_a_run_and_its_replay_say_that_the_controller_is_unfinished(rehearse, capsys, caplog):
    content = json.loads(SHIPPED["paper"].read_text())
    content["origin"]["unfinished"] = "it cost $^$"
    Path("half.json").write_text(json.dumps(content))
    options = ["--backend", rehearse("nomad").address, "--seconds", "0.4", "--out", "run"]
    assert main(["run-robot", "half.json", *options]) == 0
    assert caplog.messages[0] == "The controller is unfinished: it cost $^$."
    assert json.loads(Path("run/report.json").read_text())["settings"]["unfinished"]
    assert main(["replay", "run", "half.json"]) == 0
    assert capsys.readouterr().out.count("The controller that drove is unfinished") == 2
    assert caplog.messages[-1] == "The replayed controller is unfinished: it cost $^$."
