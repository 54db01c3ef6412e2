"""A kernel's result depends on its source alone, not on the order of compilation or the cache."""

import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement

KERNELS = """
from sonargym.compiled import kernel, simd_kernel

@kernel
def cancel(small, large):
    return (small + large) - large

@simd_kernel
def reordered(small, large):
    return cancel(small, large)
"""
IMPORT = "import sonargym; sonargym.__path__.append('.'); import sonargym.kernels as kernels"
REPORT = "print(kernels.cancel(1.0, 1e20), sum(kernels.cancel.stats.cache_hits.values()))"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)

    def run(code=REPORT, cache=tmp_path / "cache"):
        settings = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        command = [sys.executable, "-c", f"{IMPORT}; {code}"]
        return subprocess.check_output(command, cwd=tmp_path, env=settings, text=True).strip()

    return run


def test_a_kernel_stays_exact_when_a_simd_kernel_compiles_it_first(run):
    assert run(f"kernels.reordered(1.0, 1e20); {REPORT}") == "0.0 0"
    assert run() == "0.0 1"


def test_a_damaged_entry_is_compiled_again(run, tmp_path):
    run()
    (entry,) = (tmp_path / "cache").glob("*/*")
    whole = entry.read_bytes()
    middle = len(whole) // 2
    for damaged in (
        whole[:middle],
        whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
    ):
        entry.write_bytes(damaged)
        assert run() == "0.0 0"
    assert run() == "0.0 1"


def test_a_cache_that_cannot_be_written_costs_only_time(run, tmp_path):
    assert run(cache=tmp_path / "kernels.py" / "cache") == "0.0 0"


def test_the_installed_numba_is_within_the_bounds_of_its_private_interfaces():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    (numba,) = [each for each in map(Requirement, project["dependencies"]) if each.name == "numba"]
    assert {bound.operator for bound in numba.specifier} == {">=", "<"}
    assert version("numba") in numba.specifier


def test_only_one_module_uses_numbas_private_interfaces():
    private = re.compile(r"numba\.core(?! import event)|numba\.extending|_nrt|llvmlite")
    files = (Path(__file__).parents[1] / "sonargym").rglob("*.py")
    users = [path.name for path in files if private.search(path.read_text("utf-8"))]
    assert users == ["numba_internals.py"]
