"""Faults of motion and sound robots under the guard, on a clock of the test's own."""

import cmath
import math
from collections import deque

import numpy as np
import pytest
import shapely

import sonargym
from sonargym.plane import Pose
from sonargym.robots.backend import Start
from sonargym.robots.hardware.guard import Guard
from sonargym.robots.hardware.link import Link, Motion
from sonargym.robots.simulators.kinematic import KinematicBackend
from sonargym.worlds.world import Shape, World

TICK = 0.025
NOMAD = sonargym.load_robot("nomad200")
ROBOTS = {"nomad": NOMAD, "pioneer": sonargym.load_robot("pioneer3dx")}
ROBOTS["slow ring"] = NOMAD.but(sonar={"ring_time": 0.64})
ROOM = World("room", Shape(shapely.box(-2.5, -2, 3, 2), "brick"))
CORRIDOR = World("corridor", Shape(shapely.box(-50, -0.6, 50, 0.6), "brick"))
ROUND = World("round", Shape(shapely.Point(0, 2).buffer(2.6, 64), "brick"))
BESIDE_WALL = World("beside", Shape(shapely.box(-4.5, -0.775, 4.5, 7), "brick"))
HALL = World("hall", Shape(shapely.box(-99, -99, 99, 99), "brick"))


class Base(Link):
    """A robot whose motors, wheels and odometry can each differ from its description."""

    def __init__(self, robot=NOMAD, world=HALL, **changes):
        super().__init__(robot)
        self.robot = robot
        self.world = world
        self.latency = robot.latency
        self.lag = robot.steering_lag
        self.acceleration = robot.max_acceleration
        self.steering = math.inf  # rad/s²
        self.speed_gain = self.turn_gain = 1.0  # of the wheels over the command
        self.grip = 1.0  # of the true motion over the wheels'
        self.turn_grip = 1.0  # of the true turn over the wheels'
        self.jitter = 0.0  # m; the standard deviation of the odometry's position
        self.least_speed = 0.0  # m/s that the motors need to start
        self.random = np.random.default_rng(0)
        self.drift = 0.0  # rad/m
        self.odometry_period = TICK
        vars(self).update(changes)
        self.time = self.speed = self.ramped = self.turn_rate = 0.0
        self.wheels = self.truth = Motion(0.0)
        self.commands = deque([(0.0, 0.0)] * round(self.latency / TICK))
        self.simulator = KinematicBackend(robot)
        self.moved_at = []
        self.guard = Guard(robot, self, lambda: self.time)

    def exchange(self, command):
        if command and any(command):
            self.moved_at.append(self.time)
        self.commands.append(command or (0.0, 0.0))
        speed, turn_rate = self.commands.popleft()
        self.time += TICK
        self.speed += np.clip(
            speed - self.speed, -self.acceleration * TICK, self.acceleration * TICK
        )
        self.ramped += np.clip(turn_rate - self.ramped, -self.steering * TICK, self.steering * TICK)
        self.turn_rate += (self.ramped - self.turn_rate) * min(TICK / (self.lag or TICK), 1)
        speed = self.speed_gain * self.speed * (self.speed >= self.least_speed)
        turn_rate = self.turn_gain * self.turn_rate + self.drift * speed
        self.wheels = self.wheels._replace(speed=speed, turn_rate=turn_rate).at(self.time)
        true_rates = {"speed": self.grip * speed, "turn_rate": self.turn_grip * turn_rate}
        self.truth = self.truth._replace(**true_rates).at(self.time)
        if self.time > self.motion.time + self.odometry_period - 1e-9:
            position = self.wheels.position + complex(*self.random.normal(0, self.jitter, 2))
            heading = cmath.phase(cmath.rect(1, self.wheels.heading))
            self.motion = self.wheels._replace(position=position, heading=heading)
        is_due = self.time >= self.range_times + max(self.ring_time, 0.1)
        if is_due.any():
            pose = Pose(self.truth.position.real, self.truth.position.imag, self.truth.heading)
            ranges = self.simulator.reset(Start(self.world, pose, round(self.time / TICK))).ranges
            self.ranges[is_due] = ranges[is_due]
            self.range_times[is_due] = self.time

    def why_stale(self, sensor):
        return f"silent {sensor}"

    def close(self):
        pass

    def drive(self, agent, seconds):
        """The fault, if there is one. `agent` maps the time and the speed to a command."""
        ends_at = self.time + seconds
        while self.time < ends_at:
            if self.time:
                self.guard.drive(*agent(self.time, self.motion.speed))
            while not (message := self.guard.tick()):
                pass
            if "fault" in message:
                return message["fault"]
        return ""


def onward(time, speed):
    return 0.3, 0.0


def gently(time, speed):
    """As the wall task commands: a little over the measured speed."""
    return speed + 0.08, 0.0


def weaving(period, speed=0.3, size=0.7):
    return lambda time, _: (speed, math.copysign(size, math.sin(math.tau * time / period)))


def at_random(seed):
    random = np.random.default_rng(seed)
    return lambda time, speed: (random.uniform(-0.2, 0.5), random.uniform(-0.8, 0.8))


