"""Where the sound went, for pictures."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats
from sonargym.plane import Pose
from sonargym.robots.body import Body
from sonargym.robots.description import Robot
from sonargym.robots.sensors.sonar import (
    STOP_SHORT,
    Ray,
    build_ring,
    follow_up,
    launch,
    trace,
    trace_movers,
)
from sonargym.worlds.world import World

Point = tuple[float, float]


class Echo(NamedTuple):
    """A sensor's shortest echoing path, without noise."""

    path: Floats  # shape (n, 2): two points, more for a ghost echo, or none
    length: float  # m; the sensor's max_range if nothing echoes
    is_from_reflector: bool  # a corner or a round thing


class Ping(NamedTuple):
    echoes: list[Echo]
    legs: list[
        Floats
    ]  # the ends of the rays, shape (n, 2, 2): from the sensors, then after each bounce


def trace_ping(world: World, robot: Robot, pose: Pose, time: float = 0.0) -> Ping:
    """Fire every sensor from that pose, `time` seconds after the reset."""
    ring = build_ring(robot)
    ring.spec["edge_probability"] = 1.0
    sensors = len(ring.beams)
    rays = Ray.array(ring.beams.size)
    ranges = np.zeros(sensors)
    count = launch(ring, 0, sensors, pose, rays, 0, ranges)
    echoes = [Echo(np.zeros((0, 2)), robot.sonar.max_range, False)] * sensors
    came_by: defaultdict[Point, list[Point]] = defaultdict(list)  # the path to where a ray bounces
    legs = []
    while count:
        trace(world.walls, rays, count)
        trace_movers(world.walls, rays, count, time, np.zeros(sensors))
        batch = rays[:count].copy()
        count = follow_up(
            ring, world.walls, rays, count, Body.new(time=time), np.zeros(sensors), ranges
        )
        starts = np.column_stack([batch["x"], batch["y"]])
        ends = starts + batch["distance"][:, None] * np.column_stack([batch["ux"], batch["uy"]])
        lengths = batch["travelled"] + batch["distance"] + STOP_SHORT * batch["is_aimed"]
        for ray, start, end, length in zip(
            batch, starts.tolist(), ends.tolist(), lengths, strict=True
        ):
            came_by[tuple(end)] = [*came_by[tuple(start)], start]
            if length == ranges[ray["sensor"]] < echoes[ray["sensor"]].length:
                path = np.array([*came_by[tuple(end)], end])
                echoes[ray["sensor"]] = Echo(path, float(length), bool(ray["is_aimed"]))
        if not batch["is_aimed"].any():
            legs.append(np.stack([starts, ends], axis=1))
    return Ping(echoes, legs)
