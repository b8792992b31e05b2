from pathlib import Path

import numpy as np
import pytest
from skimage.morphology import skeletonize
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score

from napari_av import Settings
from napari_av.base.classes import ARTERY, VEIN
from napari_av.classify.model_files import save_model
from napari_av.workflows import evaluation
from napari_av.workflows.datasets import read_dataset
from napari_av.workflows.reference import centerline_truth
from napari_av.workflows.training import collect_samples, fit


def labeled_with(model, pipeline, tmp_path):
    save_model(model, tmp_path / "model.npz")
    return pipeline.run(Settings(classifier={"model": tmp_path / "model.npz"})).labels


@pytest.mark.parametrize(
    ("method", "selection"),
    [("ga-lda", "pca"), ("ga-lda", "none"), ("profile-svm", "none"), ("roi-mlp", "none")],
)
def test_training_learns_the_given_labels(dataset, pipeline, result, tmp_path, method, selection):
    samples = collect_samples(read_dataset(dataset)[:2], method, Settings())
    some = (part[::3] for part in (samples.vectors, ~samples.is_artery, samples.photos))
    model = fit(type(samples)(*some), method, Settings(), selection=selection)
    labels = labeled_with(model, pipeline, tmp_path)[result.labels > 0]
    assert np.mean(labels == ARTERY + VEIN - result.labels[result.labels > 0]) > 0.8


def test_drawn_centerlines_label_the_whole_vessel(result):
    thin = result.labels * skeletonize(result.labels > 0)
    assert np.mean(centerline_truth(result.graph, thin) == result.graph.at(result.labels)) > 0.95


def test_scores_equal_scikit_learn(pipeline, result):
    chosen = Settings(classifier={"method": "profile-mlp"})
    tally = evaluation.tally_photo(pipeline, result.labels, chosen)
    scores = {
        s.metric: s.value / 100
        for s in evaluation.summarize(tally[None])
        if (s.stage, s.region) == ("before the vote", "all vessels")
    }
    raw = pipeline.run(chosen.changed(labeling={"vote": False}))
    truth, artery = raw.graph.at(result.labels) == ARTERY, raw.evidence.artery
    assert scores["accuracy"] == pytest.approx(np.mean(truth == (artery > 0.5)))
    assert scores["balanced accuracy"] == pytest.approx(
        balanced_accuracy_score(truth, artery > 0.5)
    )
    assert scores["AUC"] == pytest.approx(roc_auc_score(truth, artery), abs=1e-3)
    dice = f1_score(result.labels.ravel() == VEIN, raw.labels.ravel() == VEIN)
    assert scores["Dice vein"] == pytest.approx(dice)


def test_the_error_map():
    labels, reference = np.array([(1, 1), (2, 2), (1, 2), (1, 3), (0, 1), (2, 0)], np.uint8).T
    assert evaluation.error_map(labels, reference).tolist() == [1, 2, evaluation.WRONG, 0, 0, 0]


def test_a_model_taught_with_0_1_0_still_labels(pipeline, result):
    model = Path(__file__).parents[1] / "stored/format-1/user-data/models/taught.npz"
    taught = pipeline.run(Settings(classifier={"model": model}))
    both = (taught.labels > 0) & (result.labels > 0)
    assert taught.provenance.method == "taught"
    assert np.mean((taught.labels == result.labels)[both]) > 0.9
