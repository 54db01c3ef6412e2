"""Wall following as a trial: laps, and the metrics of docs/evaluation.md."""

from collections.abc import Callable
from functools import partial

from sonargym.compiled import Floats
from sonargym.controllers.setup import WallSetup
from sonargym.envs.base import RobotEnv
from sonargym.envs.wall_following import WallFollowingEnv, wall_start
from sonargym.envs.wall_reward import new_wall_task
from sonargym.evaluation.agents import Agent, AgentLike, load_agent
from sonargym.evaluation.laps import begin_lap, build_referee, judge
from sonargym.evaluation.metrics import measure_lap
from sonargym.evaluation.runs import Column
from sonargym.plane import Pose
from sonargym.worlds.catalog import TEST_WORLDS, WorldLike, load_world
from sonargym.worlds.circuit import circuits
from sonargym.worlds.world import World


class WallTrial:
    task = "wall"
    default_worlds: tuple[str, ...] = TEST_WORLDS
    columns: tuple[Column, ...] = (
        Column("distance_cm", "Distance cm", 1),
        Column("error_cm", "Error cm", 1),
        Column("speed_cm_s", "Speed cm/s", 1),
        Column("speed_change_cm_s", "Change cm/s", 2),
        Column("clearance_cm", "Clearance cm", 1),
        Column("time_s", "Time s", 1),
    )

    def __init__(self, setup: WallSetup) -> None:
        self.setup = setup
        self.top_speed = setup.top_speed

    def settings(self) -> dict[str, object]:
        return vars(self.setup) | {"robot": self.setup.robot.name}

    def world(self, world: WorldLike) -> World:
        world = load_world(world, self.setup.scale)
        start = wall_start(world, self.setup)
        world.require_room(start.x, start.y, self.setup.robot.radius, "the start")
        circuits(world, self.setup.scale)
        return world

    def agent(self, agent: AgentLike) -> Agent:
        return load_agent(agent, self.setup)

    def env(self, world: World, backend: str, observation: str) -> RobotEnv:
        return WallFollowingEnv(world, backend=backend, observation=observation, **vars(self.setup))

    def referee(self, env: RobotEnv) -> Callable[[Pose, bool], int]:
        start = env.backend.pose or env.start_in(env.world)
        referee = build_referee(
            circuits(env.world, self.setup.scale).nearest(start.x, start.y), self.setup
        )
        begin_lap(referee, start)
        return partial(judge, referee)

    def measure(self, world: World, track: Floats) -> dict[str, float]:
        return measure_lap(new_wall_task(self.setup), world.walls, track)._asdict()
