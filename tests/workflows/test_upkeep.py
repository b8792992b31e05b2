"""A study through what happens to it over months: moves, mistakes, damage and reviews."""

import json
import shutil

import pytest

from napari_av import InputError, Settings, load
from napari_av.anatomy.corrections import flip
from napari_av.base.progress import Cancelled
from napari_av.pipeline import Pipeline
from napari_av.store.study import Study
from napari_av.workflows.batch import run_study
from napari_av.workflows.session import Session


@pytest.fixture
def photos(photo_file, tmp_path):
    (tmp_path / "photos").mkdir()
    shutil.copy(photo_file, tmp_path / "photos")
    return tmp_path / "photos"


@pytest.fixture
def study(photos, tmp_path):
    run_study([photos], tmp_path / "study")
    return tmp_path / "study"


def review(study, *, correct=False, **changes):
    stored = load(study / "eye")
    session = Session(Pipeline.resume(stored, stored.source.path), study / "eye")
    if correct:
        session.correct(flip(stored, 4))
    session.save(session.pipeline.run(Settings(**changes), session.corrections), accept=True)


def reviewed(study):
    return {row["name"]: row.get("reviewed") for row in Study(study).rows()}


def test_a_renamed_photo_keeps_its_result(photos, study):
    review(study, correct=True)
    (photos / "visit 1").mkdir()
    (photos / "eye.png").rename(photos / "visit 1" / "left.png")
    assert run_study([photos], study).computed == 0
    assert reviewed(study) == {"eye": True}


def test_a_graders_settings_and_acceptance_outlast_a_new_scale(photos, study):
    review(study, vessels={"threshold": 0.3})
    load(study / "eye").save(study / "eye")
    (row,) = run_study([photos], study, Settings(scale={"microns_per_pixel": 9})).rows
    assert (row["reviewed"], row["microns_per_pixel"]) == (True, 9)
    other = Settings(classifier={"method": "profile-mlp"})
    assert "Changed since their review: eye" in run_study([photos], study, other).summary


def test_corrections_come_back_with_their_picture(photos, study, dataset, photo_file):
    review(study, correct=True)
    shutil.copy(dataset / "images" / "1.png", photos / "eye.png")
    assert run_study([photos], study).lapsed == ["eye"]
    shutil.copy(photo_file, photos / "eye.png")
    assert run_study([photos], study).rows[0]["corrections"] == 1


def test_mistakes_cost_nothing(photos, study, tmp_path):
    review(study)
    (tmp_path / "no masks").mkdir()
    with pytest.raises(InputError, match="no vessel mask"):
        run_study([photos], study, vessels=tmp_path / "no masks")
    moved = photos.rename(tmp_path / "moved")
    assert len(run_study([photos / "eye.png", tmp_path / "typo"], study).failed) == 2
    assert run_study([moved], study).computed == 0
    assert reviewed(study) == {"eye": True}


@pytest.mark.parametrize("pattern", ["eye/arrays-*", "eye/result.json", "failures.json"])
def test_damage_is_repaired(photos, study, result, pattern):
    next(study.glob(pattern)).write_bytes(b"")
    assert not run_study([photos], study).failed
    assert load(study / "eye").avr == pytest.approx(result.avr)


def test_a_newer_result_is_left_alone(photos, study):
    record = study / "eye" / "result.json"
    newer = json.dumps(json.loads(record.read_text()) | {"version": 2})
    record.write_text(newer)
    assert "newer napari-av" in run_study([photos], study).failed[0]["reason"]
    assert record.read_text() == newer


def test_a_stopped_run_does_not_pass_old_rows_for_new(photos, study):
    def stop(message, done):
        raise Cancelled

    with pytest.raises(Cancelled):
        run_study([photos], study, Settings(pruning={"spur": 2}), progress=stop)
    assert "was stopped" in Study(study).rows()[0]["reason"]


def test_a_table_of_the_users_is_not_replaced(photos):
    (photos / "measurements.csv").write_text("my,own")
    with pytest.raises(InputError, match="not napari-av's"):
        run_study([photos], photos)


def test_like_named_photos_keep_their_folders_and_share_no_mask(tmp_path):
    for name in ("p1/OD/a.png", "p2/OD/a.png", "p3/OD/a.png", "masks/a.png", "p1/$5.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    inputs, study = [tmp_path / "p1", tmp_path / "p2"], tmp_path / "study"
    assert [row["name"] for row in run_study(inputs, study).rows] == ["p1/$5", "p1/OD/a", "p2/OD/a"]
    with pytest.raises(InputError, match="no vessel mask"):
        run_study(inputs, study, vessels=tmp_path / "masks")
