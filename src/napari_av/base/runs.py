"""Vectorized work on consecutive runs of an array, such as the points of each section.

`starts` has one entry more than there are runs, and no run is empty.
"""

import numpy as np
from numpy.typing import NDArray


def run_index(starts: NDArray) -> NDArray[np.intp]:
    """The run of each element."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def run_starts(counts: NDArray) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def run_ends(starts: NDArray) -> NDArray[np.int64]:
    """Each run's first and last element, as two columns."""
    return np.column_stack([starts[:-1], starts[1:] - 1])


def path_positions(points: NDArray, starts: NDArray) -> NDArray[np.float64]:
    """Distance along the runs laid end to end, each beginning 1 after the last one's end."""
    steps = np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T.astype(float))
    steps[starts[:-1]] = 1
    return np.cumsum(steps)


def group_mean(values: NDArray, groups: NDArray, count: int) -> NDArray[np.float64]:
    """The mean of each group's values that are not NaN; NaN where there are none."""
    known = ~np.isnan(values)
    sizes = np.bincount(groups[known], minlength=count)
    sums = np.bincount(groups[known], values[known], count)
    return np.where(sizes > 0, sums / np.maximum(sizes, 1), np.nan)


def group_median(values: NDArray, groups: NDArray, count: int) -> NDArray[np.float64]:
    """The median of each group's values that are not NaN; NaN where there are none."""
    known = ~np.isnan(values)
    values, groups = values[known], groups[known].astype(np.min_scalar_type(count))
    # Small integers are sorted by radix, so this takes a fifth of the time of `np.lexsort`.
    by_value = np.argsort(values)
    ordered = np.append(values[by_value[np.argsort(groups[by_value], kind="stable")]], np.nan)
    sizes = np.bincount(groups, minlength=count)
    first = run_starts(sizes)[:-1]
    middle = (ordered[first + (sizes - 1) // 2] + ordered[first + sizes // 2]) / 2
    return np.where(sizes > 0, middle, np.nan)


def unit(vectors: NDArray) -> NDArray[np.float64]:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
