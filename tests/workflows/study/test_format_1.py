"""The study and the user's data that 0.1.0 stored open whole, and lose nothing in a new run."""

import json
import shutil
from pathlib import Path

import pytest

import version_1_photos
from napari_av import Settings, load
from napari_av.imaging.label_maps import read_labels
from napari_av.imaging.photos import read_photo
from napari_av.store.study import Study
from napari_av.workflows.batch import run_study
from napari_av.workflows.grading import Grading
from napari_av.workflows.session import Session
from studies import read_csv, table, window

STORED = Path(__file__).parents[2] / "stored" / "format-1"
STATES = {
    "accepted": "accepted",
    "corrected": "edited",
    "failed": None,
    "pending": "edited",
    "tuned": "accepted",
    "visit 2/untouched": "",
}


@pytest.fixture
def study(tmp_path):
    version_1_photos.write_photos(tmp_path / "photos")
    return shutil.copytree(STORED / "study", tmp_path / "study")


def test_every_row_and_result_opens_as_it_was(study):
    rows = {row["name"]: row for row in Study(study).rows()}
    assert {name: row.get("review") for name, row in rows.items()} == STATES
    for then in read_csv(STORED / "study" / "measurements.csv"):
        for column in then.keys() - {"format", "reviewed", "notes"}:
            now = rows[then["name"]].get(column)
            assert (
                f"{now:.7g}" if isinstance(now, float) else str("" if now is None else now)
            ) == then[column]
    assert rows["tuned"]["departure"] == "vessels.threshold 0.3, not 0.42"
    assert Study(study).protocol.settings.scale.microns_per_pixel == 27
    assert Grading(study).progress == (2, 5)
    for name in version_1_photos.PHOTOS:
        session = window(study / name)
        assert not session.needs_photo
        assert (session.result.labels == read_labels(study / name / "av.png")).all()
    assert not list(study.rglob("review.json"))  # opening has changed nothing


def test_grading_goes_on_in_it(study):
    session = window(study / "pending", "Ann")
    assert (len(session.result.corrections), len(session.corrections)) == (0, 1)
    session.accept(session.compute())
    rows = table(study)
    assert [rows["pending"][c] for c in ("review", "corrections")] == ["accepted", "1"]
    assert [rows["tuned"]["review"], rows["failed"]["reason"]] == [
        "accepted",
        "failed.jpg is empty.",
    ]


def test_a_new_run_keeps_all_that_graders_did(study, tmp_path):
    (tmp_path / "photos/corrected.ppm").rename(tmp_path / "photos/renamed.ppm")
    outcome = run_study([tmp_path / "photos"], study)
    assert (outcome.computed, outcome.lapsed) == (6, ["accepted", "tuned"])
    rows = table(study)
    counts = {name: row["corrections"] for name, row in rows.items() if row["review"] == "edited"}
    assert counts == {"pending": "1", "renamed": "3"}
    assert load(study / "tuned").settings.vessels.threshold == 0.3
    assert load(study / "accepted").settings.scale.microns_per_pixel == 27
    for name in ("accepted", "tuned"):
        kept = load(study / name / "_grading" / "accepted")
        assert (kept.labels == load(STORED / "study" / name).labels).all()
    assert {path.name for path in study.rglob("*.kept*")} == {
        "measurements.kept.csv",
        "report.kept.html",
    }
    assert run_study([tmp_path / "photos"], study).computed == 1  # the empty file


def test_a_damaged_record_is_named_with_what_may_be_lost(study, tmp_path):
    (study / "corrected" / "result.json").write_text('{"version": 1, "corr')
    remarks = run_study([tmp_path / "photos/corrected.ppm"], study).remarks
    assert any("corrected/result.json" in r and "are not applied" in r for r in remarks)
    assert (study / "corrected" / "result.kept.json").exists()


def test_corrections_in_the_user_data_folder_come_back(tmp_path):
    folder = shutil.copytree(STORED / "user-data", tmp_path / "user data")
    (stored,) = json.loads(next(folder.glob("corrections/*")).read_text())["corrections"]
    session = Session.of_photo(read_photo(version_1_photos.unsaved_photo()), Settings())
    (edit,) = session.compute().corrections
    assert edit.model_dump(mode="json", include=set(stored)) == stored
    session.undo()
    assert session.reopened().corrections == ()
