"""`learn`: rules for any behaviour, with their controller file and report."""

import os
import time
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sonargym.arguments import Seed, Share, checked
from sonargym.controllers.fuzzy import RuleBase
from sonargym.controllers.rule_files import save_rules
from sonargym.controllers.unfinished import INTERRUPTED
from sonargym.evaluation.reports.output import write_results
from sonargym.evaluation.reports.plots import curves_figure, surfaces_figure
from sonargym.evaluation.reports.report import Section, rules_section
from sonargym.learning.behaviour import Behaviour
from sonargym.learning.methods import Method, new_search
from sonargym.learning.search import Generations, WcorSettings
from sonargym.output.folder import REPORT_FILES, OutputFolder, optional_folder
from sonargym.progress import Progress, silent
from sonargym.version import __version__


@dataclass(frozen=True)
class Learned:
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
    """Learn rules from the behaviour's examples, and write `controller.json` and the report to `out`, if given.

    Ctrl-C leaves the best rules so far in `controller.json`, marked as unfinished; if `out` holds
    earlier results, in its subfolder `unfinished`.
    """
    settings = WcorSettings(beta=beta, generations=generations)
    with optional_folder(out, ("controller.json", *REPORT_FILES), overwrite) as folder:
        started = time.perf_counter()
        search = new_search(method, behaviour, settings, seed)
        mark = {"unfinished": INTERRUPTED}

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
            if folder and search.history:
                save(folder.unfinished(), learned(), [])
                interrupt.add_note(f"the best rules so far are in {folder.unfinished().path}")
            raise
    return result


def _sections(method: str, learned: Learned) -> list[Section]:
    rule_base, inputs = learned.rule_base, learned.rule_base.inputs
    if len(inputs) == 1:
        figures = []
    else:
        middles = [float(np.mean(variable.peaks)) for variable in inputs]
        held = "".join(
            f", at {v.name} = {middle:g}" for v, middle in zip(inputs[2:], middles[2:], strict=True)
        )
        figures = [(f"Control surfaces{held}", surfaces_figure(rule_base, 0, 1, middles))]
    sections = [rules_section(method, rule_base, figures)]
    if len(learned.history) > 1:
        curve = curves_figure({"best": learned.history}, "generation", "best fitness f′")
        sections.insert(0, Section("Convergence", figures=[(method, curve)]))
    return sections
