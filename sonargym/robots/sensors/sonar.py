"""The sonar ring: cones of rays that echo or bounce, and the corners and round things within them.

A ray echoes from a surface that it meets within the material's critical angle of the normal.
Otherwise it is mirrored and goes on. A reflector in a cone echoes if a ray that is aimed at it gets
there. A sensor reads its shortest echoing path.

`rays.trace` finds where a batch of rays hits, and `follow_up` decides what each hit does and makes
the next batch, so another ray caster can stand in for the first.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from sonargym.compiled import Floats, Ints, Points, inline_kernel, kernel
from sonargym.plane import clip, length
from sonargym.records import Record, Records
from sonargym.rng import RandomStream, normal, uniform
from sonargym.robots.body import Body
from sonargym.robots.description import MAX_RAYS, MAX_SENSORS, Robot
from sonargym.robots.sensors.rays import Packet, Ray, trace_movers
from sonargym.worlds.movers import disc_at
from sonargym.worlds.reflectors import Reflector
from sonargym.worlds.walls import Walls

STOP_SHORT = 1e-4  # m; an aimed ray ends this far before its reflector, so as not to hit it


class SonarSpec(Record):
    """The settings of `description.Sonar`, for kernels."""

    min_range: float  # m
    max_range: float  # m
    noise: float  # standard deviation, as a share of the range
    resolution: float  # m
    ring_time: float  # s to fire every sensor in turn; 0 fires all at once
    edge_range: float  # m within which a convex corner echoes
    edge_probability: float  # that a convex corner echoes, on each ping
    specular: bool  # a ray that meets a surface at a slant is mirrored
    bounces: int  # how often a ray may be mirrored
    rays: int  # in each cone
    cone_cosine: float  # of half a cone's width
    fan: Annotated[Points, MAX_RAYS]  # the rays' directions in a cone whose axis is 1 + 0j
    mounts: Annotated[Points, MAX_SENSORS]  # m; each sensor's place in the robot's frame
    bearings: Annotated[Points, MAX_SENSORS]  # each sensor's direction in the robot's frame


class Cones(Record):
    """Each sensor's place and axis in the world when it last fired, as arrays that vectorise."""

    x: Annotated[Floats, MAX_SENSORS]  # m
    y: Annotated[Floats, MAX_SENSORS]  # m
    ux: Annotated[Floats, MAX_SENSORS]  # the axis, as a unit vector
    uy: Annotated[Floats, MAX_SENSORS]
    is_firing: Annotated[Ints, MAX_SENSORS]  # 1 if it is in this ping; Numba has no nested bools
    next_reflector: int  # how far the ping has got through the reflectors, and then the movers


class Ring(NamedTuple):
    """A robot's sensors."""

    spec: SonarSpec
    cones: Cones
    packet: Packet


def build_ring(robot: Robot) -> Ring:
    """Sensors that have not fired yet.

    Args:
        robot: Whose sensors they are.
    """
    sonar = robot.sonar
    width = math.radians(sonar.cone_deg)
    settings = sonar.model_dump(include=set(SonarSpec.__annotations__))
    spec = SonarSpec.new(cone_cosine=math.cos(width / 2), **settings)
    shares = np.linspace(-0.5, 0.5, sonar.rays) if sonar.rays > 1 else np.zeros(1)
    spec["fan"][: sonar.rays] = np.exp(1j * width * shares)
    x, y, angle = robot.mounts.T
    spec["mounts"][: len(x)] = x + 1j * y
    spec["bearings"][: len(x)] = np.exp(1j * angle)
    return Ring(spec, Cones.new(), Packet.new())


