"""Teaching: a logistic regression on the network's evidence and Huang's features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from napari_av.anatomy.corrections import Corrections, constrain
from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.errors import InputError
from napari_av.base.progress import Progress, silent
from napari_av.classify.consistency import couplings, vote_odds
from napari_av.classify.decision import decide
from napari_av.classify.evidence import Evidence, NetworkModel
from napari_av.classify.huang.lda import photo_folds
from napari_av.classify.huang.linear import LinearModel, standardize
from napari_av.classify.huang.table import feature_table
from napari_av.imaging.photos import Photo
from napari_av.pipeline import Pipeline, scene_of
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.store.listing import find_results
from napari_av.store.records import is_reviewed, read_record
from napari_av.store.results import load

_FEATURES = np.arange(290)  # the rest are constant within a photo, and a few photos cannot fit them
_POINTS = 3000
_CORRECTED_WEIGHT = 4
_NETWORK_SCALE = 30  # all but frees the network's weight from the penalty
_LEAST_GAIN = 0.1


@dataclass(frozen=True)
class Teaching:
    """Accuracies are in percent of the corrected labels, weighted by vessel area."""

    model: LinearModel
    photos: int
    current: float
    taught: float

    @property
    def gains(self) -> bool:
        return self.taught - self.current >= _LEAST_GAIN

    @property
    def summary(self) -> str:
        verdict = f"A gain of {self.taught - self.current:.1f} points" if self.gains else "No gain"
        return (
            f"{verdict}: {self.taught:.1f}% right when taught and {self.current:.1f}% now,"
            f" cross-validated over {self.photos} photos."
        )


class _Lesson:
    """What teaching needs of one corrected photo, without anything of the photo's size."""

    def __init__(self, result: Result, photo: Photo, settings: Settings) -> None:
        scene = scene_of(result, photo.pixels)
        graph, self.ends, self.labeling = scene.graph, result.ends, result.settings.labeling
        self.truth = result.decision.point_classes
        self.labeled = np.isin(self.truth, (ARTERY, VEIN))
        self.points = np.flatnonzero(self.labeled)[:: len(self.truth) // _POINTS + 1]
        table = feature_table(
            scene, settings.normalization, settings.features, features=_FEATURES, points=self.points
        )
        self.table = table.compute(scheduler="threads")
        self.network = vote_odds(NetworkModel().evidence(scene).artery)
        corrected = result.decision.corrected[graph.section[self.points]]
        self.weights = np.where(corrected, _CORRECTED_WEIGHT, 1)
        self.coupling = couplings(graph, self.ends, scene.landmarks.disc)
        self.graph = replace(graph, mask=np.empty((0, 0), bool))
        self.current = self.accuracy(result.evidence.artery, result.provenance.method)

    def accuracy(self, artery: NDArray, method: str) -> float:
        free = constrain(self.graph, ())
        decision = decide(
            self.graph, self.ends, self.coupling, Evidence(artery), method, self.labeling, free
        )
        return 100 * float(
            np.average(
                decision.point_classes == self.truth, weights=self.graph.widths * self.labeled
            )
        )

    def accuracy_of(self, model: LinearModel) -> float:
        added = np.interp(np.arange(len(self.truth)), self.points, model.logits(self.table))
        return self.accuracy(expit(model.network_weight * self.network + added), model.method)


Opener = Callable[[], tuple[Result, Photo]]


def corrected_photo(path: Path, settings: Settings, corrections: Corrections) -> Opener:
    """A photo whose corrections were never saved as a result."""

    def opened() -> tuple[Result, Photo]:
        pipeline = Pipeline(path)
        return pipeline.run(settings, corrections), pipeline.photo

    return opened


def reviewed_in(study: Path) -> dict[Path, Opener]:
    """A study's corrected and accepted results, by folder."""

    def opened(folder: Path) -> tuple[Result, Photo]:
        result = load(folder)
        if result.source.path is None:
            raise InputError(
                f"{folder} was made from an array, so it has no photo file to learn from."
            )
        return result, Pipeline.resume(result, result.source.path).photo

    folders = (folder for folder in find_results(study) if is_reviewed(read_record(folder)))
    return {folder.resolve(): partial(opened, folder) for folder in folders}


def teach(corrected: Sequence[Opener], settings: Settings, progress: Progress = silent) -> Teaching:
    """Fit a model to corrected results, which are opened one at a time to spare memory."""
    if len(corrected) < 2:
        raise InputError(
            "Teaching needs at least two corrected or accepted photos,"
            " to check itself on one that it has not seen."
        )
    lessons = []
    for index, opened in enumerate(corrected):
        progress(f"Studying photo {index + 1} of {len(corrected)}", 0.8 * index / len(corrected))
        result, photo = opened()
        if not all((result.decision.point_classes == label).any() for label in (ARTERY, VEIN)):
            raise InputError("Every photo to teach from needs both arteries and veins.")
        lessons.append(_Lesson(result, photo, settings))
    folds, taught = photo_folds(np.arange(len(lessons)), 5), []
    for fold in np.unique(folds):
        progress("Cross-validating", 0.8 + 0.04 * fold)
        model = _fit([lessons[i] for i in np.flatnonzero(folds != fold)], settings)
        taught += [lessons[i].accuracy_of(model) for i in np.flatnonzero(folds == fold)]
    current = float(np.mean([lesson.current for lesson in lessons]))
    return Teaching(_fit(lessons, settings), len(lessons), current, float(np.mean(taught)))


def _fit(lessons: list[_Lesson], settings: Settings) -> LinearModel:
    from sklearn.linear_model import LogisticRegression

    samples, mean, deviation = standardize(np.concatenate([lesson.table for lesson in lessons]))
    network = np.concatenate([lesson.network[lesson.points] for lesson in lessons])
    is_artery = np.concatenate([lesson.truth[lesson.points] == ARTERY for lesson in lessons])
    regression = LogisticRegression(C=0.005, solver="newton-cholesky").fit(
        np.column_stack([samples, _NETWORK_SCALE * network]),
        is_artery,
        np.concatenate([lesson.weights for lesson in lessons]),
    )
    weights, bias = regression.coef_[0], float(regression.intercept_[0])
    training = {"photos": len(lessons), "samples": len(samples)}
    return LinearModel(
        "taught",
        settings,
        training,
        _FEATURES,
        mean,
        weights[:-1] / deviation,
        float(_NETWORK_SCALE * weights[-1]),
        bias,
    )
