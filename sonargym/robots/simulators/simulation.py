"""What every simulator shares: the motors' response, odometry, and when each sensor fires."""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, inline_kernel, kernel
from sonargym.plane import Pose, between, clip, compose, direction, length, step_between, wrap
from sonargym.records import Records
from sonargym.rng import normal
from sonargym.robots.backend import Reading
from sonargym.robots.body import Body, Drive
from sonargym.robots.description import Robot
from sonargym.robots.drive import follow_command, motor_settings
from sonargym.robots.sensors.rays import Ray, trace
from sonargym.robots.sensors.sonar import Ring, build_ring, follow_up, launch, measure
from sonargym.robots.simulators.contact import share_before_movers, share_before_walls
from sonargym.worlds.walls import Walls


class Simulation(NamedTuple):
    """One simulated robot. Each thread needs its own."""

    drive: Drive
    ring: Ring
    body: Body
    commands: Floats  # (n, 2): the latest speeds (m/s) and turn rates (rad/s), oldest first
    ranges: Floats  # (sensors,): the latest readings (m)
    ages: Floats  # (sensors,): s since each was measured
    rays: Records[Ray]  # working memory for a ping


def build_simulation(robot: Robot) -> Simulation:
    """A simulated robot, which `place` then puts in a world.

    Args:
        robot: Its description.
    """
    drive = Drive.new(
        radius=robot.radius,
        period=robot.period,
        distance_error=robot.odometry.distance_error,
        turn_error=robot.odometry.turn_error,
        drift=math.radians(robot.odometry.drift_deg),
        **motor_settings(robot),
    )
    sensors = len(robot.sonar.sensors)
    return Simulation(
        drive=drive,
        ring=build_ring(robot),
        body=Body.new(),
        commands=np.zeros((int(robot.latency / robot.period) + 2, 2)),
        ranges=np.zeros(sensors),
        ages=np.zeros(sensors),
        rays=Ray.array(sensors * robot.sonar.rays),
    )


def read(simulation: Simulation) -> tuple[Reading, Pose]:
    """The robot's reading and its true pose, for Python.

    Args:
        simulation: After a reset or a step.
    """
    # Unpacking the body at once is several times quicker than reading its fields by name.
    x, y, heading, *counted, speed, bumper, time = simulation.body.item()[:9]
    ranges = simulation.ranges.copy()
    ages = simulation.ages.copy()
    return Reading(ranges, ages, Pose(*counted), speed, bumper, time), Pose(x, y, heading)


@kernel
def true_pose(body: Body) -> Pose:
    """Where the robot is, in the world's frame.

    Args:
        body: The robot's state.
    """
    return Pose(body.x, body.y, body.heading)


@kernel
def odometry(body: Body) -> Pose:
    """Where the robot believes that it is, in the frame that it started in.

    Args:
        body: The robot's state.
    """
    return Pose(body.odometry_x, body.odometry_y, body.odometry_heading)


@kernel
def place(simulation: Simulation, walls: Walls, pose: Pose, seed: int) -> None:
    """Begin an episode at rest, and fire every sensor.

    Args:
        simulation: The robot.
        walls: The world's.
        pose: Where it starts (m and rad).
        seed: Of all the episode's noise.
    """
    put_down(simulation, pose, seed)
    ping(simulation, walls, pose)


@kernel
def put_down(simulation: Simulation, pose: Pose, seed: int) -> None:
    """Begin an episode at rest, and draw the odometry's biases. No sensor fires.

    Args:
        simulation: The robot.
        pose: Where it starts (m and rad).
        seed: Of all the episode's noise.
    """
    drive = simulation.drive
    body = simulation.body
    body.x, body.y, body.heading = pose
    body.odometry_x = 0.0
    body.odometry_y = 0.0
    body.odometry_heading = 0.0
    body.speed = 0.0
    body.turn_rate = 0.0
    body.bumper = False
    body.time = 0.0
    body.steps = 0
    body.stream.random = np.uint64(seed)
    body.distance_bias = drive.distance_error * normal(body.stream)
    body.turn_bias = drive.turn_error * normal(body.stream)
    body.drift = drive.drift * normal(body.stream)
    simulation.commands[:] = 0.0


@inline_kernel
def respond(simulation: Simulation, speed: float, turn_rate: float) -> tuple[float, float]:
    """Pass a command to the motors; returns the coming period's distance (m) and turn (rad).

    Args:
        simulation: The robot.
        speed: Forwards (m/s); it is clipped to the robot's limits.
        turn_rate: To the left (rad/s); it is clipped to the robot's limits.
    """
    drive = simulation.drive
    body = simulation.body
    commands = simulation.commands
    for slot in range(len(commands) - 1):
        commands[slot, 0] = commands[slot + 1, 0]
        commands[slot, 1] = commands[slot + 1, 1]
    commands[-1, 0] = clip(speed, 0.0, drive.max_speed)
    commands[-1, 1] = clip(turn_rate, -drive.max_turn_rate, drive.max_turn_rate)

    # The oldest command holds for this share of the period, and the next one for the rest.
    share = drive.latency / drive.period - (len(commands) - 2)
    speed = commands[1, 0] + share * (commands[0, 0] - commands[1, 0])
    turn_rate = commands[1, 1] + share * (commands[0, 1] - commands[1, 1])
    distance, turn, body.speed, body.turn_rate = follow_command(
        drive, body.speed, body.turn_rate, speed, turn_rate, drive.period
    )
    return distance, turn


