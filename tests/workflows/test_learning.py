import numpy as np
import pytest
from skimage.morphology import skeletonize
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score

from napari_av import InputError, Settings
from napari_av.anatomy.corrections import Relabel
from napari_av.base.classes import ARTERY, VEIN
from napari_av.classify.model_files import save_model
from napari_av.pipeline import Pipeline
from napari_av.workflows import evaluation
from napari_av.workflows.datasets import read_dataset
from napari_av.workflows.reference import centerline_truth
from napari_av.workflows.teaching import teach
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


@pytest.fixture(scope="module")
def pipelines(photo):
    return [Pipeline(view) for view in (photo, photo[::-1])]


def test_teaching_learns_a_camera_on_which_the_network_errs(pipelines, tmp_path):
    lessons = []
    for pipeline in pipelines:
        first = pipeline.run(Settings())
        swapped = tuple(
            Relabel.of(first.graph, np.flatnonzero(first.decision.classes == old), new)
            for old, new in ((ARTERY, VEIN), (VEIN, ARTERY))
        )
        lessons.append((pipeline.run(Settings(), swapped), pipeline.photo))
    teaching = teach([lambda lesson=lesson: lesson for lesson in lessons], Settings())
    assert teaching.summary.startswith("A gain of")
    assert teaching.current < 10 < 90 < teaching.taught
    wanted = lessons[0][0].labels
    assert (
        np.mean((labeled_with(teaching.model, pipelines[0], tmp_path) == wanted)[wanted > 0]) > 0.9
    )


def test_teaching_says_when_there_is_no_gain(pipelines):
    lessons = [lambda p=p: (p.run(Settings()), p.photo) for p in pipelines]
    assert teach(lessons, Settings()).summary.startswith("No gain")
    with pytest.raises(InputError, match="at least two"):
        teach(lessons[:1], Settings())
