"""The guard on a clock of the test's own, so that every time is exact."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import shapely

import sonargym
from sonargym.plane import Pose
from sonargym.robots.backend import Start
from sonargym.robots.hardware.guard import Guard
from sonargym.robots.hardware.link import LaserHits, Link, Motion
from sonargym.robots.hardware.nomad_frames import INCH
from sonargym.robots.hardware.nomad_ring import RingClock
from sonargym.robots.hardware.scans import ScanReader
from sonargym.robots.simulators.kinematic import KinematicBackend
from sonargym.worlds.world import Shape, World

TICK = 0.025
NOMAD = sonargym.load_robot("nomad200")


class Bench(Link):
    """A simulated robot whose inputs can be cut, and its guard."""

    def __init__(self, robot=NOMAD, heading=0.0, wall=20.0, material="plaster"):
        super().__init__(robot)
        self.simulator = KinematicBackend(robot.but(control_rate=1 / TICK))
        room = World("room", Shape(shapely.box(-20, -20, wall, 20), material))
        self.reading = self.simulator.reset(Start(room, Pose(0.0, 0.0, heading), 0))
        self.heard, self.hears_odometry, self.sent = np.ones(len(self.ranges), bool), True, []
        self.guard = Guard(robot, self, lambda: self.reading.time)

    def exchange(self, command):
        self.sent.append((self.reading.time, command))
        reading = self.reading = self.simulator.step(*command or (0, 0))
        self.bumper |= reading.bumper
        self.ranges[self.heard] = reading.ranges[self.heard]
        self.range_times[self.heard] = (reading.time - reading.ages)[self.heard]
        if self.hears_odometry:
            x, y, heading = reading.odometry
            self.motion = Motion(
                reading.time, complex(x, y), heading, reading.speed, (command or (0, 0))[1]
            )

    def why_stale(self, sensor):
        return f"silent {sensor}"

    def close(self):
        pass

    def answer(self):
        while not (message := self.guard.tick()):
            pass
        return message

    def drive(self, periods, speed=0.3, turn_rate=0.0):
        for _ in range(periods):
            self.guard.drive(speed, turn_rate)
            if "fault" in (message := self.answer()):
                break
        return message

    def idle(self, seconds):
        assert not any(self.guard.tick() for _ in range(round(seconds / TICK)))

    @property
    def stopped_at(self):
        return max(time for time, command in self.sent if command) + TICK


@pytest.fixture
def moving():
    bench = Bench()
    bench.answer()
    bench.drive(4)
    return bench


def test_periods_follow_the_clock_and_commands_keep_to_the_limits(moving):
    before = moving.drive(1)["time"]
    assert moving.drive(30, 5.0, -9.0)["time"] - before == pytest.approx(10, abs=TICK + 1e-9)
    assert moving.sent[-1][1] == (0.38, -NOMAD.max_turn_rate)
    assert moving.drive(3, -1.0)["speed"] == 0


def test_nothing_moves_until_every_input_is_fresh():
    bench = Bench()
    bench.heard[7] = False
    bench.idle(5)
    assert bench.answer() == {"fault": "the robot is not ready: silent 7"}
    assert "fault" in bench.drive(1)
    bench.heard[7] = True
    bench.guard.begin()
    assert "ranges" in bench.answer()
    assert not any(command for _, command in bench.sent)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda bench: bench.heard.put(3, False), "silent 3"),
        (lambda bench: setattr(bench, "hears_odometry", False), "silent None"),
        (lambda bench: setattr(bench, "trouble", "a corrupt frame"), "a corrupt frame"),
        (
            lambda bench: setattr(bench, "motion", bench.motion._replace(position=9j)),
            "odometry jumped",
        ),
    ],
)
def test_a_bad_input_stops_the_robot_within_two_periods(moving, harm, cause):
    harm(moving)
    harmed_at = moving.reading.time
    assert cause in moving.drive(10)["fault"]
    assert moving.stopped_at - harmed_at < 2 * NOMAD.period
    assert moving.sent[-1][1] is None


def test_a_hung_agent_is_stopped_within_two_periods_of_its_last_command_and_for_good(moving):
    commanded_at = moving.reading.time
    moving.drive(1)
    moving.idle(1.1)
    assert "agent hangs" in moving.drive(1)["fault"]
    assert moving.stopped_at - commanded_at < 2 * NOMAD.period


def test_a_hiccup_stops_the_robot_only_for_as_long_as_it_lasts(moving, caplog):
    moving.idle(0.5)
    assert moving.sent[-1][1] is None
    assert "in time" in moving.drive(1)["note"]
    assert "in time" in caplog.text
    assert moving.drive(2)["speed"] == pytest.approx(0.3)


def test_a_nan_is_never_sent(moving):
    assert "NaN" in moving.drive(1, math.nan)["fault"]
    assert {command for _, command in moving.sent} == {None, (0.3, 0.0)}


def test_a_bump_holds_the_robot_even_once_the_bumper_is_free(moving):
    moving.bumper, bumped_at = True, moving.reading.time
    moving.idle(TICK)
    moving.bumper = False
    assert moving.drive(3)["bumper"]
    assert moving.stopped_at - bumped_at < 2 * TICK


@pytest.mark.parametrize("heading", [0, 20, 45, -60])
@pytest.mark.parametrize(
    "robot",
    [NOMAD.but(sonar={"ring_time": 0.64}), "pioneer3dx", "seeker"],
    ids=lambda r: str(r)[:14],
)
def test_an_agent_that_charges_at_a_wall_is_braked_short_of_it(robot, heading):
    robot = sonargym.load_robot(robot)
    bench = Bench(robot, math.radians(heading), wall=1.0)
    bench.answer()
    message = bench.drive(45, robot.max_speed)
    assert not message["bumper"]
    assert "braking" in message["note"]
    assert 0 < 1.0 - bench.simulator.pose.x - robot.radius < 0.2


def scan_of_a_post(bench, post, blind_value, range_min):
    """What a scanner at the robot's centre sees of a post 4 cm thick, with no wall in range."""
    seen = (post - bench.motion.position) * np.exp(
        -1j * (bench.motion.heading + np.radians(np.arange(360)))
    )
    inside = np.sqrt(np.maximum(0.02**2 - seen.imag**2, 0))
    lengths = np.where((inside > 0) & (seen.real > 0), seen.real - inside, math.inf)
    lengths[lengths < range_min] = blind_value
    return SimpleNamespace(
        ranges=lengths,
        angle_min=0,
        angle_increment=math.radians(1),
        range_min=range_min,
        range_max=8,
    )


