"""Goal seeking as a trial: a run is completed at a goal, having touched nothing."""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np

from sonargym.compiled import Floats
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.envs.base import RobotEnv
from sonargym.envs.goal_course import load_goal_world
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.envs.goal_task import has_arrived, new_goal_task
from sonargym.evaluation.agents import Agent, AgentLike, load_agent
from sonargym.evaluation.laps import COLLISION, COMPLETED, RUNNING, TIMEOUT
from sonargym.evaluation.metrics import TIME, X, Y, least_clearance
from sonargym.evaluation.runs import Column
from sonargym.plane import Pose
from sonargym.worlds.catalog import TEST_WORLDS, WorldLike
from sonargym.worlds.world import World


class GoalTrial:
    task = "goal"
    default_worlds: tuple[str, ...] = ("slalom", "three-goals", *TEST_WORLDS)
    columns: tuple[Column, ...] = (
        Column("time_s", "Time s", 1),
        Column("path_length_m", "Path m", 2),
        Column("clearance_cm", "Clearance cm", 1),
    )

    def __init__(self, setup: GoalSetup, goal: Sequence[float] | None = None) -> None:
        self.setup, self.goal = setup, goal
        self.top_speed = setup.top_speed

    def settings(self) -> dict[str, object]:
        goal = {} if self.goal is None else {"goal": list(map(float, self.goal))}
        return {"robot": self.setup.robot.name, "top_speed": self.top_speed, **goal}

    def world(self, world: WorldLike) -> World:
        return load_goal_world(world, self.setup, self.goal)

    def agent(self, agent: AgentLike) -> Agent:
        return load_agent(agent, self.setup)

    def env(self, world: World, backend: str, observation: str) -> RobotEnv:
        return GoalSeekingEnv(world, backend=backend, observation=observation, **vars(self.setup))

    def referee(self, env: RobotEnv) -> Callable[[Pose, bool], int]:
        task, goals, steps = new_goal_task(self.setup), np.array(env.world.goals, float), count(1)

        def judge(pose: Pose, bumped: bool) -> int:
            if has_arrived(task, goals, pose, bumped):
                return COMPLETED
            return COLLISION if bumped else TIMEOUT if next(steps) == env.step_limit else RUNNING

        return judge

    def measure(self, world: World, track: Floats) -> dict[str, float]:
        path = track[:, [X, Y]]
        return {
            "time_s": float(track[-1, TIME]),
            "path_length_m": float(np.hypot(*np.diff(path, axis=0).T).sum()),
            "clearance_cm": 100 * least_clearance(world.walls, self.setup.robot.radius, track),
        }
