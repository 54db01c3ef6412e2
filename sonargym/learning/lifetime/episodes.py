"""Whole episodes of goal seeking in compiled code, and the summary of one that evaluation functions read."""

import math
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Ints, Record, kernel, layout, new_record
from sonargym.controllers.goal_seeker import (
    DIRECTIONS,
    INPUTS,
    as_input,
    decide,
    load_genome,
    look,
    new_pilot,
    sensor_sources,
)
from sonargym.controllers.goal_setup import GoalSetup
from sonargym.controllers.observation import single
from sonargym.envs.goal_course import goal_step_limit
from sonargym.envs.goal_task import (
    begin_seeking,
    goal_command,
    has_arrived,
    new_goal_task,
    reckon,
    sight,
)
from sonargym.learning.lifetime.quick_rays import (
    Sights,
    has_plain_rays,
    index_sights,
    new_fan,
    scan,
)
from sonargym.plane import Pose
from sonargym.robots.simulators.kinematic import step_kinematic
from sonargym.robots.simulators.simulation import (
    Simulation,
    build_simulation,
    free_share,
    listen,
    odometry,
    place,
    respond,
    true_pose,
)
from sonargym.worlds.memory import per_world
from sonargym.worlds.walls import Walls
from sonargym.worlds.world import World

# The GP's variables: the share of the time limit that was used, and the means over the episode of
# abs(bearing) / π, of the goal's distance over the side of the paper's world, and of each input.
VARIABLES = ("T", "A", "D", *(variable.name for variable in INPUTS))
# A summary goes on with what the GP may not use: the last distance, scaled like D; the greatest
# degree to which any input was near; and how the episode ended.
SUMMARY = (*VARIABLES, "final_D", "nearness", "success", "collision")
TIME, ANGLE, DISTANCE, FIRST_INPUT = range(4)
FINAL_DISTANCE, NEARNESS, SUCCESS, COLLISION = range(len(VARIABLES), len(SUMMARY))
SUMMARY_SIZE = len(SUMMARY)

RULES = layout("side", "step_limit is_quick")

_sights = per_world(index_sights)


class Arena(NamedTuple):
    """A robot in a world. Running an episode changes it, so each thread needs its own."""

    rules: Record
    task: Record
    goals: Floats
    walls: Walls
    sights: Sights
    fan: Record
    simulation: Simulation
    pilot: Record
    sources: Ints

    def copy(self) -> "Arena":
        """Another robot in the same world."""
        return self._replace(
            **{
                name: deepcopy(getattr(self, name))
                for name in ("task", "fan", "simulation", "pilot")
            }
        )


def build_arena(world: World, setup: GoalSetup) -> Arena:
    robot, fan = setup.robot, new_fan(setup.robot)
    is_quick = has_plain_rays(robot) and not world.movers
    return Arena(
        new_record(
            RULES, side=setup.side, step_limit=goal_step_limit(world, setup), is_quick=is_quick
        ),
        new_goal_task(setup),
        np.array(world.goals, float),
        world.walls,
        _sights(world, fan["reach"] if is_quick else robot.radius),
        fan,
        build_simulation(robot),
        new_pilot(setup),
        sensor_sources(setup),
    )


@kernel
def tally(summary: Floats, pilot: Record, bearing: float, distance: float) -> None:
    """Add an observation that the robot acts on to a summary that began as zeros."""
    summary[TIME] += 1.0
    summary[ANGLE] += abs(single(bearing))
    summary[DISTANCE] += single(distance)
    clear = 1.0
    for j in range(DIRECTIONS):
        summary[FIRST_INPUT + j] += pilot.s[j]
        clear = min(clear, pilot.s[j])
    summary[NEARNESS] = max(summary[NEARNESS], 1.0 - clear)


@kernel
def conclude(
    summary: Floats, step_limit: int, side: float, distance: float, arrived: bool, bumped: bool
) -> None:
    """Turn the sums into the variables, at the end of an episode that leaves the goal at that distance."""
    for index in range(ANGLE, FINAL_DISTANCE):
        summary[index] /= summary[TIME]
    summary[TIME] /= step_limit
    summary[ANGLE] /= np.pi
    summary[DISTANCE] /= side
    summary[FINAL_DISTANCE], summary[SUCCESS], summary[COLLISION] = (
        single(distance) / side,
        arrived,
        bumped,
    )


