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
        """What an unfinished agent's rows hold beside the figures: `unfinished`, with the reason."""
        reason = why_unfinished(self.agents[agent])
        return {"unfinished": reason} if reason else {}

    @property
    def unfinished_notes(self) -> list[str]:
        """A sentence for each unfinished agent."""
        reasons = {name: why_unfinished(agent) for name, agent in self.agents.items()}
        return [unfinished_note(name, reason) for name, reason in reasons.items() if reason]

    def summary(self, runs: list[Run]) -> dict[str, Any]:
        """Counts of the outcomes, and each metric's mean over the completed runs, or None."""
        measured = [run.metrics for run in runs if run.metrics]
        return {
            "runs": len(runs),
            **{key: sum(run.outcome == outcome for run in runs) for key, outcome in COUNTS.items()},
            "interventions": sum(run.interventions for run in runs),
            **_safety_summary(runs),
            **{
                key: fmean(each[key] for each in measured) if measured else None
                for key, _, _ in self.task.columns
            },
        }

    @property
    def errors(self) -> list[str]:
        """For each agent and world with errors, what the agent did wrong first."""
        found = []
        for (agent, world), runs in self.runs.items():
            if failed := [number for number, run in enumerate(runs) if run.error]:
                others = f" (and {len(failed) - 1} more)" * (len(failed) > 1)
                found.append(
                    f"{agent} in {world}, run {failed[0]}{others}: {runs[failed[0]].error}"
                )
        return found

    @property
    def broken_agents(self) -> list[str]:
        """The agents whose every run was an error."""
        working = {row["agent"] for row in self.results if row["errors"] < row["runs"]}
        return [agent for agent in self.agents if agent not in working]


def _safety_summary(runs: list[Run]) -> dict[str, Any]:
    """Whether an agent's runs had the safety filter, and the share of their periods in which it acted."""
    if any(run.safety_actions is None for run in runs):
        return {"safety": False, "safety_share": None}
    periods = sum(len(run.track) - 1 for run in runs)
    return {
        "safety": True,
        "safety_share": sum(run.safety_actions or 0 for run in runs) / max(periods, 1),
    }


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
    """Run each agent `runs` times in each world, in `workers` processes or one for each core."""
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
