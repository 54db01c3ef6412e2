"""`serve`: a simulated robot behind a real protocol, to rehearse on."""

import math
import os
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated

import numpy as np

from sonargym.arguments import Seed, Within, checked
from sonargym.deployment.signals import interruptible
from sonargym.output.folder import optional_folder
from sonargym.robots.backend import Start
from sonargym.robots.description import RobotLike, load_robot
from sonargym.robots.hardware.address import Address
from sonargym.robots.hardware.simulated_robot import SimulatedRobot
from sonargym.tasks.track import TRACK_COLUMNS
from sonargym.tasks.wall.task import Side, WallSetup
from sonargym.worlds.catalog import WorldLike, load_world
from sonargym.worlds.starts import start_for_side

if TYPE_CHECKING:
    from sonargym.robots.hardware.nomad_server import NomadServer
    from sonargym.robots.hardware.ros2_server import Ros2Server

TRACK_NAME = "track.csv"


def open_server(
    backend: str, world: WorldLike, robot: RobotLike, side: str, seed: int
) -> "NomadServer | Ros2Server":
    """A server whose robot stands at the world's start. It works while `spin` is being called.

    The arguments are those of `serve`.

    Args:
        backend: The address to serve at.
        world: A name, a file or a `World`.
        robot: A shipped name, a file or a `Robot`.
        side: The wall that the robot starts beside.
        seed: Of its noise.
    """
    address = Address.parse(backend)
    robot = address.fitted(load_robot(robot))
    task = WallSetup(
        robot=robot, side=side, wall_distance=robot.wall_distance, top_speed=robot.max_speed
    )
    world = load_world(world, task.scale)
    # Goals are measured from this pose.
    start = start_for_side(world.start_beside_wall(robot.radius, task.offset), task.side)
    world.require_clearance(start.x, start.y, robot.radius, "the start")
    simulated = SimulatedRobot(robot, Start(world, start, seed))
    if address.protocol == "ros2":
        from sonargym.robots.hardware.ros2_server import Ros2Server

        return Ros2Server(address, simulated)
    from sonargym.robots.hardware.nomad_server import NomadServer

    return NomadServer(address, simulated)


@checked
def serve(
    backend: str,
    world: WorldLike = "A",
    *,
    robot: RobotLike = "nomad200",
    side: Side = "right",
    seed: Seed = 0,
    seconds: Annotated[float, Within(0)] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    ready: Callable[[str], None] = lambda address: None,
) -> SimulatedRobot:
    """Serve until a signal comes or the time is up; returns the simulated robot.

    Args:
        backend: The address: `ros2` or `nomad://…`. It is on loopback unless it names a host.
        world: A name, a file or a `World`.
        robot: A shipped name, a file or a `Robot`.
        side: The robot starts with the wall on this side.
        seed: Of the sensors' noise and the odometry's errors.
        seconds: The time limit; by default there is none.
        out: The folder for the true track, from the first move on.
        overwrite: Whether a track that is already in `out` may be replaced.
        ready: Is told the address to connect to.
    """
    seconds = math.inf if seconds is None else seconds
    with (
        optional_folder(out, [TRACK_NAME], overwrite) as folder,
        interruptible(),
        closing(open_server(backend, world, robot, side, seed)) as server,
    ):
        with suppress(KeyboardInterrupt):
            ready(server.address)
            while server.simulated.reading.time < seconds:
                server.spin()
        if folder:
            with folder.replacing() as staged:
                header = ",".join(TRACK_COLUMNS)
                track = server.simulated.track
                np.savetxt(staged / TRACK_NAME, track, "%.6f", ",", header=header, comments="")
    return server.simulated
