"""Whether a library of functions saves tests over a sequence of worlds.

    python benchmarks/lifetime_library.py

In each world, a search runs until its leader's E on new seeds is 90% of what the final distance
gets there. One search starts from nothing, and the other from the five leaders of each earlier
world.
"""

from functools import cache
from statistics import fmean

import numpy as np
import tyro

from sonargym import GoalSetup, evaluate
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.library import KEPT
from sonargym.learning.lifetime.scores import fresh_scores, mean_scores, scorer
from sonargym.learning.lifetime.search import REPORTING, FunctionSearch, Scorer, derived_seed
from sonargym.learning.lifetime.ssga import Ssga

TARGET_SHARE = 0.9  # of the final distance's E
CHECK_SEEDS = 20  # new seeds on which a leader is tested


def hard_layouts(count: int) -> list[str]:
    """The first layouts in which the human rules fail, so that there is something to learn."""
    layouts = [f"cluttered-{number}" for number in range(40)]
    rows = evaluate("human", layouts, runs=1, backend="kinematic").results
    return [row["world"] for row in rows if not row["completed"]][:count]


def run_until(target: float, score: Scorer, search: FunctionSearch) -> FunctionSearch:
    """The search, once its leader's E on new seeds is at the target, or its budget is spent."""
    seeds = [derived_seed(search.seed, REPORTING, number) for number in range(CHECK_SEEDS)]

    @cache
    def fresh_score(function: Function) -> float:
        return mean_scores(score, [function], seeds)[0]

    for _ in search.evolve(score):
        leader = next(iter(search.members))
        if fresh_score(leader) >= target:
            break
    return search


def count_tests(
    target: float, score: Scorer, seed: int, library: list[Function]
) -> tuple[int, int]:
    """The tests that a search needs alone and with the library, to which it adds its leaders."""
    alone = run_until(target, score, FunctionSearch(seed))
    helped = alone
    if library:
        helped = run_until(target, score, FunctionSearch(seed, ancestors=library.copy()))
    leaders = list(helped.members)[:KEPT]
    library[:] = dict.fromkeys(leaders + library)
    return alone.tests, helped.tests


def main(seeds: int = 5) -> None:
    """Print the mean numbers of tests.

    Args:
        seeds: How often the sequence of worlds is gone through.
    """
    task = GoalSetup.of()
    libraries: list[list[Function]] = [[] for _ in range(seeds)]
    total_alone = 0.0
    total_helped = 0.0
    print(f"{'World':14}{'Target E':>9}{'Tests alone':>13}{'With library':>14}")
    for number, name in enumerate(["E", "F", *hard_layouts(3), "three-goals", "slalom"]):
        score = scorer(Ssga(task.load_world(name), task))
        target = TARGET_SHARE * fmean(fresh_scores(score, Function.parse("final_D"), 0))
        tests = []
        for seed, library in enumerate(libraries):
            tests.append(count_tests(target, score, 100 * number + seed, library))
        alone, helped = np.mean(tests, axis=0)
        total_alone += alone
        total_helped += helped
        print(f"{name:14}{target:9.2f}{alone:13.0f}{helped:14.0f}   {tests}", flush=True)
    print(f"{'all':23}{total_alone:13.0f}{total_helped:14.0f}")


if __name__ == "__main__":
    tyro.cli(main)
