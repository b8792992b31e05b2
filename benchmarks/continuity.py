"""How whole the found trees are: do they pass the crossings, and do they reach a source?"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.vasculature import Vasculature
from napari_av.base.classes import ARTERY, UNCERTAIN, VEIN
from napari_av.result import Result

# In field diameters
_LARGEST_CROSSING = 0.04  # a longer green mark is an uncertain vessel
_ARM = 0.012  # how far a tree must be followed on both sides of a crossing
_TOLERANCE = 0.002  # between a centerline and the labeled vessel
_RIM_REACH = 0.015
_DISC_REACH = 0.6  # in disc diameters, from its center


def passed_crossings(result: Result, reference: NDArray[np.uint8]) -> Iterator[bool]:
    """For each labeled crossing, whether the found artery and the found vein both run through it.

    A crossing is a green mark that an artery and a vein each leave in two directions.
    """
    diameter = result.field.diameter
    lines = {label: _drawn(result.vasculature, label, reference.shape) for label in (ARTERY, VEIN)}
    arm, tolerance = _ARM * diameter, max(1, round(_TOLERANCE * diameter))
    _, marks, boxes, _ = cv2.connectedComponentsWithStats((reference == UNCERTAIN).view(np.uint8))
    for mark, (left, top, width, height, _) in enumerate(boxes[1:], start=1):
        if max(width, height) > _LARGEST_CROSSING * diameter:
            continue
        margin = int(arm) + 1
        window = np.s_[
            max(top - margin, 0) : top + height + margin,
            max(left - margin, 0) : left + width + margin,
        ]
        distance = cv2.distanceTransform((marks[window] != mark).view(np.uint8), cv2.DIST_L2, 5)
        near = distance < arm
        arms = {label: _arms(near & (reference[window] == label), distance, arm) for label in lines}
        if all(len(ends) >= 2 for ends in arms.values()):
            yield all(
                _joins(lines[label][window] & near, arms[label], tolerance) for label in lines
            )


def connected_length(result: Result) -> tuple[float, float]:
    """The length of the trees that reach the disc or the rim, and that of all."""
    vasculature, field, disc = result.vasculature, result.field, result.landmarks.disc
    x, y = vasculature.points.T
    at_source = ~field.contains(x, y, margin=_RIM_REACH * field.diameter)
    if disc:
        at_source |= np.hypot(x - disc.x, y - disc.y) < _DISC_REACH * disc.diameter
    connected = np.isin(vasculature.roots, vasculature.roots[vasculature.vessel[at_source]])
    return float(vasculature.lengths[connected].sum()), float(vasculature.lengths.sum())


def _drawn(vasculature: Vasculature, label: int, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """One class's centerlines, each joined to its parent's."""
    canvas = np.zeros(shape, np.uint8)
    for vessel in vasculature:
        if vessel.label == label:
            points = vessel.points
            if vessel.parent is not None:
                points = np.vstack([vasculature.points[vasculature.forks[vessel.index]], points])
            cv2.polylines(canvas, [points.round().astype(np.int32)], False, (1,))
    return canvas > 0


def _arms(vessel: NDArray[np.bool_], distance: NDArray, arm: float) -> list[NDArray[np.bool_]]:
    """The outer halves of the labeled pieces that leave a crossing."""
    count, pieces = cv2.connectedComponents(vessel.view(np.uint8))
    each = (pieces == piece for piece in range(1, count))
    whole = (p for p in each if distance[p].min() < 2 and distance[p].max() > 0.8 * arm)
    return [piece & (distance > arm / 2) for piece in whole]


def _joins(line: NDArray[np.bool_], arms: list[NDArray[np.bool_]], tolerance: int) -> bool:
    _, pieces = cv2.connectedComponents(line.view(np.uint8))
    kernel = np.ones((2 * tolerance + 1,) * 2, np.uint8)
    reached = [np.unique(pieces[line & (cv2.dilate(a.view(np.uint8), kernel) > 0)]) for a in arms]
    return bool((np.bincount(np.concatenate(reached)) >= 2).any())
