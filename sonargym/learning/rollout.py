"""Whole laps in compiled code, with the same kernels that the env and the agent call step by step."""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Record, kernel
from sonargym.controllers.observation import bounds, observe
from sonargym.controllers.setup import WallSetup
from sonargym.controllers.wall_follower import INPUTS, Pilot, restart, steer
from sonargym.envs.wall_following import wall_start
from sonargym.envs.wall_reward import new_wall_task, wall_command
from sonargym.evaluation.laps import RUNNING, Referee, begin_lap, build_referee, judge
from sonargym.evaluation.metrics import HEADING, SPEED, TIME, TRACK_COLUMNS, X, Y
from sonargym.plane import Pose
from sonargym.robots.simulators.kinematic import step_kinematic
from sonargym.robots.simulators.simulation import (
    Simulation,
    build_simulation,
    odometry,
    place,
    true_pose,
)
from sonargym.worlds.circuit import circuits
from sonargym.worlds.walls import Walls
from sonargym.worlds.world import World


class Course(NamedTuple):
    """A simulated robot in a world, with what it takes to run and judge it. One thread may use it at a time."""

    walls: Walls
    simulation: Simulation
    task: Record
    referee: Referee
    start: Pose
    limits: Floats
    observation: Floats
    track: Floats
    inputs: Floats  # what the rules were given at each row of the track but the last


def build_course(world: World, setup: WallSetup, seconds: float | None = None) -> Course:
    """A course for a lap, or with `seconds`, for driving that long: then only a time-out ends it well."""
    start = wall_start(world, setup)
    referee = build_referee(circuits(world, setup.scale).nearest(start.x, start.y), setup)
    if seconds is not None:
        path = np.zeros((round(seconds / setup.robot.period) + 1, 2))
        referee = Referee(referee.circuit._replace(length=math.inf), referee.lap, path)
    limits = np.array(bounds(setup.robot, timed=True))
    track = np.zeros((len(referee.path), len(TRACK_COLUMNS)))
    simulation, task = build_simulation(setup.robot), new_wall_task(setup)
    return Course(
        world.walls,
        simulation,
        task,
        referee,
        start,
        limits,
        limits[0].copy(),
        track,
        np.zeros((len(track), len(INPUTS))),
    )


@kernel
def drive(course: Course, pilot: Pilot, start: Pose, seed: int, max_steps: int) -> tuple[int, int]:
    """Drive until the run ends or `max_steps` (if not -1) are done; returns its outcome and the rows of its track."""
    simulation, body, track = course.simulation, course.simulation.body, course.track
    place(simulation, course.walls, start, seed)
    restart(pilot)
    begin_lap(course.referee, start)
    outcome, before = RUNNING, odometry(body)
    while True:
        row = track[body.steps]
        row[TIME], row[X], row[Y], row[HEADING], row[SPEED] = (
            body.time,
            body.x,
            body.y,
            body.heading,
            body.speed,
        )
        if outcome != RUNNING or body.steps == max_steps:
            return outcome, body.steps + 1
        now = odometry(body)
        observe(
            simulation.ranges,
            simulation.ages,
            body.speed,
            before,
            now,
            course.limits,
            course.observation,
        )
        acceleration, turn = steer(pilot, course.observation)
        for k in range(course.inputs.shape[1]):
            course.inputs[body.steps, k] = pilot.senses.inputs[0, k]
        action = float(np.float32(acceleration)), float(np.float32(turn))
        speed, turn_rate = wall_command(course.task, body.speed, *action)
        step_kinematic(simulation, course.walls, speed, turn_rate)
        outcome, before = judge(course.referee, true_pose(body), body.bumper > 0), now
