"""`report.html`: one page that needs no other file. Jinja escapes all text that goes into it."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

from sonargym.controllers.fuzzy import RuleBase, named
from sonargym.controllers.goal_seeker import INPUTS as GOAL_INPUTS
from sonargym.controllers.goal_seeker import GoalController, GoalSeeker
from sonargym.controllers.perception.senses import OR, RD
from sonargym.controllers.wall_follower import WallFollower
from sonargym.evaluation.agents import Agent
from sonargym.evaluation.goal_trial import GoalTrial
from sonargym.evaluation.reports.plots import (
    goal_paths_figure,
    memberships_figure,
    paths_figure,
    surfaces_figure,
)
from sonargym.evaluation.reports.tables import Table, evaluation_tables
from sonargym.evaluation.results import Evaluation
from sonargym.evaluation.runs import Run, Trial
from sonargym.version import __version__
from sonargym.worlds.world import World

MAX_PATH_FIGURES = 24  # for each agent


class Section(NamedTuple):
    title: str
    notes: Sequence[str] = ()
    table: Table | None = None
    shades: Sequence[float] = ()  # for each row of the table, from 0 (white) to 1 (black)
    figures: Sequence[tuple[str, Figure]] = ()  # with their captions


def evaluation_sections(evaluation: Evaluation) -> list[Section]:
    """The tables, and each agent's paths. With many worlds, those with failures come first."""
    sections = [
        Section(title, table=table) for title, table in evaluation_tables(evaluation).items()
    ]
    sections += [Section("Agents' errors", errors)] if (errors := evaluation.errors) else []
    note = "The first run is coloured by speed, and the others are grey. Green is the start; a cross ends a failed run."
    for agent in evaluation.agents:
        runs = {name: evaluation.runs[agent, name] for name in evaluation.worlds}
        shown = list(runs)
        if len(shown) > MAX_PATH_FIGURES:
            shown = sorted(runs, key=lambda name: all(run.metrics for run in runs[name]))[
                :MAX_PATH_FIGURES
            ]
        figures = [
            (name, _paths(evaluation.trial, evaluation.worlds[name], runs[name])) for name in shown
        ]
        sections.append(Section(f"Paths of {agent}", [note], figures=figures))
    return sections


def _paths(trial: Trial, world: World, runs: Sequence[Run]) -> Figure:
    if isinstance(trial, GoalTrial):
        return goal_paths_figure(world, runs, trial.setup)
    return paths_figure(world, runs, trial.top_speed)


def agent_sections(agents: Mapping[str, Agent]) -> list[Section]:
    """The knowledge base of each agent that has one."""
    sections = []
    for name, agent in agents.items():
        if isinstance(agent, WallFollower):
            sections.append(wall_rules_section(name, agent.controller.rule_base))
        elif isinstance(agent, GoalSeeker):
            sections.append(goal_rules_section(name, agent.controller))
    return sections


def goal_rules_section(name: str, controller: GoalController) -> Section:
    names = [variable.name for variable in GOAL_INPUTS]
    headings = ["Rule", *(f"IF {each}" for each in names), "THEN steering", "THEN speed"]
    rows = [
        [f"R{number}", *(given.get(each, "") for each in names), f"{steering:+.2f}", f"{speed:.2f}"]
        for number, (given, steering, speed) in enumerate(controller.rules, 1)
    ]
    caption = "s0 looks to the right and s7 to the left. Positive steering is to the left."
    return Section(
        f"The {len(rows)} rules of {name}", table=Table(headings, rows, caption, len(headings) - 2)
    )


def wall_rules_section(name: str, rule_base: RuleBase) -> Section:
    surfaces = surfaces_figure(rule_base, OR, RD, (0.0, 2.0, 0.0, 1.0))
    return rules_section(
        name,
        rule_base,
        [("Control surfaces, in the open (DQ = 2) at top speed (LV = 1)", surfaces)],
    )


def rules_section(
    name: str, rule_base: RuleBase, figures: Sequence[tuple[str, Figure]] = ()
) -> Section:
    """The rules shaded by weight, as in the paper's Fig. 6, and their labels."""
    inputs, outputs = rule_base.inputs, rule_base.outputs
    headings = [
        "Rule",
        *(f"IF {v.name}" for v in inputs),
        *(f"THEN {v.name}" for v in outputs),
        "Weight",
    ]
    rows = [
        [
            f"R{number}",
            *named(inputs, given).values(),
            *named(outputs, then).values(),
            f"{weight:.4f}",
        ]
        for number, (given, then, weight) in enumerate(rule_base.rules, 1)
    ]
    return Section(
        f"The {len(rule_base)} rules of {name}",
        table=Table(
            headings, rows, "The darker a rule, the greater its weight.", len(headings) - 1
        ),
        shades=[rule.weight for rule in rule_base.rules],
        figures=[("Membership functions", memberships_figure(inputs + outputs)), *figures],
    )


def render_report(sections: Sequence[Section], facts: Mapping[str, Any]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["data_url"] = _data_url
    return templates.get_template("report.html.jinja").render(
        sections=sections, facts=facts, version=__version__
    )


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(
        image, format="png", dpi=125, metadata={"Software": None}, pil_kwargs={"compress_level": 3}
    )
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
