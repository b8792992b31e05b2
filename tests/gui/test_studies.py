import shutil

import numpy as np
import pandas as pd
import pytest
from qtpy.QtWidgets import QFileDialog

import drawn
from napari_av import Settings, load
from napari_av.gui.drawings import ERRORS, LABELS
from napari_av.workflows.batch import run_study
from napari_av.workflows.datasets import read_dataset
from napari_av.workflows.evaluation import evaluate, score_table


def table(study):
    return pd.read_csv(study / "measurements.csv", dtype={"name": str}).set_index("name")


def finish(grader, widget, button):
    grader.press(button)
    grader.wait_until(lambda: not widget.job.runner.busy)
    grader.settle()


def test_a_study_is_run_with_a_manifest(grader, photo_file, tmp_path):
    widget, study = grader.widget("Run a study"), tmp_path / "study"
    (tmp_path / "who.csv").write_text("file,participant\neye.png,P7\n")
    widget.photos.value, widget.out.value = photo_file.parent, study
    widget.manifest.value, widget.disc.value = tmp_path / "who.csv", 1800
    finish(grader, widget, widget.run)
    assert widget.job.message.value.startswith("1 done")
    assert table(study).participant.to_dict() == {"eye": "P7"}
    assert table(study).scale_source.eye == "disc"
    grader.press(widget.review)
    assert grader.panel.form.visible


def test_the_docks_fit_a_laptop_and_the_panel_comes_forward_when_needed(grader, tmp_path):
    panel, study = grader.panel.native, grader.widget("Run a study")
    for name in ("Measure labels", "Evaluate"):
        grader.widget(name)
    grader.settle()
    assert panel.window().height() <= 768 and panel.visibleRegion().isEmpty()
    study.out.value = tmp_path
    grader.press(study.review)
    assert panel.visibleRegion().boundingRect().height() > 600


def test_a_moved_photo_is_asked_for_and_strokes_are_kept_without_a_widget(
    grader, photo_file, dataset, tmp_path, monkeypatch
):
    run_study([shutil.copy(photo_file, tmp_path)], tmp_path / "study")
    moved = (tmp_path / "eye.png").rename(tmp_path / "elsewhere.png")
    answers = [moved, dataset / "images" / "1.png"]
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(answers.pop()), ""))
    layers = grader.viewer.open(tmp_path / "study" / "eye", plugin="napari-av")
    grader.settle()
    assert len(layers) == 2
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
    shown = widget.table.columns.listing.columns["after the vote"].tolist()
    settings = Settings(classifier={"method": "profile-mlp"})
    header, *rows = score_table(evaluate(read_dataset(dataset), settings), widget.region.value)
    assert shown == [row[header.index("after the vote")] for row in rows]
    finish(grader, widget, widget.errors)
    errors = grader.layer(ERRORS)
    assert errors.visible and not grader.bench.look.labels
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
    assert float(grader.panel.headline.avr.value.split()[1]) == pytest.approx(
        crae / crve, rel=0.014
    )
