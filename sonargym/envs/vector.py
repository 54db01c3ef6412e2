"""What `gymnasium.make_vec` calls: native envs on `kinematic`, and a loop over envs elsewhere."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any

from gymnasium import Env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import TimeLimit

from sonargym.arguments import Within, checked
from sonargym.envs.base import RobotEnv
from sonargym.envs.checked_vector import CheckedVectorEnv
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.envs.native import NativeVectorEnv
from sonargym.envs.wall_following import WallFollowingEnv
from sonargym.errors import InputError, choose
from sonargym.robots.simulators.kinematic import KinematicBackend
from sonargym.worlds.catalog import WorldLike

MAX_ENVS = 1_000_000


def make_wall_envs(num_envs: int = 1, **settings: Any) -> SyncVectorEnv:
    """Several `WallFollowingEnv` as one; see `make_envs`."""
    return make_envs(WallFollowingEnv, num_envs, **settings)


def make_goal_envs(num_envs: int = 1, **settings: Any) -> SyncVectorEnv:
    """Several `GoalSeekingEnv` as one; see `make_envs`."""
    return make_envs(GoalSeekingEnv, num_envs, **settings)


def make_task_envs(num_envs: int = 1, **settings: Any) -> SyncVectorEnv:
    """Several `RobotEnv` as one; see `make_envs`."""
    return make_envs(RobotEnv, num_envs, **settings)


@checked
def make_envs(
    single: Callable[..., RobotEnv],
    num_envs: Annotated[int, Within(1, MAX_ENVS)],
    *,
    world_per_env: Sequence[WorldLike] | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    max_episode_steps: Annotated[int, Within(1, 10**18)] | None = None,
    **settings: Any,
) -> SyncVectorEnv:
    """Several envs as one.

    Args:
        single: The class of each.
        num_envs: How many there are.
        world_per_env: Sub-env i keeps world i. From a list in `world`, each draws at every reset.
        autoreset_mode: Gymnasium's.
        max_episode_steps: Truncates episodes sooner than the task does.
        settings: The arguments of each env.
    """
    modes = [mode.value for mode in AutoresetMode]
    mode_name = getattr(autoreset_mode, "value", autoreset_mode)
    mode = AutoresetMode(choose("autoreset mode (autoreset_mode)", mode_name, modes))
    if world_per_env is None:
        first = single(**settings)
        others = [settings | {"world": first.worlds}] * (num_envs - 1)
    elif "world" in settings or len(world_per_env) != num_envs:
        raise InputError(
            f"world_per_env is a list of {num_envs} worlds, one for each sub-env, in place of world"
        )
    else:
        first = single(world=world_per_env[0], **settings)
        others = [settings | {"world": world} for world in world_per_env[1:]]
    makers: list[Callable[[], RobotEnv]] = [partial(_existing, first)]
    makers += [partial(single, **each) for each in others]
    if type(first.backend) is KinematicBackend and first.render_mode != "human":
        return NativeVectorEnv(makers, mode, max_episode_steps)
    limited = [partial(_limited, make, max_episode_steps) for make in makers]
    return CheckedVectorEnv(limited, autoreset_mode=mode)


def _existing(env: RobotEnv) -> RobotEnv:
    """A maker that, unlike a lambda, can be pickled."""
    return env


def _limited(make: Callable[[], RobotEnv], steps: int | None) -> Env[Any, Any]:
    return make() if steps is None else TimeLimit(make(), steps)
