"""Train a Stable-Baselines3 baseline on the raw ranges; docs/rl.md has the method and results.

python examples/train_sb3.py ppo --out runs/ppo
sonargym evaluate sb3:ppo:runs/ppo/model.zip wall
"""

import io
import json
import math
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import torch
import tyro
from gymnasium.spaces import Box
from sb3_envs import Sb3Envs
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize

import sonargym
from sonargym.controllers.unfinished import INTERRUPTED
from sonargym.envs.vector import make_goal_envs, make_wall_envs
from sonargym.errors import require_within
from sonargym.evaluation.external import ExternalAgent
from sonargym.output.files import write_text
from sonargym.output.folder import OutputFolder, claim_folder, new_folder
from sonargym.tasks.goal.episode import GOAL_BEARING, GOAL_DISTANCE
from sonargym.tasks.observation import MOTION_FIELDS, SPEED, TURN

MAKE_ENVS = {"wall": make_wall_envs, "goal": make_goal_envs}
WORLD_FAMILIES = {"wall": "generated", "goal": "cluttered"}
STEPS = {"wall": {"ppo": 6_000_000, "sac": 1_500_000}, "goal": {"ppo": 2_400_000, "sac": 600_000}}
EPISODE_STEPS = 250  # about a lap
# A robot that has skipped a part of the circuit earns nothing more, yet observes the same.
# Such steps would only blur the learned values, so the episode is given up after this many.
PATIENCE = {"wall": 15, "goal": math.inf}
FIRST_VALIDATION_WORLD = 1000  # training worlds count from 0


@dataclass
class Settings:
    """Train in generated worlds, and keep the checkpoint that does best in other ones."""

    algorithm: tyro.conf.Positional[Literal["ppo", "sac"]]
    task: Literal["wall", "goal"] = "wall"
    steps: int | None = None
    """Env steps; by default those of docs/rl.md, which give PPO and SAC about equal CPU time."""
    worlds: int = 400
    """How many worlds to train in."""
    validation_worlds: int = 50
    """How many other worlds each checkpoint is run in."""
    checkpoints: int = 6
    seed: int = 0
    out: Path | None = None
    """The folder for model.zip and training.json; by default a new one under runs/."""
    overwrite: tyro.conf.FlagCreatePairsOff[bool] = False


class Features(BaseFeaturesExtractor):
    """Scales an observation inside the policy, so that the saved model needs nothing else."""

    def __init__(self, space: Box, has_goal: bool) -> None:
        goal_fields = 2 if has_goal else 0
        goal_features = 4 if has_goal else 0
        self.sensors = space.shape[0] - MOTION_FIELDS - goal_fields
        self.has_goal = has_goal
        self.top_speed = float(space.high[self.sensors + SPEED])
        super().__init__(space, 2 * self.sensors + 2 + goal_features)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        ranges = observations[:, : self.sensors]
        motion = observations[:, self.sensors :]
        parts = [
            1.5 * ranges.clamp(0.1, 3.0).log(),  # a lost echo is only "far"
            3.0 * (1.0 - ranges).relu(),  # what is within a metre matters most
            2.5 * motion[:, SPEED, None] / self.top_speed - 1.5,
            4.0 * motion[:, TURN, None],
        ]
        if self.has_goal:
            bearing = observations[:, GOAL_BEARING, None]
            distance = observations[:, GOAL_DISTANCE, None]
            parts += [
                2.0 * bearing.sin(),
                2.0 * bearing.cos(),
                bearing,
                distance.clamp(max=5.0) / 2.5 - 1.0,
            ]
        return torch.cat(parts, dim=1)


def world_names(task: str, first: int, count: int) -> list[str]:
    return [f"{WORLD_FAMILIES[task]}-{number}" for number in range(first, first + count)]


