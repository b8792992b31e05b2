"""Smoothing many curves at once without shrinking their bends."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solveh_banded

from napari_av.base.runs import run_ends, run_index

_THIRD_DIFFERENCE = (-1, 3, -3, 1)


def smooth_runs(values: NDArray, starts: NDArray, wavelength: NDArray, weights: NDArray) -> NDArray:
    """Whittaker's smoother of third order, on each run of evenly spaced (x, y) values.

    Waves of `wavelength` samples are halved. Those three times as long lose 0.1%, where a Gaussian
    that removes as much noise would flatten them by 7%, and arcs keep their radius to the very end.
    """
    count = len(values)
    run = run_index(starts)
    stiffness = (np.clip(wavelength, 2, 150) / (2 * np.pi)) ** 6
    stiffness[np.arange(count) + 3 >= starts[run + 1]] = 0
    bands = np.zeros((4, count + 3))
    bands[0, :count] = weights
    for i, left in enumerate(_THIRD_DIFFERENCE):
        for j, right in enumerate(_THIRD_DIFFERENCE[i:]):
            bands[j, i : i + count] += left * right * stiffness
    # Only the departure from each run's chord is solved for, which keeps rounding errors small.
    first, last = run_ends(starts)[run].T
    share = (np.arange(count) - first) / np.maximum(last - first, 1)
    chord = values[first] + share[:, None] * (values[last] - values[first])
    if count < 4:
        return values
    return chord + solveh_banded(bands[:, :count], (values - chord) * weights[:, None], lower=True)


def run_gradient(values: NDArray, starts: NDArray) -> NDArray:
    """Central differences within each run, and one-sided ones at its ends."""
    index = np.arange(len(values))
    first, last = run_ends(starts)[run_index(starts)].T
    before, after = np.maximum(index - 1, first), np.minimum(index + 1, last)
    return (values[after] - values[before]) / np.maximum(after - before, 1)[:, None]


def run_curvature(points: NDArray, starts: NDArray) -> NDArray:
    """Signed curvature per pixel, by the circle through each point and its two neighbors."""
    first, last = run_ends(starts)[run_index(starts)].T
    middle = np.clip(np.clip(np.arange(len(points)), first + 1, last - 1), first, last)
    before, after = points[np.maximum(middle - 1, first)], points[np.minimum(middle + 1, last)]
    a, b = points[middle] - before, after - points[middle]
    sides = np.hypot(*a.T) * np.hypot(*b.T) * np.hypot(*(a + b).T)
    return 2 * (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / np.maximum(sides, 1e-9)
