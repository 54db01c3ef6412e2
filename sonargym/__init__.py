"""Learn readable controllers for robots with cheap, noisy range sensors.

Importing the package registers its Gymnasium environments. The library calls below are imported
on first use, so that `sonargym --help` does not wait for Numba.
"""

from importlib import import_module
from typing import Any

import gymnasium

from sonargym.errors import InputError, SonargymError
from sonargym.version import __version__

_HOMES = {
    "Behaviour": "learning.behaviour",
    "Controller": "controllers.controller",
    "GoalSetup": "tasks.goal.task",
    "Mover": "worlds.movers",
    "Objective": "learning.objective",
    "Policy": "controllers.policy",
    "Rule": "controllers.fuzzy",
    "RuleBase": "controllers.fuzzy",
    "RobotFault": "robots.hardware.link",
    "TargetSetup": "tasks.target.task",
    "Task": "tasks.task",
    "Variable": "controllers.fuzzy",
    "WallSetup": "tasks.wall.task",
    "cluttered_world": "worlds.clutter",
    "evaluate": "evaluation.evaluate",
    "export": "controllers.exports.export",
    "generate_world": "worlds.generator",
    "import_map": "worlds.import_map",
    "learn": "learning.learn",
    "load_agent": "evaluation.agents",
    "load_controller": "controllers.files",
    "load_recording": "deployment.recording",
    "load_robot": "robots.description",
    "load_rules": "controllers.rule_files",
    "load_world": "worlds.catalog",
    "replay": "deployment.replay",
    "reproduce": "experiments.reproduction.reproduce",
    "rollout": "learning.rollouts",
    "run_robot": "deployment.run_robot",
    "save_controller": "controllers.files",
    "serve": "deployment.serve",
    "ssga_toolbox": "learning.lifetime.online",
    "steady_state": "learning.lifetime.online",
    "sweep": "experiments.sweeps.sweep",
    "train_goal": "learning.train_goal",
    "train_wall": "learning.train_wall",
    "tune": "learning.tuning",
    "with_safety": "envs.safety",
    "write_video": "evaluation.reports.video",
}
__all__ = ["InputError", "SonargymError", "__version__", *_HOMES]

gymnasium.register(
    "sonargym/WallFollowing-v0",
    "sonargym.envs.wall_following:WallFollowingEnv",
    vector_entry_point="sonargym.envs.vector:make_wall_envs",
)
gymnasium.register(
    "sonargym/GoalSeeking-v0",
    "sonargym.envs.goal_seeking:GoalSeekingEnv",
    vector_entry_point="sonargym.envs.vector:make_goal_envs",
)
gymnasium.register(
    "sonargym/Task-v0",
    "sonargym.envs.base:RobotEnv",
    vector_entry_point="sonargym.envs.vector:make_task_envs",
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sonargym' has no attribute {name!r}")
    return getattr(import_module(f"sonargym.{_HOMES[name]}"), name)
