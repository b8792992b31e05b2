import shutil

import numpy as np
import pandas as pd
import pytest
from qtpy.QtWidgets import QFileDialog

import drawn
from napari_av import load
from napari_av.anatomy.corrections import flip
from napari_av.gui.drawings import ERRORS, LABELS
from napari_av.pipeline import Pipeline
from napari_av.workflows.batch import run_study
from napari_av.workflows.session import Session


def table(study):
    return pd.read_csv(study / "measurements.csv", dtype={"name": str}).set_index("name")


def finish(grader, widget, button):
    grader.press(button)
    grader.qtbot.waitUntil(lambda: not widget.job.runner.busy, timeout=120_000)
    grader.settle()


def test_a_study_is_run_and_reviewed(grader, dataset, tmp_path):
    widget, study = grader.widget("Run a study"), tmp_path / "study"
    widget.photos.value, widget.out.value = dataset / "images", study
    finish(grader, widget, widget.run)
    assert widget.job.message.value.startswith("3 done, 0 failed.")
    order = table(study).sort_values("review_priority", ascending=False).index.tolist()
    grader.press(widget.review)
    assert grader.panel.review.place.value == f"Photo 1 of 3: {order[0]}"
    grader.type("A")
    grader.type("D")
    grader.workspace.editor.apply("flip")
    grader.type("N")
    assert grader.panel.review.place.value == f"Photo 3 of 3: {order[2]}"
    assert table(study).reviewed[order].tolist() == [True, True, False]
    grader.type("N", "Shift")
    assert len(grader.result.corrections) == 1
    assert table(study).avr[order[1]] == pytest.approx(grader.result.avr)
    assert len(grader.viewer.layers) == 7
    assert run_study([dataset / "images"], study).computed == 0


def test_a_moved_photo_is_asked_for_and_strokes_are_kept_without_a_widget(
    grader, photo_file, dataset, tmp_path, monkeypatch
):
    run_study([shutil.copy(photo_file, tmp_path)], tmp_path / "study")
    moved = (tmp_path / "eye.png").rename(tmp_path / "elsewhere.png")
    answers = [moved, dataset / "images" / "1.png"]
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(answers.pop()), ""))
    layers = grader.viewer.open(tmp_path / "study" / "eye", plugin="napari-av")
    grader.settle()
    assert len(layers) == 7
    grader.layer(LABELS).paint((348, 350), 1)
    grader.settle()
    stored = load(tmp_path / "study" / "eye")
    assert (stored.source.path, stored.labels[348, 350]) == (moved, 1)


def test_saving_makes_a_study_in_which_no_photo_replaces_another(
    grader, photo, tmp_path, monkeypatch
):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    for view in (photo, photo[:, ::-1]):
        grader.viewer.layers.clear()
        grader.viewer.add_image(view, name="eye")
        grader.press(grader.panel.run)
        grader.press(grader.panel.save)
    grader.type("D")
    grader.type("S")
    rows = table(tmp_path / "out")
    assert rows.eye.to_dict() == {"eye": "left", "eye_2": "right"}
    assert rows.corrections.tolist() == [0, 1]


def test_evaluating_shows_scores_and_errors(grader, dataset):
    widget = grader.widget("Evaluate")
    widget.dataset.value, widget.method.value = dataset, "profile-mlp"
    finish(grader, widget, widget.run)
    assert 70 < float(widget.table.columns.columns["after the vote"][0].split()[0]) < 100
    finish(grader, widget, widget.errors)
    errors = grader.layer(ERRORS)
    assert errors.visible and not grader.layer(LABELS).visible
    assert np.unique(errors.data).tolist() == [0, 1, 2, 3]


def test_a_labels_layer_is_measured(grader):
    grader.viewer.add_labels(drawn.star().astype(np.int64))
    widget = grader.widget("Measure labels")
    for box, value in zip(widget.disc, drawn.DISC, strict=True):
        box.value = value
    finish(grader, widget, widget.run)
    crae, crve = (
        drawn.knudtson_of_six(drawn.ARTERIES, 0.88),
        drawn.knudtson_of_six(drawn.VEINS, 0.95),
    )
    assert float(grader.panel.avr.value[4:]) == pytest.approx(crae / crve, rel=0.014)


def test_accepting_takes_what_is_shown_and_erases_nothing(grader, photo_file, tmp_path):
    study = tmp_path / "study"
    run_study([photo_file], study)
    grader.viewer.open(study, plugin="napari-av")
    grader.settle()
    grader.panel.settings.controls["classifier", "method"].value = "roi-svm"
    grader.panel.status.stop.native.click()
    grader.type("A")
    assert table(study).loc["eye", ["method", "reviewed"]].tolist() == ["network", True]

    other = Session(Pipeline(photo_file), study / "eye")
    other.correct(flip(grader.result, 3))
    other.save(other.pipeline.run(grader.result.settings, other.corrections))
    grader.type("A")
    assert "corrected elsewhere" in grader.panel.status.message.value
    assert load(study / "eye").corrections == other.corrections
