"""How the shipped wall followers drive, in PyBullet: the tables of docs/results.md.

python benchmarks/wall.py [MAP.yaml ...]
"""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
from markdown_table import print_heading, print_row

from sonargym import evaluate, load_agent, load_controller, load_robot, load_world
from sonargym.compiled import Floats
from sonargym.evaluation.external import RandomAgent
from sonargym.evaluation.results import Evaluation
from sonargym.tasks.track import SPEED
from sonargym.worlds.catalog import TEST_WORLDS
from sonargym.worlds.world import World

NOMAD = load_robot("nomad200")
METRICS = {"error_cm": ".1f", "speed_cm_s": ".1f", "speed_change_cm_s": ".2f"}
METRIC_HEADINGS = ("Error cm", "Speed cm/s", "Change cm/s")
OUTCOME_HEADINGS = (
    "Done",
    "Collisions",
    "Stalls",
    "Time-outs",
    "Filter %",
    *METRIC_HEADINGS,
    "Least clearance cm",
)

Summary = dict[str, Any]  # see `Evaluation.summary`


def family(name: str, count: int) -> list[World]:
    return [load_world(f"{name}-{number}") for number in range(1000, 1000 + count)]


def overall(evaluation: Evaluation) -> Summary:
    """The summary of all runs together, with the `least` clearance (cm) of a completed one."""
    runs = [run for runs in evaluation.runs.values() for run in runs]
    least = min((run.metrics["clearance_cm"] for run in runs if run.metrics), default=0.0)
    return evaluation.summary(runs) | {"least": least}


def laps(summary: Summary) -> str:
    return f"{summary['completed']}/{summary['runs']}"


def metrics(summary: Summary) -> list[str]:
    cells = []
    for key, style in METRICS.items():
        cells.append("-" if summary[key] is None else format(summary[key], style))
    return cells


def print_outcomes(name: str, **options: Any) -> None:
    """Print a row under OUTCOME_HEADINGS, for `wall` with those options of `evaluate`."""
    summary = overall(evaluate("wall", **options))
    failures = (summary["collisions"], summary["stalls"], summary["timeouts"])
    filtered = f"{100 * summary['safety_share']:.0f}"
    clearance = f"{summary['least']:.0f}"
    print_row(name, laps(summary), *failures, filtered, *metrics(summary), clearance)


def glazed(name: str) -> World:
    world = load_world(name)
    boundary = world.boundary._replace(material="glass")
    obstacles = tuple(shape._replace(material="glass") for shape in world.obstacles)
    return replace(world, boundary=boundary, obstacles=obstacles)


def compare_stages(hard: list[World]) -> None:
    print_heading(
        "Controller", "Rules", "Laps of A–F", *METRIC_HEADINGS, "Hard worlds", "Collisions there"
    )
    paper = load_controller("paper")
    agents = {
        "`paper`, `lines` perception, no recovery or filter": paper.but("lines", recovery=False),
        "with `cones` perception": paper.but(recovery=False),
        "and recovery and the filter: `paper` as shipped": paper,
        "and refinement: `wall`": load_controller("wall"),
        "`pid`": "pid",
    }
    for name, agent in agents.items():
        summary = overall(evaluate(agent))
        in_hard = overall(evaluate(agent, hard, runs=1))
        rules = "" if isinstance(agent, str) else len(agent.rule_base)
        hard_cells = (laps(in_hard), in_hard["collisions"])
        print_row(name, rules, laps(summary), *metrics(summary), *hard_cells)


def shorter_edge_ranges(trials: dict[str, dict[str, Any]]) -> None:
    """A loaded agent keeps the Nomad's 1 m, whatever the simulated robot has."""
    print_heading(
        "True edge range", "Robot file says", "Hard: done, collisions", "Furnished", "Maps"
    )
    for edge_range, is_told in ((0.5, True), (0.5, False), (0.0, True), (0.0, False)):
        robot = NOMAD.but(sonar={"edge_range": edge_range})
        agent = "wall" if is_told else load_agent("wall")
        summaries = []
        for options in trials.values():
            summaries.append(overall(evaluate(agent, robot=robot, backend="kinematic", **options)))
        hard, furnished, *maps = summaries
        in_maps = {}
        for key in ("completed", "runs", "collisions"):
            in_maps[key] = sum(each[key] for each in maps)
        assumed = edge_range if is_told else NOMAD.sonar.edge_range
        cells = [f"{laps(each)}, {each['collisions']}" for each in (hard, furnished, in_maps)]
        print_row(f"{edge_range:g} m", f"{assumed:g} m", *cells)


class Reckless(RandomAgent):
    """Full throttle, and random steering."""

    def act(self, observation: Floats) -> Floats:
        return np.array([1.0, super().act(observation)[1]])


def reckless_driving(worlds: list[World]) -> None:
    print_heading(
        "Full throttle, random steering, 120 s", "Runs", "Collisions", "Stalls", "Mean speed cm/s"
    )
    for name, safety in (("Alone", False), ("Behind the filter", True)):
        evaluation = evaluate(
            Reckless(), worlds, runs=1, seconds=120, safety=safety, backend="kinematic"
        )
        summary = overall(evaluation)
        speeds = np.concatenate([run.track[:, SPEED] for (run,) in evaluation.runs.values()])
        counts = (summary["runs"], summary["collisions"], summary["stalls"])
        print_row(name, *counts, f"{100 * speeds.mean():.1f}")


def main(maps: list[str]) -> None:
    hard = family("generated", 500)
    furnished = family("furnished", 500)
    compare_stages(hard)
    buildings: dict[str, dict[str, Any]] = {
        "500 hard worlds": {"worlds": hard, "runs": 1},
        "500 furnished worlds, 180 s": {"worlds": furnished, "runs": 1, "seconds": 180},
    }
    for path in maps:
        buildings[f"{path}, 600 s"] = {"worlds": load_world(path), "runs": 50, "seconds": 600}
    print_heading("Trial", *OUTCOME_HEADINGS)
    for name, options in buildings.items():
        print_outcomes(name, **options)
    print_outcomes("200 roomy worlds", worlds=family("roomy", 200), runs=1)
    print_outcomes("A–F", runs=100)
    print_outcomes("A–F, all walls glass", worlds=list(map(glazed, TEST_WORLDS)))
    print_outcomes("A–F, left wall", side="left")
    print_outcomes("A–F at 0.7 m", wall_distance=0.7)
    print_outcomes("A–F at 0.3 m", wall_distance=0.3)
    print_outcomes("A–F on `bullet-wheels`", backend="bullet-wheels")
    print_outcomes("Random starts in A–F, 120 s", runs=100, seconds=120, random_start=True)
    print_outcomes("`office`", worlds="office")
    print_outcomes("`office` at 38 cm/s", worlds="office", top_speed=0.38)

    print_heading("Change", *OUTCOME_HEADINGS)
    for noise in (0.02, 0.04, 0.08):
        print_outcomes(f"Range noise {noise:.0%}", robot=NOMAD.but(sonar={"noise": noise}))
    for latency in (0.1, 0.33, 0.5):
        print_outcomes(f"Latency {latency} s", robot=NOMAD.but(latency=latency))
    print_outcomes("Steering lag 0.3 s", robot=NOMAD.but(steering_lag=0.3))
    print_outcomes("Ring fired in 0.67 s", robot=NOMAD.but(sonar={"ring_time": 0.67}))

    shorter_edge_ranges(buildings)
    reckless_driving(hard + furnished)


if __name__ == "__main__":
    main(sys.argv[1:])
