"""Output folders and named files: one writer, all or nothing, and only our own files replaced."""

import errno
import shutil
import signal
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym.errors import InputError, SonargymError
from sonargym.output.files import claim_files, write_text
from sonargym.output.folder import REPORT_FILES, claim_folder
from sonargym.output.manifest import MANIFEST

OLD = {
    "report.json": "old",
    "results.csv": "old",
    "tracks/a/A-0.csv": "old",
    "videos/a/A.gif": "old",
}
NEW = {"report.json": "new", "report.html": "new", "tracks/b/A-0.csv": "new"}
MINE = {"notes.txt": "mine", "tracks/a/best.csv": "mine", "videos/holiday.mp4": "mine"}


def put(folder, files):
    for name, text in files.items():
        write_text(folder / name, text)


def save(folder, files, overwrite=True):
    with claim_folder(folder, REPORT_FILES, overwrite) as claimed, claimed.replacing() as staged:
        put(staged, files)


def content(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def failing_move(patch, at, error):
    calls, move = count(), shutil.move

    def fail(source, target):
        if next(calls) == at:
            raise error
        return move(source, target)

    patch.setattr(shutil, "move", fail)


def test_only_our_files_are_replaced_and_only_when_asked(tmp_path):
    put(tmp_path, MINE)
    save(tmp_path, OLD, overwrite=False)
    with pytest.raises(
        InputError, match=r"already holds report\.json, results\.csv, tracks, videos"
    ):
        save(tmp_path, NEW, overwrite=False)
    save(tmp_path, NEW)
    assert content(tmp_path) == NEW | MINE
    assert not (tmp_path / "videos/a").exists()


def test_an_edited_file_in_the_way_is_renamed(tmp_path, caplog):
    save(tmp_path, OLD)
    put(tmp_path, {"report.json": "edited"})
    save(tmp_path, NEW)
    assert content(tmp_path) == NEW | {"report.json.kept": "edited"}
    assert "report.json.kept" in caplog.text


@pytest.mark.parametrize("command", ["evaluate", "train", "sweep"])
def test_the_files_of_0_2_0_are_told_from_the_users(tmp_path, command):
    """The samples are what that version wrote, cut to their first 256 bytes but for report.json."""
    shutil.copytree(
        Path(__file__).with_name("folders-0.2.0") / command, tmp_path, dirs_exist_ok=True
    )
    mine = MINE | dict.fromkeys(
        ["tracks/my_agent/B-2.csv", "videos/my_agent/A.gif", "controllers/best.json"], "mine"
    )
    put(tmp_path, mine)
    with claim_folder(tmp_path, (*REPORT_FILES, "controller.json", "controllers"), True) as folder:
        with folder.replacing() as staged:
            put(staged, NEW)
        assert folder.earlier_results() == ["report.json", "report.html", "tracks"]
    assert content(tmp_path) == NEW | mine


def test_another_kind_of_result_stays_ours(tmp_path):
    with claim_folder(tmp_path, ["controller.json"], False) as folder, folder.replacing() as staged:
        put(staged, {"controller.json": "old"})
    save(tmp_path, NEW, overwrite=False)
    with claim_folder(tmp_path, ["controller.json"], True) as folder, folder.replacing() as staged:
        put(staged, {"controller.json": "new"})
    assert content(tmp_path) == NEW | {"controller.json": "new"}


NAMES = st.sampled_from(
    ["report.json", "results.md", "tracks/a/1", "tracks/a/2", "tracks/b/1", "videos/a"]
)
OBSTACLES = st.sampled_from([(), ("videos",), ("tracks/b",), ("results.md/inside",)])


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.sets(NAMES), st.sets(NAMES), st.sets(NAMES), OBSTACLES, st.integers(0, 16))
def test_a_swap_is_all_or_nothing_and_loses_no_file_of_the_user(old, new, mine, obstacles, at):
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name)
        save(folder, dict.fromkeys(old, "old"))
        put(folder, {each: f"my {each}" for each in mine})
        for each in obstacles:
            if not (folder / each).exists() and not (folder / each).parent.is_file():
                put(folder, {each: f"my {each}"})
        before = content(folder)
        failing_move(patch, at, KeyboardInterrupt())
        try:
            save(folder, dict.fromkeys(new, "new"))
        except KeyboardInterrupt:
            assert content(folder) == before
        else:
            after = content(folder)
            assert {each for each in after if after[each] == "new"} == new
            assert set(after.values()) - {"new"} == set(before.values()) - {"old"}


