"""The sonar ring: cones of rays that echo or bounce, and the corners and round things within them.

A ray echoes from a surface that it meets within the material's critical angle of the normal.
Otherwise it is mirrored and goes on. A reflector in a cone echoes if a ray that is aimed at it gets
there. A sensor reads its shortest echoing path.

`trace` finds where a batch of rays hits, and `follow_up` decides what each hit does and makes the
next batch, so another ray caster can stand in for the first.
"""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, kernel
from sonargym.plane import Pose, clip, length
from sonargym.records import Record, Records
from sonargym.rng import RandomStream, normal, uniform
from sonargym.robots.body import Body
from sonargym.robots.description import Robot
from sonargym.worlds.movers import disc_at
from sonargym.worlds.walls import Walls, cast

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
    cone_cosine: float  # of half a cone's width
    specular: bool  # a ray that meets a surface at a slant is mirrored
    bounces: int  # how often a ray may be mirrored
    next_reflector: int  # how far the ping in progress has got through the world's reflectors


class Beam(Record):
    """A ray as it leaves its sensor, in the robot's frame."""

    x: float  # m
    y: float  # m
    ux: float  # its direction, as a unit vector
    uy: float


class Cone(Beam):
    """A sensor's place and axis in the world's frame, when it last fired."""

    is_firing: bool  # it takes part in the ping in progress


class Ray(Beam):
    """A ray in flight, in the world's frame. Tracing it fills in the fields from `hit` on."""

    sensor: int  # that fired it
    travelled: float  # m before it was last mirrored
    reach: float  # m beyond which a hit can't matter
    bounces: int  # how many more times it may be mirrored
    is_aimed: bool  # a reflector lies at its reach
    hit: bool  # it meets a surface within its reach
    distance: float  # m to that surface, or else the reach
    normal_x: float  # the surface's unit normal
    normal_y: float
    echo_cosine: float  # of the surface's critical angle


class Ring(NamedTuple):
    """A robot's sensors."""

    spec: SonarSpec
    beams: Records[Beam]  # shape (sensors, rays)
    cones: Records[Cone]  # shape (sensors,)


def build_ring(robot: Robot) -> Ring:
    sonar = robot.sonar
    spread = np.linspace(-0.5, 0.5, sonar.rays) if sonar.rays > 1 else np.zeros(1)
    x, y, axis = robot.mounts.T[:, :, None]
    angles = axis + math.radians(sonar.cone_deg) * spread
    beams = Beam.array(angles.shape)
    beams["x"], beams["y"], beams["ux"], beams["uy"] = x, y, np.cos(angles), np.sin(angles)
    settings = sonar.model_dump(include=set(SonarSpec.dtype.names or ()))
    spec = SonarSpec.new(cone_cosine=math.cos(math.radians(sonar.cone_deg / 2)), **settings)
    return Ring(spec, beams, Cone.array(len(beams)))


@kernel
def launch(
    ring: Ring, first: int, last: int, pose: Pose, rays: Records[Ray], count: int, ranges: Floats
) -> int:
    """Add the rays of sensors `first` to `last - 1` to the `count` in flight; returns the new count."""
    cos, sin = math.cos(pose.heading), math.sin(pose.heading)
    ring.spec.next_reflector = 0
    for sensor in range(first, last):
        ranges[sensor] = ring.spec.max_range
        for index in range(ring.beams.shape[1]):
            beam, ray = ring.beams[sensor, index], rays[count]
            ray.x, ray.y = (
                pose.x + cos * beam.x - sin * beam.y,
                pose.y + sin * beam.x + cos * beam.y,
            )
            ray.ux, ray.uy = cos * beam.ux - sin * beam.uy, sin * beam.ux + cos * beam.uy
            ray.travelled, ray.reach, ray.sensor = 0.0, ring.spec.max_range, sensor
            ray.bounces = ring.spec.bounces
            ray.is_aimed = False
            count += 1
        _place_cone(ring.cones[sensor], rays[count - ring.beams.shape[1]], rays[count - 1])
    return count


