"""Kondermann's classifiers: combined multiclass PCA, then a perceptron or an SVM.

Fitting uses scikit-learn. Predicting is plain NumPy, so a model file outlives its version.
"""

import warnings
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from napari_av.base.names import Kernel
from napari_av.classify.evidence import Evidence
from napari_av.classify.kondermann.patches import Patch, as_pictures, patch_table
from napari_av.classify.scene import Scene
from napari_av.settings import Settings

COMPONENTS = 20
HIDDEN = 40
GAMMA, PENALTY = 0.0625, 4096
SVM_SAMPLES = 6000
SVM_SPREAD = 0.3
"""The inputs' total variance. The paper's fixed kernel and penalty overfit at larger ones."""

_BLOCK = 512


def multiclass_pca(vectors: NDArray, is_artery: NDArray[np.bool_]) -> NDArray[np.float32]:
    """The first principal components of all vessels, of the arteries and of the veins, as rows."""
    groups = vectors, vectors[is_artery], vectors[~is_artery]
    blocks = [np.linalg.eigh(np.cov(group.T))[1].T[::-1][:COMPONENTS] for group in groups]
    return np.concatenate(blocks).astype(np.float32)


def confidence(artery: NDArray, vein: NDArray) -> NDArray:
    """The paper's equation 2: 1 less the distance of the two outputs from the nearer ideal."""
    return 1 - np.where(artery >= vein, np.hypot(1 - artery, vein), np.hypot(artery, 1 - vein))


def kernel_matrix(kernel: str, inputs: NDArray, supports: NDArray) -> NDArray:
    products = inputs @ supports.T
    if kernel == "linear":
        return products
    if kernel == "rbf":
        products *= 2 * GAMMA
        products -= GAMMA * (inputs**2).sum(axis=1, keepdims=True)
        products -= GAMMA * (supports**2).sum(axis=1)
        return np.exp(products, out=products)
    return (GAMMA * products + 1) ** 3 if kernel == "poly" else np.tanh(GAMMA * products)


@dataclass(frozen=True, eq=False)
class PatchModel:
    """Both classifiers have two layers: hidden units or support vectors, then a weighted sum."""

    method: str
    settings: Settings
    training: dict[str, Any]
    center: NDArray[np.float32]
    components: NDArray[np.float32]
    scales: NDArray[np.float32]
    hidden: NDArray[np.float32]
    hidden_bias: NDArray[np.float32]
    output: NDArray[np.float32]
    output_bias: NDArray[np.float32]
    kernel: str = "rbf"

    @property
    def patch(self) -> Patch:
        return cast("Patch", self.method.split("-")[0])

    def check(self) -> None:
        """Raise unless the arrays fit each other and the patches."""
        as_pictures(self.components, self.patch)
        self.predict(self.center[None])

    def inputs(self, vectors: NDArray) -> NDArray[np.float32]:
        return (vectors - self.center) @ self.components.T * self.scales

    def predict(self, vectors: NDArray) -> NDArray[np.float32]:
        """The class and its confidence as one number: 0.5, plus or minus half the confidence."""
        inputs = self.inputs(vectors)
        if self.method.endswith("mlp"):
            units = np.tanh(inputs @ self.hidden.T + self.hidden_bias)
            artery, vein = expit(units @ self.output + self.output_bias).T
            return 0.5 + np.where(artery >= vein, 0.5, -0.5) * np.maximum(
                confidence(artery, vein), 1e-3
            )
        # Double precision, because the penalty makes large terms that nearly cancel.
        blocks = np.split(inputs.astype(float), range(_BLOCK, len(inputs), _BLOCK))
        margins = [
            kernel_matrix(self.kernel, block, self.hidden.astype(float)) @ self.output
            for block in blocks
        ]
        return expit(2 * (np.concatenate(margins) + self.output_bias)[:, 0])

    def evidence(self, scene: Scene) -> Evidence:
        if not len(scene.graph):
            return Evidence(np.empty(0, np.float32))
        cells = self.settings.normalization.spline_cells
        artery = patch_table(scene, self.patch, cells, then=self.predict).compute(
            scheduler="threads"
        )
        return Evidence(artery.astype(np.float32))


def fit_patch_model(
    method: str,
    vectors: NDArray,
    is_artery: NDArray[np.bool_],
    settings: Settings,
    *,
    kernel: Kernel = "rbf",
    seed: int = 0,
) -> PatchModel:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from sklearn.svm import SVC

    center, components = vectors.mean(axis=0), multiclass_pca(vectors, is_artery)
    inputs = (vectors - center) @ components.T
    # Half whitening: the class shows in weak components, and so does the noise.
    scales = 1 / np.sqrt(inputs.std(axis=0) + 1e-6)
    variance = len(scales) if method.endswith("mlp") else SVM_SPREAD
    scales *= np.sqrt(variance / (inputs * scales).var(axis=0).sum())
    inputs *= scales
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if method.endswith("mlp"):
            net = MLPClassifier(
                (HIDDEN,),
                "tanh",
                alpha=0.03,
                max_iter=40,
                learning_rate_init=3e-3,
                random_state=seed,
            )
            net.fit(inputs, np.column_stack([is_artery, ~is_artery]))
            layers = net.coefs_[0].T, net.intercepts_[0], net.coefs_[1], net.intercepts_[1]
        else:
            few = np.random.default_rng(seed).permutation(len(inputs))[:SVM_SAMPLES]
            offset = 1 if kernel == "poly" else 0
            svm = SVC(
                C=PENALTY,
                kernel=kernel,
                gamma=GAMMA,
                coef0=offset,
                cache_size=700,
                max_iter=3_000_000,
            )
            svm.fit(inputs[few], is_artery[few])
            layers = svm.support_vectors_, np.empty(0), svm.dual_coef_.T, svm.intercept_
    return PatchModel(method, settings, {}, center, components, scales, *layers, kernel=kernel)
