"""CRAE, CRVE and AVR with their standard errors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

CRAE, CRVE, AVR = range(3)

# The sizes below make the stated errors match the differences between two photos of one eye.
_BLUR_ERROR = 0.09  # that all of a class's widths share, times the blur over their width
_HIDING_BLUR = 0.42  # of their width: from here on it hides the reflex, and the error soars
_SHARED_BY_CLASSES = 0.7  # its correlation between arteries and veins
_HIDDEN_ERROR = np.array([0.45, 0.45, 0.1])  # times the square of the hidden share of the ring
_FADED_ERROR = np.array([0.25, 0.1, 0.25])  # arteries fade first


class Weights(NamedTuple):
    """How much of each cause's standard deviation shows between two photos of one eye.

    They are under 1 since a doubtful vessel, say, mostly gets the same class both times.
    """

    walls: float
    classes: float
    choice: float


@dataclass(frozen=True)
class Estimate:
    """Arrays of CRAE, CRVE and AVR: the values, and the variances of their logarithms by cause."""

    values: NDArray[np.float64]
    walls: NDArray[np.float64]
    classes: NDArray[np.float64]
    choice: NDArray[np.float64]  # of vessels
    widths: NDArray[np.float64]  # of the typical artery and vein behind them
    weights: Weights

    @classmethod
    def empty(cls) -> "Estimate":
        nothing = np.full(3, np.nan)
        return cls(nothing, nothing, nothing, nothing, nothing[:AVR], Weights(1, 1, 1))

    def relative_errors(
        self, blur: float, hidden_share: float, faded: float
    ) -> NDArray[np.float64]:
        """`blur` is in pixels, and 0 for a label map, which no camera has touched.

        `faded` is how much of the usual trees is missing from a poor photo.
        """
        softness = blur / self.widths
        artery, vein = _BLUR_ERROR * softness * np.hypot(1, (softness / _HIDING_BLUR) ** 2)
        ratio = artery**2 + vein**2 - 2 * _SHARED_BY_CLASSES * artery * vein
        camera = np.array([artery**2, vein**2, ratio])
        hidden = (_HIDDEN_ERROR * hidden_share**2) ** 2
        vessels = np.square(self.weights) @ np.array([self.walls, self.classes, self.choice])
        return np.sqrt(vessels + camera + hidden + (_FADED_ERROR * faded) ** 2)