@kernel
def _place_cone(cone: Cone, rightmost: Ray, leftmost: Ray) -> None:
    scale = 1.0 / length(rightmost.ux + leftmost.ux, rightmost.uy + leftmost.uy)
    cone.x = rightmost.x
    cone.y = rightmost.y
    cone.ux = scale * (rightmost.ux + leftmost.ux)
    cone.uy = scale * (rightmost.uy + leftmost.uy)
    cone.is_firing = True


@kernel
def trace(walls: Walls, rays: Records[Ray], count: int) -> None:
    """Find where each ray in flight first meets a wall."""
    for index in range(count):
        ray = rays[index]
        ray.distance, segment = cast(walls, ray.x, ray.y, ray.ux, ray.uy, ray.reach)
        ray.hit = segment >= 0
        if ray.hit:
            wall = walls.segments[segment]
            ray.normal_x, ray.normal_y, ray.echo_cosine = -wall.uy, wall.ux, wall.echo_cosine


@kernel
def follow_up(
    ring: Ring,
    walls: Walls,
    rays: Records[Ray],
    count: int,
    body: Body,
    ages: Floats,
    ranges: Floats,
) -> int:
    """Let the traced rays echo into `ranges`; returns how many are to be traced next, if any.

    Mirrored rays come first, and then those aimed at reflectors, in as many batches as it takes.
    `body` has the time and the random stream, and each sensor fired its age before that time.
    """
    if walls.grid.movers:
        trace_movers(walls, rays, count, body.time, ages)
    count = _reflect(ring.spec, rays, count, ranges)
    if count == 0 and ring.spec.specular:
        count = _aim(ring, walls, rays, body, ages, ranges)
    return count


@kernel
def trace_movers(walls: Walls, rays: Records[Ray], count: int, time: float, ages: Floats) -> None:
    """Cut traced rays short where they meet a disc. Each sensor fired its age before `time`."""
    for mover in range(walls.grid.movers):
        age, x, y, radius, echo_cosine = -1.0, 0.0, 0.0, 0.0, 0.0
        for index in range(count):
            ray = rays[index]
            if ages[ray.sensor] != age:
                age = ages[ray.sensor]
                x, y, radius, echo_cosine = disc_at(walls, mover, time - age)
            dx, dy = x - ray.x, y - ray.y
            along, aside = dx * ray.ux + dy * ray.uy, dx * ray.uy - dy * ray.ux
            if along > 0.0 and abs(aside) < radius:
                distance = max(along - math.sqrt(radius * radius - aside * aside), 0.0)
                if distance < ray.distance:
                    ray.distance, ray.hit, ray.echo_cosine = distance, True, echo_cosine
                    out_x, out_y = distance * ray.ux - dx, distance * ray.uy - dy
                    ray.normal_x, ray.normal_y = (
                        out_x / length(out_x, out_y),
                        out_y / length(out_x, out_y),
                    )


@kernel
def _reflect(spec: SonarSpec, rays: Records[Ray], count: int, ranges: Floats) -> int:
    """Let traced rays echo into `ranges` or bounce; returns how many could still shorten a range."""
    for index in range(count):
        ray = rays[index]
        if ray.is_aimed:
            if not ray.hit:
                ranges[ray.sensor] = min(ranges[ray.sensor], ray.reach + STOP_SHORT)
        elif ray.hit and (
            not spec.specular or -(ray.ux * ray.normal_x + ray.uy * ray.normal_y) >= ray.echo_cosine
        ):
            ranges[ray.sensor] = min(ranges[ray.sensor], ray.travelled + ray.distance)
    kept = 0
    for index in range(count):
        ray, mirrored = rays[index], rays[kept]
        travelled = ray.travelled + ray.distance
        if ray.hit and ray.bounces > 0 and travelled < ranges[ray.sensor]:
            twice_closing = 2.0 * (ray.ux * ray.normal_x + ray.uy * ray.normal_y)
            mirrored.x, mirrored.y = ray.x + ray.distance * ray.ux, ray.y + ray.distance * ray.uy
            mirrored.ux, mirrored.uy = (
                ray.ux - twice_closing * ray.normal_x,
                ray.uy - twice_closing * ray.normal_y,
            )
            mirrored.travelled, mirrored.reach = travelled, ranges[ray.sensor] - travelled
            mirrored.sensor = ray.sensor
            mirrored.bounces = ray.bounces - 1
            kept += 1
    return kept


