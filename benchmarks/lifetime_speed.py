"""The GP's search beside a step-by-step NumPy version. Takes under a minute. Target: 300 times faster.

NumPy would need too long for the whole search, so it repeats a sample of the search's SSGAs, and its
time is scaled by the share of the work that the sample is. Only its episodes and its functions are
NumPy's: it breeds with the compiled operators. The versions agree on an episode, which is checked,
but rounding can part two SSGAs of one seed.
"""

import math
import time
from collections.abc import Sequence

import numpy as np
import tyro

from sonargym import GoalSetup, load_controller, load_world
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.operators import cross, mutate, new_stream, scatter, select
from sonargym.learning.lifetime.scores import scorer
from sonargym.learning.lifetime.search import FunctionSearch, Result
from sonargym.learning.lifetime.ssga import Ssga
from sonargym.threads import cores
from sonargym.worlds.world import World

SETUP = GoalSetup.of()
RADIUS, REACH, STRIDE, TURN = 0.14, 1.2, 0.1, math.radians(30)


def cross_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a.real * b.imag - a.imag * b.real


@np.errstate(divide="ignore", invalid="ignore")
def numpy_episode(world: World, genome: np.ndarray) -> tuple[np.ndarray, bool]:
    """The GP's variables, and success. Points are complex, and each step is vectorised over rays, walls and rules."""
    starts, ends = (world.edges @ (1, 1j)).T
    spans, goals, fan = (
        ends - starts,
        np.array(world.goals) @ (1, 1j),
        np.exp(1j * SETUP.robot.mounts[:, 2:]),
    )
    rules = genome[genome[:, 0] > 0]
    offsets, slopes = 1.0 * (rules[:, 1:9] != 2), 1.0 * (rules[:, 1:9] == 2) - (rules[:, 1:9] == 1)
    place, heading, speed, seen = complex(*world.start[:2]), world.start.heading, 0.0, []
    while True:
        corners, to_goals = starts - place, goals - place
        goal = complex(to_goals[np.abs(to_goals).argmin()])
        bumped = np.abs(corners + spans * np.clip(-(corners / spans).real, 0, 1)).min() < RADIUS
        if bumped or abs(goal) <= SETUP.arrival or len(seen) == 300:
            return np.append(len(seen) / 300, np.mean(seen, axis=0)), not bumped and abs(
                goal
            ) <= SETUP.arrival
        rays = fan * complex(math.cos(heading), math.sin(heading))
        closing = cross_product(rays, spans)
        far, share = cross_product(corners, spans) / closing, cross_product(corners, rays) / closing
        s = np.minimum(
            (np.where((far > 0) & (share >= 0) & (share <= 1), far, np.inf).min(axis=1) - RADIUS)
            / REACH,
            1,
        )
        bearing = math.remainder(math.atan2(goal.imag, goal.real) - heading, math.tau)
        seen.append([abs(bearing) / math.pi, abs(goal) / SETUP.side, *s.tolist()])
        steering, wanted, strengths = (
            min(max(bearing / TURN, -1), 1),
            1.0,
            (offsets + slopes * s).prod(axis=1),
        )
        if (total := strengths.sum()) > 0:
            clear, (fuzzy_steering, fuzzy_speed) = s.min(), strengths @ rules[:, 9:] / total
            steering, wanted = (
                clear * steering + (1 - clear) * fuzzy_steering,
                clear + (1 - clear) * fuzzy_speed,
            )
        half = steering * TURN / 2
        chord = STRIDE * (speed + wanted) / 2 * (math.sin(half) / half if half else 1)
        place += chord * complex(math.cos(heading + half), math.sin(heading + half))
        heading, speed = heading + 2 * half, wanted


def numpy_ssga(world: World, function: Function, seed: int) -> float:
    stream, genomes = new_stream(seed), np.tile(load_controller("human", "goal").genome, (50, 1, 1))
    scores, arrivals = np.zeros(50), np.zeros(50)
    for step in range(550):
        if step < 50:
            member = step
            scatter(stream, genomes[member])
        else:
            member, first, second = select(stream, scores)
            cross(stream, genomes[first], genomes[second], genomes[member])
            mutate(stream, genomes[member], scores, first)
        variables, arrivals[member] = numpy_episode(world, genomes[member])
        scores[member] = function(variables)
    return arrivals.mean()


def main(sample: int = 4) -> None:
    world = load_world("slalom")
    ssga = Ssga(world, SETUP)
    score, tests, work = scorer(ssga), [], []
    list(FunctionSearch(0, 4, 4).evolve(score))  # compiles
    first = Ssga(world, SETUP, iterations=0).run(Function.parse("D"), 0)
    variables = np.array([numpy_episode(world, genome)[0] for genome in first.genomes])
    assert np.isclose(variables, first.summaries[:, :11], atol=1e-4).all(axis=1).mean() >= 0.9

    def noted(batch: Sequence[tuple[Function, int]]) -> list[Result]:
        tests.extend(batch)
        started = time.process_time()
        results = score(batch)
        work.append(time.process_time() - started)
        return results

    started, cpu = time.perf_counter(), time.process_time()
    list(FunctionSearch(0).evolve(noted))
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu

    ours = theirs = 0.0
    for function, seed in tests[len(tests) // (2 * sample) :: len(tests) // sample]:
        started = time.process_time()
        success = ssga.run(function, seed).success
        middle = time.process_time()
        print(f"E {success:.2f}, and by NumPy {numpy_ssga(world, function, seed):.2f}")
        ours, theirs = ours + middle - started, theirs + time.process_time() - middle
    numpy_seconds = sum(work) * theirs / ours
    print(f"{'':10}{'wall s':>9}{'CPU s':>9}")
    print(
        f"{'sonargym':10}{seconds:9.1f}{cpu:9.1f}   {cores()} threads; {cpu - sum(work):.1f} s outside the SSGAs"
    )
    print(f"{'NumPy':10}{numpy_seconds:9.0f}{numpy_seconds:9.0f}   scaled from the sample")
    print(f"{'ratio':10}{numpy_seconds / seconds:9.0f}{numpy_seconds / cpu:9.0f}")


if __name__ == "__main__":
    tyro.cli(main)
