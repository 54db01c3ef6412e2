"""What `gymnasium.make_vec` calls: native envs on `kinematic`, and one single env after another elsewhere."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any

from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import TimeLimit

from sonargym.arguments import Within, checked
from sonargym.envs.base import RobotEnv
from sonargym.envs.checked_vector import CheckedVectorEnv
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.envs.native import NativeTask, NativeVectorEnv
from sonargym.envs.native_tasks import GOAL, WALL
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.errors import InputError, choose
from sonargym.robots.simulators.kinematic import KinematicBackend
from sonargym.worlds.catalog import WorldLike

MAX_ENVS = 1_000_000


def make_wall_envs(num_envs: int = 1, **settings: Any) -> SyncVectorEnv:
    """Several `WallFollowingEnv` as one; see `make_envs`."""
    return make_envs(WallFollowingEnv, WALL, num_envs, **settings)


def make_goal_envs(num_envs: int = 1, **settings: Any) -> SyncVectorEnv:
    """Several `GoalSeekingEnv` as one; see `make_envs`."""
    return make_envs(GoalSeekingEnv, GOAL, num_envs, **settings)


@checked
def make_envs(
    single: Callable[..., RobotEnv],
    task: NativeTask,
    num_envs: Annotated[int, Within(1, MAX_ENVS)],
    *,
    world_per_env: Sequence[WorldLike] | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    max_episode_steps: Annotated[int, Within(1, 10**18)] | None = None,
    **settings: Any,
) -> SyncVectorEnv:
    """`num_envs` envs, each made with the single env's `settings`.

    From a list in `world`, each sub-env draws its own at every reset. With `world_per_env` instead,
    sub-env i keeps world i. `max_episode_steps` truncates episodes sooner than the task does.
    """
    modes = [mode.value for mode in AutoresetMode]
    mode_name = getattr(autoreset_mode, "value", autoreset_mode)
    mode = AutoresetMode(choose("autoreset mode (autoreset_mode)", mode_name, modes))
    if world_per_env is None:
        first = single(**settings)
        settings.pop("goal", None)  # the worlds are loaded once for all, and now hold it
        others = [settings | {"world": first.worlds}] * (num_envs - 1)
    elif "world" in settings or len(world_per_env) != num_envs:
        raise InputError(
            f"world_per_env is a list of {num_envs} worlds, one for each sub-env, in place of world"
        )
    else:
        first = single(world=world_per_env[0], **settings)
        others = [settings | {"world": world} for world in world_per_env[1:]]
    makers: list[Callable[[], RobotEnv]] = [partial(_made, first)]
    makers += [partial(single, **each) for each in others]
    if type(first.backend) is KinematicBackend and first.render_mode != "human":
        return NativeVectorEnv(makers, task, mode, max_episode_steps)
    limited = [partial(_limited, make, max_episode_steps) for make in makers]
    return CheckedVectorEnv(limited, autoreset_mode=mode)


def _made(env: RobotEnv) -> RobotEnv:
    """A maker that, unlike a lambda, can be pickled."""
    return env


def _limited(make: Callable[[], RobotEnv], steps: int | None) -> Any:
    return make() if steps is None else TimeLimit(make(), steps)
