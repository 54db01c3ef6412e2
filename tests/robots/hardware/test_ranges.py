"""What ROS 2's ranges, scans, clouds and twists mean."""

import cmath
import math
import struct
from types import SimpleNamespace

import numpy as np
import pytest

import sonargym
from sonargym.robots.hardware.link import Motion
from sonargym.robots.hardware.ranges import BadReading, Contradiction, cloud_ranges, sonar_range
from sonargym.robots.hardware.scans import ScanReader
from sonargym.robots.hardware.velocity import VelocityEstimator

NOMAD = sonargym.load_robot("nomad200")
PIONEER = sonargym.load_robot("pioneer3dx")
SMALL = NOMAD.but(radius=0.05, sonar={"min_range": 0.02, "max_range": 0.4})
ROOM = 1.5 + 0.5 * np.sin(np.linspace(0, 6, 360))  # m along each beam


def read_range(value, limits=(0.02, 4.0), robot=NOMAD):
    return sonar_range(
        SimpleNamespace(range=value, min_range=limits[0], max_range=limits[1]), robot
    )


@pytest.mark.parametrize(
    ("value", "expected"),
    [(1.0, 1.0), (math.inf, 6.47), (4.0, 6.47), (-math.inf, 0.15), (0.1, 0.15)],
)
def test_a_range(value, expected):
    assert read_range(value) == expected


@pytest.mark.parametrize(("value", "word"), [(0, "0"), (math.nan, "nan")])
@pytest.mark.parametrize("shortest", [0, 0.02])
def test_zero_and_nan_are_no_echo_only_if_the_file_says_so(value, word, shortest):
    other = NOMAD.but(ros2={"no_echo": "nan" if word == "0" else 0})
    for robot in (NOMAD, other):
        with pytest.raises(BadReading, match=rf"no_echo: \[{word}\]"):
            read_range(value, (shortest, 4), robot)
    assert read_range(value, (shortest, 4), NOMAD.but(ros2={"no_echo": word})) == 6.47


@pytest.mark.parametrize("robot", [NOMAD, SMALL], ids=["nomad", "small"])
@pytest.mark.parametrize(
    "limits", [(2, 400), (0, 400), (20, 4000), (4, 30), (6, 254), (0, 0.004), (0, 0)]
)
def test_a_range_with_limits_in_another_unit_is_refused(robot, limits):
    with pytest.raises(Contradiction, match="centimetres"):
        read_range(math.inf, limits, robot)


@pytest.mark.parametrize("robot", [NOMAD, SMALL], ids=["nomad", "small"])
@pytest.mark.parametrize("limits", [(0, 0.8), (0.02, 4), (0.3, 12), (0, math.inf)])
def test_a_range_with_somewhat_other_limits_is_read(robot, limits):
    assert read_range(0.35, limits, robot) == 0.35


@pytest.mark.parametrize("longest", [4, 80, math.inf])
def test_centimetres_under_limits_in_metres_are_not_taken_for_open_space(longest):
    with pytest.raises(BadReading, match="centimetres"):
        read_range(51, (0.02, longest))


def scan(ranges, first=-180, last=179, limits=(0.1, 8)):
    step = math.radians(last - first) / (len(ranges) - 1)
    angles = {"angle_min": math.radians(first), "angle_increment": step}
    return SimpleNamespace(ranges=ranges, range_min=limits[0], range_max=limits[1], **angles)


def read_scan(message, robot=NOMAD):
    return ScanReader(robot).read(message, Motion())


def test_a_scan_is_measured_from_each_sensor():
    beams = np.full(181, math.inf)
    beams[[90, 92, 180, 0, 45]] = 2.0, math.nan, 1.0, -math.inf, 0.0
    expected = [2.0 - 0.265, *[6.47] * 3, 1.0 - 0.265, *[6.47] * 7, 0.15, *[6.47] * 3]
    assert read_scan(scan(beams, -90, 90)) == pytest.approx(expected)
    assert read_scan(scan(beams[::-1], 90, -90)) == pytest.approx(expected)
    backwards = NOMAD.but(ros2={"scan_angle_deg": 180, "scan_x": 0.1})
    assert read_scan(scan(beams, 90, 270), backwards)[0] == pytest.approx(2.1 - 0.265)


def test_a_scan_with_a_beam_for_each_sensor():
    lengths = [1.0 + number / 4 for number in range(16)]
    assert read_scan(scan(lengths, 0, 337.5)) + 0.265 == pytest.approx(lengths)


def test_a_scan_that_is_blind_is_not_taken_for_open_space():
    blank = scan([math.nan, 0.0] * 180)
    with pytest.raises(BadReading, match=r"no_echo: \[0, nan\]"):
        read_scan(blank)
    assert (read_scan(blank, NOMAD.but(ros2={"no_echo": "0,nan"})) == 6.47).all()
    with pytest.raises(BadReading, match="centimetres"):
        read_scan(scan([150.0] * 360))
    with pytest.raises(Contradiction, match="doesn't cover sensor 0"):
        read_scan(scan([1.0] * 90, 90, 270))


@pytest.mark.parametrize("limits", [(12, 350), (0, 12000), (0.1, 8), (0.1, 200), (0, math.inf)])
@pytest.mark.parametrize("unit", [39.37, 100, 1000])
@pytest.mark.parametrize("echoes", [360, 2])
def test_a_scan_in_another_unit_is_refused(limits, unit, echoes):
    with pytest.raises(Contradiction, match="centimetres"):
        read_scan(scan(np.where(np.arange(360) < echoes, unit * ROOM, math.inf), limits=limits))


