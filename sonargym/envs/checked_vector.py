"""Gymnasium's `SyncVectorEnv`, with its arguments checked before any sub-env is touched."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from numpy.typing import NDArray

from sonargym.arguments import Natural, check, checked, number_array
from sonargym.compiled import Floats
from sonargym.envs.checks import checked_action
from sonargym.errors import InputError


class CheckedVectorEnv(SyncVectorEnv):
    """Takes the arguments of `SyncVectorEnv`. A call that is refused changes no sub-env."""

    @checked
    def reset(
        self,
        *,
        seed: Natural | Sequence[Natural | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Floats, dict[str, Any]]:
        """Reset the sub-envs; returns their observations and infos.

        Args:
            seed: One for each sub-env, or one number from which theirs count up.
            options: For each sub-env. `reset_mask` has a flag for each, and only those are reset.
        """
        if isinstance(seed, list) and len(seed) != self.num_envs:
            raise InputError(f"seed must be one number, or {self.num_envs}, not {len(seed)}")
        if options and "reset_mask" in options:
            mask = check("reset_mask", options["reset_mask"], Sequence[bool])
            if len(mask) != self.num_envs or not any(mask):
                raise InputError(f"reset_mask must be {self.num_envs} flags, at least one True")
            options["reset_mask"] = np.array(mask)  # `checked` has copied the caller's dict
        return super().reset(seed=seed, options=options)  # type: ignore[arg-type]

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Step the sub-envs with `actions`, shape (num_envs, 2); returns what Gymnasium's does."""
        is_next_step = self.autoreset_mode == AutoresetMode.NEXT_STEP
        resetting = self._autoreset_envs & is_next_step
        return super().step(self._checked_actions(actions, resetting))

    def _checked_actions(self, actions: object, resetting: NDArray[np.bool_]) -> Floats:
        """The actions as an array. Those of sub-envs that only reset are never used."""
        rows = action_rows(actions, self.num_envs)
        if not np.isfinite(rows).all():
            for row in np.flatnonzero(~resetting):
                try:
                    checked_action(rows[row])
                except InputError as error:
                    raise InputError(f"sub-env {row}: {error}") from None
        return rows


def action_rows(actions: object, count: int) -> Floats:
    """A caller's `actions` for `count` envs, as an array of shape (count, 2)."""
    rows = np.asarray(number_array("the actions", actions), np.float64)
    if rows.shape != (count, 2):
        raise InputError(f"the actions have the shape {rows.shape}, not ({count}, 2)")
    return rows
