"""Tracing rays in packets finds what casting them one by one does."""

import numpy as np
import pytest
import shapely

from sonargym import load_world
from sonargym.robots.sensors.rays import MAX_PACKET_WALLS, PACKET_SIZE, Packet, Ray, trace
from sonargym.worlds.walls import cast
from sonargym.worlds.world import Shape, World, circle

PILLARS = tuple(Shape(circle(x, y, 0.3), "wood") for x in (2, 5, 8) for y in (2, 5, 8))
HALL = World("hall", Shape(shapely.box(0, 0, 10, 10), "brick"), PILLARS)


def fan(x, y, angles, reach):
    rays = Ray.array(len(angles))
    rays["x"] = x
    rays["y"] = y
    rays["ux"] = np.cos(angles)
    rays["uy"] = np.sin(angles)
    rays["reach"] = reach
    return rays


@pytest.mark.parametrize("world", [load_world("E"), HALL], ids=["few walls", "many walls"])
@pytest.mark.parametrize("reach", [0.5, 2.0, 30.0])
def test_every_way_of_tracing_agrees_with_casting(world, reach):
    assert len(HALL.edges) > MAX_PACKET_WALLS
    rng = np.random.default_rng(0)
    packet = Packet.new()
    hits = 0
    for count in 3 * list(range(1, 2 * PACKET_SIZE + 3)):
        x, y = rng.uniform(0.1, 9.9, 2)
        rays = fan(x, y, rng.uniform(-np.pi, np.pi, count), reach)
        trace(world.walls, rays, packet)
        for ray in rays:
            distance, segment = cast(world.walls, x, y, ray["ux"], ray["uy"], reach)
            assert ray["distance"] == distance
            assert ray["hit"] == (segment >= 0)
            if ray["hit"]:
                hits += 1
                wall = world.walls.segments[segment]
                assert (ray["normal_x"], ray["normal_y"]) == (-wall["uy"], wall["ux"])
                assert ray["echo_cosine"] == wall["echo_cosine"]
    assert hits > 20


@pytest.mark.parametrize("name", ["B", "E", "office"])
def test_no_ray_of_a_packet_slips_out_through_a_corner(name):
    world = load_world(name)
    x, y, _ = world.start
    corners = world.edges[:, 0] - (x, y)
    rays = fan(x, y, np.arctan2(corners[:, 1], corners[:, 0]), 100.0)
    trace(world.walls, rays, Packet.new())
    assert rays["hit"].all()