@pytest.mark.parametrize("name", ROBOTS)
@pytest.mark.parametrize("sound_time", [0, 2])
@pytest.mark.parametrize(
    ("harm", "agent", "cause"),
    [
        ({"speed_gain": -1}, onward, "backwards when it is told"),
        ({"speed_gain": -1}, gently, "backwards when it is told"),
        ({"speed_gain": 0}, onward, "pushing against an obstacle"),
        ({"speed_gain": 0}, gently, "pushing against an obstacle"),
        ({"speed_gain": 0, "turn_gain": 0}, weaving(1.3), "pushing against an obstacle"),
        ({"turn_gain": -1}, lambda *_: (0.1, 0.15), "turns the other way"),
        ({"turn_gain": -1}, lambda *_: (0.0, -0.7), "turns the other way"),
        ({"grip": 0}, onward, "wheels slipping"),
        ({"grip": -1}, onward, "ranges show the robot moving backwards"),
    ],
)
def test_a_fault_stops_the_robot_within_two_seconds(name, sound_time, harm, agent, cause):
    base = Base(ROBOTS[name], ROOM)
    assert not base.drive(agent, sound_time)
    vars(base).update(harm)
    harmed_at = base.time
    assert cause in base.drive(agent, 5)
    assert base.moved_at[-1] - harmed_at < 2


@pytest.mark.parametrize("steering", [math.inf, math.radians(60)])
@pytest.mark.parametrize("agent", [weaving(1.3), weaving(4), *map(at_random, range(4))])
def test_a_reversed_turn_is_found_under_changing_commands(agent, steering):
    base = Base(turn_gain=-1, steering=steering, latency=0.1)
    assert "turns the other way" in base.drive(agent, 5)
    assert base.moved_at[-1] < 2


@pytest.mark.parametrize("name", ROBOTS)
@pytest.mark.parametrize(("grip", "cause"), [(0, "wheels slipping"), (-1, "moving backwards")])
def test_far_walls_show_a_fault_of_a_robot_beside_a_wall(name, grip, cause):
    base = Base(ROBOTS[name], BESIDE_WALL, grip=grip)
    assert cause in base.drive(lambda *_: (0.38, 0), 6)
    assert base.moved_at[-1] < (5.5 if name == "slow ring" else 2)


@pytest.mark.parametrize(
    ("harm", "speed", "cause"),
    [
        ({"grip": 0}, 0.08, "wheels slipping"),
        ({"speed_gain": 0}, 0.015, "doesn't move"),
        ({"speed_gain": -1}, 0.01, "backwards when"),
    ],
)
def test_a_fault_at_a_crawl_is_found_later(harm, speed, cause):
    assert cause in Base(world=ROOM, **harm).drive(lambda *_: (speed, 0), 5.5)


@pytest.mark.parametrize("name", ["nomad", "pioneer"])
@pytest.mark.parametrize("turn_rate", [-0.5, 0.5])
def test_motors_that_are_swapped_with_their_encoders(name, turn_rate):
    assert not Base(ROBOTS[name], BESIDE_WALL).drive(lambda *_: (0.1, turn_rate), 4)
    base = Base(ROBOTS[name], BESIDE_WALL, turn_grip=-1)
    assert "ranges show the robot turning" in base.drive(lambda *_: (0.1, turn_rate), 2)


def test_jitter_of_the_odometry_is_no_reversing():
    base = Base(NOMAD.but(radius=0.06), jitter=0.005, odometry_period=0.05)
    assert not base.drive(lambda time, _: (0.3 * (time % 3 < 1), 0), 15)


def test_a_robot_that_the_brake_holds_may_wait_though_its_motors_dont_start():
    assert not Base(world=ROOM, least_speed=0.03).drive(onward, 20)


@pytest.mark.parametrize("odometry_period", [0.1, 0.2])
def test_regular_inputs_may_be_slower_than_the_control_rate(odometry_period):
    base = Base(NOMAD.but(control_rate=20), odometry_period=odometry_period)
    assert not base.drive(onward, 3)
    assert np.diff(base.moved_at)[-60:] == pytest.approx(TICK)
    base.odometry_period = math.inf
    silent_at = base.time
    assert "silent" in base.drive(onward, 3)
    assert base.moved_at[-1] - silent_at <= 1.6 * odometry_period


def test_a_dry_run_is_no_stall():
    assert not Base(speed_gain=0, dry_run=True).drive(onward, 4)


@pytest.mark.parametrize("seed", range(24))
def test_a_sound_robot_raises_no_alarm_though_it_is_slower_than_its_file_says(seed):
    random = np.random.default_rng(seed)
    robot = NOMAD.but(latency=random.choice([0, 0.3, 1]), steering_lag=random.choice([0, 0.5, 3]))
    base = Base(
        robot,
        latency=robot.latency + random.uniform(0, 0.6),
        lag=robot.steering_lag + random.choice([0, random.uniform(0, 1)]),
        acceleration=random.choice([0.1, 0.76, 5]),
        steering=math.radians(random.choice([15, 30, 45, 60, 1e6])),
        speed_gain=random.uniform(0.6, 1.2),
        turn_gain=random.uniform(0.5, 1.5),
        drift=random.uniform(-0.15, 0.15),
        odometry_period=random.choice([0.025, 0.1, 0.2]),
    )
    agents = [
        at_random(seed),
        weaving(random.uniform(0.6, 3)),
        lambda *_: (0, 0),
        gently,
        weaving(7, 0),
    ]
    for index in random.permutation(len(agents)):
        assert not base.drive(agents[index], 5)


@pytest.mark.parametrize("specular", [True, False])
@pytest.mark.parametrize("name", ROBOTS)
@pytest.mark.parametrize(
    ("world", "turn_rate"),
    [(CORRIDOR, 0), (ROUND, 0.15), (ROOM, 0)],
    ids=["corridor", "round", "room"],
)
def test_ranges_that_stay_the_same_along_a_wall_are_no_slip(name, specular, world, turn_rate):
    base = Base(ROBOTS[name].but(sonar={"specular": specular, "max_range": 5}), world)
    assert not base.drive(lambda *_: (0.3, turn_rate), 12)
