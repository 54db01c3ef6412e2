"""Each link against its server, without the guard."""

import math
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

import sonargym
from sonargym.robots.hardware.__main__ import connect
from sonargym.robots.hardware.address import Address
from sonargym.robots.hardware.link import RobotFault
from sonargym.robots.hardware.nomad_frames import MASK, Opcode, frame

NOMAD = sonargym.load_robot("nomad200")


def link_to(rehearsal, options=""):
    address = Address.parse(rehearsal.address + options)
    with ExitStack() as stack:
        if address.protocol == "ros2" and hasattr(rehearsal, "server"):
            # Cyclone sets a domain up once in a process, so the link joins the server's.
            joined = SimpleNamespace(__del__=lambda: None)
            stack.enter_context(
                patch("sonargym.robots.hardware.ros2_node.Domain", return_value=joined)
            )
        return closing(connect(address, address.fitted(rehearsal.robot)))


def exchange_until(link, is_done, command=None):
    deadline = time.monotonic() + 10
    while True:
        link.exchange(command)
        if is_done():
            return
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def _one_range_type(monkeypatch):
    """Within a process, Cyclone matches a reader and a writer only if their layouts agree."""
    pytest.importorskip("cyclonedds")
    from sonargym.robots.hardware import ros2_server
    from sonargym.robots.hardware.ros2_messages import Range

    monkeypatch.setattr(ros2_server, "RangeWithVariance", Range)


def overhear(server):
    heard, answer = [], server.answer
    server.answer = lambda *request: heard.append(frame(*request).hex(" ")) or answer(*request)
    return heard


def test_what_a_nomad_is_sent(rehearse):
    rehearsal = rehearse("nomad", NOMAD.but(safe_speed=0.61, sonar={"ring_time": 0.96}))
    heard = overhear(rehearsal.server)
    with link_to(rehearsal, "?zero=yes&steering_acceleration_deg=30") as link:
        link.exchange((0.61, -NOMAD.max_turn_rate))
    assert heard == [
        "01 02 00 09 0c 5c",
        "01 03 00 12 78 8e 5c",
        "01 02 00 0d 10 5c",
        "01 03 00 12 01 17 5c",
        "01 08 00 01 2c 01 2c 01 2c 01 91 5c",
        "01 09 00 06 00 00 ff ff ff 00 04 11 5c",
        "01 13 00 0f 0f 00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f aa 5c",
        "01 08 00 05 f0 00 c2 81 c2 81 84 5c",
        "01 02 00 09 0c 5c",
    ]


@pytest.mark.parametrize(("options", "degrees"), [("", 60), ("?steering_acceleration_deg=30", 30)])
def test_a_served_nomad_steers_as_slowly_as_it_was_told_to(rehearse, options, degrees):
    rehearsal = rehearse("nomad")
    with link_to(rehearsal, options) as link:
        exchange_until(
            link,
            lambda: link.motion.turn_rate > 0.999 * NOMAD.max_turn_rate,
            (0.0, NOMAD.max_turn_rate),
        )
    seconds, _, _, heading, _ = rehearsal.simulated.track[2]
    assert math.degrees(heading - rehearsal.simulated.track[0][3]) == pytest.approx(
        degrees * seconds**2 / 2, rel=0.1
    )


def test_a_nomad_dates_its_ranges_over_tcp_even_at_rest(rehearse):
    rehearsal = rehearse("nomad", NOMAD.without_noise())
    with link_to(rehearsal) as link:
        exchange_until(
            link, lambda: rehearsal.simulated.reading.time > 1.5 and np.ptp(link.range_times) > 0.59
        )
        assert np.diff(link.range_times) % 0.64 == pytest.approx(0.04, abs=0.003)


def test_a_serial_line_is_not_asked_for_dates(rehearse):
    rehearsal = rehearse("nomad", backend=f"nomad://{Path.cwd()}/port")
    heard = overhear(rehearsal.server)
    with link_to(rehearsal):
        assert frame(Opcode.SET_MASK, MASK).hex(" ") in heard


@pytest.mark.parametrize(
    "source", ["", "&cloud=sonar&odom=pose", "&cloud=sonar_pointcloud2", "&ranges=sonar_{}"]
)
@pytest.mark.usefixtures("_one_range_type")
def test_a_served_pioneer_is_read_from_each_of_its_sources(rehearse, source):
    rehearsal = rehearse("ros2", sonargym.load_robot("pioneer3dx").without_noise())
    with link_to(rehearsal, source) as link:
        exchange_until(link, lambda: math.isfinite(link.range_times.min() + link.motion.time))
        assert link.ranges == pytest.approx(rehearsal.simulated.reading.ranges, abs=1e-5)


@pytest.mark.usefixtures("_one_range_type")
def test_a_sensor_that_reads_zero_names_the_setting_that_accepts_it(rehearse):
    rehearsal = rehearse("ros2")
    rehearsal.simulated.catch_up = lambda catch_up=rehearsal.simulated.catch_up: (
        catch_up() or rehearsal.simulated.reading.ranges.put(0, 0.0)
    )
    with link_to(rehearsal) as link:
        exchange_until(link, lambda: "/sonar_0 reads 0" in link.why_stale(0))
        assert "`no_echo: [0]` under ros2" in link.why_stale(0)
    with link_to(rehearsal, "&no_echo=0") as link:
        exchange_until(link, lambda: math.isfinite(link.range_times[0]))
        assert link.ranges[0] == rehearsal.robot.sonar.max_range


