"""How the shipped wall followers drive, in PyBullet: the tables of docs/results.md.

python benchmarks/wall.py [MAP.yaml ...]
"""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from sonargym import evaluate, load_controller, load_robot, load_world
from sonargym.evaluation.results import Evaluation
from sonargym.worlds.catalog import TEST_WORLDS
from sonargym.worlds.world import Shape, World

GENERATED = [f"generated-{number}" for number in range(1000, 1200)]
ROOMY = [f"roomy-{number}" for number in range(1000, 1200)]
FURNISHED = [f"furnished-{number}" for number in range(1000, 1200)]
METRICS = {"error_cm": ".1f", "speed_cm_s": ".1f", "speed_change_cm_s": ".2f"}


def heading(*cells: str) -> None:
    print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def overall(evaluation: Evaluation) -> dict[str, Any]:
    runs = [run for runs in evaluation.runs.values() for run in runs]
    least = min((run.metrics["clearance_cm"] for run in runs if run.metrics), default=0.0)
    retraced = sum(run.outcome == "stall" and run.track[-45:, 4].max() > 0.25 for run in runs)
    return evaluation.summary(runs) | {"least": least, "retraced": retraced}


def laps(summary: dict[str, Any]) -> str:
    return f"{summary['completed']}/{summary['runs']}"


def metrics(summary: dict[str, Any]) -> list[str]:
    return ["-" if summary[key] is None else format(summary[key], style) for key, style in METRICS.items()]


def outcomes(name: str, **options: Any) -> None:
    summary = overall(evaluate("wall", **options))
    stalls = f"{summary['stalls']} ({summary['retraced']})" if summary["stalls"] else 0
    failures = (summary["collisions"], stalls, summary["timeouts"], summary["interventions"])
    row(name, laps(summary), *failures, *metrics(summary), f"{summary['least']:.0f}")


def glazed(name: str, share: float) -> World:
    """A test world with that share of its outer walls, chosen by a fixed seed, turned to glass."""
    world = load_world(name)
    edges = shapely.get_coordinates(shapely.orient_polygons(world.boundary.outline).exterior)
    chosen = np.random.default_rng(0).permutation(len(edges) - 1)[: round(share * (len(edges) - 1))]
    panes = [shapely.LineString(edges[k : k + 2]).buffer(-0.01, single_sided=True) for k in chosen]
    return replace(world, obstacles=(*world.obstacles, *(Shape(pane, "glass") for pane in panes)))


def what_each_part_buys() -> None:
    heading(
        "Controller", "Rules", "Laps of A–F", "Error cm", "Speed cm/s", "Change cm/s", "Roomy worlds", "Hard worlds"
    )
    paper, wall = load_controller("paper"), load_controller("wall")
    controllers = {
        "`paper`, `lines` perception, no recovery": paper.but("lines", recovery=False),
        "with `cones` perception": paper.but(recovery=False),
        "and recovery: `paper` as shipped": paper,
        "and refinement: `wall`": wall,
    }
    for name, controller in controllers.items():
        summary = overall(evaluate(controller))
        others = [laps(overall(evaluate(controller, worlds, runs=1))) for worlds in (ROOMY, GENERATED)]
        row(name, len(controller.rule_base), laps(summary), *metrics(summary), *others)


def main(maps: list[str]) -> None:
    what_each_part_buys()
    columns = (
        "Done",
        "Collisions",
        "Stalls",
        "Time-outs",
        "Interventions",
        "Error cm",
        "Speed cm/s",
        "Change cm/s",
        "Least clearance cm",
    )
    heading("Trial", *columns)
    outcomes("A–F", runs=167)
    outcomes("`office`", worlds="office")
    outcomes("`office` at 38 cm/s", worlds="office", top_speed=0.38)
    outcomes("A–F, left wall", side="left")
    outcomes("A–F at 0.7 m", wall_distance=0.7)
    outcomes("A–F on `bullet-wheels`", backend="bullet-wheels")
    outcomes("200 roomy worlds", worlds=ROOMY, runs=1)
    outcomes("200 hard worlds", worlds=GENERATED, runs=1)
    outcomes("200 furnished worlds, 180 s", worlds=FURNISHED, runs=1, seconds=180)
    outcomes("The same at 38 cm/s", worlds=FURNISHED, runs=1, seconds=180, top_speed=0.38)
    outcomes("Random starts in A–F, 120 s", runs=100, seconds=120, random_start=True)
    for path in maps:
        outcomes(f"{path}, 600 s", worlds=path, runs=50, seconds=600)

    heading("Change", *columns)
    nomad = load_robot("nomad200")
    for noise in (0.02, 0.04, 0.08):
        outcomes(f"Range noise {noise:.0%}", robot=nomad.but(sonar={"noise": noise}))
    for latency in (0.1, 0.2, 0.33, 0.5):
        outcomes(f"Latency {latency} s", robot=nomad.but(latency=latency))
    outcomes("Steering lag 0.3 s", robot=nomad.but(steering_lag=0.3))
    outcomes("Ring fired in 0.67 s", robot=nomad.but(sonar={"ring_time": 0.67}))
    for share in (0.25, 0.5, 1.0):
        outcomes(f"{share:.0%} of walls glass", worlds=[glazed(name, share) for name in TEST_WORLDS])


if __name__ == "__main__":
    main(sys.argv[1:])