@pytest.mark.parametrize("blind_value", [0, math.nan, -math.inf, 0.01, 0.4, math.inf])
@pytest.mark.parametrize(
    ("post", "range_min"), [(1.5 + 0.15j, 0.1), (1.5 + 0.15j, 0.6), (1.5, 0.6)]
)
def test_a_thin_post_stops_the_robot_between_cones_and_within_range_min(
    post, range_min, blind_value
):
    robot = NOMAD.but(sonar={"sensors": [0, 90, -90], "cone_deg": 5}, ros2={"no_echo": [0, "nan"]})
    bench = Bench(robot)
    reader = ScanReader(robot)
    exchange = bench.exchange

    def exchange_with_scan(command):
        exchange(command)
        if len(bench.sent) % 4 == 1:
            bench.scanned = reader.read(
                scan_of_a_post(bench, post, blind_value, range_min), bench.motion
            )
            bench.scan = LaserHits(bench.motion.time, reader.points)
        bench.ranges[:] = bench.scanned

    bench.exchange = exchange_with_scan
    bench.answer()
    assert "braking" in bench.drive(30, 0.38)["note"]
    assert 0.02 < abs(post - bench.motion.position) - robot.radius < 0.4


def test_readings_that_may_be_an_obstacle_keep_the_robot_from_starting():
    bench = Bench()
    bench.ambiguity = "set no_echo"
    assert bench.answer() == {"fault": "the robot is not ready: set no_echo"}


def test_a_wall_alongside_is_no_reason_to_brake():
    bench = Bench(heading=math.pi / 2, wall=NOMAD.radius + 0.25, material="brick")
    bench.answer()
    bench.drive(15, 0.38)
    assert {command for _, command in bench.sent} == {None, (0.38, 0.0)}


def test_a_nomads_ranges_are_dated_by_their_changes():
    bench, ring, errors = (
        Bench(NOMAD.but(sonar={"ring_time": 0.64}), wall=3.0),
        RingClock(NOMAD),
        [],
    )
    assert ring.ring_time == pytest.approx(0.64)
    for _ in range(240):
        bench.exchange((0.3, 0.1))
        ring.update(np.rint(bench.ranges / INCH), bench.reading.time, bench.motion.position)
        errors.append((ring.times - bench.range_times)[bench.ranges < 6])
    errors = np.concatenate(errors[80:])
    assert np.mean(abs(errors) < 0.05) > 0.9
    assert errors.max() < 0.2  # an old range is never passed off as new


def test_a_ring_that_has_stopped_firing_goes_stale_as_the_robot_moves():
    ring, inches = RingClock(NOMAD), np.full(16, 80)
    for time in np.arange(0, 5, TICK):
        ring.update(inches, time, 0j)
    assert ring.times.min() > 4
    for time in np.arange(5, 10, TICK):
        ring.update(inches, time, complex(0.38 * (time - 5)))
    assert ring.times.max() < 6
