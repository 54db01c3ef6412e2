"""The check of a refined wall follower in new worlds, before it is handed over."""

from collections import Counter

import numpy as np
from numpy.random import Generator

from sonargym.controllers.wall_follower import WallController, build_pilot
from sonargym.evaluation.following import follows_wall
from sonargym.evaluation.laps import COLLISION, COMPLETED, TIMEOUT
from sonargym.evaluation.metrics import HEADING, X
from sonargym.learning.practice import training_world
from sonargym.learning.rollout import build_course, drive
from sonargym.threads import parallel_map
from sonargym.worlds.world import World

WORLDS = 200  # of each family
FOLLOWING_LENGTH = (
    110.0  # m at top speed among furniture, at the Nomad's scale: 180 s for the Nomad
)
MOST_COLLISIONS = 0.02  # of all runs
# Each share's key in a training's summary, its family of worlds, the least that passes, and what it counts.
PASS_MARKS = (
    ("lapped_roomy", "roomy", 0.9, "laps of roomy worlds"),
    ("lapped_generated", "generated", 0.7, "laps of hard worlds"),
    ("followed_furnished", "furnished", 0.7, "runs in furnished worlds"),
)


def check_controller(controller: WallController, rng: Generator) -> dict[str, float]:
    """The share of runs completed in each family, and `collided`, the share of all that ended so."""
    shares = {}
    collisions = 0
    for key, family, _, _ in PASS_MARKS:
        worlds = [training_world(controller.setup, rng, family) for _ in range(WORLDS)]
        outcomes = Counter(parallel_map(lambda job: _outcome(controller, *job), enumerate(worlds)))
        shares[key] = outcomes[COMPLETED] / WORLDS
        collisions += outcomes[COLLISION]
    return shares | {"collided": round(collisions / (len(PASS_MARKS) * WORLDS), 4)}


def shortfalls(shares: dict[str, float]) -> list[str]:
    """What a controller with those shares fails in, in words; nothing if it passes."""
    found = [
        f"completed {shares[key]:.0%} of {runs}, not {least:.0%}"
        for key, _, least, runs in PASS_MARKS
        if shares[key] < least
    ]
    if shares["collided"] > MOST_COLLISIONS:
        found.append(
            f"collided in {shares['collided']:.1%} of all runs, and the limit is {MOST_COLLISIONS:.0%}"
        )
    return found


def merit(shares: dict[str, float]) -> float:
    """For choosing among controllers that all fail. A collision counts ten times."""
    return sum(shares[key] for key, *_ in PASS_MARKS) / len(PASS_MARKS) - 10 * shares["collided"]


def _outcome(controller: WallController, seed: int, world: World) -> int:
    setup = controller.setup
    is_lap = not world.name.startswith("furnished")
    seconds = None if is_lap else FOLLOWING_LENGTH * setup.scale.reach / setup.top_speed
    course = build_course(world, setup, seconds)
    outcome, rows = drive(course, build_pilot(controller, setup), course.start, seed, -1)
    if is_lap or outcome != TIMEOUT:
        return outcome
    poses = np.ascontiguousarray(course.track[:rows, X : HEADING + 1])
    return COMPLETED if follows_wall(setup, world, poses) else TIMEOUT
