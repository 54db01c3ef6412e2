"""Ray casting: where each ray of a batch first meets a wall or a mover.

Rays are traced in packets. Each wall within a packet's reach is tested against all its rays in a
loop that vectorises. Where there are too many such walls, each ray walks through the grid instead.
"""

import math
from typing import Annotated

from sonargym.compiled import Floats, Ints, inline_kernel, kernel
from sonargym.plane import length
from sonargym.records import Record, Records
from sonargym.worlds.movers import disc_at
from sonargym.worlds.walls import Grid, Walls, Window, cast, crossing, row_span, window_over

PACKET_SIZE = 16  # rays; few enough to point much the same way, and so to reach few walls
LANES = 8  # numbers in the widest vector register
MAX_PACKET_WALLS = 200  # with more walls within reach, walking through the grid is quicker


class Ray(Record):
    """A ray in flight, in the world's frame. Tracing it fills in the fields from `hit` on."""

    x: float  # m; where it begins
    y: float  # m
    ux: float  # its direction, as a unit vector
    uy: float
    reach: float  # m beyond which a hit can't matter
    travelled: float  # m before it was last mirrored
    sensor: int  # that fired it
    bounces: int  # how many more times it may be mirrored
    is_aimed: bool  # a reflector lies at its reach
    hit: bool  # it meets a surface within its reach
    distance: float  # m to that surface, or else the reach
    normal_x: float  # the surface's unit normal
    normal_y: float
    echo_cosine: float  # of the surface's critical angle


class Packet(Record):
    """Working memory for `trace`: rays with an array for each field, which loops can vectorise."""

    lanes: int  # the number of rays, rounded up to fill whole vector registers
    x: Annotated[Floats, PACKET_SIZE]  # m
    y: Annotated[Floats, PACKET_SIZE]  # m
    ux: Annotated[Floats, PACKET_SIZE]
    uy: Annotated[Floats, PACKET_SIZE]
    distance: Annotated[Floats, PACKET_SIZE]  # m to the nearest hit so far, or else the reach
    segment: Annotated[Ints, PACKET_SIZE]  # the index of the wall that is hit, or -1


@inline_kernel
def trace(walls: Walls, rays: Records[Ray], packet: Packet) -> None:
    """Find where each ray first meets a wall.

    Args:
        walls: The world's.
        rays: They get their results.
        packet: Working memory.
    """
    for first in range(0, len(rays), PACKET_SIZE):
        _trace_packet(walls, rays[first : first + PACKET_SIZE], packet)


@inline_kernel
def _trace_packet(walls: Walls, rays: Records[Ray], packet: Packet) -> None:
    window = _window_round(walls.grid, rays)
    listed = 0  # a wall counts once for each cell that it crosses
    for row in range(window.bottom, window.top + 1):
        first, last = row_span(walls, window, row)
        listed += last - first
    if min(listed, walls.grid.edges) > MAX_PACKET_WALLS:
        for ray in rays:
            distance, segment = cast(walls, ray.x, ray.y, ray.ux, ray.uy, ray.reach)
            _record_hit(walls, ray, distance, segment)
        return

    _fill(packet, rays)
    if listed >= walls.grid.edges:
        _test_walls(walls, 0, walls.grid.edges, packet)
    else:
        for row in range(window.bottom, window.top + 1):
            first, last = row_span(walls, window, row)
            _test_walls(walls, first, last, packet)
    for lane in range(len(rays)):
        _record_hit(walls, rays[lane], packet.distance[lane], packet.segment[lane])


@inline_kernel
def _window_round(grid: Grid, rays: Records[Ray]) -> Window:
    """The cells under the rays' bounding box."""
    left = math.inf
    bottom = math.inf
    right = -math.inf
    top = -math.inf
    for ray in rays:
        end_x = ray.x + ray.reach * ray.ux
        end_y = ray.y + ray.reach * ray.uy
        left = min(left, min(ray.x, end_x))
        right = max(right, max(ray.x, end_x))
        bottom = min(bottom, min(ray.y, end_y))
        top = max(top, max(ray.y, end_y))
    return window_over(grid, left, bottom, right, top)


@inline_kernel
def _fill(packet: Packet, rays: Records[Ray]) -> None:
    packet.lanes = (len(rays) + LANES - 1) // LANES * LANES
    for lane in range(len(rays)):
        ray = rays[lane]
        packet.x[lane] = ray.x
        packet.y[lane] = ray.y
        packet.ux[lane] = ray.ux
        packet.uy[lane] = ray.uy
        packet.distance[lane] = ray.reach
        packet.segment[lane] = -1


@inline_kernel
def _test_walls(walls: Walls, first: int, last: int, packet: Packet) -> None:
    """Test the packet's rays against `walls.segments[first:last]`."""
    lanes = packet.lanes
    for segment in range(first, last):
        wall = walls.segments[segment]
        for lane in range(lanes):
            distance = crossing(
                wall, packet.x[lane], packet.y[lane], packet.ux[lane], packet.uy[lane]
            )
            if distance < packet.distance[lane]:
                packet.distance[lane] = distance
                packet.segment[lane] = segment


@inline_kernel
def _record_hit(walls: Walls, ray: Ray, distance: float, segment: int) -> None:
    ray.distance = distance
    ray.hit = segment >= 0
    wall = walls.segments[max(segment, 0)]  # any wall will do for a miss, and saves a branch
    ray.normal_x = -wall.uy
    ray.normal_y = wall.ux
    ray.echo_cosine = wall.echo_cosine


@kernel
def trace_movers(walls: Walls, rays: Records[Ray], time: float, ages: Floats) -> None:
    """Cut traced rays short where they meet a mover.

    Args:
        walls: The world's.
        rays: Already traced against the walls.
        time: Seconds since the reset.
        ages: How long (s) before that time each sensor fired; shape (sensors,).
    """
    for mover in range(walls.grid.movers):
        age = 0.0
        disc = disc_at(walls, mover, time)
        for index in range(len(rays)):
            ray = rays[index]
            if ages[ray.sensor] != age:
                age = ages[ray.sensor]
                disc = disc_at(walls, mover, time - age)
            _meet_disc(ray, *disc)


@kernel
def _meet_disc(ray: Ray, x: float, y: float, radius: float, echo_cosine: float) -> None:
    dx = x - ray.x
    dy = y - ray.y
    along = dx * ray.ux + dy * ray.uy
    aside = dx * ray.uy - dy * ray.ux
    if along <= 0.0 or abs(aside) >= radius:
        return
    distance = max(along - math.sqrt(radius * radius - aside * aside), 0.0)
    if distance < ray.distance:
        out_x = distance * ray.ux - dx
        out_y = distance * ray.uy - dy
        ray.hit = True
        ray.distance = distance
        ray.normal_x = out_x / length(out_x, out_y)
        ray.normal_y = out_y / length(out_x, out_y)
        ray.echo_cosine = echo_cosine
