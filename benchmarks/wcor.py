"""WCOR beside NumPy, and against the number of examples. Takes a minute or two.

Targets: the whole process 10 times faster than 150,000 evaluations of a NumPy fitness, and ten times
the examples in at most 11 times the time.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from sonargym.tasks.wall.task import WallSetup
from sonargym.learning.examples import generate_examples, matching_degrees, search_space
from sonargym.learning.fitness import Fitness
from sonargym.learning.methods import METHODS, new_search
from sonargym.learning.search import WcorSettings
from sonargym.learning.wall_behaviour import PRECISIONS, wall_behaviour

SETUP = WallSetup.of()
GENERATIONS, OFFSPRING = 1000, 150
TENFOLD = (0.12, 0.5, 3.6, 1 / 14, *PRECISIONS[4:])  # 26 × 5 × 26 × 15 = 50,700 examples


class NumpyFitness:
    """Eqs. 8 to 14 and 17, with all that doesn't depend on the rules computed once. Inference is one BLAS call."""

    def __init__(self, dtype: type) -> None:
        behaviour, robot = wall_behaviour(SETUP), SETUP.robot
        examples = generate_examples(behaviour)
        antecedents = search_space(behaviour, examples).antecedents
        self.ours = Fitness(behaviour, examples, antecedents)
        self.degrees = matching_degrees(behaviour.inputs, antecedents, examples.states).T.astype(
            dtype, order="C"
        )
        self.degrees[self.degrees < 1e-9] = 0
        distance, quotient, degrees, self.speed = examples.states.T.astype(dtype, order="C")
        self.offset, self.angle = (
            distance - np.minimum(1, distance * (1 + quotient) / 2),
            np.radians(degrees),
        )
        self.best = examples.scores.astype(dtype) + 1
        horizon = robot.max_speed / robot.max_acceleration
        self.turn, self.travel = (
            robot.max_turn_rate * horizon,
            robot.max_speed * horizon / SETUP.wall_distance,
        )

    def __call__(self, peaks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        terms = np.concatenate(
            [peaks[..., 0] * weights, peaks[..., 1] * weights, weights], dtype=self.degrees.dtype
        )
        accelerations, turns, totals = (terms @ self.degrees).reshape(3, len(weights), -1)
        shares = 1 / np.maximum(totals, 1e-30)
        speed = np.clip(self.speed + accelerations * shares, 0, 1)
        angle = self.angle - self.turn * turns * shares
        offset = self.offset - self.travel * speed * np.sin(0.5 * (self.angle + angle))
        shortfall = 1 - self.best / (
            400 * abs(offset) + 50 * (1 - speed) + 180 / np.pi / 7.5 * abs(angle) + 1
        )
        g = np.where(shortfall >= 0, 1000 * shortfall + 1, np.exp(shortfall))
        return np.einsum("ij,ij->i", g, g) / (2 * g.shape[1])


def seconds(work: Callable[[], object], tries: int = 1) -> float:
    times = []
    for _ in range(tries):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def numpy_seconds(dtype: type, batches: tuple[int, ...]) -> float:
    """For 150,000 evaluations, at the fastest of those numbers of individuals to a call."""
    fitness, rng = NumpyFitness(dtype), np.random.default_rng(0)
    peaks, weights = rng.uniform(-1, 1, (OFFSPRING, 80, 2)), rng.random((OFFSPRING, 80))
    np.testing.assert_allclose(fitness(peaks, weights), fitness.ours(peaks, weights), rtol=1e-4)

    def generations(count: int, batch: int) -> None:
        for start in list(range(0, OFFSPRING, batch)) * count:
            fitness(peaks[start : start + batch], weights[start : start + batch])

    fastest = min(batches, key=lambda batch: seconds(lambda: generations(3, batch), 3))
    return seconds(lambda: generations(GENERATIONS, fastest))


def whole_process() -> None:
    script = Path(__file__).parents[1] / "scripts" / "train_wall.py"
    with tempfile.TemporaryDirectory() as out:
        subprocess.run(
            [sys.executable, script, "--no-refine", "--no-eval", "--out", out],
            check=True,
            capture_output=True,
        )


def search_seconds(method: str, precisions: tuple[float, ...] = PRECISIONS) -> float:
    return seconds(
        lambda: list(
            new_search(method, wall_behaviour(SETUP, precisions), WcorSettings(), 0).evolve()
        ),
        2,
    )


def main() -> None:
    process = seconds(whole_process, 4)  # the first may compile
    searches = {method: search_seconds(method) for method in METHODS}
    print(f"{'train_wall.py --no-refine --no-eval, the whole process':<60}{process:7.2f} s")
    for method, taken in searches.items():
        print(f"{f'{method}, the examples and the search':<60}{taken:7.2f} s")
    for name, dtype, batches in (
        ("float64, a rule base at a time", np.float64, (1,)),
        ("float32, in the fastest batches", np.float32, (3, 6, 15, 50, 150)),
    ):
        taken = numpy_seconds(dtype, batches)
        ratios = f"{taken / process:.1f}× the process, {taken / searches['wcor']:.1f}× the search"
        print(f"{f'NumPy fitness alone, {name}':<60}{taken:7.2f} s   {ratios}")
    taken, examples = search_seconds("wcor", TENFOLD), len(wall_behaviour(SETUP, TENFOLD).states())
    print(
        f"{f'wcor with {examples:,} examples':<60}{taken:7.2f} s   {taken / searches['wcor']:.1f}× that with 5,070"
    )


if __name__ == "__main__":
    main()