@kernel
def run_episode(arena: Arena, genome: Floats, start: Pose, seed: int, summary: Floats) -> None:
    """What the env and the agent would do on the `kinematic` backend."""
    task, body = arena.task, arena.simulation.body
    load_genome(arena.pilot, genome)
    place(arena.simulation, arena.walls, start, seed)
    begin_seeking(task, start, odometry(body), 0.0)
    for index in range(SUMMARY_SIZE):
        summary[index] = 0.0
    distance = _drive_quickly(arena, summary) if arena.rules.is_quick else _drive(arena, summary)
    arrived = has_arrived(task, arena.goals, true_pose(body), body.bumper)
    conclude(summary, arena.rules.step_limit, arena.rules.side, distance, arrived, body.bumper)


@kernel
def _drive(arena: Arena, summary: Floats) -> float:
    """Drive to the episode's end; returns the goal's distance as the robot sees it."""
    task, simulation, pilot, body = arena.task, arena.simulation, arena.pilot, arena.simulation.body
    for _ in range(arena.rules.step_limit):
        bearing, distance = sight(arena.goals, reckon(task, odometry(body)))
        look(pilot, arena.sources, simulation.ranges)
        tally(summary, pilot, bearing, distance)
        step_kinematic(simulation, arena.walls, *goal_command(task, *decide(pilot, bearing)))
        if body.bumper or has_arrived(task, arena.goals, true_pose(body), False):
            break
    return sight(arena.goals, reckon(task, odometry(body)))[1]


@kernel
def _drive_quickly(arena: Arena, summary: Floats) -> float:
    """The same for a robot with plain rays and exact odometry, with one sine and cosine in each step."""
    task, simulation, pilot, body = arena.task, arena.simulation, arena.pilot, arena.simulation.body
    spec, ranges = simulation.ring.spec, simulation.ranges
    cos, sin, gap = math.cos(body.heading), math.sin(body.heading), 0.0
    bearing, distance = sight(arena.goals, true_pose(body))
    while True:
        for j in range(DIRECTIONS):
            pilot.s[j] = as_input(pilot, ranges[j])
        tally(summary, pilot, bearing, distance)
        stride, turn = respond(simulation, *goal_command(task, *decide(pilot, bearing)))
        if gap <= stride:
            share = free_share(simulation, arena.walls, stride, turn)
            stride, turn, body.bumper = share * stride, share * turn, share < 1.0
        cos, sin = _roll(body, cos, sin, stride, turn)
        gap = scan(arena.sights, arena.fan, body.x, body.y, cos, sin, ranges)
        bearing, distance = sight(arena.goals, true_pose(body))
        if body.bumper or distance <= task.arrival or body.steps == arena.rules.step_limit:
            return distance
        if spec.noise > 0.0 or spec.resolution > 0.0 or spec.min_range > 0.0:
            listen(simulation)


@kernel
def _roll(body: Record, cos: float, sin: float, stride: float, turn: float) -> tuple[float, float]:
    """Move along an arc, given the cosine and sine of the heading; returns those of the new heading."""
    body.heading += turn
    body.steps += 1
    new_cos, new_sin = math.cos(body.heading), math.sin(body.heading)
    if abs(turn) > 1e-5:
        body.x += stride / turn * (new_sin - sin)
        body.y += stride / turn * (cos - new_cos)
    else:
        body.x += stride * 0.5 * (cos + new_cos)
        body.y += stride * 0.5 * (sin + new_sin)
    return new_cos, new_sin


@kernel
def run_episodes(
    arena: Arena, genomes: Floats, starts: Floats, seeds: Ints, summaries: Floats
) -> None:
    """Run each genome from each start (x, y, heading). `summaries` has the shape (genomes, starts, SUMMARY)."""
    for member in range(len(genomes)):
        for run in range(len(starts)):
            start = Pose(starts[run, 0], starts[run, 1], starts[run, 2])
            run_episode(arena, genomes[member], start, seeds[run], summaries[member, run])
