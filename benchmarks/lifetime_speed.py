"""The GP's search beside a step-by-step NumPy version. Target: 300 times faster.

    python benchmarks/lifetime_speed.py

NumPy would need too long for the whole search, so it repeats a sample of the search's SSGAs, and
its time is scaled by the share of the work that the sample is. Only its episodes and its functions
are NumPy's: it breeds with the compiled operators. The versions agree on an episode, which is
checked, but rounding can part two SSGAs of one seed.
"""

import math
import time
from collections.abc import Sequence

import numpy as np
import tyro

from sonargym import GoalSetup, load_world
from sonargym.compiled import Floats, Points
from sonargym.learning.lifetime.episodes import VARIABLES
from sonargym.learning.lifetime.functions import Function
from sonargym.learning.lifetime.operators import cross, initialise, mutate, new_stream, select
from sonargym.learning.lifetime.scores import scorer
from sonargym.learning.lifetime.search import FunctionSearch, Result
from sonargym.learning.lifetime.ssga import Ssga, human_genome
from sonargym.threads import cores
from sonargym.worlds.world import World

TASK = GoalSetup.of()
RADIUS = 0.14  # m
REACH = 1.2  # m at which an input is 1
STRIDE = 0.1  # m in a step at top speed
TURN = math.radians(30)  # in a step at full steering
STEP_LIMIT = 300
NEAR = 1  # the gene of that label
FAR = 2  # the gene of that label

Test = tuple[Function, int]  # with the seed of its SSGA


def cross_product(a: Points, b: Points) -> Floats:
    return a.real * b.imag - a.imag * b.real


def numpy_inputs(corners: Points, spans: Points, rays: Points) -> Floats:
    """The input s of each ray. Walls run from `corners`, seen from the robot, along `spans`."""
    closing = cross_product(rays, spans)
    distances = cross_product(corners, spans) / closing
    shares = cross_product(corners, rays) / closing
    is_hit = (distances > 0) & (shares >= 0) & (shares <= 1)
    nearest = np.where(is_hit, distances, np.inf).min(axis=1)
    return np.minimum((nearest - RADIUS) / REACH, 1)


@np.errstate(divide="ignore", invalid="ignore")
def numpy_episode(world: World, genome: Floats) -> tuple[Floats, bool]:
    """The GP's variables, and success. Each step is vectorised over rays, walls and rules."""
    assert world.start
    starts, ends = (world.edges @ (1, 1j)).T
    spans = ends - starts
    goals = np.array(world.goals) @ (1, 1j)
    fan = np.exp(1j * TASK.robot.mounts[:, 2:])
    rules = genome[genome[:, 0] > 0]
    labels = rules[:, 1:9]
    outputs = rules[:, 9:]
    offsets = 1.0 * (labels != FAR)
    slopes = 1.0 * (labels == FAR) - (labels == NEAR)
    position = complex(world.start.x, world.start.y)
    heading = world.start.heading
    speed = 0.0
    history: list[list[float]] = []
    while True:
        corners = starts - position
        to_goals = goals - position
        goal = complex(to_goals[np.abs(to_goals).argmin()])
        nearest_points = corners + spans * np.clip(-(corners / spans).real, 0, 1)
        has_bumped = np.abs(nearest_points).min() < RADIUS
        has_arrived = abs(goal) <= TASK.arrival
        if has_bumped or has_arrived or len(history) == STEP_LIMIT:
            variables = np.append(len(history) / STEP_LIMIT, np.mean(history, axis=0))
            return variables, has_arrived and not has_bumped

        inputs = numpy_inputs(corners, spans, fan * complex(math.cos(heading), math.sin(heading)))
        bearing = math.remainder(math.atan2(goal.imag, goal.real) - heading, math.tau)
        history.append([abs(bearing) / math.pi, abs(goal) / TASK.side, *inputs.tolist()])

        steering = min(max(bearing / TURN, -1), 1)
        new_speed = 1.0
        strengths = (offsets + slopes * inputs).prod(axis=1)
        total = strengths.sum()
        if total > 0:
            clear = inputs.min()
            fuzzy_steering, fuzzy_speed = strengths @ outputs / total
            steering = clear * steering + (1 - clear) * fuzzy_steering
            new_speed = clear + (1 - clear) * fuzzy_speed

        half_turn = steering * TURN / 2
        chord_share = math.sin(half_turn) / half_turn if half_turn else 1
        chord = STRIDE * (speed + new_speed) / 2 * chord_share
        position += chord * complex(math.cos(heading + half_turn), math.sin(heading + half_turn))
        heading += 2 * half_turn
        speed = new_speed