@inline_kernel
def launch(
    ring: Ring, sensor: int, at: complex, facing: complex, rays: Records[Ray], count: int
) -> int:
    """Fire one sensor; returns how many rays are then in flight.

    Args:
        ring: The robot's sensors.
        sensor: Its index.
        at: Where the robot is (m).
        facing: The robot's heading, as a unit vector.
        rays: The sensor's are added to them.
        count: How many of them are in flight so far.
    """
    spec, cones, _ = ring
    origin = at + facing * spec.mounts[sensor]
    axis = facing * spec.bearings[sensor]
    cones.x[sensor] = origin.real
    cones.y[sensor] = origin.imag
    cones.ux[sensor] = axis.real
    cones.uy[sensor] = axis.imag
    cones.is_firing[sensor] = True
    cones.next_reflector = 0
    for index in range(spec.rays):
        direction = axis * spec.fan[index]
        ray = rays[count + index]
        ray.x = origin.real
        ray.y = origin.imag
        ray.ux = direction.real
        ray.uy = direction.imag
        ray.reach = spec.max_range
        ray.travelled = 0.0
        ray.sensor = sensor
        ray.bounces = spec.bounces
        ray.is_aimed = False
    return count + spec.rays


@inline_kernel
def follow_up(
    ring: Ring,
    walls: Walls,
    rays: Records[Ray],
    count: int,
    body: Body,
    ages: Floats,
    ranges: Floats,
) -> int:
    """Let traced rays echo, and replace them with the next batch; returns its size, or 0 if done.

    Mirrored rays come first, and then those aimed at reflectors, in as many batches as it takes.

    Args:
        ring: The robot's sensors.
        walls: The world's.
        rays: With room for all the rays of the ring.
        count: How many of them have just been traced.
        body: For the time and the random stream.
        ages: How long (s) before that time each sensor fired; shape (sensors,).
        ranges: Each sensor's shortest echo so far (m), which is lowered; shape (sensors,).
    """
    traced = rays[:count]
    if walls.grid.movers:
        trace_movers(walls, traced, body.time, ages)
    _echo(ring.spec, traced, ranges)
    if not ring.spec.specular:
        return 0
    return _mirror(traced, ranges) or _aim(ring, walls, rays, body, ages, ranges)


@inline_kernel
def _echo(spec: SonarSpec, rays: Records[Ray], ranges: Floats) -> None:
    """Shorten the ranges by the rays that echo."""
    for ray in rays:
        if ray.is_aimed:
            echoes = not ray.hit
            path = ray.reach + STOP_SHORT
        else:
            is_head_on = -(ray.ux * ray.normal_x + ray.uy * ray.normal_y) >= ray.echo_cosine
            echoes = ray.hit & (is_head_on | (not spec.specular))
            path = ray.travelled + ray.distance
        ranges[ray.sensor] = min(ranges[ray.sensor], path if echoes else math.inf)


@kernel
def _mirror(rays: Records[Ray], ranges: Floats) -> int:
    """Keep, mirrored, the rays that could still shorten a range; returns how many there are."""
    kept = 0
    for ray in rays:
        travelled = ray.travelled + ray.distance
        if ray.hit & (ray.bounces > 0) & (travelled < ranges[ray.sensor]):
            twice_closing = 2.0 * (ray.ux * ray.normal_x + ray.uy * ray.normal_y)
            mirrored = rays[kept]
            mirrored.x = ray.x + ray.distance * ray.ux
            mirrored.y = ray.y + ray.distance * ray.uy
            mirrored.ux = ray.ux - twice_closing * ray.normal_x
            mirrored.uy = ray.uy - twice_closing * ray.normal_y
            mirrored.reach = ranges[ray.sensor] - travelled
            mirrored.travelled = travelled
            mirrored.sensor = ray.sensor
            mirrored.bounces = ray.bounces - 1
            kept += 1
    return kept


@kernel
def _aim(
    ring: Ring, walls: Walls, rays: Records[Ray], body: Body, ages: Floats, ranges: Floats
) -> int:
    """Aim rays at the next reflectors, and then movers, that could shorten a range."""
    spec, cones, _ = ring
    reflectors = walls.reflectors
    sensors = len(ranges)
    x, y, spread, longest = _extent(cones, ranges)
    across = spread + longest + walls.grid.widest
    index = max(cones.next_reflector, int(np.searchsorted(reflectors["x"], x - across)))
    count = 0
    while index < len(reflectors) + walls.grid.movers and count + sensors <= len(rays):
        if index >= len(reflectors):
            for sensor in range(sensors):
                time = body.time - ages[sensor]
                disc_x, disc_y, radius, _ = disc_at(walls, index - len(reflectors), time)
                if _is_in_cone(ring, sensor, disc_x, disc_y, ranges[sensor] + radius):
                    _aim_at(cones, sensor, disc_x, disc_y, radius, rays[count])
                    count += 1
        elif reflectors[index].x > x + across:
            index = len(reflectors) - 1  # they are in the order of x, so the rest are too far
        else:
            target = reflectors[index]
            limit = min(longest, spec.edge_range) if target.is_edge else longest
            if (target.x - x) ** 2 + (target.y - y) ** 2 < (spread + limit + target.radius) ** 2:
                count += _aim_at_reflector(ring, target, limit, ranges, body.stream, rays[count:])
        index += 1
    cones.next_reflector = index
    return count


