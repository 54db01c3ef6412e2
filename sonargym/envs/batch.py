"""One step of many envs in compiled code, from the kernels that a single env calls."""

from typing import NamedTuple

import numpy as np

from sonargym.compiled import Flags, Floats, Ints, kernel
from sonargym.envs.base import RobotEnv, present
from sonargym.numba_internals import fetch_and_add, load_struct
from sonargym.robots.simulators.kinematic import KinematicBackend, step_kinematic
from sonargym.robots.simulators.simulation import Simulation, odometry, true_pose
from sonargym.tasks.actions import Actuation, command_for
from sonargym.tasks.observation import observe_reading
from sonargym.tasks.protocols import Episode, Perception

SHARE = 8  # rows that a thread claims at a time


class EnvState(NamedTuple):
    """All of an env that a step works on."""

    simulation: Simulation
    episode: Episode
    actuation: Actuation
    reading_bounds: Floats
    raw: Floats
    perception: Perception | None


def state_of(env: RobotEnv) -> EnvState:
    """For an env on `kinematic` that was just reset."""
    assert isinstance(env.backend, KinematicBackend)
    simulation = env.backend.simulation
    return EnvState(
        simulation, env.episode, env.actuation, env.reading_bounds, env.raw, env.perception
    )


class Batch(NamedTuple):
    """A row for each sub-env: its action, and its result. The fields from `ranges` on are infos."""

    actions: Floats
    observations: Floats
    rewards: Floats
    terminated: Flags
    steps: Ints
    ranges: Floats
    ages: Floats
    odometry: Floats
    speed: Floats
    bumper: Flags
    time: Floats
    pose: Floats
    is_success: Flags


def new_batch(count: int, env: RobotEnv) -> Batch:
    """For `count` envs like that one."""
    sensors = len(env.robot.sonar.sensors)
    return Batch(
        actions=np.zeros((count, 2)),
        observations=np.zeros((count, *(env.observation_space.shape or ())), np.float32),
        rewards=np.zeros(count),
        terminated=np.zeros(count, np.bool_),
        steps=np.zeros(count, np.int64),
        ranges=np.zeros((count, sensors)),
        ages=np.zeros((count, sensors)),
        odometry=np.zeros((count, 3)),
        speed=np.zeros(count),
        bumper=np.zeros(count, np.bool_),
        time=np.zeros(count),
        pose=np.zeros((count, 3)),
        is_success=np.zeros(count, np.bool_),
    )


@kernel
def step_rows(slots: Ints, sample: EnvState, rows: Ints, claimed: Ints, batch: Batch) -> None:
    """Step those `rows` that no other thread has claimed.

    Args:
        slots: Of a `StructArray` of the envs' states.
        sample: Of the same array.
        claimed: One number that all threads share: how many of the rows are taken.
    """
    first = fetch_and_add(claimed, SHARE)
    while first < len(rows):
        for row in rows[first : first + SHARE]:
            _step(load_struct(slots[row], sample), batch, row)
        first = fetch_and_add(claimed, SHARE)


@kernel
def _step(state: EnvState, batch: Batch, row: int) -> None:
    simulation, episode, actuation, bounds, raw, perception = state
    body = simulation.body
    before = odometry(body)
    command = command_for(actuation, body.speed, batch.actions[row, 0], batch.actions[row, 1])
    step_kinematic(simulation, episode.walls, *command)
    now = odometry(body)
    observe_reading(simulation.ranges, simulation.ages, body.speed, before, now, bounds, raw)
    episode.observe(now, raw)
    present(perception, raw, batch.observations[row])
    reward, is_success = episode.reward(true_pose(body), body.time, body.bumper)
    batch.rewards[row] = reward
    batch.is_success[row] = is_success
    batch.terminated[row] = is_success or body.bumper
    batch.steps[row] = body.steps
    batch.time[row] = body.time
    batch.speed[row] = body.speed
    batch.bumper[row] = body.bumper
    batch.odometry[row, 0], batch.odometry[row, 1], batch.odometry[row, 2] = now
    batch.pose[row, 0], batch.pose[row, 1], batch.pose[row, 2] = true_pose(body)
    for sensor in range(len(simulation.ranges)):
        batch.ranges[row, sensor] = simulation.ranges[sensor]
        batch.ages[row, sensor] = simulation.ages[sensor]
