"""Whether a library of functions saves tests over a sequence of worlds. Takes a few minutes.

In each world, a search runs until its leader's E on new seeds is 90% of what the final distance
gets there. One search starts from nothing. The other starts from the five leaders of each earlier world.
"""

from functools import cache
from statistics import fmean

import tyro

from sonargym import GoalSetup, evaluate
from sonargym.tasks.goal.worlds import load_goal_world
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.library import KEPT
from sonargym.learning.lifetime.scores import fresh_scores, mean_scores, scorer
from sonargym.learning.lifetime.search import REPORTING, FunctionSearch, Scorer, derived_seed
from sonargym.learning.lifetime.ssga import Ssga

SHARE = 0.9
CHECK_SEEDS = 20


def hard_layouts(count: int) -> list[str]:
    """The first layouts in which the human rules fail, so that there is something to learn."""
    rows = evaluate(
        "human", [f"cluttered-{n}" for n in range(40)], runs=1, backend="kinematic"
    ).results
    return [row["world"] for row in rows if not row["completed"]][:count]


def run_until(target: float, score: Scorer, search: FunctionSearch) -> FunctionSearch:
    seeds = [derived_seed(search.seed, REPORTING, number) for number in range(CHECK_SEEDS)]
    fresh = cache(lambda function: mean_scores(score, [function], seeds)[0])
    for _ in search.evolve(score):
        if fresh(next(iter(search.members))) >= target:
            break
    return search


def main(seeds: int = 5) -> None:
    setup, libraries, totals = GoalSetup.of(), [[] for _ in range(seeds)], [0.0, 0.0]
    print(f"{'World':14}{'Target E':>9}{'Tests alone':>13}{'With library':>14}")
    for number, name in enumerate(["E", "F", *hard_layouts(3), "three-goals", "slalom"]):
        score = scorer(Ssga(load_goal_world(name, setup), setup))
        target, tests = SHARE * fmean(fresh_scores(score, Function.parse("final_D"), 0)), []
        for seed, library in enumerate(libraries):
            alone = run_until(target, score, FunctionSearch(100 * number + seed))
            helped = (
                run_until(target, score, FunctionSearch(alone.seed, ancestors=library[:]))
                if library
                else alone
            )
            library[:] = dict.fromkeys([*list(helped.members)[:KEPT], *library])
            tests.append((alone.tests, helped.tests))
        means = [fmean(column) for column in zip(*tests, strict=True)]
        totals = [total + mean for total, mean in zip(totals, means, strict=True)]
        print(f"{name:14}{target:9.2f}{means[0]:13.0f}{means[1]:14.0f}   {tests}", flush=True)
    print(f"{'all':23}{totals[0]:13.0f}{totals[1]:14.0f}")


if __name__ == "__main__":
    tyro.cli(main)