@inline_kernel
def free_share(simulation: Simulation, walls: Walls, distance: float, turn: float) -> float:
    """The share of an arc that the robot can drive before it touches anything; 1 if it is free.

    Args:
        simulation: The robot, at the arc's start.
        walls: The world's, with its movers.
        distance: The arc's length (m).
        turn: Its change of heading (rad).
    """
    drive = simulation.drive
    start = true_pose(simulation.body)
    share = share_before_walls(walls, drive.radius, start, distance, turn)
    if walls.grid.movers:
        time = simulation.body.time
        share = min(share, share_before_movers(walls, drive, start, time, distance, turn))
    return share


@inline_kernel
def arrive(simulation: Simulation, walls: Walls, pose: Pose, bumped: bool) -> None:
    """End a period, and fire the sensors that are due.

    Args:
        simulation: The robot.
        walls: The world's.
        pose: Where it has got to (m and rad).
        bumped: Whether it touched something on the way.
    """
    ping(simulation, walls, count_step(simulation, pose, bumped))


@inline_kernel
def count_step(simulation: Simulation, pose: Pose, bumped: bool) -> Pose:
    """Move the body, its clock and its odometry on by a period; returns the pose before.

    Args:
        simulation: The robot.
        pose: Where it has got to (m and rad).
        bumped: Whether it touched something on the way, which stops it.
    """
    body = simulation.body
    before = true_pose(body)
    step = step_between(before, pose)
    body.x = pose.x
    body.y = pose.y
    body.heading = wrap(pose.heading)

    stretch = 1.0 + body.distance_bias
    turn = step.heading * (1.0 + body.turn_bias) + body.drift * length(step.x, step.y)
    counted = compose(odometry(body), Pose(step.x * stretch, step.y * stretch, turn))
    body.odometry_x, body.odometry_y, body.odometry_heading = counted

    body.steps += 1
    body.time = body.steps * simulation.drive.period
    body.bumper = bumped
    if bumped:
        body.speed = 0.0
    return before


@inline_kernel
def ping(simulation: Simulation, walls: Walls, before: Pose) -> None:
    """Take the readings of the sensors that are due.

    Args:
        simulation: The robot, at the end of a period.
        walls: The world's.
        before: Its pose at the period's start (m and rad).
    """
    count = fire(simulation, before)
    while count:
        trace(walls, simulation.rays[:count], simulation.ring.packet)
        count = rebound(simulation, walls, count)
    listen(simulation)


@inline_kernel
def fire(simulation: Simulation, before: Pose) -> int:
    """Launch the rays of the sensors that are due; returns how many rays there are.

    Args:
        simulation: The robot, at the end of a period.
        before: Its pose at the period's start (m and rad), for sensors that fire in turn.
    """
    drive, ring, body, _, ranges, ages, rays = simulation
    ring_time = ring.spec.ring_time
    facing_now = direction(body.heading)
    count = 0
    for sensor in range(len(ranges)):
        pose = true_pose(body)
        facing = facing_now
        age = 0.0
        if ring_time > 0.0 and body.steps > 0:
            age = (body.time - ring_time * sensor / len(ranges) + 1e-9) % ring_time
            if age >= drive.period:
                ages[sensor] += drive.period
                ring.cones.is_firing[sensor] = False
                continue
            pose = between(pose, before, age / drive.period)
            facing = direction(pose.heading)
        ages[sensor] = age
        ranges[sensor] = ring.spec.max_range
        count = launch(ring, sensor, complex(pose.x, pose.y), facing, rays, count)
    return count


@inline_kernel
def rebound(simulation: Simulation, walls: Walls, count: int) -> int:
    """Take in traced rays; returns how many are to be traced next.

    Args:
        simulation: The robot, in the middle of a ping.
        walls: The world's.
        count: How many of `simulation.rays` have just been traced.
    """
    _, ring, body, _, ranges, ages, rays = simulation
    return follow_up(ring, walls, rays, count, body, ages, ranges)


@inline_kernel
def listen(simulation: Simulation) -> None:
    """Turn the echoes of the sensors that have just fired into readings.

    Args:
        simulation: The robot, with no rays left to trace.
    """
    ring = simulation.ring
    ranges = simulation.ranges
    for sensor in range(len(ranges)):
        if ring.cones.is_firing[sensor]:
            ranges[sensor] = measure(ring.spec, ranges[sensor], simulation.body.stream)
