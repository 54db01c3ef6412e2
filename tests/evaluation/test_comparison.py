import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from sonargym import InputError, evaluate, load_agent, load_world
from sonargym.controllers.fuzzy import Rule, RuleBase, Variable
from sonargym.controllers.rule_files import save_rules
from sonargym.evaluation import time_limit
from sonargym.evaluation.intervals import mean_estimate, rate_difference, rate_estimate, student_t
from sonargym.evaluation.reports.plots import memberships_figure, surfaces_figure
from sonargym.output.names import file_names

TEN_LINES = """\
class Mine:
    observation = "wall"

    def act(self, inputs):
        distance, _, angle, speed = inputs
        turn = angle / 25 - 1.2 * (distance - 1)
        wanted = 0.9 if abs(turn) < 0.7 else 0.4
        return 2 * (wanted - speed), turn
"""


def test_one_command_compares_a_users_file_with_paper(tmp_path):
    (tmp_path / "mine.py").write_text(TEN_LINES)
    command = [
        sys.executable,
        "-m",
        "sonargym",
        "evaluate",
        "paper",
        "mine.py:Mine",
        "--worlds",
        "A",
        "B",
    ]
    options = {"cwd": tmp_path, "capture_output": True, "text": True}
    options["env"] = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [*command, "--runs", "3", "--backend", "kinematic", "--out", "out"], **options
    )
    assert done.returncode == 0, done.stderr
    assert "Differences from paper" in done.stdout and "±" in done.stdout
    report = json.loads((tmp_path / "out/report.json").read_text())
    rows = {(row["agent"], row["world"]): row for row in report["results"]}
    assert list(rows) == [("paper", "A"), ("paper", "B"), ("Mine", "A"), ("Mine", "B")]
    assert [(row["agent"], row["runs"]) for row in report["overall"]] == [("paper", 6), ("Mine", 6)]

    def lap_times(agent):
        tracks = (tmp_path / f"out/tracks/{agent}/A-{number}.csv" for number in range(3))
        return np.array([np.loadtxt(track, delimiter=",", skiprows=1)[-1, 0] for track in tracks])

    assert rows["Mine", "A"]["completed"] == rows["paper", "A"]["completed"] == 3
    lead, difference = lap_times("Mine") - lap_times("paper"), report["differences"][0]
    margin = 4.3027 * lead.std(ddof=1) / 3**0.5
    assert (difference["from"], difference["pairs"]) == ("paper", 3)
    assert difference["intervals"]["time_s"] == pytest.approx(
        [lead.mean() - margin, lead.mean() + margin], abs=1e-3
    )
    line = list(csv.DictReader((tmp_path / "out/results.csv").read_text().splitlines()))[3]
    assert float(line["time_s_diff_low"]) == difference["intervals"]["time_s"][0]
    assert float(line["error_cm"]) == rows["Mine", "A"]["error_cm"]


def test_an_agent_that_fails_loses_only_its_own_runs(tmp_path):
    class Once:
        resets, interventions = 0, "many"

        def reset(self):
            self.resets += 1

        def act(self, observation):
            self.observation = observation
            return np.linalg.inv(np.zeros((2, 2))) if self.resets == 2 else (1, 0)

    agents = {
        "once": Once(),
        "exits": lambda _: sys.exit(3),
        "nan": lambda _: (0, np.nan),
        "none": lambda _: None,
        "three": lambda _: np.zeros(3),
        "paper": "paper",
    }
    evaluation = evaluate(agents, "B", runs=3, backend="kinematic", out=tmp_path)
    assert [row["errors"] for row in evaluation.results] == [1, 3, 3, 3, 3, 0]
    assert evaluation.results[-1] == evaluate("paper", "B", runs=3, backend="kinematic").results[0]
    once, exits, nan, none, three = json.loads((tmp_path / "report.json").read_text())["errors"]
    assert re.fullmatch(
        r"once in B, run 1: .*test_comparison.py: line \d+: LinAlgError: Singular matrix", once
    )
    assert re.fullmatch(
        r"exits in B, run 0 \(and 2 more\): .*: it exited with SystemExit\(3\)", exits
    )
    assert (
        "holds a NaN" in nan
        and none.endswith("an action is two numbers, not None")
        and "two numbers" in three
    )


