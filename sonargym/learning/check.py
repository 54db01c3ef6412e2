"""The check of a refined wall follower in new worlds, before it is handed over."""

from collections import Counter
from typing import NamedTuple

from numpy.random import Generator

from sonargym.controllers.controller import Controller
from sonargym.learning.rollouts import build_scenario, drive
from sonargym.tasks.track import COLLISION, COMPLETED
from sonargym.tasks.wall.task import WallSetup
from sonargym.threads import parallel_map
from sonargym.worlds.world import World

WORLDS = 200  # of each family
MOST_COLLISIONS = 0.02  # of all runs


class PassMark(NamedTuple):
    key: str  # in a training's summary
    family: str  # of worlds
    least: float  # the share of runs that must be completed
    runs: str  # what they are, in words


PASS_MARKS = (
    PassMark("lapped_roomy", "roomy", 0.9, "laps of roomy worlds"),
    PassMark("lapped_generated", "generated", 0.7, "laps of hard worlds"),
    PassMark("followed_furnished", "furnished", 0.7, "runs in furnished worlds"),
)


def check_controller(controller: Controller, task: WallSetup, rng: Generator) -> dict[str, float]:
    """The share of runs completed in each family, and `collided`, the share of all that did so.

    Args:
        controller: What is checked.
        task: The one that it was trained for.
        rng: Draws the worlds.
    """

    def outcome(numbered: tuple[int, tuple[WallSetup, World]]) -> int:
        seed, (task, world) = numbered
        return drive(build_scenario(controller, task, world), task.start(world), seed)[0]

    shares = {}
    collisions = 0
    for mark in PASS_MARKS:
        cases = [task.in_family(mark.family, rng) for _ in range(WORLDS)]
        outcomes = Counter(parallel_map(outcome, enumerate(cases)))
        shares[mark.key] = outcomes[COMPLETED] / WORLDS
        collisions += outcomes[COLLISION]
    return shares | {"collided": round(collisions / (len(PASS_MARKS) * WORLDS), 4)}


def shortfalls(shares: dict[str, float]) -> list[str]:
    """What a controller with those shares fails in, in words; nothing if it passes."""
    found = [
        f"completed {100 * shares[mark.key]:g}% of {mark.runs}, not {mark.least:.0%}"
        for mark in PASS_MARKS
        if shares[mark.key] < mark.least
    ]
    collided = shares["collided"]
    if collided > MOST_COLLISIONS:
        found.append(
            f"collided in {collided:.1%} of all runs, and the limit is {MOST_COLLISIONS:.0%}"
        )
    return found


def merit(shares: dict[str, float]) -> float:
    """For choosing among controllers that all fail. A collision counts ten times."""
    completed = sum(shares[mark.key] for mark in PASS_MARKS) / len(PASS_MARKS)
    return completed - 10 * shares["collided"]
