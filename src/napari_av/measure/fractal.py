"""How fully the vessels fill the retina."""

import numpy as np
from numpy.typing import NDArray

_BOXES_ACROSS = np.array([8, 11, 16, 23, 32, 45, 64])  # the field
_PLACINGS = (0, 0.5)  # of the grid, in boxes
_FEWEST_POINTS = 20


def fractal_dimension(points: NDArray[np.floating], diameter: float) -> float:
    """The box-counting dimension of centerline points; NaN if there are next to none."""
    if len(points) < _FEWEST_POINTS:
        return np.nan
    scaled = (points - points.min(axis=0)) / diameter
    counts = [
        np.mean([_boxes_hit(scaled * across + shift) for shift in _PLACINGS])
        for across in _BOXES_ACROSS
    ]
    return float(np.polyfit(np.log(_BOXES_ACROSS), np.log(counts), 1)[0])


def _boxes_hit(places: NDArray[np.floating]) -> int:
    columns, rows = places.astype(np.intp).T
    return int(np.count_nonzero(np.bincount(rows * (columns.max() + 1) + columns)))