@kernel
def _aim(
    ring: Ring, walls: Walls, rays: Records[Ray], body: Body, ages: Floats, ranges: Floats
) -> int:
    """Aim rays at the next reflectors, and then movers, that could shorten a range."""
    spec, cones, reflectors = ring.spec, ring.cones, walls.reflectors
    x, y, spread, longest = _extent(cones, ranges)
    across = spread + longest + walls.grid.widest
    index = max(spec.next_reflector, int(np.searchsorted(reflectors["x"], x - across)))
    count = 0
    while index < len(reflectors) + walls.grid.movers and count + len(cones) <= len(rays):
        if index >= len(reflectors):
            for sensor in range(len(cones)):
                disc = disc_at(walls, index - len(reflectors), body.time - ages[sensor])
                count += _aim_at(ring, sensor, *disc[:3], ranges[sensor], rays[count])
        elif reflectors[index].x > x + across:
            index = len(reflectors) - 1
        else:
            target = reflectors[index]
            limit = min(longest, spec.edge_range) if target.is_edge else longest
            if (target.x - x) ** 2 + (target.y - y) ** 2 < (spread + limit + target.radius) ** 2:
                for sensor in range(len(cones)):
                    within = min(limit, ranges[sensor])
                    if _aim_at(
                        ring, sensor, target.x, target.y, target.radius, within, rays[count]
                    ):
                        count += not target.is_edge or uniform(body.stream) < spec.edge_probability
        index += 1
    spec.next_reflector = index
    return count


@kernel
def _extent(cones: Records[Cone], ranges: Floats) -> tuple[float, float, float, float]:
    """The x, y and radius of a circle round the sensors that are firing, and their longest range."""
    left = bottom = math.inf
    right = top = longest = -math.inf
    for sensor in range(len(cones)):
        cone = cones[sensor]
        if cone.is_firing:
            left = min(left, cone.x)
            right = max(right, cone.x)
            bottom = min(bottom, cone.y)
            top = max(top, cone.y)
            longest = max(longest, ranges[sensor])
    return (left + right) / 2, (bottom + top) / 2, length(right - left, top - bottom) / 2, longest


@kernel
def _aim_at(
    ring: Ring, sensor: int, x: float, y: float, radius: float, within: float, ray: Ray
) -> bool:
    """Aim the ray at a circle's nearest point, if that is in the cone and `within` that range."""
    cone = ring.cones[sensor]
    dx = x - cone.x
    dy = y - cone.y
    ahead = dx * cone.ux + dy * cone.uy
    square = dx * dx + dy * dy
    is_in_cone = (ahead > 0.0) & (ahead * ahead >= square * ring.spec.cone_cosine**2)
    if not (is_in_cone & (square <= (within + radius) ** 2) & cone.is_firing):
        return False
    distance = math.sqrt(square)
    ray.x = cone.x
    ray.y = cone.y
    ray.ux = dx / distance
    ray.uy = dy / distance
    ray.reach = max(distance - radius - STOP_SHORT, 0.0)
    ray.travelled = 0.0
    ray.sensor = sensor
    ray.bounces = 0
    ray.is_aimed = True
    return True


@kernel
def measure(spec: SonarSpec, path: float, stream: RandomStream) -> float:
    """The reading for an echo's path length: noisy, rounded and clipped. No echo stays exact."""
    if path >= spec.max_range:
        return spec.max_range
    if spec.noise > 0.0:
        path *= 1.0 + spec.noise * normal(stream)
    if spec.resolution > 0.0:
        path = spec.resolution * math.floor(path / spec.resolution + 0.5)
    return clip(path, spec.min_range, spec.max_range)
