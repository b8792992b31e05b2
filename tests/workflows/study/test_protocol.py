"""One protocol a study: what it remembers, and what becomes of acceptances when it changes."""

import shutil

import pytest
from PIL import Image

from napari_av import InputError, Settings, load
from napari_av.base.progress import Cancelled
from napari_av.pipeline import Pipeline
from napari_av.store import protocol
from napari_av.workflows.batch import run_study
from studies import grade, table, write_photo

LOW = Settings(vessels={"threshold": 0.2})
SCALED = Settings(scale={"microns_per_pixel": 27})


def test_a_study_remembers_its_settings(photos, study):
    run_study([photos], study, SCALED)
    grade(study / "eye")
    before, said = table(study), []
    assert run_study([photos], study, say=said.append).computed == 0
    assert table(study) == before
    assert (before["eye"]["microns_per_pixel"], before["eye"]["review"]) == ("27", "accepted")
    assert said == ["The study keeps its scale.microns_per_pixel 27.", "1 photo: 1 up to date."]


def test_only_given_options_change_them_and_the_run_says_so_first(photos, study):
    run_study([photos], study, SCALED)
    grade(study / "eye")
    said = []

    def listen(sentence):
        assert load(study / "eye").settings.vessels.threshold != 0.2
        said.append(sentence)

    run_study([photos], study, LOW, say=listen)
    assert "vessels.threshold 0.2, not" in said[0]
    assert "1 to be redone" in said[-1]
    assert "may lapse" in said[-1]
    assert load(study / "eye").settings == LOW.changed(scale={"microns_per_pixel": 27})
    run_study([photos], study, reset=True)
    assert load(study / "eye").settings == Settings()


def test_a_second_folder_is_measured_like_the_first(tmp_path):
    write_photo(tmp_path / "a" / "one.png", 0)
    write_photo(tmp_path / "b" / "two.png", 0)
    run_study([tmp_path / "a"], tmp_path / "s", LOW)
    run_study([tmp_path / "b"], tmp_path / "s")
    one, two = table(tmp_path / "s").values()
    assert load(tmp_path / "s" / "two").settings == LOW
    assert (one["crae_px"], one["departure"]) == (two["crae_px"], "")


def test_rows_of_earlier_settings_say_how_they_depart(study, tmp_path):
    outcome = run_study([write_photo(tmp_path / "b" / "two.png", 0)], study, LOW)
    rows, usual = table(study), Settings().vessels.threshold
    assert rows["eye"]["departure"] == f"vessels.threshold {usual}, not 0.2"
    assert "departs" in rows["eye"]["flags"].split(";")
    assert rows["two"]["departure"] == ""
    assert any("protocol" in remark and "eye" in remark for remark in outcome.remarks)


def test_a_graders_own_settings_are_kept_and_named(photos, study):
    grade(study / "eye", vessels={"threshold": 0.2})
    assert table(study)["eye"]["departure"].startswith("vessels.threshold 0.2, not")
    load(study / "eye").save(study / "eye")
    assert run_study([photos], study).computed == 0
    assert table(study)["eye"]["review"] == "accepted"
    grade(study / "eye", vessels={"threshold": Settings().vessels.threshold})
    run_study([photos], study, Settings(vessels={"threshold": 0.2}))
    assert load(study / "eye").settings == LOW  # it was moved back, so it follows the study again


@pytest.mark.parametrize("killed", [False, True])
def test_an_interrupted_run_does_not_pass_old_rows_for_new(photos, study, killed):
    write_photo(photos / "new.png", 1)
    seen = {}

    def stop(message, done):
        if message == "0 of 2":
            seen.update(table(study))  # all that a kill would leave
            raise Cancelled

    with pytest.raises(Cancelled):
        run_study([photos], study, LOW, progress=stop)
    rows = seen if killed else table(study)
    assert rows["eye"]["departure"].endswith("not 0.2")
    assert "not_reached" in rows["eye"]["flags"]
    assert rows["new"]["status"] == "failed"
    assert "was stopped" in rows["new"]["reason"]


def test_an_acceptance_lapses_with_another_method_and_comes_back(photos, study, real_pipeline):
    accepted = grade(study / "eye", correct=True)
    outcome = run_study([photos], study, Settings(classifier={"method": "profile-mlp"}))
    row = table(study)["eye"]
    assert (row["review"], row["reviewed"], row["corrections"]) == ("lapsed", "False", "1")
    assert "lapsed for eye" in outcome.summary
    assert (load(study / "eye/_grading/accepted").labels == accepted.labels).all()

    assert not run_study([photos], study, Settings(classifier={"method": "network"})).lapsed
    assert table(study)["eye"]["review"] == "accepted"
    assert load(study / "eye").measurements == accepted.measurements


def test_an_acceptance_lapses_with_a_new_version_and_comes_back(photos, study, monkeypatch):
    accepted = grade(study / "eye", correct=True)
    run = Pipeline.run
    with monkeypatch.context() as newer:
        newer.setattr(protocol, "_version", lambda: "9.0")
        newer.setattr(Pipeline, "run", lambda self, _, edits=(): run(self, LOW, edits))
        assert run_study([photos], study).lapsed == ["eye"]
    with monkeypatch.context() as older:
        older.setattr(Pipeline, "run", None)  # the accepted result itself comes back
        assert not run_study([photos], study).failed
    assert table(study)["eye"]["review"] == "accepted"
    assert load(study / "eye").avr == accepted.avr


def test_a_new_scale_lapses_nothing(photos, study, real_pipeline):
    grade(study / "eye", correct=True)
    (row,) = run_study([photos], study, SCALED).rows
    assert (row["review"], row["scale_source"]) == ("accepted", "settings")
    assert load(study / "eye").measurements["crae_um"] == pytest.approx(27 * row["crae_px"])


def test_masks_pair_by_stem_and_are_remembered(photos, study, tmp_path):
    masks = tmp_path / "masks"
    masks.mkdir()
    Image.fromarray(load(study / "eye").labels > 0).save(masks / "eye.png")
    write_photo(photos / "two.png", 1)
    outcome = run_study([photos], study, vessels=masks)
    assert [r["reason"] for r in outcome.failed] == ["two.png has no vessel mask of the same stem."]
    with pytest.raises(InputError, match="one mask for 2 photos"):
        run_study([photos], study, vessels=masks / "eye.png")

    (photos / "two.png").unlink()
    assert run_study([photos], study).computed == 0
    shutil.rmtree(masks)
    assert not run_study([photos], study, Settings(pruning={"spur": 1})).failed
    assert load(study / "eye").given is not None
    run_study([photos], study, reset=True)
    assert load(study / "eye").given is None
