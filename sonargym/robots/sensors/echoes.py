"""Where the sound went, for pictures."""

import cmath
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats
from sonargym.plane import Pose
from sonargym.records import Records
from sonargym.robots.body import Body
from sonargym.robots.description import Robot
from sonargym.robots.sensors.rays import Ray, trace, trace_movers
from sonargym.robots.sensors.sonar import STOP_SHORT, build_ring, follow_up, launch
from sonargym.worlds.world import World

Point = tuple[float, float]


class Echo(NamedTuple):
    """A sensor's shortest echoing path, without noise."""

    path: Floats  # shape (n, 2): two points, more for a ghost echo, or none
    length: float  # m; the sensor's max_range if nothing echoes
    is_from_reflector: bool  # a corner or a round thing


class Ping(NamedTuple):
    """One firing of every sensor."""

    echoes: list[Echo]  # one for each sensor
    legs: list[Floats]  # the rays' ends, shape (n, 2, 2): from the sensors, then after each bounce


def trace_ping(world: World, robot: Robot, pose: Pose, time: float = 0.0) -> Ping:
    """Fire every sensor, and keep the paths of the rays.

    Args:
        world: Where the robot is.
        robot: Whose sensors fire.
        pose: The robot's (m and rad).
        time: Seconds since the reset, which places the movers.
    """
    ring = build_ring(robot)
    ring.spec["edge_probability"] = 1.0
    body = Body.new(time=time)
    sensors = len(robot.sonar.sensors)
    ages = np.zeros(sensors)
    ranges = np.full(sensors, robot.sonar.max_range)
    batch = Ray.array(sensors * robot.sonar.rays)
    facing = cmath.rect(1.0, pose.heading)
    count = 0
    for sensor in range(sensors):
        count = launch(ring, sensor, complex(pose.x, pose.y), facing, batch, count)

    echoes = [Echo(np.zeros((0, 2)), robot.sonar.max_range, False)] * sensors
    path_to: defaultdict[Point, list[Point]] = defaultdict(list)  # each point where a ray bounces
    legs = []
    while count:
        rays = batch[:count]
        trace(world.walls, rays, ring.packet)
        trace_movers(world.walls, rays, time, ages)
        rays = rays.copy()
        count = follow_up(ring, world.walls, batch, count, body, ages, ranges)
        ends = _ends(rays)
        lengths = rays["travelled"] + rays["distance"] + STOP_SHORT * rays["is_aimed"]
        for ray, (start, end), length in zip(rays, ends.tolist(), lengths.tolist(), strict=True):
            path_to[tuple(end)] = [*path_to[tuple(start)], start]
            sensor = ray["sensor"]
            if length == ranges[sensor] < echoes[sensor].length:
                path = np.array([*path_to[tuple(end)], end])
                echoes[sensor] = Echo(path, length, bool(ray["is_aimed"]))
        if not rays["is_aimed"].any():
            legs.append(ends)
    return Ping(echoes, legs)


def _ends(rays: Records[Ray]) -> Floats:
    """Where traced rays begin and end; shape (n, 2, 2)."""
    starts = np.column_stack([rays["x"], rays["y"]])
    directions = np.column_stack([rays["ux"], rays["uy"]])
    return np.stack([starts, starts + rays["distance"][:, None] * directions], axis=1)
