"""Damaged files, the user's own files, and disks that fail."""

import errno
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from napari_av import InputError, Settings, load
from napari_av.base import atomic
from napari_av.workflows.batch import run_study
from studies import grade, table, window, write_photo

LOW = Settings(vessels={"threshold": 0.2})


@pytest.mark.parametrize(
    "pattern",
    ["eye/arrays-*", "eye/result.json", "eye/_grading/review.json", "napari-av-study.json"],
)
def test_damage_is_repaired_and_named_and_costs_no_correction(photos, study, pattern):
    run_study([photos], study, LOW)
    graded = grade(study / "eye", correct=True)
    damaged = next(study.glob(pattern))
    damaged.write_bytes(damaged.read_bytes()[:50])
    outcome = run_study([photos], study)
    assert not outcome.failed
    stored = load(study / "eye")
    assert (stored.corrections, stored.avr) == (graded.corrections, graded.avr)
    if damaged.suffix == ".json":
        assert damaged.name in outcome.remarks[0]
        assert len(damaged.with_suffix(".kept.json").read_bytes()) == 50


def test_a_newer_result_is_left_alone(photos, study):
    record = study / "eye" / "result.json"
    newer = json.dumps(json.loads(record.read_text()) | {"version": 3})
    record.write_text(newer)
    assert "newer napari-av" in run_study([photos], study).failed[0]["reason"]
    assert record.read_text() == newer


def test_a_column_added_to_the_table_is_kept_beside_ours(photos, study):
    ours = (study / "measurements.csv").read_bytes()
    theirs = ours.replace(b"\r\n", b",mine\r\n")
    (study / "measurements.csv").write_bytes(theirs)
    assert "measurements.kept.csv" in run_study([photos], study).remarks[0]
    assert (study / "measurements.kept.csv").read_bytes() == theirs
    assert (study / "measurements.csv").read_bytes() == ours
    assert not run_study([photos], study).remarks

    (study / "measurements.csv").write_bytes(b"again")
    session = window(study / "eye")
    session.accept(session.result)
    assert table(study)["eye"]["review"] == "accepted"
    assert "measurements.kept-2.csv" in str(session.errors[0])


@pytest.mark.parametrize("name", ["eye/av.png", "eye/result.json", "report.html", "failures.json"])
def test_a_file_of_the_users_is_never_destroyed(photos, tmp_path, name):
    theirs = tmp_path / "study" / name
    theirs.parent.mkdir(parents=True)
    theirs.write_text("my own")
    outcome = run_study([photos], tmp_path / "study")
    assert not outcome.failed
    (kept,) = (p for p in theirs.parent.glob(f"{theirs.stem}*") if p.read_bytes() == b"my own")
    assert kept == theirs or kept.name in outcome.remarks[0]


def test_a_label_map_that_the_user_repainted_outlives_its_photo(photos, study):
    (study / "eye" / "av.png").write_text("repainted")
    write_photo(photos / "eye.png", 1)
    run_study([photos], study)
    assert (study / "eye" / "av.kept.png").read_text() == "repainted"


def test_a_study_may_lie_among_its_photos(photos):
    write_photo(photos / "eye" / "inner.png", 1)
    run_study([photos], photos)
    (photos / "eye.png").rename(photos / "left.png")
    assert run_study([photos], photos).summary == "2 done (2 of them earlier), 0 failed."
    assert set(table(photos)) == {"left", "eye/inner"}


def test_tables_hold_no_path_above_the_inputs(tmp_path):
    home = tmp_path / "drsmith" / "Jane Doe"
    write_photo(home / "photos" / "eye.png", 0)
    (home / "masks").mkdir()
    Image.new("L", (9, 9)).save(home / "masks" / "eye.png")
    run_study([home / "photos"], home / "study", vessels=home / "masks")
    (home / "study" / "old").mkdir()
    (home / "study" / "old" / "result.json").touch()
    (home / "study" / "old" / "arrays-0.npz").touch()
    run_study([home / "photos"], home / "study")
    rows = table(home / "study")
    assert "9 x 9 pixels" in rows["eye"]["reason"]
    assert "result.json cannot be read" in rows["old"]["reason"]
    for path in (*home.glob("study/*.csv"), home / "study" / "report.html"):
        assert "drsmith" not in path.read_text("utf-8")
        assert "Jane" not in path.read_text("utf-8")


