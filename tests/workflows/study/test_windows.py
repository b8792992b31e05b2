"""Viewers that are open while runs and other viewers change the same photo."""

import pytest

from napari_av import InputError, Settings, load
from napari_av.base.errors import Outdated
from napari_av.imaging.photos import read_photo
from napari_av.pipeline import Pipeline
from napari_av.workflows import background
from napari_av.workflows.batch import run_study
from napari_av.workflows.session import Session
from studies import flip_of, grade, picture, table, window, write_photo

LOW = Settings(vessels={"threshold": 0.2})


def test_a_view_of_a_replaced_photo_cannot_be_saved(photos, study):
    open_view = window(study / "eye")
    write_photo(photos / "eye.png", 1)
    run_study([photos], study)
    before = table(study)
    for step in (
        lambda: open_view.accept(open_view.result),
        lambda: open_view.correct(flip_of(open_view.result)),
        lambda: open_view.mark_ungradable("dark"),
        lambda: open_view.save_as(study / "eye"),
    ):
        with pytest.raises(Outdated, match="another picture"):
            step()
    assert table(study) == before
    assert (open_view.reopened().photo.pixels == picture(1)).all()


def test_a_view_of_earlier_settings_cannot_be_saved_but_its_edit_is_kept(photos, study):
    open_view = window(study / "eye")
    run_study([photos], study, LOW)
    with pytest.raises(Outdated):
        open_view.accept(open_view.result)
    open_view.correct(flip_of(open_view.result))
    open_view.compute()
    assert "edits_pending" in table(study)["eye"]["flags"]
    assert [type(error) for error in open_view.errors] == [Outdated]

    assert open_view.reopened().compute().settings == LOW
    assert [table(study)["eye"][c] for c in ("corrections", "departure")] == ["1", ""]


def test_a_view_follows_its_photo_to_a_new_name(photos, study):
    open_view = window(study / "eye")
    (photos / "eye.png").rename(photos / "left.png")
    run_study([photos], study)
    with pytest.raises(Outdated, match="renamed"):
        open_view.accept(open_view.result)
    assert open_view.reopened().folder == study / "left"
    assert not (study / "eye").exists()


@pytest.mark.parametrize("saved", [False, True])
def test_what_is_accepted_is_what_was_on_the_screen(study, saved):
    first, second = window(study / "eye"), window(study / "eye")
    second.correct(flip_of(second.result))
    if saved:
        second.compute()
        background.flush()
    with pytest.raises(Outdated):
        first.accept(first.result)
    assert table(study)["eye"]["review"] == "edited"

    first = first.reopened()
    with_edit = first.compute()
    first.accept(with_edit)
    row = table(study)["eye"]
    assert (row["review"], float(row["avr"])) == ("accepted", pytest.approx(with_edit.avr))


def test_a_result_that_lacks_the_last_edit_or_setting_is_not_accepted(study):
    session = window(study / "eye")
    shown = session.result
    session.change_settings(LOW)
    with pytest.raises(InputError, match="still changing"):
        session.accept(shown)
    session.change_settings(shown.settings)
    session.correct(flip_of(shown))
    with pytest.raises(InputError, match="still changing"):
        session.accept(shown)


def test_a_correction_made_while_a_run_has_the_photo_is_kept(photos, study, monkeypatch):
    session, run = window(study / "eye"), Pipeline.run
    edits = [flip_of(session.result)]

    def interrupted(self, *arguments):
        if edits:
            session.correct(edits.pop())
            session.compute()
            background.flush()
        return run(self, *arguments)

    monkeypatch.setattr(Pipeline, "run", interrupted)
    run_study([photos], study, LOW)
    stored = load(study / "eye")
    assert (stored.settings, stored.corrections) == (LOW, session.corrections)
    assert len(stored.corrections) == 1


def test_a_correction_outlives_a_killed_viewer(photos, study):
    session = window(study / "eye")
    session.correct(flip_of(session.result))
    assert run_study([photos], study).computed == 1
    assert load(study / "eye").corrections == session.corrections


def test_two_windows_on_an_unsaved_photo_lose_nothing(study):
    photo, result = read_photo(picture(0)), load(study / "eye")
    first, second = (Session.of_photo(photo, Settings()) for _ in range(2))
    first.correct(flip_of(result, 0))
    second.correct(flip_of(result, 1))
    first.correct(flip_of(result, 2))
    edits = first.corrections
    with pytest.raises(Outdated):
        second.undo()  # which would take back the other window's edit
    first.undo()
    assert second.reopened().corrections == edits[:2]
    first.redo()
    assert len(Session.of_photo(photo, Settings()).corrections) == 3


def test_an_unsaved_photo_joins_a_study_and_is_not_computed_again(photos, tmp_path):
    study = tmp_path / "study"
    session = Session.of_photo(read_photo(photos / "eye.png"), LOW, "Ann")
    automatic = session.compute()
    session.correct(flip_of(automatic))
    assert session.save_to_study(study, "eye") == study / "eye"
    session.accept(session.compute())
    (row,) = table(study).values()
    assert (row["review"], row["grader"], row["departure"]) == ("accepted", "Ann", "")
    assert float(row["auto_avr"]) == pytest.approx(automatic.avr)
    assert run_study([photos], study).computed == 0


def test_saving_over_other_corrections_sets_them_aside(study):
    automatic = load(study / "eye")
    graded = grade(study / "eye", correct=True)
    automatic.save(study / "eye")
    (aside,) = (study / "eye").glob("set-aside-*")
    assert load(aside).corrections == graded.corrections
    assert window(study / "eye").corrections == ()


def test_a_moved_photo_is_pointed_to(photos, study, tmp_path):
    moved = (photos / "eye.png").rename(tmp_path / "moved.png")
    session = window(study / "eye")
    assert session.needs_photo
    with pytest.raises(InputError, match="Without its photo"):
        session.accept(session.compute())
    with pytest.raises(InputError, match="another picture"):
        session.locate_photo(write_photo(tmp_path / "other.png", 1))
    session.locate_photo(moved)
    session.accept(session.compute())
    assert load(study / "eye").source.path == moved
