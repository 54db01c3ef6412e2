import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pybullet_data
import pytest
import shapely
from PIL import ImageColor

from sonargym import InputError, load_robot, load_world
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.plane import Pose
from sonargym.robots.backend import Start, make_backend
from sonargym.robots.sensors.rays import Packet, Ray, trace
from sonargym.robots.simulators.props import trace_scene
from sonargym.robots.simulators.scene import Scene
from sonargym.worlds.materials import COLOUR
from sonargym.worlds.movers import Mover
from sonargym.worlds.world import Shape, World

ROBOT = load_robot("nomad200").without_noise()
MODELS = Path(pybullet_data.getDataPath())
ROOM = World("room", Shape(shapely.box(-4, -3, 4, 3), "plaster"))
ORIGIN = Start(ROOM, Pose(0, 0, 0), 0)


@pytest.fixture(params=["bullet", "bullet-wheels"])
def backend(request):
    made = make_backend(request.param, ROBOT)
    yield made
    made.close()


def box(folder, tilt=0.0):
    shape = f'<origin rpy="0 {tilt} 0"/><geometry><box size="1 1 1"/></geometry>'
    path = folder / f"box{tilt}.urdf"
    path.write_text(
        f'<robot name="box"><link name="box"><collision>{shape}</collision></link></robot>'
    )
    return path


def free_poses(world, count):
    rng = np.random.default_rng(1)
    left, bottom, right, top = world.free_space.bounds
    poses = (Pose(*rng.uniform((left, bottom, -3), (right, top, 3))) for _ in range(10 * count))
    return [pose for pose in poses if world.clearance(pose.x, pose.y) > 0.3][:count]


@pytest.mark.parametrize("name", ["E", "office", "generated-3"])
def test_the_kernel_and_ray_test_batch_agree_to_2_mm(name):
    world = load_world(name)
    scene = Scene(ROBOT)
    scene.load(world)
    x, y, heading = np.transpose(free_poses(world, 1000))
    ours = Ray.array(len(x))
    ours["x"] = x
    ours["y"] = y
    ours["ux"] = np.cos(heading)
    ours["uy"] = np.sin(heading)
    ours["reach"] = 6.47
    theirs = ours.copy()
    trace(world.walls, ours, Packet.new())
    trace_scene(scene, theirs)
    assert 0.3 < ours["hit"].mean() < 1
    assert np.percentile(abs(ours["distance"] - theirs["distance"]), 99) < 0.002


def test_a_prop_reads_like_the_same_obstacle_in_the_world_bounces_and_all(backend, tmp_path):
    plain = load_world("F")
    furnished = World(
        "F", plain.boundary, (*plain.obstacles, Shape(shapely.box(5, 2, 6, 3), "wood"))
    )
    backend.load_urdf(box(tmp_path), (5.5, 2.5, 0.5), material="Wood")
    poses = free_poses(furnished, 150)
    kinematic = make_backend("kinematic", ROBOT)
    heard = np.array([backend.reset(Start(plain, pose, 0)).ranges for pose in poses])
    drawn = [kinematic.reset(Start(furnished, pose, 0)).ranges for pose in poses]
    empty = [kinematic.reset(Start(plain, pose, 0)).ranges for pose in poses]
    assert np.percentile(abs(heard - drawn), 99) < 0.002
    assert np.mean(abs(heard - empty) > 0.1) > 0.02


@pytest.mark.parametrize(("model", "height"), [("cube.urdf", 0.5), ("r2d2.urdf", 0.47)])
def test_a_prop_is_heard_and_hit_in_every_world_and_episode(backend, model, height, capfd):
    backend.reset(ORIGIN)
    backend.load_urdf(MODELS / model, (2, 0, height), material="brick")
    assert backend.step(0, 0).ranges[0] < 1.7
    for world in (ROOM, ROOM, World("other", ROOM.boundary)):
        assert backend.reset(ORIGIN._replace(world=world)).ranges[0] < 1.7
        assert any(backend.step(0.5, 0).bumper for _ in range(12))
        assert 1.1 < backend.pose.x < 1.7
    assert capfd.readouterr() == ("", "")


def test_a_prop_can_be_moved_and_returns_at_the_reset(backend, tmp_path):
    prop = backend.load_urdf(box(tmp_path), (2, 0, 0.5))
    first = backend.reset(ORIGIN).ranges[0]
    backend.scene.client.resetBasePositionAndOrientation(prop.body, (3, 0, 0.5), (0, 0, 0, 1))
    assert backend.step(0, 0).ranges[0] == pytest.approx(first + 1, abs=0.003)
    assert backend.reset(ORIGIN).ranges[0] == pytest.approx(first)


