"""Fitting Kondermann's classifiers, with scikit-learn."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from napari_av.base.names import Kernel
from napari_av.classify.kondermann.model import GAMMA, PatchModel
from napari_av.classify.kondermann.patches import mirrored, patch_of
from napari_av.settings import Settings

COMPONENTS = 20
HIDDEN = (40,)
PENALTY = 4096
SVM_SAMPLES = 8000
SVM_SPREAD = 0.3
"""The inputs' total variance. The paper's fixed kernel and penalty overfit at larger ones."""

_SVM_CACHE_MB, _SVM_STEPS = 700, 3_000_000
_WEIGHT_DECAY, _LEARNING_RATE, _EPOCHS = 0.3, 3e-3, 40


def multiclass_pca(vectors: NDArray, is_artery: NDArray[np.bool_]) -> NDArray[np.float32]:
    """The first principal components of all vessels, of the arteries and of the veins, as rows."""
    groups = vectors, vectors[is_artery], vectors[~is_artery]
    blocks = [np.linalg.eigh(np.cov(group.T))[1].T[::-1][:COMPONENTS] for group in groups]
    return np.concatenate(blocks).astype(np.float32)


def fit_patch_model(
    method: str,
    vectors: NDArray,
    is_artery: NDArray[np.bool_],
    settings: Settings,
    *,
    kernel: Kernel = "rbf",
    hidden: Sequence[int] = HIDDEN,
    seed: int = 0,
) -> PatchModel:
    """`hidden` holds the sizes of a perceptron's one or two hidden layers."""
    from sklearn.exceptions import ConvergenceWarning

    # Which way a centerline runs is chance, so a patch and its mirror image are of one class.
    vectors = mirrored(vectors, patch_of(method), np.random.default_rng(seed))
    center, components = vectors.mean(axis=0), multiclass_pca(vectors, is_artery)
    inputs = (vectors - center) @ components.T
    # Half whitening: the class shows in weak components, and so does the noise.
    scales = 1 / np.sqrt(inputs.std(axis=0) + 1e-6)
    is_perceptron = method.endswith("mlp")
    variance = len(scales) if is_perceptron else SVM_SPREAD
    scales *= np.sqrt(variance / (inputs * scales).var(axis=0).sum())
    inputs *= scales
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if is_perceptron:
            layers = _fit_perceptron(inputs, is_artery, hidden, seed)
        else:
            layers = _fit_svm(inputs, is_artery, kernel, seed)
    first, *middle, last = layers
    model = PatchModel(method, settings, {}, center, components, scales, *first, *last, kernel)
    return replace(model, second=middle[0][0], second_bias=middle[0][1]) if middle else model


def _fit_perceptron(
    inputs: NDArray, is_artery: NDArray[np.bool_], hidden: Sequence[int], seed: int
) -> list[tuple[NDArray, NDArray]]:
    """The weights and biases of each layer."""
    from sklearn.neural_network import MLPClassifier

    net = MLPClassifier(
        tuple(hidden),
        "tanh",
        alpha=_WEIGHT_DECAY,
        max_iter=_EPOCHS,
        learning_rate_init=_LEARNING_RATE,
        random_state=seed,
    )
    net.fit(inputs, np.column_stack([is_artery, ~is_artery]))
    *inner, output = zip(net.coefs_, net.intercepts_, strict=True)
    return [*((weights.T, biases) for weights, biases in inner), output]


def _fit_svm(
    inputs: NDArray, is_artery: NDArray[np.bool_], kernel: Kernel, seed: int
) -> list[tuple[NDArray, NDArray]]:
    """The support vectors, which have no biases, and then their weights and the intercept."""
    from sklearn.svm import SVC

    few = np.random.default_rng(seed).permutation(len(inputs))[:SVM_SAMPLES]
    svm = SVC(
        C=PENALTY,
        kernel=kernel,
        gamma=GAMMA,
        coef0=1 if kernel == "poly" else 0,
        cache_size=_SVM_CACHE_MB,
        max_iter=_SVM_STEPS,
    )
    svm.fit(inputs[few], is_artery[few])
    supports = svm.support_vectors_.astype(np.float32)  # as the inputs were, so nothing is lost
    return [(supports, np.empty(0)), (svm.dual_coef_.T, svm.intercept_)]
