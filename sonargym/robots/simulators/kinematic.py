"""The `kinematic` backend: exact arcs, in compiled code."""

from sonargym.arguments import checked
from sonargym.compiled import inline_kernel
from sonargym.plane import Pose, arc, compose
from sonargym.robots.backend import Reading, Start, checked_command
from sonargym.robots.description import Robot
from sonargym.robots.simulators.simulation import (
    Simulation,
    arrive,
    build_simulation,
    free_share,
    place,
    read,
    respond,
    true_pose,
)
from sonargym.worlds.walls import Walls


@inline_kernel
def step_kinematic(simulation: Simulation, walls: Walls, speed: float, turn_rate: float) -> None:
    """Drive for one period, stop where the hull touches a wall or a mover, and take readings.

    Args:
        simulation: The robot, after `place`.
        walls: The world's.
        speed: Forwards (m/s).
        turn_rate: To the left (rad/s).
    """
    distance, turn = respond(simulation, speed, turn_rate)
    share = free_share(simulation, walls, distance, turn)
    pose = compose(true_pose(simulation.body), arc(share * distance, share * turn))
    arrive(simulation, walls, pose, share < 1.0)


class KinematicBackend:
    """A robot that drives exact arcs. The other simulators inherit from it, and move differently.

    Args:
        robot: What it simulates.
    """

    walls: Walls

    def __init__(self, robot: Robot) -> None:
        self.simulation = build_simulation(robot)
        self.pose = Pose(0.0, 0.0, 0.0)

    @checked
    def reset(self, start: Start) -> Reading:
        """Begin an episode at rest; returns the first reading.

        Args:
            start: The world, the pose and the seed.
        """
        self.walls = start.world.walls
        self._place(Pose(*map(float, start.pose)), start.seed)
        reading, self.pose = read(self.simulation)
        return reading

    def step(self, speed: float, turn_rate: float) -> Reading:
        """Drive for one control period; returns the next reading.

        Args:
            speed: Forwards (m/s).
            turn_rate: To the left (rad/s).
        """
        self._drive(*checked_command(speed, turn_rate))
        reading, self.pose = read(self.simulation)
        return reading

    def close(self) -> None:
        """There is nothing to let go of."""

    def _place(self, pose: Pose, seed: int) -> None:
        place(self.simulation, self.walls, pose, seed)

    def _drive(self, speed: float, turn_rate: float) -> None:
        step_kinematic(self.simulation, self.walls, speed, turn_rate)