@pytest.mark.parametrize("where", ["main thread", "other thread", "no signals"])
def test_an_agent_that_hangs_loses_only_that_run(monkeypatch, where):
    class Spins:
        seconds_to_act, resets = 1, 0

        def reset(self):
            self.resets += 1

        def act(self, observation):
            while self.resets == 2:
                with suppress(Exception):
                    time.sleep(0.001)
            return 1, 0

    class Sleeps(Spins):
        seconds_to_act = 0.1

        def reset(self):
            time.sleep(1000)

    if where == "no signals":  # as on Windows
        monkeypatch.setattr(time_limit, "SIGNAL", None)
    call = partial(evaluate, [Spins, Sleeps, "paper"], "B", runs=3, backend="kinematic")
    with ThreadPoolExecutor(1) as executor:
        evaluation = executor.submit(call).result() if where == "other thread" else call()
    assert [row["errors"] for row in evaluation.results] == [1, 3, 0]
    assert re.fullmatch(
        r"Spins in B, run 1: .*test_comparison.py: line \d+: it hangs: .* 1 s", evaluation.errors[0]
    )
    assert [run.error.split()[-2] for run in evaluation.runs["Sleeps", "B"]] == [
        "0.1",
        "0.01",
        "0.01",
    ]


def test_an_agent_acts_in_the_main_thread_without_a_new_signal_handler_each_time(monkeypatch):
    agent = load_agent(lambda observation: threading.current_thread())
    agent.act(None)
    monkeypatch.setattr(signal, "signal", None)
    assert (agent.act(None) is threading.main_thread()) == (sys.platform != "win32")


def test_a_run_that_fails_at_once_still_gets_its_video(tmp_path):
    evaluate(
        {"../a $x": lambda _: sys.exit()},
        "B",
        runs=1,
        backend="kinematic",
        out=tmp_path,
        video=True,
    )
    assert [path.relative_to(tmp_path).parts for path in tmp_path.rglob("*.gif")] == [
        ("videos", "_._a__x", "B.gif")
    ]


def test_an_unknown_observation_is_refused_before_any_agent_drives():
    def first(observation):
        pytest.fail("it drove")

    def second(observation):
        return 0, 0

    second.observation = "lidar"
    with pytest.raises(InputError, match="agent 'second': unknown observation 'lidar'"):
        evaluate([first, second], "B")


NAMES = [
    "=cmd|'/c x'!A1",
    "<script>alert(1)</script>",
    r"\input{x} & 100% $a_b$ #~^",
    "[a](b) *c*\n# d",
    "../../up",
]


