"""Linear discriminant analysis, cross-validated from scatter matrices that are computed once."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

FOLDS = 10
SHRINKAGE = 0.01
"""Needed because 165 features are constant within a photo, and others repeat each other."""

_BATCH = 256


def photo_folds(photos: NDArray, folds: int = FOLDS) -> NDArray[np.intp]:
    """The fold of each sample, cut by photo, since a photo's pixels resemble each other."""
    return np.unique(photos, return_inverse=True)[1] % folds


class CrossValidation:
    """Scores subsets of standardized features. The last of its fits is on all folds.

    All samples are fitted, and a random `scored` of them are classified when held out.

    A feature that is constant within a photo only shifts that photo's scores. A search among 165
    of them finds some that suit the held-out photos by chance, which cross-validation rewards. So
    each costs `constant_cost` over the number of photos in fitness.
    """

    def __init__(
        self,
        samples: NDArray,
        is_artery: NDArray[np.bool_],
        photos: NDArray,
        *,
        scored: int,
        constant_cost: float,
    ) -> None:
        folds = photo_folds(photos)
        parts = [(samples[folds == f], is_artery[folds == f]) for f in np.unique(folds)]
        rng, most = np.random.default_rng(0), scored // len(parts)
        choices = [rng.permutation(len(y))[:most] for _, y in parts]
        self.held_out = [(x[few], y[few]) for (x, y), few in zip(parts, choices, strict=True)]
        self.costs = constant_cost / len(np.unique(photos)) * _is_constant(samples, photos)
        counts = np.array([[y.sum(), (~y).sum()] for _, y in parts], float)
        sums = np.array([[x[y].sum(0, float), x[~y].sum(0, float)] for x, y in parts])
        squares = np.array([x.T.astype(float) @ x for x, _ in parts])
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
        if not len(subset):
            return weights
        cells = subset[:, None] * self.size + subset
        for fit, covariance in enumerate(self.covariance):
            # LAPACK's Cholesky solver, without the checks that cost as much at this size.
            _, weights[fit, subset], _ = dposv(
                covariance.take(cells).T, self.difference[fit, subset], lower=True, overwrite_a=True
            )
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
        """The cross-validated accuracy of each row's subset, less the cost of its constants."""
        batches = [genes[i : i + _BATCH] for i in range(0, len(genes), _BATCH)]
        scores = [
            self.accuracy(np.array([self.weights(np.flatnonzero(g)) for g in b])) for b in batches
        ]
        return np.concatenate([[], *scores]) - genes @ self.costs


def _is_constant(samples: NDArray, photos: NDArray) -> NDArray[np.bool_]:
    """Per feature, whether it has one value in each photo."""
    return np.all([np.ptp(samples[photos == photo], axis=0) == 0 for photo in np.unique(photos)], 0)
