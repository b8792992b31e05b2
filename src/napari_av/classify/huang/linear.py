"""Linear models on Huang's features: `ga-lda`, and those taught from corrections."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from napari_av.base.names import Selection
from napari_av.base.progress import Progress, silent
from napari_av.classify.evidence import Evidence, NetworkModel
from napari_av.classify.huang.lda import CrossValidation
from napari_av.classify.huang.selection import Search, genetic_search, greedy_search
from napari_av.classify.huang.table import FEATURES, feature_table
from napari_av.classify.scene import Scene
from napari_av.classify.versions import VERSION, along_centerline
from napari_av.settings import Settings

_SPACING = 0.0035  # of the field: half a main vessel's width, so zones mostly overlap
SCORED = 30_000  # held-out samples that a fitness is counted on
_GREEDY_SCORED = 15_000  # a greedy search scores ten times as many subsets as a genetic one


@dataclass(frozen=True, eq=False)
class LinearModel:
    method: str
    settings: Settings  # those that made its training features, and that it always uses
    training: dict[str, Any]
    features: NDArray[np.intp]
    center: NDArray[np.float64]
    weights: NDArray[np.float64]
    network_weight: float = 0.0
    bias: float = 0.0
    version: int = VERSION

    def check(self) -> None:
        """Raise unless the arrays fit each other and the features."""
        self.logits(np.zeros((1, len(FEATURES))))

    def contributions(self, scene: Scene, points: NDArray | None = None) -> NDArray[np.float32]:
        """What each selected feature adds to each point's log odds of artery."""
        normalization, zones = self.settings.normalization, self.settings.features
        table = feature_table(
            scene, normalization, zones, features=self.features, points=points, version=self.version
        )
        values = table.compute(scheduler="threads")
        return (values - self.center.astype(np.float32)) * self.weights.astype(np.float32)

    def logits(self, table: NDArray) -> NDArray[np.float64]:
        """The features' share of the log odds, from a table of all 455."""
        return (table[:, self.features] - self.center) @ self.weights + self.bias

    def evidence(self, scene: Scene) -> Evidence:
        def classify(points: NDArray) -> NDArray:
            return self.contributions(scene, points).sum(axis=1) + self.bias

        logits = along_centerline(scene.graph, self.version, _SPACING, classify)
        if not self.network_weight:
            return Evidence(expit(logits).astype(np.float32))
        return NetworkModel(self.network_weight, logits).evidence(scene)


def standardize(table: NDArray) -> tuple[NDArray[np.float32], NDArray, NDArray]:
    """The table in standard deviations from the mean, the means, and the deviations."""
    mean, deviation = table.mean(axis=0, dtype=float), table.std(axis=0, dtype=float)
    deviation[deviation < 1e-6] = np.inf
    return (table - mean.astype(np.float32)) / deviation.astype(np.float32), mean, deviation


def fit_lda(
    table: NDArray,
    is_artery: NDArray[np.bool_],
    photos: NDArray,
    settings: Settings,
    *,
    selection: Selection,
    search: Search,
    seed: int = 0,
    progress: Progress = silent,
) -> LinearModel:
    samples, mean, deviation = standardize(table)
    basis = np.eye(table.shape[1], dtype=np.float32)
    if selection == "pca":
        basis = np.linalg.eigh(np.cov(samples.T))[1][:, -search.level :].astype(np.float32)
        samples = samples @ basis
    greedy = selection in ("forward", "backward")
    scored = _GREEDY_SCORED if greedy else SCORED
    validation = CrossValidation(
        samples, is_artery, photos, scored=scored, constant_cost=search.constant_cost
    )
    selected = np.ones(validation.size, bool)
    training: dict[str, Any] = {"selection": selection}
    if selection == "genetic":
        pool = genetic_search(validation, search, seed=seed, progress=progress)
        selected = pool.genes[0]
        training |= {"search": search.model_dump(), "generations": len(pool.history) - 1}
    elif greedy:
        forward = selection == "forward"
        selected = greedy_search(validation, forward=forward, level=search.level, progress=progress)
    training["fitness"] = float(validation.fitness(selected[None])[0])
    discriminant = validation.weights(np.flatnonzero(selected))[-1]
    weights = basis @ discriminant / deviation
    features = np.arange(len(weights)) if selection == "pca" else np.flatnonzero(selected)
    bias = -float(discriminant @ validation.midpoint[-1])
    return LinearModel(
        "ga-lda", settings, training, features, mean[features], weights[features], bias=bias
    )
