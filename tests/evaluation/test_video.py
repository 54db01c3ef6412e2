import numpy as np
import pytest
import shapely
from PIL import Image, ImageColor, ImageSequence

from sonargym import InputError, evaluate, load_agent, load_robot, load_world
from sonargym.evaluation.reports.video import trace_of, write_video, write_videos
from sonargym.evaluation.reports.video_frames import ECHO, GHOST, HULL, LINES, TRAIL, VIEW
from sonargym.plane import Pose
from sonargym.robots.backend import Start, make_backend
from sonargym.robots.sensors.echoes import trace_ping
from sonargym.worlds.materials import COLOUR
from sonargym.worlds.movers import Mover
from sonargym.worlds.world import Shape, World


class Ahead:
    def act(self, observation):
        return 1.0, 0.0


def frames(path):
    with Image.open(path) as video:
        return np.array([frame.convert("RGB") for frame in ImageSequence.Iterator(video)])


def shows(pixels, colour):
    return (pixels == ImageColor.getrgb(colour)).all(axis=-1)


def test_a_video_shows_echoes_ghosts_the_line_map_and_the_rules(tmp_path):
    write_video(
        evaluate("paper", "B", runs=1, backend="kinematic"), tmp_path / "run.gif", max_frames=12
    )
    view, panel = np.split(frames(tmp_path / "run.gif"), [VIEW[0]], axis=2)
    assert 6 < len(view) <= 12
    assert all(shows(view, colour).any() for colour in (ECHO, GHOST, LINES))
    assert shows(panel[0], TRAIL).any()  # a rule's bar
    assert shows(view[-1], TRAIL).sum() > shows(view[1], TRAIL).sum()


def test_in_a_large_world_any_agent_stays_in_view_and_movers_are_drawn(tmp_path):
    walker = Mover.along([(2, 3), (60, 3)], radius=0.3, material="brick", speed=0.5)
    world = World(
        "../hall", Shape(shapely.box(0, 0, 60, 5), "plaster"), start=Pose(1, 1, 0), movers=(walker,)
    )
    evaluation = evaluate(Ahead(), world, runs=1, backend="kinematic")
    write_video(evaluation, tmp_path / "run.gif", max_frames=10)
    view = frames(tmp_path / "run.gif")[:, :, : VIEW[0]]
    assert shows(view, HULL).any(axis=(1, 2)).all() and shows(view[0], COLOUR["brick"]).any()
    with pytest.raises(InputError, match="already there"):
        write_video(evaluation, tmp_path / "run.gif")


def test_every_pair_gets_a_video_inside_the_folder(tmp_path):
    world = World("../cell", Shape(shapely.box(0, 0, 3, 3), "plaster"), goals=((1.5, 2.5),))
    write_videos(evaluate(["human", Ahead()], world, runs=1, backend="kinematic"), tmp_path)
    assert sorted(path.parent.name for path in tmp_path.rglob("*.gif")) == ["Ahead", "human"]


def test_the_rules_that_are_shown_add_up_to_the_output():
    agent, backend, world = (
        load_agent("paper"),
        make_backend("kinematic", load_robot("nomad200")),
        load_world("B"),
    )
    agent.reset()
    agent.act([*backend.reset(Start(world, world.start, 0)).ranges, 0.3, 0, 0, 0])
    rule_base, firings = agent.controller.rule_base, trace_of(agent).firings
    turn = rule_base.outputs[1]
    peaks = [turn.peaks[turn.labels.index(firing.then.split()[-1])] for firing in firings]
    shown = np.average(peaks, weights=[firing.strength for firing in firings])
    assert len(firings) > 1 and shown == pytest.approx(rule_base(agent.state.inputs)[1])


def test_echo_paths_are_as_long_as_the_readings():
    robot, world, pose = (
        load_robot("nomad200").without_noise(),
        load_world("B"),
        Pose(11.9, 4.0, 0.1),
    )
    paths = [echo.path for echo in trace_ping(world, robot, pose).echoes]
    lengths = [np.hypot(*np.diff(path, axis=0).T).sum() if len(path) else 6.47 for path in paths]
    assert lengths == pytest.approx(
        make_backend("kinematic", robot).reset(Start(world, pose, 0)).ranges
    )
    assert max(map(len, paths)) > 2


def test_a_run_that_ends_in_a_bad_action_is_drawn_up_to_there(tmp_path):
    def falters(observation):
        return (np.nan if observation[16] > 0.5 else 1.0), 0.0

    evaluation = evaluate(falters, "B", runs=1, backend="kinematic")
    assert "NaN" in str(evaluation.errors)
    write_video(evaluation, tmp_path / "run.gif")
    assert len(frames(tmp_path / "run.gif")) == 3
