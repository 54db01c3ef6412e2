"""Addresses, and the parts of a robot file that real robots need."""

import pytest

import sonargym
from sonargym.errors import InputError
from sonargym.robots.backend import make_backend
from sonargym.robots.description import SHIPPED
from sonargym.robots.hardware.address import Address

NOMAD = sonargym.load_robot("nomad200")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ros2", {"protocol": "ros2"}),
        (
            " ROS2://localhost/?Domain=3 ",
            {"protocol": "ros2", "host": "127.0.0.1", "topics": {"domain": "3"}},
        ),
        (
            "ros2?dry_run=yes&odom=/a/b",
            {"protocol": "ros2", "dry_run": True, "topics": {"odom": "/a/b"}},
        ),
        ("nomad://127.0.0.1", {"protocol": "nomad", "host": "127.0.0.1", "port": 65001}),
        (
            "nomad:///dev/ttyS0?baud=38400",
            {"protocol": "nomad", "device": "/dev/ttyS0", "baud": 38400},
        ),
        ("nomad:///COM3", {"protocol": "nomad", "device": "COM3"}),
    ],
)
def test_addresses(text, expected):
    assert Address.parse(text) == Address(**expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ros", "choose from .*ros2"),
        ("nomad", "where the Nomad is"),
        ("nomad://127.0.0.1:99999", "Port out of range"),
        ("nomad://dev/ttyS0", "nomad:///dev/ttyS0"),
        ("ros2://127.0.0.1:7400", "by its domain"),
        ("ros2?dryrun=yes", "unknown option 'dryrun'"),
        ("ros2?dry_run=perhaps", "dry_run: input should be a valid boolean"),
    ],
)
def test_bad_addresses(text, cause):
    with pytest.raises(InputError, match=cause):
        make_backend(text, NOMAD)


def test_every_robot_has_a_speed_cap():
    assert NOMAD.speed_cap == NOMAD.but(safe_speed=None).speed_cap == 0.38
    assert sonargym.load_controller("paper").task.robot.speed_cap == 0.38
    assert NOMAD.but(safe_speed=None, max_speed=3).speed_cap == 0.38
    assert NOMAD.but(safe_speed=None, max_speed=0.2).speed_cap == 0.125
    assert NOMAD.but(safe_speed=1).speed_cap == NOMAD.max_speed


def test_topics():
    robot = sonargym.load_robot("pioneer3dx").but(ros2={"namespace": "p3", "odom": "/pose"})
    assert [sensor.angle_deg for sensor in robot.sonar.sensors][:5] == [90, 50, 30, 10, -10]
    assert robot.topics.range_topics(16)[15] == "/p3/sonar_15"
    assert robot.topics.absolute(*robot.topics.odom) == "/pose"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ranges: [left, right]", "16 different topics"),
        ("ranges: sonar", "16 different topics"),
        ("ranges: sonar/{}", r"line \d+: ros2.ranges\[0\]: .* no ROS 2 name"),
        ("odom: my odom", r"line \d+: ros2.odom"),
        ("no_echo: 5", r"line \d+: ros2.no_echo"),
        ("{scan: scan, cloud: sonar}", "not both"),
        ("domain: 300", r"line \d+: ros2.domain"),
        ("{scan: scan, ranges: 's{}'}", "not both"),
    ],
)
def test_bad_topics_in_a_file(tmp_path, line, cause):
    (tmp_path / "my.yaml").write_text(f"{SHIPPED['nomad200'].read_text()}ros2:\n  {line}\n")
    with pytest.raises(InputError, match=f"my.yaml: .*{cause}"):
        sonargym.load_robot(tmp_path / "my.yaml")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("0", ("0",)), ("NaN", ("nan",)), (".nan", ("nan",)), ("[0.0, nan]", ("0", "nan"))],
)
def test_no_echo_in_a_file(tmp_path, text, expected):
    (tmp_path / "my.yaml").write_text(
        f"{SHIPPED['nomad200'].read_text()}ros2:\n  no_echo: {text}\n"
    )
    robot = sonargym.load_robot(tmp_path / "my.yaml")
    assert robot.topics.no_echo == robot.but(latency=0.1).topics.no_echo == expected


def test_the_topics_that_0_2_0_stored_are_kept_as_they_were():
    stored = {"cmd_vel": "cmd_vel", "odom": "odom", "ranges": ["sonar_{}"]}
    stored |= {"scan_x": 0.0, "scan_y": 0.0, "scan_angle_deg": 0.0}
    topics = NOMAD.but(ros2=stored).topics
    assert topics.model_dump(mode="json", exclude_none=True) == stored
    assert topics.range_topics(16)[3] == "/sonar_3"
