"""The runs of several agents in several worlds, and their summary."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, Any

from sonargym.arguments import Within
from sonargym.controllers.unfinished import unfinished_note, why_unfinished
from sonargym.errors import InputError
from sonargym.evaluation.agents import Agent
from sonargym.evaluation.parallel import Driver, RunKey, run_in_parallel
from sonargym.evaluation.runs import Run, env_for
from sonargym.progress import Progress, silent
from sonargym.tasks.task import Task
from sonargym.threads import cores
from sonargym.worlds.world import World

# The outcome that each count in a summary stands for.
COUNTS = {
    "completed": "completed",
    "collisions": "collision",
    "stalls": "stall",
    "timeouts": "timeout",
    "errors": "error",
}
Runs = Annotated[int, Within(1, 100_000)]


@dataclass(frozen=True)
class Evaluation:
    """Every run of some agents in some worlds."""

    task: Task
    backend: str
    seed: int
    agents: Mapping[str, Agent]
    worlds: Mapping[str, World]
    runs: Mapping[tuple[str, str], list[Run]]  # by the names of the agent and the world
    safety: bool = False  # whether agents without a safety filter were given one

    @property
    def results(self) -> list[dict[str, Any]]:
        """A row for each agent and world, as in `report.json` but without the intervals."""
        return [
            {"agent": agent, "world": world} | self.summary(runs) | self.mark(agent)
            for (agent, world), runs in self.runs.items()
        ]

    def mark(self, agent: str) -> dict[str, str]:
        """What the rows of the named `agent` add if it is unfinished: the reason."""
        reason = why_unfinished(self.agents[agent])
        return {"unfinished": reason} if reason else {}

    @property
    def unfinished_notes(self) -> list[str]:
        """A sentence for each unfinished agent."""
        reasons = {name: why_unfinished(agent) for name, agent in self.agents.items()}
        return [unfinished_note(name, reason) for name, reason in reasons.items() if reason]

    def summary(self, runs: list[Run]) -> dict[str, Any]:
        """The outcomes of `runs` counted, and each metric's mean over those completed, or None."""
        summary: dict[str, Any] = {"runs": len(runs)}
        for key, outcome in COUNTS.items():
            summary[key] = sum(run.outcome == outcome for run in runs)
        summary["interventions"] = sum(run.interventions for run in runs)
        summary |= _safety_summary(runs)
        measured = [run.metrics for run in runs if run.metrics]
        for column in self.task.columns:
            values = [metrics[column.key] for metrics in measured]
            summary[column.key] = fmean(values) if values else None
        return summary

    @property
    def errors(self) -> list[str]:
        """For each agent and world with errors, what the agent did wrong first."""
        found = []
        for (agent, world), runs in self.runs.items():
            failed = [number for number, run in enumerate(runs) if run.error]
            if failed:
                first = failed[0]
                others = f" (and {len(failed) - 1} more)" if len(failed) > 1 else ""
                found.append(f"{agent} in {world}, run {first}{others}: {runs[first].error}")
        return found

    @property
    def broken_agents(self) -> list[str]:
        """The agents whose every run was an error."""
        working = {row["agent"] for row in self.results if row["errors"] < row["runs"]}
        return [agent for agent in self.agents if agent not in working]


def _safety_summary(runs: list[Run]) -> dict[str, Any]:
    """Whether the runs had the safety filter, and the share of their periods in which it acted."""
    if any(run.safety_actions is None for run in runs):
        return {"safety": False, "safety_share": None}
    periods = sum(len(run.track) - 1 for run in runs)
    filtered = sum(run.safety_actions or 0 for run in runs)
    return {"safety": True, "safety_share": filtered / max(periods, 1)}


def run_all(
    task: Task,
    agents: Mapping[str, Agent],
    worlds: Mapping[str, World],
    runs: int,
    seed: int,
    backend: str,
    progress: Progress = silent,
    workers: int | None = None,
    safety: bool = False,
) -> Evaluation:
    """Run each agent in each world.

    Args:
        task: What they are to do.
        agents: By their names.
        worlds: By their names.
        runs: Of each agent in each world.
        seed: Gives each run its own seed, which is the same for every agent.
        backend: The simulator.
        progress: Is told how many runs are done.
        workers: The most processes to use; by default one for each core.
        safety: Whether agents without a safety filter are given one.
    """
    for name, agent in agents.items():  # refuse now, and not once the other agents have driven
        try:
            env_for(agent, task, next(iter(worlds.values())), "kinematic").close()
        except InputError as error:
            raise InputError(f"agent {name!r}: {error}") from None
    step = f"Driving in {backend}"
    total = len(agents) * len(worlds) * runs
    progress(step, 0, total)
    driver = Driver(task, agents, worlds, seed, backend, safety)
    workers = workers or cores()
    done = run_in_parallel(driver, runs, workers, lambda count: progress(step, count, total))
    by_pair = {
        (agent, world): [done[RunKey(agent, world, number)] for number in range(runs)]
        for agent in agents
        for world in worlds
    }
    return Evaluation(task, backend, seed, agents, worlds, by_pair, safety)
