"""Whether the vessels meet at a disc that a user gives."""

import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError
from napari_av.imaging.landmarks import Disc

_RING = 0.9, 4.0  # disc radii between which vessels should run outward
_SECTORS = 12
_GRID = 24  # places tried along each side of the vessels' box
_MOST_POINTS = 1000
_SMALLEST_DISC = 1 / 16  # of that box: a smaller ring would slip through the grid
_CLEAR = 0.62  # share of a ring's vessels that run outward where they clearly meet
_CLEAR_SECTORS = 5
_ONE_LINE = 0.6  # alignment of the directions above which they are one passing vessel's
_ENOUGH = 0.45  # of the best place's score


def check_disc(disc: Disc, points: NDArray, normals: NDArray, widths: NDArray) -> None:
    """Refuse a disc if the vessels clearly meet somewhere else.

    `points` (x, y) are evenly spaced along the centerlines, each with its unit normal and width.
    Vessels that meet nowhere, such as a few drawn ones, allow any disc.
    """
    step = len(points) // _MOST_POINTS + 1
    points, normals, widths = points[::step], normals[::step], np.nan_to_num(widths[::step])
    if not widths.any():
        return
    low, high = points.min(axis=0), points.max(axis=0)
    columns, rows = np.meshgrid(*np.linspace(low, high, _GRID).T)
    places = np.vstack([(disc.x, disc.y), np.column_stack([columns.ravel(), rows.ravel()])])
    radius = max(disc.diameter, _SMALLEST_DISC * float((high - low).max())) / 2
    scores, is_clear = _meeting_scores(places, radius, points, normals, widths)
    best = scores.argmax()
    is_near = np.hypot(*(places[best] - places[0])) < 2 * radius
    if is_near or not is_clear[best] or scores[0] >= _ENOUGH * scores[best]:
        return
    x, y = places[best]
    message = (
        f"The vessels do not meet at x {disc.x:.0f}, y {disc.y:.0f}, but near x {x:.0f}, y {y:.0f}."
    )
    if np.hypot(disc.y - x, disc.x - y) < 2 * radius:
        message += " Row and column seem swapped: give the column (x) first."
    raise InputError(message)


def _meeting_scores(
    places: NDArray, radius: float, points: NDArray, normals: NDArray, widths: NDArray
) -> tuple[NDArray, NDArray[np.bool_]]:
    """Per place, how much wide vessel runs outward in many directions, and if most vessel does."""
    dx, dy = ((points[:, axis] - places[:, axis, None]).astype(np.float32) for axis in (0, 1))
    distance = np.sqrt(dx * dx + dy * dy)
    place, point = np.nonzero((distance > _RING[0] * radius) & (distance < _RING[1] * radius))
    dx, dy, distance = dx[place, point], dy[place, point], distance[place, point]
    across = (dx * normals[point, 0] + dy * normals[point, 1]) / distance
    # Twigs converge on the fovea too, so width counts for much.
    weight = widths[point].astype(np.float64) ** 2
    outward = weight * (1 - across**2) ** 2
    sector = ((np.arctan2(dy, dx) / (2 * np.pi) + 1) * _SECTORS).astype(int) % _SECTORS
    sums = np.bincount(place * _SECTORS + sector, outward, len(places) * _SECTORS)
    sums = sums.reshape(len(places), _SECTORS)
    share = sums.sum(axis=1) / np.maximum(np.bincount(place, weight, len(places)), 1e-9)
    sectors = np.count_nonzero(sums > 0.1 * sums.max(axis=1, keepdims=True), axis=1)
    scores = np.sqrt(sums).sum(axis=1) ** 2 * share**2
    doubled_angles = np.exp(4j * np.pi * np.arange(_SECTORS) / _SECTORS)
    is_spread = np.abs(np.sqrt(sums) @ doubled_angles) < _ONE_LINE * np.sqrt(sums).sum(axis=1)
    return scores, (share > _CLEAR) & (sectors >= _CLEAR_SECTORS) & is_spread
