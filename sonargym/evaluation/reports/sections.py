"""The sections of `report.html`: results, paths and rules."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from sonargym.controllers.controller import Controller, ControllerAgent
from sonargym.controllers.fuzzy import RuleBase, named
from sonargym.controllers.goal_seeker import GoalRules
from sonargym.evaluation.agents import Agent
from sonargym.evaluation.reports.plots import memberships_figure, paths_figure, surfaces_figure
from sonargym.evaluation.reports.tables import Table, evaluation_tables
from sonargym.evaluation.results import Evaluation
from sonargym.tasks.goal.perception import RANGE_NAMES

MAX_PATH_FIGURES = 24  # for each agent
PATHS_NOTE = (
    "The first run is coloured by speed, and the others are grey. "
    "Green is the start; a cross ends a failed run."
)


class Section(NamedTuple):
    title: str
    notes: Sequence[str] = ()
    table: Table | None = None
    shades: Sequence[float] = ()  # for each row of the table, from 0 (white) to 1 (black)
    figures: Sequence[tuple[str, Figure]] = ()  # with their captions


def evaluation_sections(evaluation: Evaluation) -> list[Section]:
    """The tables, and each agent's paths. With many worlds, those with failures come first."""
    tables = evaluation_tables(evaluation)
    sections = [Section(title, table=table) for title, table in tables.items()]
    if evaluation.errors:
        sections.append(Section("Agents' errors", evaluation.errors))
    for agent in evaluation.agents:
        runs = {name: evaluation.runs[agent, name] for name in evaluation.worlds}
        shown = list(runs)
        if len(shown) > MAX_PATH_FIGURES:
            shown.sort(key=lambda name: all(run.metrics for run in runs[name]))
        figures = [
            (name, paths_figure(evaluation.task, evaluation.worlds[name], runs[name]))
            for name in shown[:MAX_PATH_FIGURES]
        ]
        sections.append(Section(f"Paths of {agent}", [PATHS_NOTE], figures=figures))
    return sections


def agent_sections(agents: Mapping[str, Agent]) -> list[Section]:
    """The rules of each agent that has any."""
    sections = []
    for name, agent in agents.items():
        if isinstance(agent, ControllerAgent):
            sections += controller_sections(name, agent.controller)
    return sections


def controller_sections(name: str, controller: Controller) -> list[Section]:
    """The section on the rules of a controller of that name; none if it has no rules."""
    policy = controller.policy
    if isinstance(policy, RuleBase):
        return [rules_section(name, policy, controller.task.typical_inputs)]
    return [_goal_rules_section(name, policy)] if isinstance(policy, GoalRules) else []


def rules_section(name: str, rule_base: RuleBase, typical: Mapping[str, float]) -> Section:
    """The rules shaded by weight, as in the paper's Fig. 6, their labels and control surfaces.

    Args:
        typical: Values of inputs that the surfaces should hold fixed, by name.
    """
    given_names = rule_base.input_names
    then_names = rule_base.output_names
    headings = [*(f"IF {each}" for each in given_names), *(f"THEN {each}" for each in then_names)]
    rows = []
    for number, (given, then, weight) in enumerate(rule_base.rules, 1):
        conditions = named(rule_base.inputs, given)
        labels = [conditions.get(each, "") for each in given_names]
        labels += named(rule_base.outputs, then).values()
        rows.append([f"R{number}", *labels, f"{weight:.4f}"])
    caption = "The darker a rule, the greater its weight."
    memberships = memberships_figure(rule_base.inputs + rule_base.outputs)
    return Section(
        f"The {len(rule_base)} rules of {name}",
        table=Table(["Rule", *headings, "Weight"], rows, caption, len(headings) + 1),
        shades=[rule.weight for rule in rule_base.rules],
        figures=[("Membership functions", memberships), *_surfaces(rule_base, typical)],
    )


def _surfaces(rule_base: RuleBase, typical: Mapping[str, float]) -> list[tuple[str, Figure]]:
    """Over the first two inputs that have no typical value. Any others are held at their middle."""
    inputs = rule_base.inputs
    if len(inputs) < 2:
        return []
    across, up, *held = sorted(range(len(inputs)), key=lambda k: inputs[k].name in typical)
    values = [typical.get(each.name, (each.low + each.high) / 2) for each in inputs]
    where = "".join(f", at {inputs[k].name} = {values[k]:g}" for k in held)
    return [(f"Control surfaces{where}", surfaces_figure(rule_base, across, up, values))]


def _goal_rules_section(name: str, rules: GoalRules) -> Section:
    headings = ["Rule", *(f"IF {each}" for each in RANGE_NAMES), "THEN steering", "THEN speed"]
    rows = []
    for number, (given, steering, speed) in enumerate(rules.rules, 1):
        labels = [given.get(each, "") for each in RANGE_NAMES]
        rows.append([f"R{number}", *labels, f"{steering:+.2f}", f"{speed:.2f}"])
    caption = "s0 looks to the right and s7 to the left. Positive steering is to the left."
    table = Table(headings, rows, caption, len(headings) - 2)
    return Section(f"The {len(rows)} rules of {name}", table=table)
