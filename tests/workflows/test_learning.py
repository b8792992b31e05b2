from pathlib import Path

import numpy as np
import pytest
from skimage.morphology import skeletonize
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score

from napari_av import InputError, Settings
from napari_av.base.classes import ARTERY, VEIN
from napari_av.classify.model_files import save_model
from napari_av.workflows import evaluation
from napari_av.workflows.datasets import read_dataset
from napari_av.workflows.reference import centerline_truth
from napari_av.workflows.training import Recipe, collect_samples, fit


def labeled_with(model, pipeline, tmp_path):
    save_model(model, tmp_path / "model.npz")
    return pipeline.run(Settings(classifier={"model": tmp_path / "model.npz"})).labels


@pytest.mark.parametrize(
    ("method", "selection"),
    [("ga-lda", "pca"), ("ga-lda", "none"), ("profile-svm", "none"), ("roi-mlp", "none")],
)
def test_training_learns_the_given_labels(dataset, pipeline, result, tmp_path, method, selection):
    samples = collect_samples(read_dataset(dataset)[:2], method, Settings(), Recipe())
    some = (part[::3] for part in (samples.vectors, ~samples.is_artery, samples.photos))
    model = fit(type(samples)(*some), method, Settings(), Recipe(selection=selection))
    labels = labeled_with(model, pipeline, tmp_path)[result.labels > 0]
    assert np.mean(labels == ARTERY + VEIN - result.labels[result.labels > 0]) > 0.8


def test_training_reads_one_mask_and_can_keep_to_main_vessels(dataset):
    photos = read_dataset(dataset)[:1]
    default, chosen, main = (
        collect_samples(photos, "ga-lda", settings, recipe).vectors
        for settings, recipe in (
            (Settings(), Recipe()),
            (Settings(classifier={"method": "ga-lda"}), Recipe()),
            (Settings(), Recipe(main_vessels=True)),
        )
    )
    assert np.array_equal(default, chosen)
    widths = 11  # the column of F12, in percent of the field
    assert default[:, widths].min() < 0.6 <= main[:, widths].min()


@pytest.mark.parametrize("options", [{"hidden": (9, 9, 9)}, {"search": {"p_pres": 1.5}}])
def test_a_wrong_option_is_named(options):
    with pytest.raises(InputError, match=f"The option {next(iter(options))}"):
        Recipe.of(**options)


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


def test_the_papers_regions_leave_out_the_disc(pipeline):
    chosen = Settings(classifier={"method": "profile-mlp"}, labeling={"consistency": False})
    voted = pipeline.run(chosen)
    reference = voted.labels.copy()
    inside = voted.landmarks.disc.radii(np.dstack(np.indices(reference.shape)[::-1])) < 1
    wrong = inside & (reference > 0)
    reference[wrong] = ARTERY + VEIN - reference[wrong]
    scores = evaluation.summarize(evaluation.tally_photo(pipeline, reference, chosen)[None])
    found = {
        s.region: s.value for s in scores if (s.stage, s.metric) == ("after the vote", "accuracy")
    }
    assert found["outside the disc"] == found["main vessels near the disc"] == 100
    assert found["within 3 disc diameters"] < found["all vessels"] < 99


def test_the_error_map():
    labels, reference = np.array([(1, 1), (2, 2), (1, 2), (1, 3), (0, 1), (2, 0)], np.uint8).T
    assert evaluation.error_map(labels, reference).tolist() == [1, 2, evaluation.WRONG, 0, 0, 0]


def test_a_model_taught_with_0_1_0_still_labels(pipeline, result):
    model = Path(__file__).parents[1] / "stored/format-1/user-data/models/taught.npz"
    taught = pipeline.run(Settings(classifier={"model": model}))
    both = (taught.labels > 0) & (result.labels > 0)
    assert taught.provenance.method == "taught"
    assert np.mean((taught.labels == result.labels)[both]) > 0.9
