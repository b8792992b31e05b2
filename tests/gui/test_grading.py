import gc
import shutil
import weakref

import pandas as pd
import pytest
from qtpy.QtWidgets import QApplication

from napari_av import load
from napari_av.gui.drawings import LABELS
from napari_av.workflows import edits
from napari_av.workflows.batch import run_study
from napari_av.workflows.grading import UNGRADABLE_REASONS
from napari_av.workflows.session import Session


@pytest.fixture(scope="module")
def ungraded(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ungraded")
    run_study([dataset / "images"], folder, workers=1)
    return folder


@pytest.fixture
def study(ungraded, tmp_path):
    return shutil.copytree(ungraded, tmp_path / "study")


def table(study):
    texts = dict.fromkeys(("name", "review", "comment"), str)
    rows = pd.read_csv(study / "measurements.csv", dtype=texts).set_index("name")
    return rows.fillna({"review": "", "comment": ""})


def begin(grader, study, name):
    grader.viewer.open(study, plugin="napari-av")
    grader.settle()
    assert not grader.viewer.layers
    grader.type("Ctrl+A")
    grader.write(name)
    grader.type("Return")
    return [item.name for item in grader.bench.review.grading.items]


def test_verdicts_comments_and_edits_leave_their_trace(grader, study):
    order, place = begin(grader, study, "AB"), grader.panel.review.place
    assert order == table(study).sort_values("review_priority", ascending=False).index.tolist()
    assert place.value == f"Photo 1 of 3: {order[0]}"
    automatic = grader.result.avr
    grader.type("W", "X", "C")
    grader.write("A1 is a stray wisp")
    graded = grader.result.avr
    grader.type("Return", "A")
    assert grader.layer(LABELS).visible and len(grader.viewer.layers) == 2
    grader.type("U", "2")
    assert QApplication.activePopupWidget() is None
    grader.type("D", "S")
    assert place.value == f"Photo 3 of 3: {order[2]}, edited"
    rows = table(study).loc[order]
    assert rows.review.tolist() == ["accepted", "ungradable", "edited"]
    assert rows.comment.tolist() == ["A1 is a stray wisp", "", ""]
    assert set(rows.grader) == {"AB"} and rows.graded_at.notna().all()
    assert (rows.avr.iloc[0], rows.auto_avr.iloc[0]) == pytest.approx((graded, automatic))
    assert pd.isna(rows.avr.iloc[1]) and UNGRADABLE_REASONS[1] in rows.reason.iloc[1]

    grader.open_tab("Photos")
    photos = grader.panel.photos
    assert photos.progress.native.format() == "2 of 3 decided"
    grader.click_row(photos.view, 1)
    assert grader.panel.headline.avr.value == "Ungradable"
    grader.press("Take back")
    assert table(study).avr[order[1]] == pytest.approx(grader.result.avr)
    grader.type("Down", into=photos.state.native)
    assert photos.model.rows == [1, 2]
    grader.type("Shift+N")
    assert grader.message.startswith("This is the first photo of those listed.")
    grader.type("Up", into=photos.state.native)
    photos.search.value = "wisp"
    assert photos.model.rows == [0]

    grader.press("Hide")
    assert grader.panel.headline.avr.value == "AVR hidden"
    assert "CRAE" not in grader.panel.headline.details.value
    assert photos.model.data(photos.model.index(0, 2)) == ""


def test_a_graded_photo_is_freed_at_once(grader, study):
    """A full garbage collection may be many large photos away."""

    def held():
        session = grader.case.session
        parts = session, session.photo.pixels, session.pipeline, grader.result, grader.result.labels
        return [weakref.ref(part) for part in parts]

    begin(grader, study, "AB")
    gc.disable()
    try:
        first = held()
        grader.type("W", "X")
        first += held()
        grader.type("A")
        assert [type(part()) for part in first if part() is not None] == []
    finally:
        gc.enable()


def test_a_second_grader_sees_nothing_of_the_first(grader, study):
    order = begin(grader, study, "AB")
    for _ in order:
        grader.type("W", "X", "A")
    first = table(study)
    begin(grader, study, "CD")
    assert grader.panel.grader.value == "CD, second grader"
    assert not grader.result.corrections
    assert not any(item.state for item in grader.bench.review.grading.items)
    name = grader.case.anchor.name
    grader.type("A")
    assert table(study).avr.equals(first.avr)
    gradings = pd.read_csv(study / "gradings.csv", dtype={"name": str})
    second = gradings.set_index("grader").loc["CD"]
    assert (second["name"], second.avr) == (name, pytest.approx(first.auto_avr[name]))


def test_an_outdated_view_says_so_and_is_not_accepted(grader, study):
    name = begin(grader, study, "AB")[0]
    other = Session.open(study / name, "AB")
    other.correct(edits.leave_out(other.result, other.result.counted[0].vessel))
    theirs = other.compute().avr
    grader.settle()
    grader.type("A")
    assert name in grader.message
    assert table(study).review[name] == "edited"
    assert grader.panel.review.place.value.startswith("Photo 1 of 3")
    assert f"AVR {theirs:.3f}" in grader.panel.headline.avr.value
    grader.type("A")
    assert (table(study).review[name], load(study / name).avr) == ("accepted", theirs)


def test_a_result_that_cannot_be_opened_leaves_no_other_photo_in_its_place(grader, study):
    order = begin(grader, study, "AB")
    shutil.rmtree(study / order[2])
    grader.type("N", "N")
    assert order[2] in grader.message and grader.case is None
    grader.press("Previous")
    assert grader.case.anchor.name == order[1]
