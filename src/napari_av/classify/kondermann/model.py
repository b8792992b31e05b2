"""Kondermann's classifiers: combined multiclass PCA, then a perceptron or an SVM.

Predicting is plain NumPy, so a model file outlives the scikit-learn that fitted it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from napari_av.classify.evidence import Evidence
from napari_av.classify.kondermann.patches import Patch, as_pictures, patch_of, patch_table
from napari_av.classify.scene import Scene
from napari_av.classify.versions import VERSION, along_centerline
from napari_av.settings import Settings

GAMMA = 0.0625
_BLOCK = 128
_KERNEL_SHAPES: dict[str, Callable[[NDArray], NDArray]] = {
    "rbf": lambda products: np.exp(products, out=products),
    "poly": lambda products: (products + 1) ** 3,
    "sigmoid": np.tanh,
}
_SVM_SPACING = 0.0012  # of the field; a perceptron is quick enough for every pixel


def confidence(artery: NDArray, vein: NDArray) -> NDArray:
    """The paper's equation 2: 1 less the distance of the two outputs from the nearer ideal."""
    return 1 - np.where(artery >= vein, np.hypot(1 - artery, vein), np.hypot(artery, 1 - vein))


def kernel_sums(kernel: str, inputs: NDArray, supports: NDArray, weights: NDArray) -> NDArray:
    """For each input, the weighted sum of its kernels with the support vectors."""
    # Double precision, because the penalty makes large terms that nearly cancel.
    inputs, supports = inputs.astype(float), supports.astype(float)
    if kernel == "linear":
        return inputs @ (supports.T @ weights)
    if kernel == "rbf":
        # -GAMMA |x - s|² as one product, which spares three passes over the matrix.
        inputs = np.column_stack([2 * inputs, -(inputs**2).sum(axis=1), np.ones(len(inputs))])
        supports = np.column_stack([supports, np.ones(len(supports)), -(supports**2).sum(axis=1)])
    columns, shape = np.ascontiguousarray(GAMMA * supports.T), _KERNEL_SHAPES[kernel]
    blocks = np.split(inputs, range(_BLOCK, len(inputs), _BLOCK))
    return np.concatenate([shape(block @ columns) @ weights for block in blocks])


def _no_layer() -> NDArray[np.float32]:
    return np.empty(0, np.float32)


@dataclass(frozen=True, eq=False)
class PatchModel:
    """Both classifiers are a weighted sum: of hidden units, or of support vectors' kernels."""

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
    second: NDArray[np.float32] = field(default_factory=_no_layer)  # a perceptron's, if it has two
    second_bias: NDArray[np.float32] = field(default_factory=_no_layer)
    version: int = VERSION

    @property
    def patch(self) -> Patch:
        return patch_of(self.method)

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
            if self.second.size:
                units = np.tanh(units @ self.second.T + self.second_bias)
            artery, vein = expit(units @ self.output + self.output_bias).T
            return 0.5 + np.where(artery >= vein, 0.5, -0.5) * np.maximum(
                confidence(artery, vein), 1e-3
            )
        margins = kernel_sums(self.kernel, inputs, self.hidden, self.output) + self.output_bias
        return expit(2 * margins[:, 0])

    def evidence(self, scene: Scene) -> Evidence:
        def classify(points: NDArray) -> NDArray:
            cells = self.settings.normalization.spline_cells
            table = patch_table(
                scene, self.patch, cells, points=points, then=self.predict, version=self.version
            )
            return table.compute(scheduler="threads")

        spacing = 0 if self.method.endswith("mlp") else _SVM_SPACING
        artery = along_centerline(scene.graph, self.version, spacing, classify)
        return Evidence(artery.astype(np.float32))
