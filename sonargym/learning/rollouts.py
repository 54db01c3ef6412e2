"""Whole runs in compiled code, by the kernels that an env and an agent call step by step."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonargym.arguments import Seed, checked
from sonargym.compiled import Floats, kernel
from sonargym.controllers.controller import Controller
from sonargym.controllers.pipeline import ControllerState, control, interventions, reset_controller
from sonargym.controllers.safety import safety_actions
from sonargym.evaluation.runs import Run
from sonargym.plane import Pose
from sonargym.robots.simulators.kinematic import step_kinematic
from sonargym.robots.simulators.simulation import Simulation, build_simulation, odometry, place
from sonargym.tasks.actions import Actuation, command_for
from sonargym.tasks.observation import observe_reading, raw_bounds, reading_bounds, single
from sonargym.tasks.protocols import Episode
from sonargym.tasks.task import Task
from sonargym.tasks.track import (
    COMPLETED,
    ERROR,
    HEADING,
    OUTCOMES,
    RUNNING,
    SPEED,
    TIME,
    TRACK_COLUMNS,
    X,
    Y,
)
from sonargym.worlds.catalog import WorldLike
from sonargym.worlds.world import World

NOT_A_NUMBER = "the policy or one of its inputs gave a NaN or an infinity"


class Scenario(NamedTuple):
    """A controller, a simulated robot, and a task in a world. One thread may use it at a time."""

    controller: ControllerState
    simulation: Simulation
    episode: Episode
    actuation: Actuation
    reading_bounds: Floats
    observation: Floats  # the latest
    track: Floats  # of the last drive; it has a row for each step that is allowed, and one more
    inputs: Floats  # the task's, at each row of the track but the last


@checked
def rollout(
    controller: Controller,
    world: WorldLike,
    seed: Seed = 0,
    start: Pose | None = None,
    task: Task | None = None,
) -> Run:
    """One run on the `kinematic` backend, wholly in compiled code.

    Args:
        controller: What drives.
        world: A name, a file or a `World`.
        seed: Of the sensors' noise and the odometry's errors.
        start: x, y (m) and heading (rad); by default exactly the world's start.
        task: The controller's task with other settings.
    """
    task = task or controller.task
    world = task.load_world(world)
    start = start or Pose(*map(float, task.start(world)))
    world.require_clearance(start.x, start.y, task.robot.radius, "the start")
    scenario = build_scenario(controller, task, world, start=start)
    outcome, rows = drive(scenario, start, seed)
    track = scenario.track[:rows].copy()
    state = scenario.controller
    return Run(
        OUTCOMES[outcome],
        track,
        task.measure(world, track) if outcome == COMPLETED else None,
        interventions(state.recovery),
        safety_actions(state.safety),
        NOT_A_NUMBER if outcome == ERROR else "",
    )


def build_scenario(
    controller: Controller,
    task: Task,
    world: World,
    steps: int | None = None,
    start: Sequence[float] | None = None,
) -> Scenario:
    """A new scenario.

    Args:
        task: The controller's task, perhaps with other settings.
        steps: Control periods after which a drive is cut short; by default it runs to its end.
        start: The pose that drives begin at or near; by default the world's start.
    """
    episode = task.episode(world, Pose(*(start or task.start(world))), needs_reward=False)
    rows = 1 + min(episode.step_limit, steps or episode.step_limit)
    is_timed = task.robot.sonar.ring_time > 0  # otherwise every age is 0
    state = controller.new_state(task)
    return Scenario(
        state,
        build_simulation(task.robot),
        episode,
        task.actuation(),
        reading_bounds(task.robot, is_timed),
        raw_bounds(task, is_timed)[0].copy(),
        np.empty((rows, len(TRACK_COLUMNS))),
        np.empty((rows, len(state.values))),
    )


@kernel
def drive(scenario: Scenario, start: Pose, seed: int) -> tuple[int, int]:
    """Drive until the run ends or is cut short; returns its outcome and the rows of its track.

    Args:
        scenario: Its `track` and `inputs` are filled in.
        start: m and rad.
        seed: Of the sensors' noise and the odometry's errors.
    """
    controller, simulation, episode, actuation, bounds, observation, track, inputs = scenario
    body = simulation.body
    place(simulation, episode.walls, start, seed)
    reset_controller(controller)
    before = odometry(body)
    episode.begin(start, before)
    while True:
        row = body.steps
        track[row, TIME] = body.time
        track[row, X] = body.x
        track[row, Y] = body.y
        track[row, HEADING] = body.heading
        track[row, SPEED] = body.speed
        now = odometry(body)
        observe_reading(
            simulation.ranges, simulation.ages, body.speed, before, now, bounds, observation
        )
        episode.observe(now, observation)
        before = now
        outcome = episode.judge(track[: row + 1], body.bumper) if row else RUNNING
        if outcome != RUNNING or row + 1 == len(track):
            return outcome, row + 1

        forward, turn = control(controller, observation)
        if math.isnan(forward):
            return ERROR, row + 1
        for index in range(len(controller.values)):
            inputs[row, index] = controller.values[index]
        command = command_for(actuation, body.speed, single(forward), single(turn))
        step_kinematic(simulation, episode.walls, *command)


@kernel
def drive_cost(scenario: Scenario, start: Pose, seed: int) -> tuple[float, int, int]:
    """Drive once; returns the task's cost, the outcome and the rows of the track.

    Args:
        scenario: Its `track` and `inputs` are filled in.
        start: m and rad.
        seed: Of the sensors' noise and the odometry's errors.
    """
    outcome, rows = drive(scenario, start, seed)
    takeovers = interventions(scenario.controller.recovery)
    return scenario.episode.cost(scenario.track[:rows], outcome, takeovers), outcome, rows
