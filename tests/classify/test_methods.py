"""The shipped models of the papers' methods, through the whole pipeline."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from napari_av import Settings, analyze
from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.names import PaperMethod
from napari_av.classify.versions import along_centerline
from napari_av.pipeline import Pipeline
from napari_av.workflows.datasets import read_dataset


def agreement(labels, reference):
    both = (labels > 0) & np.isin(reference, (ARTERY, VEIN))
    return np.mean(labels[both] == reference[both])


@pytest.fixture(scope="module")
def real_photos(public_data):
    photos = (labeled.read() for labeled in read_dataset(public_data / "drive" / "test")[:4])
    return [(Pipeline(photo), reference) for photo, reference in photos]


@pytest.mark.parametrize("method", get_args(PaperMethod))
def test_it_labels_real_photos(real_photos, method):
    settings = Settings(classifier={"method": method})
    shares = [agreement(photo.run(settings).labels, reference) for photo, reference in real_photos]
    assert np.mean(shares) > 0.8


@pytest.mark.parametrize("method", get_args(PaperMethod))
def test_it_mostly_agrees_with_the_network(pipeline, result, method):
    labels = pipeline.run(Settings(classifier={"method": method})).labels
    assert agreement(labels, result.labels) > 0.75


def test_a_model_keeps_the_settings_that_it_was_trained_with(pipeline, photo):
    chosen = Settings(classifier={"method": "ga-lda"})
    changed = analyze(photo, chosen.changed(features={"zone_c": 3}))
    assert np.array_equal(changed.labels, pipeline.run(chosen).labels)
    assert "kept its trained features.zone_c" in changed.measurements["notes"]


@pytest.mark.parametrize(("version", "most"), [(1, 1), (2, 0.3)])
def test_spaced_points_are_interpolated_within_their_own_section(scene, version, most):
    graph, asked = replace(scene.graph, diameter=3000), []
    sawtooth = 1000.0 * graph.section + np.arange(len(graph.points))

    def classify(points):
        asked.extend(points)
        return sawtooth[points]

    assert along_centerline(graph, version, 0.002, classify) == pytest.approx(sawtooth)
    assert most / 2 < len(asked) / len(sawtooth) <= most
    assert version > 1 or len(asked) == len(sawtooth)
