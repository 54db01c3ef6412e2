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
from sonargym.robots.hardware.stand_in import StandIn
from sonargym.tasks.track import TRACK_COLUMNS
from sonargym.tasks.wall.task import Side, WallSetup
from sonargym.worlds.catalog import WorldLike, load_world
from sonargym.worlds.starts import facing

if TYPE_CHECKING:
    from sonargym.robots.hardware.nomad_server import NomadServer
    from sonargym.robots.hardware.ros2_server import Ros2Server

TRACK_NAME = "track.csv"


def open_server(
    backend: str, world: WorldLike, robot: RobotLike, side: str, seed: int
) -> "NomadServer | Ros2Server":
    """A server whose robot stands at the world's start. It works while its `spin` is being called."""
    address = Address.parse(backend)
    robot = address.fitted(load_robot(robot))
    setup = WallSetup(
        robot=robot, side=side, wall_distance=robot.wall_distance, top_speed=robot.max_speed
    )
    floor = load_world(world, setup.scale)
    start = facing(
        floor.start_beside_wall(robot.radius, setup.offset), setup.side
    )  # goals are measured from there
    floor.require_room(start.x, start.y, robot.radius, "the start")
    stand_in = StandIn(robot, Start(floor, start, seed))
    if address.protocol == "ros2":
        from sonargym.robots.hardware.ros2_server import Ros2Server

        return Ros2Server(address, stand_in)
    from sonargym.robots.hardware.nomad_server import NomadServer

    return NomadServer(address, stand_in)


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
) -> StandIn:
    """Serve for that long, or until a signal, on loopback unless `backend` names another host.

    `ready` is told the address to connect to. `out` gets the true track, from the first move on.
    """
    seconds = math.inf if seconds is None else seconds
    with (
        optional_folder(out, [TRACK_NAME], overwrite) as folder,
        interruptible(),
        closing(open_server(backend, world, robot, side, seed)) as server,
    ):
        with suppress(KeyboardInterrupt):
            ready(server.address)
            while server.stand_in.reading.time < seconds:
                server.spin()
        if folder:
            with folder.replacing() as staged:
                header = ",".join(TRACK_COLUMNS)
                track = server.stand_in.track
                np.savetxt(staged / TRACK_NAME, track, "%.6f", ",", header=header, comments="")
    return server.stand_in
