"""Linear discriminant analysis, cross-validated from scatter matrices that are computed once."""

import numpy as np
from numpy.typing import NDArray

FOLDS = 10
SHRINKAGE = 0.01
"""Needed because 165 features are constant within a photo, and others repeat each other."""

_BATCH = 256


def photo_folds(photos: NDArray, folds: int = FOLDS) -> NDArray[np.intp]:
    """The fold of each sample, cut by photo, since a photo's pixels resemble each other."""
    return np.unique(photos, return_inverse=True)[1] % folds


class CrossValidation:
    """Scores subsets of standardized features. The last of its fits is on all folds."""

    def __init__(self, samples: NDArray, is_artery: NDArray[np.bool_], folds: NDArray) -> None:
        self.held_out = [(samples[folds == f], is_artery[folds == f]) for f in np.unique(folds)]
        counts = np.array([[y.sum(), (~y).sum()] for _, y in self.held_out], float)
        sums = np.array([[x[y].sum(0, float), x[~y].sum(0, float)] for x, y in self.held_out])
        squares = np.array([x.T.astype(float) @ x for x, _ in self.held_out])
        counts, sums, squares = (
            np.concatenate([part.sum(0) - part, part.sum(0, keepdims=True)])
            for part in (counts, sums, squares)
        )
        means = sums / np.maximum(counts, 1)[..., None]
        within = (squares - sums.transpose(0, 2, 1) @ means) / counts.sum(1)[:, None, None]
        self.covariance = (1 - SHRINKAGE) * within + SHRINKAGE * np.eye(samples.shape[1])
        self.difference, self.midpoint = means[:, 0] - means[:, 1], means.mean(axis=1)
        self.size = samples.shape[1]

    def weights(self, subset: NDArray) -> NDArray[np.float64]:
        """The discriminant of each fit, with zeros for the features left out."""
        weights = np.zeros_like(self.difference)
        covariance = self.covariance[:, subset[:, None], subset]
        weights[:, subset] = np.linalg.solve(covariance, self.difference[:, subset, None])[..., 0]
        return weights

    def accuracy(self, weights: NDArray) -> NDArray[np.float64]:
        """The mean held-out accuracy of each (candidate, fit, feature) set of discriminants."""
        scores = []
        for fold, (samples, is_artery) in enumerate(self.held_out):
            candidates = weights[:, fold].astype(np.float32)
            decided = (
                candidates @ samples.T
                > (candidates @ self.midpoint[fold]).astype(np.float32)[:, None]
            )
            scores.append(np.count_nonzero(decided == is_artery, axis=1) / len(samples))
        return np.mean(scores, axis=0)

    def fitness(self, genes: NDArray[np.bool_]) -> NDArray[np.float64]:
        """The cross-validated accuracy of each row's subset."""
        batches = [genes[i : i + _BATCH] for i in range(0, len(genes), _BATCH)]
        scores = [
            self.accuracy(np.array([self.weights(np.flatnonzero(g)) for g in b])) for b in batches
        ]
        return np.concatenate([[], *scores])