def test_a_scan_may_be_two_sweeps_old(rehearse, domain):
    rehearsal = rehearse("ros2", backend=f"ros2://127.0.0.1?domain={domain}&scan=scan")
    write = rehearsal.server._scan.write
    rehearsal.server._scan = SimpleNamespace(write=lambda scan: write(replace(scan, scan_time=0.2)))
    with link_to(rehearsal) as link:
        exchange_until(link, lambda: link.ring_time == pytest.approx(0.4))
        assert link.scan.time == link.range_times[0]
        assert link.scan.points.imag.min() < -0.7


def test_rounding_never_breaks_the_speed_cap(rehearse):
    rehearsal = rehearse("nomad")
    with link_to(rehearsal) as link:
        link.exchange((0.38, 0.0))
    assert 0.377 < max(speed for _, speed, _ in rehearsal.commands) <= 0.38


def test_split_replies_are_joined_and_bad_ones_named(rehearse):
    rehearsal = rehearse("nomad", NOMAD.but(control_rate=2))
    server, answer = rehearsal.server, rehearsal.server.answer

    def in_pieces(*request):
        reply = answer(*request)
        for piece in (reply[:1], reply[1:2], reply[2:20]):
            server._line.write(piece)
            time.sleep(0.03)
        return reply[20:]

    def askew(opcode, _):
        return frame(opcode, server.state()._replace(turret=900).pack())

    with link_to(rehearsal) as link:
        for bad, cause in [
            (lambda *request: answer(*request)[:20], "incomplete frame"),
            (lambda *request: b"\x07" + answer(*request), "corrupt frame"),
            (lambda *request: frame(Opcode.REFUSAL), "refusal"),
            (askew, "turret is 90° off"),
        ]:
            server.answer = bad
            exchange_until(link, lambda cause=cause: cause in link.trouble)
            server.answer = in_pieces
            exchange_until(link, lambda: not link.trouble)
        assert link.ranges[12] == pytest.approx(0.51, abs=0.05)


def test_the_nomad_server_greets_refuses_nonsense_and_stays_on_loopback(rehearse):
    address = Address.parse(rehearse("nomad", backend="nomad://:0").address)
    assert address.host == "127.0.0.1"
    with (
        socket.create_connection((address.host, address.port), 10) as client,
        client.makefile("rb") as replies,
    ):
        assert replies.read(11).hex() == "0000ffffff000000000000"
        for nonsense in (b"hello", frame(Opcode.VELOCITIES, b"\x01"), frame(200)):
            client.sendall(nonsense)
            assert replies.read(6) == frame(Opcode.REFUSAL)


def test_a_file_is_no_serial_port_and_is_left_alone(rehearse):
    Path("notes").write_text("mine")
    with pytest.raises(RobotFault, match="can't connect to"):
        rehearse("nomad", backend=f"nomad://{Path('notes').resolve()}")
    assert Path("notes").read_text() == "mine"


def test_the_ros2_server_in_another_process(domain):
    pytest.importorskip("cyclonedds")
    backend = f"ros2?domain={domain}&scan=scan&bumper=hit&stamped=yes"
    command = [
        sys.executable,
        "-m",
        "sonargym",
        "serve",
        "--backend",
        backend,
        "--world",
        "B",
        "--out",
        "served",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            rehearsal = SimpleNamespace(robot=NOMAD, address=server.stdout.readline().split("'")[1])
            assert rehearsal.address.startswith("ros2://127.0.0.1?")
            with link_to(rehearsal) as link:
                exchange_until(
                    link, lambda: not link.trouble and math.isfinite(link.range_times.min())
                )
                assert link.ranges[[8, 12]] == pytest.approx([2.735, 0.51], rel=0.08)
                exchange_until(link, lambda: link.motion.heading > 0.3, (0.0, 0.7))
            with link_to(rehearsal, "&odom=pose&cmd_vel=go") as link:
                exchange_until(
                    link,
                    lambda: (
                        "/pose has no publisher of Odometry (there is /odom)"
                        in link.why_stale(None)
                    ),
                )
                assert "subscribes to /go" in link.trouble
        finally:
            server.terminate()
        assert "0 collisions" in server.stdout.read()
    assert (
        Path("served/track.csv")
        .read_text()
        .startswith("t,x,y,heading,speed\n0.000000,3.000000,0.775000,")
    )


def test_ros_variables_keep_discovery_on_loopback(monkeypatch):
    pytest.importorskip("cyclonedds")
    from sonargym.robots.hardware.ros2_node import ON_LOOPBACK, configuration

    monkeypatch.setenv("CYCLONEDDS_URI", "file:///mine.xml")
    assert ON_LOOPBACK in configuration(False)
    monkeypatch.delenv("ROS_LOCALHOST_ONLY")
    monkeypatch.delenv("ROS_AUTOMATIC_DISCOVERY_RANGE", raising=False)
    assert configuration(False).startswith(os.environ["CYCLONEDDS_URI"])
    assert ON_LOOPBACK in configuration(True)
