"""Each task's step for a batch of envs, from the kernels that its single env calls."""

from typing import Any, NamedTuple

from sonargym.compiled import Floats, Ints, Record, kernel
from sonargym.controllers.observation import observe
from sonargym.controllers.perception.senses import Senses
from sonargym.envs.goal_course import GoalCourse
from sonargym.envs.goal_task import goal_command, goal_outcome, observe_goal
from sonargym.envs.native import SHARE, Batch, NativeTask, report
from sonargym.envs.wall_following import present
from sonargym.envs.wall_reward import wall_command, wall_reward
from sonargym.numba_internals import fetch_and_add, load_struct
from sonargym.robots.simulators.kinematic import step_kinematic
from sonargym.robots.simulators.simulation import Simulation, odometry, true_pose
from sonargym.worlds.circuit import Circuit
from sonargym.worlds.walls import Walls


class WallState(NamedTuple):
    simulation: Simulation
    walls: Walls
    circuit: Circuit
    task: Record
    limits: Floats
    raw: Floats
    senses: Senses | None


def _wall_state(env: Any) -> WallState:
    return WallState(
        env.backend.simulation,
        env.world.walls,
        env.circuit,
        env.task,
        env.limits,
        env.raw,
        env.senses,
    )


@kernel
def _step_walls(slots: Ints, sample: WallState, rows: Ints, claimed: Ints, batch: Batch) -> None:
    first = fetch_and_add(claimed, SHARE)
    while first < len(rows):
        for row in rows[first : first + SHARE]:
            simulation, walls, circuit, task, limits, raw, senses = load_struct(slots[row], sample)
            body = simulation.body
            speed, turn_rate = wall_command(
                task, body.speed, batch.actions[row, 0], batch.actions[row, 1]
            )
            _drive(simulation, walls, speed, turn_rate, limits, raw)
            present(senses, raw, batch.observations[row])
            batch.rewards[row] = wall_reward(task, walls, circuit, true_pose(body), body.bumper > 0)
            batch.terminated[row] = body.bumper > 0
            report(simulation, batch, row)
        first = fetch_and_add(claimed, SHARE)


class GoalState(NamedTuple):
    simulation: Simulation
    walls: Walls
    course: GoalCourse
    task: Record
    limits: Floats


def _goal_state(env: Any) -> GoalState:
    return GoalState(env.backend.simulation, env.world.walls, env.course, env.task, env.limits)


@kernel
def _step_goals(slots: Ints, sample: GoalState, rows: Ints, claimed: Ints, batch: Batch) -> None:
    first = fetch_and_add(claimed, SHARE)
    while first < len(rows):
        for row in rows[first : first + SHARE]:
            simulation, walls, course, task, limits = load_struct(slots[row], sample)
            body, observation = simulation.body, batch.observations[row]
            speed, turn_rate = goal_command(task, batch.actions[row, 0], batch.actions[row, 1])
            _drive(simulation, walls, speed, turn_rate, limits, observation)
            observe_goal(task, course.goals, odometry(body), observation)
            batch.rewards[row], batch.terminated[row] = goal_outcome(
                task, course, true_pose(body), body.bumper > 0
            )
            batch.is_success[row] = batch.terminated[row] and not body.bumper
            report(simulation, batch, row)
        first = fetch_and_add(claimed, SHARE)


@kernel
def _drive(
    simulation: Simulation,
    walls: Walls,
    speed: float,
    turn_rate: float,
    limits: Floats,
    raw: Floats,
) -> None:
    """Drive for one period, and fill in the raw observation."""
    body, before = simulation.body, odometry(simulation.body)
    step_kinematic(simulation, walls, speed, turn_rate)
    observe(simulation.ranges, simulation.ages, body.speed, before, odometry(body), limits, raw)


WALL = NativeTask(_wall_state, _step_walls)
GOAL = NativeTask(_goal_state, _step_goals)
