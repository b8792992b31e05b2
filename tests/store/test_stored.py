"""Results, settings and models: round trips, damage, and the files of released versions."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.data import retina

import drawn
from napari_av import InputError, Settings, analyze, load, measure_labels
from napari_av.anatomy.corrections import Paint, PlaceDisc
from napari_av.classify.model_files import load_model, save_model
from napari_av.imaging.networks import MODELS
from napari_av.pipeline import Pipeline
from napari_av.workflows.edits import flip

FORMAT_1 = Path(__file__).parents[1] / "stored" / "format-1"
settings = st.builds(
    lambda threshold, vote, spur, scale: Settings(
        labeling={"threshold": threshold, "vote": vote},
        pruning={"spur": spur},
        scale={"microns_per_pixel": scale},
    ),
    st.floats(0.02, 0.98),
    st.booleans(),
    st.sampled_from([0, 0.5]),
    st.none() | st.floats(0.1, 50),
)


def damaged(content, seed):
    rng, content = np.random.default_rng(seed), bytearray(content)
    if seed % 3 == 0:
        return content[: rng.integers(len(content))]
    for place in rng.integers(len(content), size=seed % 3):
        content[place] = rng.integers(256)
    return content


def assert_same(a, b):
    assert np.array_equal(a.labels, b.labels)
    assert (a.settings, a.corrections, a.landmarks) == (b.settings, b.corrections, b.landmarks)
    assert a.measurements == b.measurements
    assert a.sections.equals(b.sections)
    assert a.vessels.equals(b.vessels)
    assert np.array_equal(a.vein_mask, b.vein_mask)
    assert np.array_equal(a.vasculature.left_wall, b.vasculature.left_wall, equal_nan=True)
    assert [(c.name, c.caliber, *c.stations) for c in a.counted] == [
        (c.name, c.caliber, *c.stations) for c in b.counted
    ]


@given(settings, st.integers(0, 50))
def test_a_result_reopens_whole(pipeline, result, tmp_path_factory, chosen, section):
    edits = flip(result, section), PlaceDisc(x=110, y=320, diameter=80 + section)
    edits += (Paint.of(np.full(40, 350), np.arange(330, 370), 1),)
    made, folder = pipeline.run(chosen, edits[: section % 4]), tmp_path_factory.mktemp("r")
    made.save(folder)
    assert_same(load(folder), made)


def test_a_measured_map_reopens_whole(tmp_path):
    labels = drawn.star(sway=0)
    drawn.stroke(labels, drawn.spoke(30) + np.array([5, -9]), 9, 1)
    made = measure_labels(labels, drawn.DISC)
    made.save(tmp_path)
    assert_same(load(tmp_path), made)
    assert np.array_equal(made.labels, labels)


def test_av_png_is_pure_red_and_blue(result, tmp_path):
    result.save(tmp_path)
    with Image.open(tmp_path / "av.png") as image:
        assert np.array_equal(image.convert("RGB"), drawn.colored(result.labels))


@given(st.integers(0, 10_000), st.sampled_from(["result.json", "arrays-*"]))
def test_a_damaged_result_is_refused_or_keeps_its_labels(result, tmp_path_factory, seed, pattern):
    folder = tmp_path_factory.mktemp("r")
    result.save(folder)
    file = next(folder.glob(pattern))
    file.write_bytes(damaged(file.read_bytes(), seed))
    try:
        reopened = load(folder)
    except InputError as error:
        assert folder.name in str(error)
    else:
        assert np.array_equal(reopened.labels, result.labels)


@given(st.integers(0, 10_000))
def test_a_damaged_model_is_refused_or_whole(tmp_path, seed):
    (tmp_path / "m").write_bytes(damaged((MODELS / "ga-lda.npz").read_bytes(), seed))
    try:
        model = load_model(tmp_path / "m")
    except InputError as error:
        assert str(tmp_path / "m") in str(error)
    else:
        assert np.array_equal(model.weights, load_model(MODELS / "ga-lda.npz").weights)


@given(settings, st.integers(0, 10_000))
def test_settings_round_trip_and_damage_is_named(tmp_path, chosen, seed):
    path = tmp_path / "s.toml"
    chosen.save(path)
    assert Settings.load(path) == chosen
    path.write_bytes(damaged(path.read_bytes(), seed))
    try:
        Settings.load(path)
    except InputError as error:
        assert "s.toml" in str(error)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[vessels]\ntreshold = 0.4", "vessels.treshold is not a known key"),
        ("[vessels]\nthreshold = 4", "vessels.threshold is 4"),
        ("[vessels]\nthreshold = nan", "vessels.threshold is nan"),
        ("[classifier]\nmethod = 'svm'", "classifier.method is 'svm'"),
        ("", "holds no settings"),
        ("version = '1'", "no number"),
        ("version = 2", "newer napari-av"),
    ],
)
def test_bad_settings_are_named(tmp_path, text, named):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(InputError, match=named):
        Settings.load(tmp_path / "s.toml")


def test_a_pickled_model_is_not_loaded(tmp_path):
    np.savez(tmp_path / "m.npz", description=np.array([{}], object))
    with pytest.raises(InputError, match="allow_pickle"):
        load_model(tmp_path / "m.npz")


def test_a_model_is_saved_as_it_was_loaded(tmp_path, scene):
    shipped = load_model(MODELS / "roi-mlp.npz")
    save_model(shipped, tmp_path / "m")
    assert np.array_equal(
        load_model(tmp_path / "m").evidence(scene).artery, shipped.evidence(scene).artery
    )


def test_saving_over_corrections_sets_them_aside(pipeline, result, tmp_path):
    corrected = pipeline.run(Settings(), (flip(result, 3),))
    corrected.save(tmp_path)
    result.save(tmp_path)
    assert_same(load(next(tmp_path.glob("set-aside-*"))), corrected)


def test_what_the_first_release_stored_still_opens(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "result", tmp_path / "result")
    stored, record = load(folder), json.loads((folder / "result.json").read_text())
    with Image.open(folder / "av.png") as image:
        assert np.array_equal(drawn.colored(stored.labels), image.convert("RGB"))
    assert stored.measurements.items() >= record["measurements"].items()
    widths = stored.vessels.query("in_equivalent").groupby("class").zone_b_caliber_px
    crae, crve = (
        drawn.knudtson_of_six(widths.get_group(kind), factor)
        for kind, factor in (("artery", 0.88), ("vein", 0.95))
    )
    assert (crae, crae / crve) == pytest.approx((stored.measurements["crae_px"], stored.avr), 1e-5)
    listed = pd.read_csv(folder / "sections.csv")
    for column in listed.select_dtypes(["number", "bool"]):
        assert np.allclose(stored.sections[column], listed[column], 1e-5, equal_nan=True), column
    assert [c.kind for c in stored.corrections] == ["relabel", "paint", "disc"]
    photo = retina()[::2, ::2]
    again = Pipeline.resume(stored, photo).run(stored.settings, stored.corrections)
    assert np.mean((again.labels == stored.labels)[stored.labels > 0]) > 0.97

    chosen = Settings.load(FORMAT_1 / "settings.toml")
    assert (chosen.vessels.threshold, chosen.classifier.model) == (0.4, FORMAT_1 / "model.npz")
    labels = analyze(photo, chosen).labels
    assert np.mean((labels == stored.labels)[(labels > 0) & (stored.labels > 0)]) > 0.85
