import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

from napari_av import InputError, Settings, analyze, load
from napari_av.anatomy.corrections import Paint, PlaceDisc, Relabel
from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.names import Method
from napari_av.classify.methods import model_file
from napari_av.pipeline import Pipeline
from napari_av.pipeline.stages import seeing, tracing
from napari_av.workflows.datasets import read_dataset
from napari_av.workflows.edits import flip


def agreement(labels, reference):
    both = (labels > 0) & np.isin(reference, (ARTERY, VEIN))
    return np.mean(labels[both] == reference[both])


def trunk(result):
    """The section of the widest vein that the AVR counts."""
    widest = next(vessel for vessel in result.counted if vessel.name == "V1")
    return int(result.vasculature.section[widest.stations[0]])


def class_at(result, place):
    return result.labels[int(place[1]), int(place[0])]


def test_the_network_labels_real_photos(public_data):
    photos = [labeled.read() for labeled in read_dataset(public_data / "drive" / "test")[:4]]
    shares = [agreement(analyze(photo).labels, reference) for photo, reference in photos]
    assert np.mean(shares) > 0.94


def test_orientation_scores_find_the_networks_vessels(pipeline, result):
    found = pipeline.run(Settings(vessels={"source": "orientation-score"})).labels > 0
    assert 2 * np.sum(found & (result.labels > 0)) / (found.sum() + np.sum(result.labels > 0)) > 0.7


def test_a_given_mask_is_labeled_whole(photo, result):
    mask = result.labels > 0
    mask[:300] = False
    assert np.mean((analyze(photo, vessels=mask).labels > 0) != mask) < 1e-4


@pytest.mark.parametrize("method", get_args(Method))
def test_a_mask_without_vessels_gives_an_empty_result(photo, tmp_path, method):
    analyze(photo, Settings(classifier={"method": method}), np.zeros(photo.shape[:2])).save(
        tmp_path
    )
    assert load(tmp_path).avr is None


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({"labeling": {"threshold": 0.4}}, []),
        ({"pruning": {"spur": 2}}, ["build_graph"] * 2),
        ({"landmarks": {"source": "psef"}}, []),
    ],
)
def test_only_later_stages_recompute(photo, monkeypatch, change, redone):
    pipeline = Pipeline(photo)
    pipeline.run(Settings())
    calls = []
    for stages, name in (
        (seeing, "find_field"),
        (seeing, "network_maps"),
        (tracing, "build_graph"),
    ):
        real = getattr(stages, name)
        monkeypatch.setattr(
            stages, name, lambda *a, n=name, f=real, **k: calls.append(n) or f(*a, **k)
        )
    pipeline.run(Settings(**change))
    assert calls == redone


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"vessels": {"threshold": 0.25}},
        {"vessels": {"source": "orientation-score"}},
        {"pruning": {"spur": 3}},
        {"classifier": {"method": "roi-mlp"}},
        {"labeling": {"vote": False}},
    ],
)
def test_a_flip_survives_any_setting(pipeline, result, change):
    corrected = pipeline.run(Settings(**change), (flip(result, trunk(result)),))
    assert class_at(corrected, result.graph.middle(trunk(result))) == ARTERY
    assert corrected.avr != result.avr


def test_a_subtree_flips_whole(pipeline, result):
    below = result.vasculature.trees.downstream(np.arange(len(result.graph)) == trunk(result))
    corrected = pipeline.run(Settings(), (flip(result, trunk(result), subtree=True),))
    assert below.sum() > 3
    assert (corrected.decision.classes[below] == ARTERY).all()


def test_removing_and_painting(pipeline, result):
    rows, columns = np.mgrid[345:350, 330:375].reshape(2, -1)
    edits = Relabel.of(result.graph, [trunk(result)], 0), Paint.of(rows, columns, VEIN)
    corrected = pipeline.run(Settings(), edits)
    assert class_at(corrected, result.graph.middle(trunk(result))) == 0
    assert (corrected.labels[rows, columns] == VEIN).all()
    assert corrected.decision.classes[corrected.graph.section_near(352, 347)] == VEIN


def test_a_placed_disc_moves_the_zones(pipeline, result):
    corrected = pipeline.run(Settings(), (PlaceDisc(x=120, y=320, diameter=130),))
    assert corrected.measurements["disc_diameter_px"] == 130
    assert corrected.avr != result.avr


def test_a_stored_result_is_corrected_without_its_model(photo, result, tmp_path):
    model = tmp_path / "mine.npz"
    model.write_bytes(
        (model_file(Settings(classifier={"method": "ga-lda"}).classifier)).read_bytes()
    )
    analyze(photo, Settings(classifier={"model": model})).save(tmp_path / "r")
    model.unlink()
    stored = load(tmp_path / "r")
    corrected = Pipeline.resume(stored, photo).run(stored.settings, (flip(stored, 5),))
    assert corrected.decision.classes[5] != stored.decision.classes[5]
    with pytest.raises(InputError, match="not the photo of this result"):
        Pipeline.resume(stored, photo[::-1])


def test_the_core_imports_no_gui_and_the_package_nothing_heavy():
    code = (
        "import sys, napari_av, napari_av.cli; assert 'numpy' not in sys.modules;"
        "from napari_av.workflows import batch, session;"
        "assert not {'napari', 'qtpy', 'magicgui', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
