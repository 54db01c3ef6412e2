"""Short drives in generated worlds, and what each costs: the objective of refinement."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sonargym.compiled import Floats, kernel
from sonargym.controllers.fuzzy import RuleTable
from sonargym.controllers.setup import WallSetup
from sonargym.controllers.wall_follower import Pilot, WallController, build_pilot
from sonargym.envs.wall_reward import advance, begin_progress, wall_error
from sonargym.evaluation.laps import COLLISION, STALL
from sonargym.evaluation.metrics import HEADING, SPEED, X, Y
from sonargym.learning.rollout import Course, build_course, drive
from sonargym.plane import Pose, clip, length, wrap
from sonargym.worlds.catalog import load_world
from sonargym.worlds.walls import cast, distance_to_walls
from sonargym.worlds.world import World

DRIVE_LENGTH = 16.0  # m at top speed, at the Nomad's scale
STARTS = 64  # on each ground
FAMILY_SHARES = {"roomy": 0.55, "generated": 0.3, "furnished": 0.15}  # of the grounds
NOMINAL_SHARE = 0.75  # of the grounds have the robot as it is described
SAFE_CLEARANCE = 0.33  # m, at the Nomad's scale

# What a drive costs, for each step:
ERROR_COST = 10.0  # per wall distance of error, and half of that without a circuit
BIAS_COST = (
    6.0  # per wall distance of the drive's mean error, with its sign: corners all push it outwards
)
SLOWNESS_COST = 4.0  # at rest
JERK_COST = 28.0  # per top speed of change
SWERVE_COST = 0.3  # per top turn rate of change; without it the steering chatters
CLOSENESS_COST = 20.0  # at no clearance
STRAY_COST = 3.0  # for driving without passing any new circuit
# and once, for each intervention, for leaving the circuit, and for a collision or a stall:
INTERVENTION_COST = 45.0
LEAVING_COST = 280.0
FAILURE_COST = 700.0


class Ground(NamedTuple):
    """A world and a variant of the robot to practise with. One thread may use it at a time."""

    course: Course
    pilot: Pilot
    starts: Floats  # poses beside the wall, all round the circuit
    steps: int
    has_circuit: bool  # that a controller must keep to; among furniture, any way round will do


def build_ground(controller: WallController, rng: Generator) -> Ground:
    setup = controller.setup if rng.random() < NOMINAL_SHARE else _variant(controller.setup, rng)
    if setup.side == "left":  # its mirror image follows the right wall
        sensors = [
            {"angle_deg": -s.angle_deg, "x": s.x, "y": s.y and -s.y}
            for s in setup.robot.sonar.sensors
        ]
        setup = replace(setup, side="right", robot=setup.robot.but(sonar={"sensors": sensors}))
    family = str(rng.choice(list(FAMILY_SHARES), p=list(FAMILY_SHARES.values())))
    course = build_course(training_world(setup, rng, family), setup)
    steps = round(
        DRIVE_LENGTH * setup.scale.reach / (controller.setup.top_speed * setup.robot.period)
    )
    return Ground(
        course,
        build_pilot(controller, setup),
        _starts(course, setup, rng),
        max(steps, 1),
        family != "furnished",
    )


def training_world(setup: WallSetup, rng: Generator, family: str) -> World:
    """A generated world with a large seed, so that those with small seeds stay unseen."""
    return load_world(f"{family}-{rng.integers(10**6, 10**12)}", setup.scale)


def _variant(setup: WallSetup, rng: Generator) -> WallSetup:
    """The setup with some things worse or different, so that the result isn't tied to one simulator."""
    robot, period = setup.robot, setup.robot.period

    def sometimes(most: float) -> float:
        return rng.uniform(0, most) if rng.random() < 0.4 else 0.0

    robot = robot.but(
        latency=min(robot.latency + sometimes(0.5 * period), 1.0),
        steering_lag=min(robot.steering_lag + sometimes(0.6 * period), 5.0),
        sonar={
            "noise": min(robot.sonar.noise * (1 + sometimes(2.0)), 0.5),
            "ring_time": robot.sonar.ring_time or sometimes(2.5 * period),
            "edge_range": robot.sonar.edge_range * rng.uniform(0.3, 1.5),
        },
    )
    return WallSetup(
        robot,
        setup.side,
        setup.wall_distance * (1 + sometimes(0.4)),
        setup.top_speed * (1 - sometimes(0.4)),
    )


