"""How the vessels fill the retina."""

import numpy as np
from numpy.typing import NDArray

_BOX_SIDES = 1 / np.array([12, 17, 24, 34, 48, 68, 96])  # of the field


def fractal_dimension(points: NDArray, diameter: float) -> float | None:
    """The box-counting dimension of centerline points, averaged over two placings of the grid."""
    if len(points) < 20:
        return None
    counts = [
        np.mean(
            [len(np.unique(np.floor(points / side + shift) @ (1, 1 << 20))) for shift in (0, 0.5)]
        )
        for side in _BOX_SIDES * diameter
    ]
    return float(-np.polyfit(np.log(_BOX_SIDES), np.log(counts), 1)[0])
