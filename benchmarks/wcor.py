"""WCOR beside NumPy, and against the number of examples. Takes a minute or two.

Targets: the whole process 10 times faster than 150,000 evaluations of a NumPy fitness, and ten
times the examples in at most 11 times the time.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import best_seconds

from sonargym import WallSetup
from sonargym.compiled import Floats
from sonargym.learning.examples import generate_examples, matching_degrees, search_space
from sonargym.learning.fitness import Fitness
from sonargym.learning.methods import METHODS, new_search
from sonargym.learning.search import WcorSettings
from sonargym.learning.wall_behaviour import PRECISIONS, wall_behaviour

TASK = WallSetup.of()
GENERATIONS = 1000
OFFSPRING = 150  # in each generation
TENFOLD = (0.12, 0.5, 3.6, 1 / 14, *PRECISIONS[4:])  # 26 × 5 × 26 × 15 = 50,700 examples


class NumpyFitness:
    """Eqs. 8 to 14 and 17.

    All that doesn't depend on the rules is computed once, and inference is one BLAS call.
    """

    def __init__(self, dtype: type[np.floating]) -> None:
        robot = TASK.robot
        behaviour = wall_behaviour(TASK)
        examples = generate_examples(behaviour)
        antecedents = search_space(behaviour, examples).antecedents
        self.ours = Fitness(behaviour, examples, antecedents)
        matching = matching_degrees(behaviour.inputs, antecedents, examples.states)
        self.matching = matching.T.astype(dtype, order="C")
        self.matching[self.matching < 1e-9] = 0
        distance, quotient, orientation, speed = examples.states.T.astype(dtype, order="C")
        self.offset = distance - np.minimum(1, distance * (1 + quotient) / 2)
        self.angle = np.radians(orientation)
        self.speed = speed
        self.best = examples.scores.astype(dtype) + 1
        horizon = robot.max_speed / robot.max_acceleration
        self.turn = robot.max_turn_rate * horizon
        self.travel = robot.max_speed * horizon / TASK.wall_distance

    def __call__(self, peaks: Floats, weights: Floats) -> Floats:
        parts = [peaks[..., 0] * weights, peaks[..., 1] * weights, weights]
        terms = np.concatenate(parts, dtype=self.matching.dtype)
        accelerations, turns, totals = (terms @ self.matching).reshape(3, len(weights), -1)
        shares = 1 / np.maximum(totals, 1e-30)
        speed = np.clip(self.speed + accelerations * shares, 0, 1)
        angle = self.angle - self.turn * turns * shares
        offset = self.offset - self.travel * speed * np.sin(0.5 * (self.angle + angle))
        score = 400 * abs(offset) + 50 * (1 - speed) + 180 / np.pi / 7.5 * abs(angle) + 1
        shortfall = 1 - self.best / score
        g = np.where(shortfall >= 0, 1000 * shortfall + 1, np.exp(shortfall))
        return np.einsum("ij,ij->i", g, g) / (2 * g.shape[1])


def numpy_seconds(dtype: type[np.floating], batches: tuple[int, ...]) -> float:
    """For 150,000 evaluations, at the fastest of those numbers of individuals to a call."""
    fitness = NumpyFitness(dtype)
    rng = np.random.default_rng(0)
    peaks = rng.uniform(-1, 1, (OFFSPRING, 80, 2))
    weights = rng.random((OFFSPRING, 80))
    np.testing.assert_allclose(fitness(peaks, weights), fitness.ours(peaks, weights), rtol=1e-4)

    def generations_seconds(count: int, batch: int, tries: int) -> float:
        def work() -> None:
            for _ in range(count):
                for start in range(0, OFFSPRING, batch):
                    fitness(peaks[start : start + batch], weights[start : start + batch])

        return best_seconds(work, tries)

    fastest = min(batches, key=lambda batch: generations_seconds(3, batch, tries=3))
    return generations_seconds(GENERATIONS, fastest, tries=1)


def whole_process() -> None:
    script = Path(__file__).parents[1] / "scripts" / "train_wall.py"
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, str(script), "--no-refine", "--no-eval", "--out", out]
        subprocess.run(command, check=True, capture_output=True)


def search_seconds(method: str, precisions: tuple[float, ...] = PRECISIONS) -> float:
    def search() -> None:
        behaviour = wall_behaviour(TASK, precisions)
        list(new_search(method, behaviour, WcorSettings(), 0).evolve())

    return best_seconds(search, 2)


def show(name: str, seconds: float, note: str = "") -> None:
    print(f"{name:<60}{seconds:7.2f} s   {note}".rstrip())


def main() -> None:
    process = best_seconds(whole_process, 4)  # the first may compile
    searches = {method: search_seconds(method) for method in METHODS}
    wcor = searches["wcor"]
    show("train_wall.py --no-refine --no-eval, the whole process", process)
    for method, seconds in searches.items():
        show(f"{method}, the examples and the search", seconds)
    for name, dtype, batches in (
        ("float64, a rule base at a time", np.float64, (1,)),
        ("float32, in the fastest batches", np.float32, (3, 6, 15, 50, 150)),
    ):
        seconds = numpy_seconds(dtype, batches)
        ratios = f"{seconds / process:.1f}× the process, {seconds / wcor:.1f}× the search"
        show(f"NumPy fitness alone, {name}", seconds, ratios)
    seconds = search_seconds("wcor", TENFOLD)
    examples = len(wall_behaviour(TASK, TENFOLD).states())
    show(f"wcor with {examples:,} examples", seconds, f"{seconds / wcor:.1f}× that with 5,070")


if __name__ == "__main__":
    main()
