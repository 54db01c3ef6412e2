"""Episodes of goal seeking for the SSGA, and the summary of one that evaluation functions read."""

import math
import threading

from sonargym.compiled import Floats, kernel
from sonargym.controllers.controller import Controller
from sonargym.controllers.goal_seeker import GoalRules, load_genome
from sonargym.learning.rollouts import Scenario, build_scenario, drive
from sonargym.plane import Pose
from sonargym.tasks.goal import perception
from sonargym.tasks.goal.episode import GOAL_DISTANCE
from sonargym.tasks.goal.perception import DIRECTIONS, RANGE_NAMES
from sonargym.tasks.goal.task import GoalSetup
from sonargym.tasks.track import COLLISION as COLLIDED
from sonargym.tasks.track import COMPLETED
from sonargym.worlds.world import World

# The GP's variables: the share of the time limit that was used, and the means over the episode of
# abs(bearing) / π, of the goal's distance over the side of the paper's world, and of each input.
VARIABLES = ("T", "A", "D", *RANGE_NAMES)
# A summary goes on with what the GP may not use: the last distance, scaled like D; the greatest
# degree to which any input was near; and how the episode ended.
SUMMARY = (*VARIABLES, "final_D", "nearness", "success", "collision")
TIME, ANGLE, DISTANCE, FIRST_INPUT = range(4)
FINAL_DISTANCE, NEARNESS, SUCCESS, COLLISION = range(len(VARIABLES), len(SUMMARY))
SUMMARY_SIZE = len(SUMMARY)


def bare_controller(rules: GoalRules, task: GoalSetup) -> Controller:
    """The rules as the paper has them, without the safety filter."""
    return Controller(rules, task, task.default_perception, safety=False)


class ThreadScenario(threading.local):
    """Each thread finds its own `scenario` here, in which any genome can be run."""

    def __init__(self, task: GoalSetup, world: World) -> None:
        self.scenario = build_scenario(bare_controller(GoalRules(()), task), task, world)


@kernel
def run_episode(
    scenario: Scenario, side: float, genome: Floats, start: Pose, seed: int, summary: Floats
) -> None:
    """Drive a genome, and fill in `summary`. `side` is that of the paper's world, in metres.

    Args:
        scenario: From `ThreadScenario`.
        genome: Shape (MAX_RULES, GENES).
        start: m and rad.
        seed: Of the noise.
        summary: Gets the values of SUMMARY.
    """
    load_genome(scenario.controller.policy.parameters, genome)
    outcome, rows = drive(scenario, start, seed)
    inputs = scenario.inputs[: rows - 1]
    left = scenario.observation[GOAL_DISTANCE]
    summarise(inputs, scenario.episode.step_limit, side, left, summary)
    summary[SUCCESS] = outcome == COMPLETED
    summary[COLLISION] = outcome == COLLIDED


@kernel
def summarise(inputs: Floats, step_limit: int, side: float, left: float, summary: Floats) -> None:
    """Fill in all of a summary but how the episode ended.

    Args:
        inputs: The task's inputs at each step that the robot acted on, shape (steps, inputs).
        step_limit: The steps that were allowed.
        side: Of the paper's world, m.
        left: The distance to the goal in the end, m.
    """
    for index in range(SUMMARY_SIZE):
        summary[index] = 0.0
    least = 1.0
    for row in inputs:
        summary[ANGLE] += abs(row[perception.BEARING])
        summary[DISTANCE] += row[perception.DISTANCE]
        for direction in range(DIRECTIONS):
            summary[FIRST_INPUT + direction] += row[direction]
            least = min(least, row[direction])
    for index in range(ANGLE, FINAL_DISTANCE):
        summary[index] /= len(inputs)
    summary[TIME] = len(inputs) / step_limit
    summary[ANGLE] /= math.pi
    summary[DISTANCE] /= side
    summary[FINAL_DISTANCE] = left / side
    summary[NEARNESS] = 1.0 - least
