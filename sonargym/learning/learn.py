"""`learn`: rules for any behaviour, with their controller file and report."""

import os
import time
from dataclasses import asdict, dataclass
from typing import Any

from sonargym.arguments import Seed, Share, checked
from sonargym.controllers.fuzzy import RuleBase
from sonargym.controllers.rule_files import save_rules
from sonargym.controllers.unfinished import INTERRUPTED
from sonargym.evaluation.reports.output import write_results
from sonargym.evaluation.reports.plots import curves_figure
from sonargym.evaluation.reports.sections import Section, rules_section
from sonargym.learning.behaviour import Behaviour
from sonargym.learning.methods import Method, new_search
from sonargym.learning.search import Generations, WcorSettings
from sonargym.output.folder import REPORT_FILES, OutputFolder, optional_folder
from sonargym.progress import Progress, silent
from sonargym.version import __version__


@dataclass(frozen=True)
class Learned:
    """The rules that `learn` found, and how the search went."""

    rule_base: RuleBase  # call it with the inputs to get the outputs
    history: list[float]  # the best f′ of each generation
    summary: dict[str, Any]  # `training` in report.json


@checked
def learn(
    behaviour: Behaviour,
    method: Method = "wcor",
    *,
    beta: Share = 0.2,
    generations: Generations = 1000,
    seed: Seed = 0,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Learned:
    """Learn rules from a behaviour's examples.

    Ctrl-C leaves the best rules so far in `controller.json`, marked as unfinished; if `out` holds
    earlier results, in its subfolder `unfinished`.

    Args:
        behaviour: The variables, the model and the score.
        method: "wcor", or one of its baselines "cor", "wm" and "alm".
        beta: How much the number of rules counts, from 0 to 1.
        generations: Of the search.
        seed: The same seed gives the same result.
        out: The folder for `controller.json` and the report; without it, nothing is written.
        overwrite: Whether results that are already in `out` may be replaced.
        progress: Is told how far each stage has come.
    """
    settings = WcorSettings(beta=beta, generations=generations)
    with optional_folder(out, ("controller.json", *REPORT_FILES), overwrite) as folder:
        started = time.perf_counter()
        search = new_search(method, behaviour, settings, seed)
        mark = {"unfinished": INTERRUPTED}  # in the summary and the file, until the search ends

        def learned() -> Learned:
            rule_base = search.best()
            summary = {
                "rules": len(rule_base),
                "evaluations": search.evaluations,
                "seconds": time.perf_counter() - started,
            }
            return Learned(rule_base, search.history, summary | mark)

        def save(destination: OutputFolder, result: Learned, sections: list[Section]) -> None:
            done = asdict(settings) | {"generations": len(search.history) - 1}
            origin = {"method": method, "settings": done, "seed": seed, "version": __version__}
            with destination.replacing() as staged:
                save_rules(result.rule_base, staged / "controller.json", origin | mark)
                write_results(staged, None, result.summary, sections)

        try:
            for generation in search.evolve():
                progress("Learning rules", generation, search.generations)
            mark = {}
            result = learned()
            if folder:
                progress("Writing the report", 0, 1)
                save(folder, result, _sections(method, result))
                progress("Writing the report", 1, 1)
        except KeyboardInterrupt as interrupt:
            if folder and search.logbook:
                save(folder.unfinished(), learned(), [])
                interrupt.add_note(f"the best rules so far are in {folder.unfinished().path}")
            raise
    return result


def _sections(method: str, learned: Learned) -> list[Section]:
    sections = [rules_section(method, learned.rule_base, {})]
    if len(learned.history) > 1:
        curve = curves_figure({"best": learned.history}, "generation", "best fitness f′")
        sections.insert(0, Section("Convergence", figures=[(method, curve)]))
    return sections
