"""Mean, standard deviation, minimum, median and maximum of channel levels, from histograms."""

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from napari_av.base.kernels import kernel
from napari_av.classify.huang.channels import LEVELS, UNIT

STATISTICS = ("mean", "std", "min", "median", "max")


def histogram(levels: NDArray[np.uint16]) -> NDArray[np.int64]:
    return np.bincount(levels, minlength=LEVELS)


def pooled_statistics(*histograms: NDArray) -> NDArray[np.floating]:
    """One row of the five statistics of all these counts per level; zeros if there are none."""
    statistics = np.zeros((1, len(STATISTICS)), np.float32)
    _summarize(sum(histograms, np.zeros(LEVELS, np.int64)), 0, LEVELS - 1, statistics[0])
    return statistics / UNIT


def group_statistics(levels: NDArray[np.uint16], starts: NDArray) -> NDArray[np.floating]:
    """The five statistics of each run of `levels`."""
    statistics = np.zeros((len(starts) - 1, len(STATISTICS)), np.float32)
    _summarize_runs(levels, starts, np.zeros(LEVELS, np.int64), statistics)
    return statistics / UNIT


def span_histogram(
    levels: NDArray[np.uint16], lefts: NDArray, rights: NDArray
) -> NDArray[np.int64]:
    """Count the levels from `lefts` up to `rights` in each row."""
    histogram = np.zeros(LEVELS, np.int64)
    _count_spans(levels, lefts, rights, histogram)
    return histogram


def zone_statistics(
    levels: NDArray[np.uint16], points: NDArray, radii: NDArray
) -> NDArray[np.floating]:
    """The five statistics within a circle around each (x, y) point, cut to the image.

    Each circle is reached from the last one by changing only the pixels in which they differ, so
    along a centerline a point costs its perimeter, not its area.
    """
    statistics = np.empty((len(points), len(STATISTICS)), np.float32)
    spans = np.zeros((2, len(levels)), np.int64)
    arguments = points.astype(np.int64), radii.astype(np.float64), spans, np.zeros(LEVELS, np.int32)
    _slide(levels, *arguments, statistics)
    return statistics / UNIT


@kernel()
def _count_spans(levels: NDArray, lefts: NDArray, rights: NDArray, histogram: NDArray) -> None:
    for y in range(len(levels)):
        for level in levels[y, lefts[y] : rights[y]]:
            histogram[level] += 1


@kernel()
def _summarize_runs(
    levels: NDArray, starts: NDArray, histogram: NDArray, statistics: NDArray
) -> None:
    for run in range(len(statistics)):
        low, high = LEVELS, -1
        for level in levels[starts[run] : starts[run + 1]]:
            histogram[level] += 1
            low, high = min(low, level), max(high, level)
        _summarize(histogram, low, high, statistics[run])
        histogram[low : high + 1] = 0


@register_jitable
def _summarize(histogram: NDArray, low: int, high: int, out: NDArray) -> None:
    """No level below `low` or above `high` may have a count."""
    count, seen, total, squares = histogram[low : high + 1].sum(), 0, 0, 0
    for level in range(low, high + 1):
        here = histogram[level]
        if here:
            if seen == 0:
                out[2] = level
            for middle in ((count - 1) // 2, count // 2):
                if seen <= middle < seen + here:
                    out[3] += level / 2
            out[4] = level
            seen += here
            total += here * level
            squares += here * level * level
    if count:
        out[0] = total / count
        out[1] = np.sqrt(max(squares / count - (total / count) ** 2, 0.0))


@kernel(error_model="numpy")
def _slide(
    levels: NDArray,
    points: NDArray,
    radii: NDArray,
    spans: NDArray,
    histogram: NDArray,
    statistics: NDArray,
) -> None:
    height, width = levels.shape
    count, total, squares, below = 0, 0, 0, 0
    low, median, high, top, bottom = LEVELS - 1, 0, 0, 0, 0
    for i in range(len(points)):
        x, y, radius = points[i, 0], points[i, 1], radii[i]
        new_top, new_bottom = max(y - int(radius), 0), min(y + int(radius) + 1, height)
        for row in range(min(top, new_top), max(bottom, new_bottom)):
            old_left, old_right, left, right = spans[0, row], spans[1, row], 0, 0
            if new_top <= row < new_bottom:
                half = int(np.sqrt(radius * radius - (row - y) ** 2))
                left, right = max(x - half, 0), min(x + half + 1, width)
            spans[0, row], spans[1, row] = left, right
            # Overlapping spans differ at their two ends; others are swapped whole.
            if left < old_right and old_left < right:
                changes = ((left, old_left), (old_right, right))
            else:
                changes = ((old_right, old_left), (left, right))
            for start, stop in changes:
                sign = 1 if start < stop else -1
                part, part_squares, part_below = 0, 0, 0
                for column in range(np.uint64(min(start, stop)), np.uint64(max(start, stop))):
                    level = np.int64(levels[np.uint64(row), column])
                    histogram[np.uint64(level)] += sign
                    part += level
                    part_squares += level * level
                    part_below += level < median
                    low, high = min(low, level), max(high, level)
                total += sign * part
                squares += sign * part_squares
                below += sign * part_below
                count += stop - start
        top, bottom = new_top, new_bottom
        while histogram[low] == 0:
            low += 1
        while histogram[high] == 0:
            high -= 1
        while below > (count - 1) // 2:
            median -= 1
            below -= histogram[median]
        while below + histogram[median] <= (count - 1) // 2:
            below += histogram[median]
            median += 1
        upper = median
        if below + histogram[median] <= count // 2:
            upper += 1
            while histogram[upper] == 0:
                upper += 1
        mean = total / count
        statistics[i, 0] = mean
        statistics[i, 1] = np.sqrt(max(squares / count - mean * mean, 0.0))
        statistics[i, 2], statistics[i, 3], statistics[i, 4] = low, (median + upper) / 2, high
