"""Tables II, III, V and VII to XI of Mucientes et al."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, NamedTuple

from sonargym.controllers.controller import Controller
from sonargym.controllers.files import controller_text, load_controller
from sonargym.evaluation.reports.tables import Table
from sonargym.experiments.sweeps import pooling
from sonargym.experiments.sweeps.jobs import Job, Result
from sonargym.learning.methods import new_search
from sonargym.learning.search import WcorSettings
from sonargym.learning.wall_behaviour import (
    FINE_GRANULARITIES,
    FINE_PRECISIONS,
    GRANULARITIES,
    PRECISIONS,
    wall_behaviour,
)
from sonargym.tasks.wall import published
from sonargym.tasks.wall.perception.settings import WallPerceptionSettings
from sonargym.tasks.wall.published import PUBLISHED_METRICS, RULES
from sonargym.tasks.wall.task import WallSetup
from sonargym.version import __version__

PERCEPTIONS = ("lines", "cones")
COLUMNS = tuple(column for column in WallSetup.columns if column.key != "clearance_cm")
CAPTION = (
    "In parentheses: the paper's figures. "
    "Its perception is lines; the rules are the same with cones."
)

# The fields of `Rules` for each rule base of the paper. "published" is its Fig. 6, as printed.
RECIPES: dict[str, dict[str, Any]] = {
    "published": {"method": None},
    **{f"wcor beta={beta:g}": {"beta": beta} for beta in published.TABLE_III},
    "wcor fine examples": {"precisions": FINE_PRECISIONS},
    "wcor fine labels": {"granularities": FINE_GRANULARITIES},
    **{method: {"method": method} for method in ("cor", "wm", "alm")},
}
WCOR = "wcor beta=0.2"


@dataclass(frozen=True)
class Rules(Job):
    """A wall follower as in the paper: from the examples alone, on lines, with no recovery."""

    is_training = True

    seed: int
    generations: int
    method: str | None = "wcor"  # None for the published rules
    beta: float = 0.2
    precisions: tuple[float, ...] = PRECISIONS
    granularities: tuple[int, ...] = GRANULARITIES

    def run(self) -> Result:
        task = WallSetup.of()
        evaluations = 0
        if self.method is None:
            paper = load_controller("paper", "wall")
            rule_base = paper.rule_base
            origin = paper.origin
        else:
            behaviour = wall_behaviour(task, self.precisions, self.granularities)
            settings = WcorSettings(beta=self.beta, generations=self.generations)
            search = new_search(self.method, behaviour, settings, self.seed)
            for _ in search.evolve():
                pass
            rule_base = search.best()
            evaluations = search.evaluations
            used = asdict(settings)
            used |= {"precisions": self.precisions, "granularities": self.granularities}
            origin = {
                "method": self.method,
                "settings": used,
                "seed": self.seed,
                "version": __version__,
            }
        lines = WallPerceptionSettings(kind="lines")
        controller = Controller(rule_base, task, lines, recovery=False, safety=False, origin=origin)
        training = {"rules": len(rule_base), "evaluations": evaluations}
        return {"controller": controller_text(controller), "training": training}


class Line(NamedTuple):
    """A line of one of the paper's tables."""

    label: str
    recipe: str  # a key of RECIPES
    world: str
    rules: int  # how many the paper's rule base has
    figures: Sequence[float]  # the paper's, for PUBLISHED_METRICS


class Experiment(NamedTuple):
    """One of the paper's tables."""

    heading: str  # of the lines' labels
    lines: list[Line]
    top_speed: float | None = None  # m/s, in place of the robot's own


def _by_beta() -> Experiment:
    lines = [
        Line(f"{beta:.1f}", f"wcor beta={beta:g}", "E", published.TABLE_III_RULES[beta], figures)
        for beta, figures in published.TABLE_III.items()
    ]
    return Experiment("Beta", lines)


def _by_world(recipe: str, rules: int, table: Mapping[str, Sequence[float]]) -> Experiment:
    lines = [Line(world, recipe, world, rules, figures) for world, figures in table.items()]
    return Experiment("World", lines)


EXPERIMENTS = {
    "Table II: WCOR": _by_world(WCOR, RULES["II"], published.TABLE_II),
    "Table II: the paper's own rules": _by_world("published", RULES["II"], published.TABLE_II),
    "Table III: beta, in world E": _by_beta(),
    "Table V: WCOR with 24,624 examples": _by_world(
        "wcor fine examples", RULES["V"], published.TABLE_V
    ),
    "Table VII: WCOR with more labels": _by_world(
        "wcor fine labels", RULES["VII"], published.TABLE_VII
    ),
    "Table VIII: COR": _by_world("cor", RULES["VIII"], published.TABLE_VIII),
    "Table IX: Wang–Mendel": _by_world("wm", RULES["IX"], published.TABLE_IX),
    "Table X: ALM": _by_world("alm", RULES["X"], published.TABLE_X),
    "Table XI: the office at 38 cm/s, simulated": Experiment(
        "Method",
        [
            Line("WCOR", WCOR, "office", RULES["II"], published.TABLE_XI["wcor"]),
            Line("COR", "cor", "office", RULES["VIII"], published.TABLE_XI["cor"]),
        ],
        published.TABLE_XI_TOP_SPEED,
    ),
}


def wall_table(experiment: Experiment, results: Sequence[Result]) -> Table:
    """A row for each line and perception; and where the lines are worlds, one over them all.

    Args:
        experiment: The paper's table.
        results: As in `Findings`.
    """
    groups = [(line.label, [line]) for line in experiment.lines]
    if experiment.heading == "World":
        groups.append(("all", experiment.lines))
    rows = []
    for perception in PERCEPTIONS:
        perceived = [row for row in results if row.get("perception") == perception]
        for label, lines in groups:
            wanted = {(line.recipe, line.world) for line in lines}
            own = [row for row in perceived if (row["variant"], row["world"]) in wanted]
            rules = f"{pooling.rules(own)} ({lines[0].rules})"
            rows.append([perception, label, rules, *_cells_with_published(own, lines)])
    headings = ["Perception", experiment.heading, "Rules", *pooling.headings(COLUMNS)]
    return Table(headings, rows, f"{pooling.CAPTION} {CAPTION}", text_columns=2)


def _cells_with_published(rows: Sequence[Result], lines: Sequence[Line]) -> list[str]:
    """The pooled cells of the rows, with the mean of the lines' figures after each metric."""
    flawless, done, *metrics = pooling.cells(rows, COLUMNS)
    for index, column in enumerate(COLUMNS):
        if column.key in PUBLISHED_METRICS:
            position = PUBLISHED_METRICS.index(column.key)
            mean = fmean(line.figures[position] for line in lines)
            decimals = 2 if "change" in column.key else 1
            metrics[index] += f" ({round(mean, decimals):g})"
    return [flawless, done, *metrics]
