"""A study that 0.2.0 stored, with a correction of every kind, opens whole and can be graded on."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import version_1_photos
from napari_av import Settings, analyze, load, load_study
from napari_av.imaging.label_maps import read_labels
from studies import table, window

STORED = Path(__file__).parents[2] / "stored" / "format-2"
KINDS = ["paint", "disc", "fovea", "eye", "relabel", "split", "draw", "choose", "stretch", "wall"]


@pytest.fixture
def study(tmp_path):
    version_1_photos.write_photos(tmp_path / "photos")
    return shutil.copytree(STORED / "study", tmp_path / "study")


def assert_numbers_kept(now, file):
    then = pd.read_csv(STORED / "study" / file, dtype={"participant": str, "visit": str})
    then = then.drop(columns="format", errors="ignore")
    for column in then.select_dtypes(["number", "bool"]).dropna(axis=1, how="all"):
        if column in now:
            values = now[column].to_numpy(float, na_value=np.nan)
            assert np.allclose(values, then[column], 1e-5, equal_nan=True), column


def test_the_result_and_the_tables_open_as_they_were(study):
    result, rows = load(study / "corrected"), load_study(study).measurements
    assert [correction.kind for correction in result.corrections] == KINDS
    assert (result.labels == read_labels(study / "corrected" / "av.png")).all()
    assert rows.loc[0, ["participant", "review"]].tolist() == ["001", "accepted"]
    assert rows.loc[0, "avr"] == pytest.approx(result.avr)
    assert result.vessels.in_avr.sum() >= 8
    assert_numbers_kept(rows, "measurements.csv")
    assert_numbers_kept(load_study(study).vessels, "vessels.csv")
    assert_numbers_kept(result.vessels.filter(like="_px"), "vessels.csv")


def test_grading_goes_on_in_it(study):
    session = window(study / "corrected", "A")
    assert session.comment == "Checked twice"
    before = session.result.avr
    session.undo()
    session.accept(session.compute())
    row = table(study)["corrected"]
    assert (row["review"], row["corrections"]) == ("accepted", str(len(KINDS) - 1))
    assert float(row["avr"]) < before  # the last correction had widened an artery


def test_its_model_still_labels():
    photo = version_1_photos.PHOTOS["corrected"]()
    labels = analyze(photo, Settings(classifier={"model": STORED / "model.npz"})).labels
    stored = read_labels(STORED / "study" / "corrected" / "av.png")
    assert np.mean((labels == stored)[(labels > 0) & (stored > 0)]) > 0.75