@pytest.mark.parametrize(("tilt", "echoes"), [(10, True), (20, False)])
def test_a_slope_echoes_only_within_the_critical_angle(backend, tmp_path, tilt, echoes):
    backend.load_urdf(box(tmp_path, math.radians(tilt)), (2, 0, 0.38), material="wood")
    assert (backend.reset(ORIGIN).ranges[0] < 1.4) == echoes


def test_movers_are_heard_beside_props(backend, tmp_path):
    backend.load_urdf(box(tmp_path), (2, 0, 0.5))
    mover = Mover.along([(-1, 0), (-3, 0)], radius=0.2, material="brick", speed=0.3)
    backend.reset(ORIGIN._replace(world=World("busy", ROOM.boundary, movers=(mover,))))
    expected = np.array([1.5, 0.9]) - ROBOT.radius
    assert backend.step(0, 0).ranges[[0, 8]] == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("<robot", "not valid XML"),
        ('<robot name="r"><link name="l"/></robot>', "nothing to hear"),
        (
            '<robot name="r"><link name="l"><collision>'
            '<geometry><mesh filename="lost.obj"/></geometry>'
            "</collision></link></robot>",
            "meshes' paths",
        ),
    ],
)
def test_a_bad_urdf_is_refused_and_the_backend_carries_on(backend, tmp_path, text, cause):
    if text:
        (tmp_path / "bad.urdf").write_text(text)
    with pytest.raises(InputError, match=f"bad.urdf.*{cause}"):
        backend.load_urdf(tmp_path / "bad.urdf", (2, 0, 0))
    assert backend.reset(ORIGIN).ranges[0] == pytest.approx(4 - ROBOT.radius)


@pytest.mark.parametrize("name", ["bullet", "bullet-wheels"])
@pytest.mark.parametrize("scale", [1, 4])
def test_a_start_in_or_against_a_prop_is_refused_and_the_episode_goes_on(name, scale, tmp_path):
    env = WallFollowingEnv(replace(ROOM, start=Pose(0, 0, 0)), backend=name)
    prop = env.backend.load_urdf(box(tmp_path), (0, 0, 0.5), scale=scale)
    touching = scale / 2 + ROBOT.radius
    env.reset(options={"pose": (touching + 0.005, 0, 0)})
    env.backend.scene.client.resetBasePositionAndOrientation(prop.body, (-3, 0, 9), (0, 0, 0, 1))
    for options in (None, {"pose": (0.1, 0.2, 0)}, {"pose": (touching - 0.005, 0, 0)}):
        with pytest.raises(InputError, match=r"inside or touching .*box"):
            env.reset(options=options)
    assert env.step((0, 0))[4]["pose"][0] == pytest.approx(touching + 0.005, abs=1e-3)


def test_a_start_is_never_scattered_into_a_prop(tmp_path):
    env = WallFollowingEnv(replace(ROOM, start=Pose(0, 0, 0)))
    env.backend.load_urdf(box(tmp_path), (0.505 + ROBOT.radius, 0, 0.5))
    env.backend.load_urdf(box(tmp_path), (0, 0, 2))  # overhead
    assert max(env.reset(seed=seed)[1]["pose"][0] for seed in range(20)) < 0.005


def test_the_view_from_above_shows_a_prop_where_it_is(tmp_path):
    env = WallFollowingEnv(replace(ROOM, start=Pose(-3, -2, 0)), render_mode="rgb_array")
    prop = env.backend.load_urdf(box(tmp_path), (2, 0, 0.5), math.pi / 4, material="wood")
    env.reset(seed=0)
    zoom = 0.94 * 480 / 6  # pixels per metre
    for place in ((2, 0), (-1, 2)):
        facing = (0, 0, math.sin(math.pi / 8), math.cos(math.pi / 8))
        env.backend.scene.client.resetBasePositionAndOrientation(prop.body, (*place, 0.5), facing)
        rows, columns = np.nonzero((env.render() == ImageColor.getrgb(COLOUR["wood"])).all(axis=2))
        assert len(rows) / zoom**2 == pytest.approx(1, abs=0.08)
        centre = ((columns.mean() - 320) / zoom, (240 - rows.mean()) / zoom)
        assert centre == pytest.approx(place, abs=0.03)
