"""What every simulator shares: the motors' response, odometry, and when each sensor fires."""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, kernel
from sonargym.plane import Pose, between, clip, compose, length, step_between, wrap
from sonargym.records import Records
from sonargym.rng import normal
from sonargym.robots.backend import Reading
from sonargym.robots.body import Body, Drive
from sonargym.robots.description import Robot
from sonargym.robots.drive import follow_command, motor_settings
from sonargym.robots.sensors.sonar import Ray, Ring, build_ring, follow_up, launch, measure, trace
from sonargym.robots.simulators.contact import share_before_movers, share_before_walls
from sonargym.worlds.walls import Walls


class Simulation(NamedTuple):
    """One simulated robot: its fixed `drive` and `ring`, and its state."""

    drive: Drive
    ring: Ring
    body: Body
    commands: Floats  # the latest speeds and turn rates, shape (n, 2), indexed by step modulo n
    ranges: Floats
    ages: Floats
    rays: Records[Ray]


def build_simulation(robot: Robot) -> Simulation:
    drive = Drive.new(
        **motor_settings(robot),
        radius=robot.radius,
        period=robot.period,
        distance_error=robot.odometry.distance_error,
        turn_error=robot.odometry.turn_error,
        drift=math.radians(robot.odometry.drift_deg),
    )
    ring = build_ring(robot)
    commands = np.zeros((int(robot.latency / robot.period) + 2, 2))
    sensors = len(ring.beams)
    rays = Ray.array(ring.beams.size)
    return Simulation(drive, ring, Body.new(), commands, np.zeros(sensors), np.zeros(sensors), rays)


def read(simulation: Simulation) -> tuple[Reading, Pose]:
    """The robot's reading and its true pose, for Python."""
    _, x, y, heading, *odometry, speed, bumper, time = simulation.body.item()[:10]
    ranges = simulation.ranges.copy()
    ages = simulation.ages.copy()
    return Reading(ranges, ages, Pose(*odometry), speed, bumper, time), Pose(x, y, heading)


@kernel
def true_pose(body: Body) -> Pose:
    return Pose(body.x, body.y, body.heading)


@kernel
def odometry(body: Body) -> Pose:
    return Pose(body.odometry_x, body.odometry_y, body.odometry_heading)


@kernel
def place(simulation: Simulation, walls: Walls, pose: Pose, seed: int) -> None:
    """Put the robot down, and fire every sensor."""
    put_down(simulation, pose, seed)
    _ping(simulation, walls, pose)


@kernel
def put_down(simulation: Simulation, pose: Pose, seed: int) -> None:
    """Begin at rest, and draw the odometry's biases."""
    drive, body = simulation.drive, simulation.body
    body.stream.random = np.uint64(seed)
    body.x, body.y, body.heading = pose
    body.speed = body.turn_rate = body.time = body.odometry_x = body.odometry_y = (
        body.odometry_heading
    ) = 0.0
    body.steps = 0
    body.bumper = False
    body.distance_bias = drive.distance_error * normal(body.stream)
    body.turn_bias = drive.turn_error * normal(body.stream)
    body.drift = drive.drift * normal(body.stream)
    for slot in range(len(simulation.commands)):
        simulation.commands[slot, 0] = simulation.commands[slot, 1] = 0.0


@kernel
def respond(simulation: Simulation, speed: float, turn_rate: float) -> tuple[float, float]:
    """Pass a command to the motors; returns the distance and the turn of the coming period."""
    drive, body, commands = simulation.drive, simulation.body, simulation.commands
    slots = len(commands)
    commands[body.steps % slots, 0] = clip(speed, 0.0, drive.max_speed)
    commands[body.steps % slots, 1] = clip(turn_rate, -drive.max_turn_rate, drive.max_turn_rate)
    newer, older = (body.steps + 2) % slots, (body.steps + 1) % slots
    late = drive.latency / drive.period - (
        slots - 2
    )  # the share of the period under the older command
    speed = commands[newer, 0] + late * (commands[older, 0] - commands[newer, 0])
    turn_rate = commands[newer, 1] + late * (commands[older, 1] - commands[newer, 1])

    distance, turn, body.speed, body.turn_rate = follow_command(
        drive, body.speed, body.turn_rate, speed, turn_rate, drive.period
    )
    return distance, turn


@kernel
def free_share(simulation: Simulation, walls: Walls, distance: float, turn: float) -> float:
    """The share of an arc that the robot can drive before it touches a wall or a mover; 1 if it touches none."""
    drive, start = simulation.drive, true_pose(simulation.body)
    share = share_before_walls(walls, drive.radius, start, distance, turn)
    return min(
        share, share_before_movers(walls, drive, start, simulation.body.time, distance, turn)
    )


@kernel
def arrive(simulation: Simulation, walls: Walls, pose: Pose, bumped: bool) -> None:
    """End a period at `pose`, and fire the sensors that are due."""
    _ping(simulation, walls, count_step(simulation, pose, bumped))


@kernel
def count_step(simulation: Simulation, pose: Pose, bumped: bool) -> Pose:
    """Move the body and its clock on, and the odometry with its biases; returns the pose before."""
    body = simulation.body
    before = true_pose(body)
    step = step_between(before, pose)
    stretch = 1.0 + body.distance_bias
    turn = step.heading * (1.0 + body.turn_bias) + body.drift * length(step.x, step.y)
    counted = compose(odometry(body), Pose(step.x * stretch, step.y * stretch, turn))
    body.odometry_x, body.odometry_y, body.odometry_heading = counted
    body.x, body.y, body.heading = pose.x, pose.y, wrap(pose.heading)
    body.steps += 1
    body.time = body.steps * simulation.drive.period
    body.bumper = bumped
    if bumped:
        body.speed = 0.0
    return before


@kernel
def fire(simulation: Simulation, before: Pose) -> int:
    """Launch the rays of the sensors that fired since the pose `before`; returns how many there are."""
    ring, body, period = simulation.ring, simulation.body, simulation.drive.period
    ranges, ages, sensors = simulation.ranges, simulation.ages, len(simulation.ranges)
    if ring.spec.ring_time == 0.0 or body.steps == 0:
        for sensor in range(sensors):
            ages[sensor] = 0.0
        return launch(ring, 0, sensors, true_pose(body), simulation.rays, 0, ranges)
    count = 0
    for sensor in range(sensors):
        age = (body.time - ring.spec.ring_time * sensor / sensors + 1e-9) % ring.spec.ring_time
        ages[sensor] = age if age < period else ages[sensor] + period
        ring.cones[sensor].is_firing = False
        if age < period:
            pose = between(true_pose(body), before, age / period)
            count = launch(ring, sensor, sensor + 1, pose, simulation.rays, count, ranges)
    return count


@kernel
def rebound(simulation: Simulation, walls: Walls, count: int) -> int:
    """Take in the traced rays; returns how many are to be traced next."""
    _, ring, body, _, ranges, ages, rays = simulation
    return follow_up(ring, walls, rays, count, body, ages, ranges)


@kernel
def listen(simulation: Simulation) -> None:
    """Turn the echoes of the sensors that have just fired into readings."""
    for sensor in range(len(simulation.ranges)):
        if simulation.ring.cones[sensor].is_firing:
            simulation.ranges[sensor] = measure(
                simulation.ring.spec, simulation.ranges[sensor], simulation.body.stream
            )


@kernel
def _ping(simulation: Simulation, walls: Walls, before: Pose) -> None:
    count = fire(simulation, before)
    while count:
        trace(walls, simulation.rays, count)
        count = rebound(simulation, walls, count)
    listen(simulation)