@inline_kernel
def _aim_at_reflector(
    ring: Ring,
    target: Reflector,
    limit: float,
    ranges: Floats,
    stream: RandomStream,
    rays: Records[Ray],
) -> int:
    """Aim a ray from each sensor that may hear a reflector within `limit` (m); returns how many."""
    hearers = 0
    for sensor in range(len(ranges)):  # counting vectorises, and mostly finds none
        within = min(limit, ranges[sensor]) + target.radius
        hearers += _is_in_cone(ring, sensor, target.x, target.y, within)
    if hearers == 0:
        return 0
    count = 0
    for sensor in range(len(ranges)):
        within = min(limit, ranges[sensor]) + target.radius
        if not _is_in_cone(ring, sensor, target.x, target.y, within):
            continue
        if not target.is_edge or uniform(stream) < ring.spec.edge_probability:
            _aim_at(ring.cones, sensor, target.x, target.y, target.radius, rays[count])
            count += 1
    return count


@kernel
def _extent(cones: Cones, ranges: Floats) -> tuple[float, float, float, float]:
    """The x, y and radius of a circle round the firing sensors, and their longest range."""
    left = math.inf
    bottom = math.inf
    right = -math.inf
    top = -math.inf
    longest = 0.0
    for sensor in range(len(ranges)):
        if cones.is_firing[sensor]:
            left = min(left, cones.x[sensor])
            right = max(right, cones.x[sensor])
            bottom = min(bottom, cones.y[sensor])
            top = max(top, cones.y[sensor])
            longest = max(longest, ranges[sensor])
    return (left + right) / 2, (bottom + top) / 2, length(right - left, top - bottom) / 2, longest


@inline_kernel
def _is_in_cone(ring: Ring, sensor: int, x: float, y: float, within: float) -> bool:
    """Whether a point is in the cone of a firing sensor, and `within` that many metres of it."""
    spec, cones, _ = ring
    dx = x - cones.x[sensor]
    dy = y - cones.y[sensor]
    ahead = dx * cones.ux[sensor] + dy * cones.uy[sensor]
    square = dx * dx + dy * dy
    is_near_axis = (ahead > 0.0) & (ahead * ahead >= square * spec.cone_cosine**2)
    return is_near_axis & (square <= within * within) & (cones.is_firing[sensor] > 0)


@kernel
def _aim_at(cones: Cones, sensor: int, x: float, y: float, radius: float, ray: Ray) -> None:
    """Aim a ray from a sensor at a circle's nearest point."""
    ray.x = cones.x[sensor]
    ray.y = cones.y[sensor]
    distance = length(x - ray.x, y - ray.y)
    ray.ux = (x - ray.x) / distance
    ray.uy = (y - ray.y) / distance
    ray.reach = max(distance - radius - STOP_SHORT, 0.0)
    ray.travelled = 0.0
    ray.sensor = sensor
    ray.bounces = 0
    ray.is_aimed = True


@inline_kernel
def measure(spec: SonarSpec, path: float, stream: RandomStream) -> float:
    """The reading (m) for an echo: noisy, rounded and clipped. No echo stays exact.

    Args:
        spec: The sonar's settings.
        path: The echo's true length (m), or `max_range` for none.
        stream: For the noise.
    """
    if spec.noise > 0.0 and path < spec.max_range:
        reading = path * (1.0 + spec.noise * normal(stream))
    else:
        reading = path
    if spec.resolution > 0.0 and path < spec.max_range:
        reading = spec.resolution * math.floor(reading / spec.resolution + 0.5)
    return clip(reading, spec.min_range, spec.max_range)