@pytest.mark.parametrize("no_echo", [math.inf, 3.5, 4.5, 65.533, 0, math.nan])
@pytest.mark.parametrize("echoes", [300, 1])
def test_the_ways_of_honest_scanners_to_say_no_echo(no_echo, echoes):
    reader = ScanReader(NOMAD)
    ranges = reader.read(
        scan(np.where(np.arange(360) < echoes, ROOM, no_echo), limits=(0.12, 3.5)), Motion()
    )
    assert ranges.min() > 0.7
    assert len(reader.points) == echoes
    assert not reader.ambiguity


@pytest.mark.parametrize("value", [0, math.nan, -math.inf, 0.01, 0.3, 0.45])
def test_what_appears_within_range_min_is_too_close_until_it_is_seen_to_be_gone(value):
    reader = ScanReader(NOMAD)
    beams = ROOM.copy()
    beams[177:184] = value
    assert reader.read(scan(beams, limits=(0.45, 8)), Motion())[0] == 0.15
    assert abs(reader.points).min() == pytest.approx(NOMAD.radius)
    assert ("no_echo" in reader.ambiguity) == (value not in (-math.inf, 0.3, 0.45))
    assert reader.read(scan(ROOM, limits=(0.45, 8)), Motion())[0] > 1
    assert not reader.ambiguity


def test_dropouts_and_the_robots_own_parts_are_no_obstacles():
    reader = ScanReader(NOMAD)
    beams = ROOM.copy()
    beams[::7] = math.nan
    beams[170:174] = 0.2
    for limits in [(0.1, 8), (0.1, 8)]:
        assert reader.read(scan(beams, limits=limits), Motion()).min() > 0.7
        assert abs(reader.points).min() > 0.9
    beams[170:174] = 1.0
    assert reader.read(scan(beams, limits=(0.45, 8)), Motion()).min() > 0.7


def pioneer_points(ranges):
    x, y, axis = PIONEER.mounts.T
    return (x + 1j * y + ranges * np.exp(1j * axis)).astype(np.complex64).astype(complex)


def test_a_pioneers_cloud_is_measured_from_each_sensor():
    ranges = np.linspace(0.2, 5.0, 16)
    assert cloud_ranges(pioneer_points(ranges), PIONEER) == pytest.approx(ranges, abs=1e-6)
    assert (cloud_ranges(pioneer_points(5.0), PIONEER) == 5.0).all()
    front = PIONEER.but(sonar={"sensors": PIONEER.model_dump()["sonar"]["sensors"][:8]})
    points = pioneer_points(ranges) * (np.arange(16) < 8)
    assert cloud_ranges(points, front) == pytest.approx(ranges[:8], abs=1e-6)


@pytest.mark.parametrize(
    ("points", "error", "cause"),
    [
        (100 * pioneer_points(0.5), Contradiction, "centimetres"),
        (1000 * pioneer_points(0.5), Contradiction, "millimetres"),
        (pioneer_points(0.5).conj(), Contradiction, "sensor 0 of the robot file doesn't look"),
        (pioneer_points(0.5)[:8], BadReading, "8 points"),
        (np.zeros(16, complex), BadReading, "switched on"),
        (np.full(16, math.nan, complex), BadReading, r"no_echo: \[nan\]"),
    ],
)
def test_a_bad_cloud(points, error, cause):
    with pytest.raises(error, match=cause):
        cloud_ranges(points, PIONEER)


def test_a_cloud_is_read_by_its_fields():
    pytest.importorskip("cyclonedds")
    from sonargym.robots.hardware.ros2_messages import Header, PointCloud2, PointField

    fields = [PointField("y", 4, 8, 1), PointField("x", 12, 7, 1)]
    data = struct.pack(">4xdf2x", 2, 1) + struct.pack(">4xdf2x", 4, 3)
    cloud = PointCloud2(Header.at(0, ""), 2, 1, fields, True, 16, 18, list(data), True)
    assert cloud.planar_points().tolist() == [1 + 2j, 3 + 4j]
    cloud.data = cloud.data[:20]
    assert cloud.planar_points().size == 0


@pytest.mark.parametrize("rate", [5, 10, 100])
@pytest.mark.parametrize("twist", ["right", "zero", "world", "nan", "degrees"])
def test_the_speed_and_the_turn_rate_whatever_the_twist(rate, twist):
    estimator = VelocityEstimator()
    for time in np.arange(0, 14, 1 / rate):
        facing = cmath.rect(1, 0.5 * time)
        stated = {
            "right": (0.3, 0.5),
            "zero": (0, 0),
            "world": (0.3 * facing, 0.5),
            "nan": (math.nan, math.nan),
            "degrees": (0.3, 28.6),
        }[twist]
        rates = estimator.update(1e9 + time, -0.6j * facing, cmath.phase(facing), *stated)
        assert time == 0 or rates == pytest.approx((0.3, 0.5), rel=0.03)


def test_a_right_twist_is_kept_though_the_stamps_jitter():
    estimator = VelocityEstimator()
    random = np.random.default_rng(0)
    times = np.arange(0, 3, 0.1)
    rates = [
        estimator.update(time + random.uniform(0, 0.02), 0.3 * time, 0, 0.3, 0) for time in times
    ]
    assert set(rates[5:]) == {(0.3, 0)}
