"""Finding in the photo the vessels that a grader points out."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.runs import path_positions
from napari_av.base.sampling import line, sample_grid
from napari_av.base.smoothing import smooth_runs
from napari_av.vessels.centerlines import run_normals

Course = tuple[NDArray[np.float64], float]
"""A centerline of (x, y), and a rough width."""

_DIAMETER = 700  # of the field, at which a path is looked for
_LONGEST_SIDE = 260  # of the searched box, in those pixels; it bounds the time
_DETOUR, _LEAST_MARGIN = 0.3, 15  # how far from the straight line a path may go
_SCALES = (0.9, 1.8, 3.2)
_REFLEX = np.ones((3, 3), np.uint8)  # the bright line along a wide artery is narrower than this
_RIDGE_PREFERENCE = 30
_PATH_WAVELENGTH = 14
_WIDEST = 0.02  # of the field
_SAMPLES = 61
_LEAST_DIP = 0.1  # of the band's darkness


def follow_vessel(
    photo: NDArray[np.uint8], diameter: float, start: tuple[float, float], stop: tuple[float, float]
) -> Course:
    """The cheapest way between two places, where a dark line is cheap."""
    from skimage.graph import route_through_array  # late, since only graders need it

    tips = np.array([start, stop])
    margin = max(_DETOUR * np.hypot(*(tips[1] - tips[0])), _LEAST_MARGIN * diameter / _DIAMETER)
    corner = np.maximum(tips.min(axis=0) - margin, 0).astype(int)
    far_corner = np.minimum(tips.max(axis=0) + margin + 1, photo.shape[1::-1]).astype(int)
    box = far_corner - corner
    size = np.maximum(box * min(_DIAMETER / diameter, _LONGEST_SIDE / box.max(), 1), 2).astype(int)
    green = photo[corner[1] : far_corner[1], corner[0] : far_corner[0], 1]
    small = cv2.resize(green, size.tolist(), interpolation=cv2.INTER_AREA)

    without_reflex = cv2.morphologyEx(small, cv2.MORPH_OPEN, _REFLEX)
    ridges = _ridge_strength(np.log(without_reflex + np.float32(5)))
    cost = 1 / (1 + _RIDGE_PREFERENCE * np.minimum(ridges / (np.percentile(ridges, 97) + 1e-9), 1))
    pixel = box / size
    first, last = np.clip((tips - corner + 0.5) / pixel, 0, size - 1).astype(int)[:, ::-1]
    route = np.array(route_through_array(cost, first, last)[0], float)[:, ::-1]
    path = _smoothed((route + 0.5) * pixel - 0.5 + corner)
    path, width = _centered(photo, path, _WIDEST * diameter)
    return _balanced(photo, path, width), width


def _ridge_strength(image: NDArray[np.float32]) -> NDArray[np.float32]:
    """The Hessian's larger eigenvalue at its best scale, which a dark line makes large."""
    strength = np.zeros_like(image)
    for sigma in _SCALES:
        smooth = cv2.GaussianBlur(image, (0, 0), sigma)
        xx, xy, yy = (cv2.Sobel(smooth, -1, *order) for order in ((2, 0), (1, 1), (0, 2)))
        eigenvalue = (xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)
        strength = np.maximum(strength, np.float32(sigma**1.5) * eigenvalue)
    return strength


def _smoothed(path: NDArray[np.float64]) -> NDArray[np.float64]:
    whole = np.array([0, len(path)])
    position = path_positions(path, whole)
    even = np.linspace(position[0], position[-1], len(path))
    path = np.column_stack([np.interp(even, position, axis) for axis in path.T])
    return smooth_runs(path, whole, np.full(len(path), _PATH_WAVELENGTH), np.ones(len(path)))


def _mean_profile(
    photo: NDArray[np.uint8], path: NDArray[np.float64], normals: NDArray[np.float64], reach: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Distances across, and how much darker each color is there than the retina to both sides."""
    offsets = line(_SAMPLES, reach)
    colors = np.log(sample_grid(photo, path, normals, offsets).mean(axis=0) + 1)
    return offsets[:, 0], np.linspace(colors[:5].mean(0), colors[-5:].mean(0), _SAMPLES) - colors


def _centered(photo: NDArray[np.uint8], path: NDArray[np.float64], reach: float) -> Course:
    """Move a path to the middle of the dark band that it runs in, and take that band's width."""
    normals = run_normals(path, np.array([0, len(path)]))
    distances, darkness = _mean_profile(photo, path, normals, reach)
    middle = _SAMPLES // 2
    bright = np.flatnonzero(darkness[:, 1] < darkness[middle - 2 : middle + 3, 1].max() / 2)
    left = distances[bright[bright < middle].max(initial=0)]
    right = distances[bright[bright > middle].min(initial=_SAMPLES - 1)]
    width = right - left - (distances[1] - distances[0])
    return path + (left + right) / 2 * normals, float(np.clip(width, 2, reach))


def _balanced(
    photo: NDArray[np.uint8], path: NDArray[np.float64], width: float
) -> NDArray[np.float64]:
    """Move each point to its cross-section's center of darkness, off a vessel's darker edge."""
    normals, offsets = run_normals(path, np.array([0, len(path)])), line(_SAMPLES, width)
    green = sample_grid(photo, path, normals, offsets)[..., 1].astype(float)
    darkness = np.linspace(green[:, 0], green[:, -1], _SAMPLES, axis=1) - green
    darkness = np.maximum(darkness, 0) + 1e-3
    shifts = darkness @ offsets[:, 0] / darkness.sum(axis=1)
    return _smoothed(path + np.clip(shifts, -width / 3, width / 3)[:, None] * normals)


def parted_pair(
    photo: NDArray[np.uint8],
    points: NDArray[np.float64],
    normals: NDArray[np.float64],
    width: float,
) -> tuple[Course, Course]:
    """The artery and the vein that make up one wide band.

    They part at a bright line between them, or else where the band's darkness changes most.
    """
    distances, darkness = _mean_profile(photo, points, normals, width)
    green, inner = darkness[:, 1], np.flatnonzero(np.abs(distances) < width / 4)
    rims = np.minimum(np.maximum.accumulate(green), np.maximum.accumulate(green[::-1])[::-1])
    dips, steps = (rims - green)[inner], np.abs(np.gradient(green))[inner]
    has_line = dips.max() > _LEAST_DIP * green.max()
    border = distances[inner[(dips if has_line else steps).argmax()]]
    courses, depths = [], []
    for low, high in ((-width / 2, border), (border, width / 2)):
        courses.append((_smoothed(points + (low + high) / 2 * normals), float(high - low)))
        depths.append(darkness[(distances >= low) & (distances <= high), :2].mean())
    return (courses[0], courses[1]) if depths[0] < depths[1] else (courses[1], courses[0])