def _starts(course: Course, setup: WallSetup, rng: Generator) -> Floats:
    """Mostly where a good controller would be, and now and then off course."""
    points = course.referee.circuit.points @ (1, 1j)
    chosen = rng.integers(len(points), size=STARTS)
    along = np.roll(points, -1)[chosen] - points[chosen]
    off_course = rng.random(len(chosen)) < 0.15
    inward = (
        setup.offset
        - 0.5 * setup.scale.body
        + off_course * rng.uniform(-0.2, 0.5, len(chosen)) * setup.offset
    )
    places = points[chosen] + 1j * along / np.abs(along) * inward
    has_room = [
        distance_to_walls(course.walls, z.real, z.imag) > 0.49 * setup.scale.body for z in places
    ]
    places = np.where(has_room, places, points[chosen])
    headings = np.angle(along) + rng.normal(0, np.where(off_course, 0.4, 0.05))
    return np.column_stack([places.real, places.imag, headings])


@kernel
def drive_cost(
    course: Course, pilot: Pilot, start: Pose, seed: int, steps: int, has_circuit: bool
) -> float:
    """The mean cost of a step in a drive from `start`."""
    outcome, rows = drive(course, pilot, start, seed, steps)
    task, track, circuit = course.task, course.track, course.referee.circuit
    scale = pilot.senses.state[0].scale.body
    begin_progress(task, circuit, start)
    has_failed = outcome in (COLLISION, STALL)
    cost = INTERVENTION_COST * pilot.recovery.interventions + FAILURE_COST * has_failed
    stray = farthest_stray = bias = turn = 0.0
    for row in range(1, rows):
        now, before = track[row], track[row - 1]
        pose = Pose(now[X], now[Y], now[HEADING])
        distance = wall_error(task, course.walls, pose)[0]
        left = cast(
            course.walls,
            pose.x,
            pose.y,
            -math.sin(pose.heading),
            math.cos(pose.heading),
            2.0 * task.reach,
        )[0]
        wanted = min(task.wall_distance, 0.5 * (distance + left - task.radius))
        safe = clip(wanted, 0.5 * SAFE_CLEARANCE * scale, SAFE_CLEARANCE * scale)
        closeness = max(
            1.0 - (distance_to_walls(course.walls, pose.x, pose.y) - task.radius) / safe, 0.0
        )
        error = clip((distance - wanted) / task.wall_distance, -1.0, 1.0)
        bias += error
        last_turn, turn = (
            turn,
            wrap(now[HEADING] - before[HEADING]) / (task.max_turn_rate * task.period),
        )
        cost += (
            ERROR_COST * abs(error) * (1.0 if has_circuit else 0.5)
            + SLOWNESS_COST * (1.0 - now[SPEED] / task.top_speed)
            + JERK_COST * abs(now[SPEED] - before[SPEED]) / task.top_speed
            + SWERVE_COST * abs(turn - last_turn)
            + CLOSENESS_COST * closeness * closeness
        )
        driven = length(now[X] - before[X], now[Y] - before[Y])
        stray = 0.0 if not has_circuit or advance(task, circuit, pose) > 0.0 else stray + driven
        cost += STRAY_COST * (stray > task.reach)
        farthest_stray = max(farthest_stray, stray)
    cost += has_circuit * BIAS_COST * abs(bias) + LEAVING_COST * (farthest_stray > 2.0 * task.reach)
    return cost / (steps if has_failed else rows - 1)


@kernel
def add_usage(course: Course, table: RuleTable, subspaces: Floats, usage: Floats) -> None:
    """Add to each subspace's usage how well it matched the inputs of the last drive, summed over its steps."""
    for row in range(course.simulation.body.steps):
        for subspace in range(len(subspaces)):
            degree = 1.0
            for k in range(subspaces.shape[1]):
                position = (course.inputs[row, k] - table.lows[k]) * table.scales[k]
                degree = min(degree, 1.0 - abs(position - subspaces[subspace, k]))
                if degree <= 0.0:
                    break
            usage[subspace] += max(degree, 0.0)