def test_a_full_disk_leaves_the_old_results(tmp_path, monkeypatch):
    save(tmp_path, OLD)
    failing_move(monkeypatch, 7, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(SonargymError, match="No space left"):
        save(tmp_path, NEW)
    assert content(tmp_path) == OLD


KILLED = """
import itertools, os, shutil, signal, sys
from sonargym.output.folder import REPORT_FILES, claim_folder
calls, move = itertools.count(), shutil.move
def move_or_die(*paths):
    if next(calls) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
    return move(*paths)
shutil.move = move_or_die
with claim_folder(sys.argv[1], REPORT_FILES, True) as folder, folder.replacing() as staged:
    for name in ("report.json", "report.html"):
        (staged / name).write_text("new")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("at", [2, 7])
def test_a_kill_in_mid_swap_leaves_no_mix_no_lock_and_is_undone(tmp_path, at):
    save(tmp_path, OLD)
    assert (
        subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(at)]).returncode
        == -signal.SIGKILL
    )
    visible = {name: text for name, text in content(tmp_path).items() if not name.startswith(".")}
    assert len(set(visible.values())) == 1 and "report.json" not in visible
    with pytest.raises(InputError, match="already holds"):
        save(tmp_path, NEW, overwrite=False)
    assert content(tmp_path) == OLD


def test_a_second_writer_is_refused_by_any_path(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "out")
    with claim_folder(tmp_path / "out", REPORT_FILES, False):
        for name in ("out", "link", "out"):
            with pytest.raises(InputError, match="another command is writing"):
                save(tmp_path / name, NEW)
    assert not list((tmp_path / "out").iterdir())


def test_unfinished_results_go_beside_finished_ones(tmp_path):
    save(tmp_path, OLD)
    for text in ("first", "second"):
        with (
            claim_folder(tmp_path, REPORT_FILES, True) as folder,
            folder.unfinished().replacing() as staged,
        ):
            put(staged, {"report.json": text})
    kept = {"unfinished/report.json": "first", "unfinished-2/report.json": "second"}
    assert content(tmp_path) == OLD | kept
    with claim_folder(tmp_path, REPORT_FILES, True) as folder:
        for destination in (folder.unfinished(), folder):
            with destination.replacing() as staged:
                put(staged, NEW)
    assert content(tmp_path) == NEW | kept and not (tmp_path / "unfinished-3").exists()


def test_a_manifest_cannot_name_files_outside(tmp_path):
    put(tmp_path, {"precious": "old"})
    save(tmp_path / "out", {"tracks/x": "old"})
    manifest = tmp_path / "out" / MANIFEST
    manifest.write_text(manifest.read_text().replace("tracks/x", "tracks/../../precious"))
    save(tmp_path / "out", NEW)
    assert (tmp_path / "precious").exists()


@pytest.mark.parametrize("at", range(4))
def test_a_pair_of_files_is_replaced_together(tmp_path, monkeypatch, at):
    old = {"a" * 250: "old", "b": "old"}
    put(tmp_path, old)
    failing_move(monkeypatch, at, KeyboardInterrupt())
    with (
        pytest.raises(KeyboardInterrupt),
        claim_files([tmp_path / name for name in old], True) as drafts,
    ):
        for draft in drafts:
            draft.write_text("new")
    assert content(tmp_path) == old


def test_a_file_has_one_writer(tmp_path):
    with claim_files([tmp_path / "x"], False) as (draft,):
        draft.write_text("first")
        with (
            pytest.raises(InputError, match="another command"),
            claim_files([tmp_path / "x"], True),
        ):
            pass
    assert content(tmp_path) == {"x": "first"}