def build_model(settings: Settings) -> BaseAlgorithm:
    envs = MAKE_ENVS[settings.task](
        128 if settings.algorithm == "ppo" else 32,
        world=world_names(settings.task, 0, settings.worlds),
        backend="kinematic",
        autoreset_mode="SameStep",
        max_episode_steps=EPISODE_STEPS,
    )
    # Only rewards are normalised, so a saved policy needs none of the statistics.
    scaled = VecNormalize(Sb3Envs(envs, PATIENCE[settings.task]), norm_obs=False)
    policy = {
        "features_extractor_class": Features,
        "features_extractor_kwargs": {"has_goal": settings.task == "goal"},
        "net_arch": [128, 128],
        "activation_fn": torch.nn.ReLU,
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
    }
    shared: dict[str, Any] = {
        "gamma": 0.98,
        "learning_rate": lambda remaining: 1e-5 + 1.2e-3 * remaining,
        "seed": settings.seed,
        "device": "cpu",
    }
    if settings.algorithm == "sac":
        updates: dict[str, Any] = {
            "learning_starts": 5000,
            "n_steps": 3,
            "tau": 0.02,
            "ent_coef": "auto_0.02",
        }
        return SAC("MlpPolicy", scaled, policy_kwargs=policy, **updates, **shared)
    policy["log_std_init"] = -0.5
    rollouts = {
        "n_steps": 64,
        "batch_size": 1024,
        "n_epochs": 5,
        "gae_lambda": 0.9,
        "ent_coef": 0.003,
    }
    return PPO("MlpPolicy", scaled, policy_kwargs=policy, **rollouts, **shared)


class KeepBest(BaseCallback):
    """Validates the policy at each checkpoint, and keeps the one that completes the most runs."""

    def __init__(self, settings: Settings, steps: int, folder: OutputFolder) -> None:
        super().__init__()
        self.settings = settings
        self.steps = steps
        self.folder = folder
        self.history: list[dict[str, int]] = []
        self.best_model: dict[bool, bytes] = {}  # its file, by whether it is marked as finished

    def _on_step(self) -> bool:
        number = len(self.history) + 1
        is_due = self.num_timesteps * self.settings.checkpoints >= number * self.steps
        if is_due and number < self.settings.checkpoints:
            self._validate()
            self._save(is_finished=False)
        return True

    def _on_training_end(self) -> None:
        self._validate()
        self._save(is_finished=True)

    def _validate(self) -> None:
        task = self.settings.task
        worlds = world_names(task, FIRST_VALIDATION_WORLD, self.settings.validation_worlds)
        agent = ExternalAgent(self.model)
        rows = sonargym.evaluate(agent, worlds, task=task, runs=1, backend="kinematic").results
        checkpoint = {"steps": self.num_timesteps, "cpu_seconds": round(time.process_time())}
        for key in ("runs", "completed", "collisions"):
            checkpoint[key] = sum(row[key] for row in rows)
        self.history.append(checkpoint)
        print(", ".join(f"{key} {value:,}" for key, value in checkpoint.items()), flush=True)
        if self._best() is checkpoint:
            self.best_model = {state: self._model_file(state) for state in (True, False)}

    def _model_file(self, is_finished: bool) -> bytes:
        self.model.unfinished = None if is_finished else INTERRUPTED  # reports show this attribute
        file = io.BytesIO()
        # Without the exclusion, SAC warns of its own choice on loading.
        self.model.save(file, exclude=["replay_buffer_class"])
        return file.getvalue()

    def _best(self) -> dict[str, int]:
        return max(reversed(self.history), key=lambda checkpoint: checkpoint["completed"])

    def _save(self, is_finished: bool) -> None:
        """Until the training is finished, its model replaces no earlier one."""
        record = {
            "format": 1,
            "settings": asdict(self.settings),
            "kept": self._best(),
            "checkpoints": self.history,
        }
        folder = self.folder
        if not is_finished:
            record["unfinished"] = INTERRUPTED
            folder = folder.unfinished()
        with folder.replacing() as staged:
            (staged / "model.zip").write_bytes(self.best_model[is_finished])
            write_text(staged / "training.json", json.dumps(record, indent=1, default=str) + "\n")


def train(settings: Settings) -> Path:
    """Returns the model's file."""
    steps = STEPS[settings.task][settings.algorithm] if settings.steps is None else settings.steps
    require_within("--steps", steps, 1, 1e12)
    require_within("--seed", settings.seed, 0, 2**32 - 1)
    for name in ("worlds", "validation_worlds", "checkpoints"):
        option = "--" + name.replace("_", "-")
        require_within(option, getattr(settings, name), 1, FIRST_VALIDATION_WORLD)
    out = settings.out or new_folder(f"{settings.algorithm}-{settings.task}")
    torch.set_num_threads(1)  # more only slow so small a network down
    torch.distributions.Distribution.set_default_validate_args(False)
    with claim_folder(out, ("model.zip", "training.json"), settings.overwrite) as folder:
        build_model(settings).learn(steps, KeepBest(settings, steps, folder))
    return folder.path / "model.zip"


if __name__ == "__main__":
    chosen = tyro.cli(Settings)
    try:
        print(f"Agent: sb3:{chosen.algorithm}:{train(chosen)}")
    except sonargym.SonargymError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, sonargym.InputError) else 1)