@pytest.fixture(scope="module")
def odd_names(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names") / "out"
    world = replace(load_world("B"), name="@SUM(1);+2/../x")
    evaluate(dict.fromkeys(NAMES, "random"), world, runs=1, backend="kinematic", out=folder)
    return folder


def test_names_stay_text(odd_names):
    assert [path.name for path in odd_names.parent.iterdir()] == ["out"]
    assert len(list(odd_names.glob("tracks/*/*.csv"))) == len(NAMES)
    assert [
        row["agent"] for row in json.loads((odd_names / "report.json").read_text())["results"]
    ] == NAMES
    page, tags, texts = HTMLParser(), set(), set()
    page.handle_starttag, page.handle_data = lambda tag, _: tags.add(tag), texts.add
    page.feed((odd_names / "report.html").read_text())
    assert "script" not in tags and set(NAMES) <= texts
    lines = (odd_names / "results.csv").read_text().splitlines()
    assert len(lines) == 1 + len(NAMES) and lines[1].startswith(
        "'=cmd|'/c x'!A1,'@SUM(1);'+2/../x,"
    )
    markdown = pytest.importorskip("markdown_it").MarkdownIt().enable("table")  # it comes with rich
    tokens = markdown.parse((odd_names / "results.md").read_text())
    spans = [span for token in tokens for span in token.children or ()]
    assert {span.type for span in spans} == {"text"}
    assert {name.replace("\n", "?") for name in NAMES} <= {span.content for span in spans}
    latex = (odd_names / "results.tex").read_text()
    assert (
        r"\textbackslash{}input\{x\} \& 100\% \$a\_b\$ \#\textasciitilde{}\textasciicircum{} &"
        in latex
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex")
def test_latex_compiles(odd_names, tmp_path):
    shutil.copy(odd_names / "results.tex", tmp_path)
    paper = (
        r"\documentclass{article}\usepackage{graphicx}\begin{document}\input{results}\end{document}"
    )
    (tmp_path / "paper.tex").write_text(paper)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout[-800:]


@settings(derandomize=True, database=None, max_examples=60, deadline=None)
@given(
    st.lists(
        st.text() | st.sampled_from(["..", "NUL", "con.txt", "a", "A", "a.", "𝒜" * 99]), unique=True
    )
)
def test_file_names_are_safe_and_distinct(names):
    safe = file_names(names).values()
    assert len({name.casefold() for name in safe}) == len(names)
    for name in safe:
        assert Path(name).parts == (name,) and name.strip(". ") == name and len(name.encode()) < 220
        assert name.partition(".")[0].upper() not in ("NUL", "CON") and "\\" not in name


def test_intervals_match_the_textbook():
    quantiles = [student_t(freedom) for freedom in (1, 2, 9, 30, 99_999)]
    assert quantiles == pytest.approx([12.7062, 4.3027, 2.2622, 2.0423, 1.9600], abs=1e-4)
    assert mean_estimate([1, 2, np.nan, 3]).interval == pytest.approx((-0.4841, 4.4841), abs=1e-4)
    assert mean_estimate([np.nan, 5]) == (5, None) and mean_estimate([np.nan]) == (None, None)
    assert rate_estimate([True] * 10).interval == pytest.approx((0.7225, 1), abs=1e-4)
    assert rate_estimate([True] * 81 + [False] * 182).interval == pytest.approx(
        (0.2553, 0.3662), abs=1e-4
    )


@pytest.mark.parametrize("runs", [1, 10])
def test_intervals_cover_the_truth_when_the_worlds_are_a_sample(runs):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(1000):
        low, high = mean_estimate(
            rng.normal(90, 20, (12, 1)) + rng.normal(size=(12, runs))
        ).interval
        mine = rng.random((12, runs)) < rng.beta(1.4, 0.6, (12, 1))
        theirs = rng.random((12, runs)) < rng.beta(1, 1, (12, 1))
        lowest, highest = rate_estimate(mine).interval
        least, most = rate_difference(mine, theirs).interval
        covered.append((low < 90 < high, lowest < 0.7 < highest, least < 0.2 < most))
    of_means, *of_rates = np.mean(covered, axis=0)
    assert 0.93 < of_means < 0.97 and min(of_rates) > 0.92


def test_one_run_in_each_world_gives_the_textbook_intervals_over_worlds():
    assert mean_estimate([[1], [2], [3]]).interval == pytest.approx((-0.4841, 4.4841), abs=1e-4)
    assert rate_estimate([[True]] * 81 + [[False]] * 182).interval == pytest.approx(
        (0.2553, 0.3662), abs=1e-4
    )


@pytest.fixture
def own_rules():
    names = [
        "distance from the hull to the nearest wall on the right side",
        r"cost in $\oops{$",
        "a $_$ b",
    ]
    first, second, output = (
        Variable(name, 1.0, 3.0, ("very low indeed", "very high indeed")) for name in names
    )
    return RuleBase((first, second), (output,), (Rule((0, 0), (1,), 1.0),))


def test_variables_names_are_drawn_whole_and_as_they_are(own_rules):
    variables = own_rules.inputs + own_rules.outputs
    for figure in (memberships_figure(variables), surfaces_figure(own_rules, 0, 1, (2, 2))):
        FigureCanvasAgg(figure).draw()
        texts = {text.get_text(): text.get_window_extent() for text in figure.findobj(Text)}
        for variable in variables:
            assert all(figure.bbox.contains(*corner) for corner in texts[variable.name].corners())


def test_a_custom_file_points_to_load_rules(own_rules, tmp_path):
    save_rules(own_rules, tmp_path / "own.json", {})
    with pytest.raises(InputError, match=r"no task has all the inputs .* with load_rules"):
        load_agent(tmp_path / "own.json")