def open_in_excel(monkeypatch, name):
    """Windows then lets a file be read, but neither written nor replaced."""
    open_file, replace = Path.open, Path.replace

    def guarded_open(path, mode="r", *arguments, **options):
        if path.name == name and mode not in ("r", "rb"):
            raise PermissionError(errno.EACCES, "Access is denied")
        return open_file(path, mode, *arguments, **options)

    def guarded_replace(path, target):
        if name in (path.name, target.name):
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "open", guarded_open)
    monkeypatch.setattr(Path, "replace", guarded_replace)
    monkeypatch.setattr(atomic, "_RETRY_PAUSES", ())


def test_a_table_open_in_excel_is_said_before_any_work(photos, study, monkeypatch):
    write_photo(photos / "two.png", 1)
    open_in_excel(monkeypatch, "measurements.csv")
    with pytest.raises(InputError, match="close it in Excel"):
        run_study([photos], study)
    assert not (study / "two").exists()

    session = window(study / "eye")
    session.accept(session.result)
    assert table(study)["eye"]["review"] == ""
    assert "close it in Excel" in str(session.errors[0])
    assert window(study / "eye").state == "accepted"


def test_a_table_opened_during_the_run_costs_neither_results_nor_report(photos, study, monkeypatch):
    write_photo(photos / "second.png", 1)

    def open_it(message, done):
        if done:
            open_in_excel(patch, "measurements.csv")

    with monkeypatch.context() as patch, pytest.raises(InputError, match="close it in Excel"):
        run_study([photos], study, progress=open_it)
    assert "was stopped" not in (study / "report.html").read_text("utf-8")
    assert run_study([photos], study).summary == "2 done (2 of them earlier), 0 failed."


def test_a_read_only_folder_is_refused_before_any_work(photos, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    with pytest.raises(InputError, match="choose a folder that you may write"):
        run_study([photos], tmp_path / "study")


@pytest.fixture
def three(photos, tmp_path):
    """Three photos, and the table of a run on them that nothing disturbed."""
    for number in (1, 2):
        write_photo(photos / f"{number}.png", number)
    run_study([photos], tmp_path / "unbroken", workers=1)
    return table(tmp_path / "unbroken")


def test_a_killed_run_is_finished_by_the_same_command(photos, tmp_path, three):
    study = tmp_path / "study"
    command = [sys.executable, "-m", "napari_av.cli", "classify", photos, "--out", study]
    with subprocess.Popen([*command, "--workers", "1"], stderr=subprocess.DEVNULL) as process:
        while not list(study.glob("*/av.png")) and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert len(list(study.glob("*/result.json"))) < 3
    assert not run_study([photos], study).remarks
    assert table(study) == three


def test_a_full_disk_stops_the_run_and_loses_nothing(photos, tmp_path, three, monkeypatch):
    replace = Path.replace

    def nearly_full(path, target):
        if target.parts[-2:] == ("2", "sections.csv"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", nearly_full)
        with pytest.raises(OSError, match="No space"):
            run_study([photos], tmp_path / "study", workers=1)
    assert not run_study([photos], tmp_path / "study").remarks
    assert table(tmp_path / "study") == three


def test_a_bad_mask_is_not_taken_for_its_photo(photos, tmp_path):
    (tmp_path / "masks").mkdir()
    (tmp_path / "masks" / "eye.png").write_text("no mask")
    [row] = run_study([photos], tmp_path / "study", vessels=tmp_path / "masks").failed
    assert row["reason"].startswith("The mask eye.png is damaged")