def numpy_ssga(ssga: Ssga, function: Function, seed: int) -> float:
    """E, by NumPy's episodes."""
    stream = new_stream(seed)
    genomes = np.tile(human_genome(), (ssga.size, 1, 1))
    scores = np.zeros(ssga.size)
    arrivals = np.zeros(ssga.size)
    for step in range(ssga.size + ssga.iterations):
        if step < ssga.size:
            member = step
            initialise(stream, genomes[member])
        else:
            member, first, second = select(stream, scores)
            cross(stream, genomes[first], genomes[second], genomes[member])
            mutate(stream, genomes[member], scores, first)
        variables, arrivals[member] = numpy_episode(ssga.world, genomes[member])
        scores[member] = function(variables)
    return arrivals.mean()


def check_agreement(world: World) -> None:
    """Nine in ten episodes of a first population must give both versions the same variables."""
    first = Ssga(world, TASK, iterations=0).run(Function.parse("D"), 0)
    variables = np.array([numpy_episode(world, genome)[0] for genome in first.genomes])
    agrees = np.isclose(variables, first.summaries[:, : len(VARIABLES)], atol=1e-4).all(axis=1)
    assert agrees.mean() >= 0.9


def numpy_slowdown(ssga: Ssga, tests: list[Test]) -> float:
    """NumPy's CPU time for those tests, over ours."""
    ours = 0.0
    theirs = 0.0
    for function, seed in tests:
        started = time.process_time()
        success = ssga.run(function, seed).success
        middle = time.process_time()
        numpy_success = numpy_ssga(ssga, function, seed)
        ours += middle - started
        theirs += time.process_time() - middle
        print(f"E {success:.2f}, and by NumPy {numpy_success:.2f}")
    return theirs / ours


def main(sample: int = 4) -> None:
    """Print both times, and their ratio.

    Args:
        sample: How many of the search's SSGAs NumPy repeats.
    """
    ssga = Ssga(load_world("slalom"), TASK)
    score = scorer(ssga)
    list(FunctionSearch(0, 4, 4).evolve(score))  # compiles
    check_agreement(ssga.world)
    tests: list[Test] = []
    batch_seconds: list[float] = []  # of CPU time

    def recording_score(batch: Sequence[Test]) -> list[Result]:
        tests.extend(batch)
        started = time.process_time()
        results = score(batch)
        batch_seconds.append(time.process_time() - started)
        return results

    wall_started = time.perf_counter()
    cpu_started = time.process_time()
    list(FunctionSearch(0).evolve(recording_score))
    wall = time.perf_counter() - wall_started
    cpu = time.process_time() - cpu_started

    spacing = len(tests) // sample
    in_ssgas = sum(batch_seconds)
    numpy_seconds = in_ssgas * numpy_slowdown(ssga, tests[spacing // 2 :: spacing])
    note = f"{cores()} threads; {cpu - in_ssgas:.1f} s outside the SSGAs"
    print(f"{'':10}{'wall s':>9}{'CPU s':>9}")
    print(f"{'sonargym':10}{wall:9.1f}{cpu:9.1f}   {note}")
    print(f"{'NumPy':10}{numpy_seconds:9.0f}{numpy_seconds:9.0f}   scaled from the sample")
    print(f"{'ratio':10}{numpy_seconds / wall:9.0f}{numpy_seconds / cpu:9.0f}")


if __name__ == "__main__":
    tyro.cli(main)
