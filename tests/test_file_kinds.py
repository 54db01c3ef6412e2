import io
import zipfile

import pytest
from PIL import Image

from sonargym import InputError, load_robot, load_world
from sonargym.cli.main import main
from sonargym.controllers.rule_files import SHIPPED, load_rules
from sonargym.deployment.recording import load_recording
from sonargym.evaluation.agents import load_agent
from sonargym.learning.lifetime.library import read_library
from sonargym.robots import description
from sonargym.robots.backend import make_backend
from sonargym.worlds import catalog
from sonargym.worlds.import_map import import_map


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def model_zip(buffer):
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("data", '{"policy_class": {}}')
        archive.writestr("policy.pth", "")


BAG_INDEX = b"rosbag2_bagfile_information:\n  version: 5\n"
OTHERS = [
    ("URDF", b'<?xml version="1.0"?>\n<!-- a: b -->\n<robot name="r"><link name="l"/></robot>'),
    ("xacro", b'<robot name="r" xmlns:xacro="x">\n<xacro:include filename="a"/></robot>'),
    ("Gazebo world", b'<sdf version="1.6">\n<world name="w"></world></sdf>'),
    ("Gazebo model", b'<sdf version="1.6">\n<model name="m"></model></sdf>'),
    ("FLL", b"Engine: wall\nInputVariable: RD\n  enabled: true\nInputVariable: DQ\n"),
    ("Stage world", b'# a cave\ninclude "map.inc"\nfloorplan\n(\n  bitmap "cave.png"\n)\n'),
    ("ROS 1 bag", b"#ROSBAG V2.0\nE\0\0\0\xff"),
    ("ROS 2 bag", b"\x89MCAP0\r\n\x01"),
    ("ROS 2 bag", b"SQLite format 3\0\x10\xffCREATE TABLE topics"),
    ("ROS 2 bag", BAG_INDEX),
    ("nav2", b"amcl:\n  ros__parameters:\n    robot_radius: 0.2\n"),
    ("sb3:ppo:", saved(model_zip)),
    ("report", b'{"results": [], "training": {"rules": 20}}'),
]
OURS = {
    "world file": catalog.SHIPPED["B"].read_bytes(),
    "ROS map": b"image: lost.pgm\nresolution: 0.05\nfree_thresh: 0.2\n",
    "image": saved(lambda buffer: Image.new("L", (9, 9)).save(buffer, "PNG")),
    "robot file": description.SHIPPED["seeker"].read_bytes(),
    "controller file": SHIPPED["wall"].read_bytes(),
    "recording": b'{"format":1,"mission":{"robot":{"sonar":{}}}}\n{"time":0}\n',
    "function library": b'{"format": 1, "functions": []}',
}
READERS = [
    (load_world, "world", {"world file", "ROS map"}),
    (import_map, "map", {"ROS map", "image"}),
    (load_robot, "robot", {"robot file"}),
    (load_agent, "(controller|agent)", {"controller file"}),
    (load_rules, "controller", {"controller file"}),
    (load_recording, "recording", {"recording"}),
    (read_library, "library", {"function library"}),
]


@pytest.mark.parametrize(("read", "wanted", "accepted"), READERS)
def test_a_file_of_another_kind_is_named_with_what_is_accepted(tmp_path, read, wanted, accepted):
    path = tmp_path / "given"
    for kind, content in [*OTHERS, *OURS.items()]:
        if kind not in accepted:
            path.write_bytes(content)
            message = f"given: this looks like .*{kind}.*; the {wanted} must"
            with pytest.raises(InputError, match=message):
                read(path)


@pytest.mark.parametrize(("read", "wanted", "_"), READERS)
def test_a_bag_is_known_by_its_folder_and_at_any_size(tmp_path, read, wanted, _):
    (tmp_path / "metadata.yaml").write_bytes(BAG_INDEX)
    with (tmp_path / "run.mcap").open("wb") as file:
        file.write(b"\x89MCAP0\r\n")
        file.truncate(30_000_000)
    for path in (tmp_path, tmp_path / "run.mcap"):
        with pytest.raises(InputError, match=f"looks like a ROS 2 bag; the {wanted} must"):
            read(path)


@pytest.mark.parametrize(
    ("read", "content", "cause"),
    [
        (load_world, OURS["world file"].replace(b"plaster", b"plastr") + b"# <robot>", "plastr"),
        (load_world, b"Boundary: {}\nmax_speed: 1\n", "max_speed: unknown key"),
        (load_robot, OURS["robot file"] + b"boundary: 1\n", "boundary: unknown key"),
        (load_robot, b"# from <robot name='r'>\nradios: 1\n", "radios: unknown key"),
        (load_agent, OURS["controller file"].replace(b'"rules": [', b'"rulez": ['), "rulez"),
        (load_agent, OURS["controller file"][:-20], "not valid JSON"),
    ],
    ids=range(6),
)
def test_a_fault_in_the_right_kind_of_file_keeps_its_message(tmp_path, read, content, cause):
    (tmp_path / "given").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "given")


@pytest.mark.parametrize(("kind", "content"), OTHERS[1:4])
def test_a_model_must_be_a_urdf(tmp_path, kind, content):
    (tmp_path / "given").write_bytes(content)
    backend = make_backend("bullet", load_robot("nomad200"))
    with pytest.raises(InputError, match=f"{kind}.*must be a URDF"):
        backend.load_urdf(tmp_path / "given", (0, 0, 0))


def test_the_command_exits_with_2(tmp_path, capsys):
    (tmp_path / "robot.urdf").write_bytes(OTHERS[0][1])
    assert main(["evaluate", "wall", "--robot", str(tmp_path / "robot.urdf")]) == 2
    assert "looks like a URDF" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"  0\r\nSECTION\r\n  2\r\nHEADER", "looks like a DXF drawing"),
        (b"# .PCD v0.7\nVERSION 0.7", "looks like a point cloud"),
        (b"solid hall\n facet normal 0 0 1", "looks like an STL mesh"),
        (b"\x08\x07\xff\0", "not a text file in UTF-8"),
        (b"Panels: []", "unknown key; boundary is missing"),
    ],
)
def test_even_an_unknown_kind_of_file_is_told_what_is_accepted(tmp_path, content, cause):
    (tmp_path / "given").write_bytes(content)
    with pytest.raises(InputError, match=f"{cause}; the world must be a world file or a ROS map"):
        load_world(tmp_path / "given")
