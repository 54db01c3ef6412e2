import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sonargym import load_controller
from sonargym.tasks.wall import published

ROOT = Path(__file__).parents[2]
PAPER = ROOT / "../shared/papers/000_fcd9b1f1454362e7.txt"


def test_the_script_gives_every_table_on_a_tiny_budget(tmp_path):
    options = ["--quick", "--seeds", "0", "--backend", "kinematic", "--out", tmp_path]
    done = subprocess.run(
        [sys.executable, ROOT / "scripts/reproduce.py", *options], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    tables = ["II", "II", "III", "V", "VII", "VIII", "IX", "X", "XI"]
    assert re.findall(r"^Table (\w+):", done.stdout, re.MULTILINE) == tables
    assert "Experiments I and II" in done.stdout
    assert re.search(
        r"lines +A +41 \(41\) +[01]/1 +[01]/1 .*\(51\) .*\(52\) .*\(7.94\) .*\(101\)", done.stdout
    )
    report = json.loads((tmp_path / "report.json").read_text())
    assert len(report["results"]) == 2 * (7 * 6 + 5 + 2) + 2
    assert any(
        row["completed"] == 0 and row["time_s"] is None for row in report["results"]
    )  # counted, not dropped
    assert not any(row["interventions"] for row in report["results"] if "perception" in row)
    speeds = {
        (row["variant"], row["world"], row.get("perception")): row.get("speed_cm_s")
        for row in report["results"]
    }
    assert speeds["published", "A", "lines"] != speeds["published", "A", "cones"]
    fine = load_controller(tmp_path / "controllers/wcor_fine_labels_seed_0.json")
    assert (fine.perception.kind, fine.recovery, len(fine.rule_base.inputs[0].labels)) == (
        "lines",
        False,
        7,
    )


@pytest.mark.skipif(not PAPER.exists(), reason="the paper is not there")
@pytest.mark.parametrize("number", ["II", "III", "V", "VII", "VIII", "IX", "X", "XI"])
def test_the_published_figures_are_the_papers(number):
    title, body = re.search(
        rf"^\**Table {number}\.(.*)\n\n.*\n((?:.*\t.*\n)+)", PAPER.read_text(), re.MULTILINE
    ).groups()
    lines = [line.split("\t") for line in body.splitlines()]
    assert [tuple(map(float, line[-4:])) for line in lines] == list(
        getattr(published, f"TABLE_{number}").values()
    )
    if number == "III":
        assert {float(line[0]): int(line[1]) for line in lines} == published.TABLE_III_RULES
    elif number != "XI":
        assert f"({published.RULES[number]} rules)" in title
