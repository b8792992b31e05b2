"""The masks that a graph is traced on: one for all vessels, or one for each tree."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from napari_av.base.classes import ARTERY, UNCERTAIN, VEIN
from napari_av.imaging.frame import Frame
from napari_av.vessels.contacts import part_neighbors
from napari_av.vessels.maps import SURE_LEVELS, SURE_LOGIT, LogitMap, VesselMaps

Planes = tuple[NDArray[np.bool_], ...]
"""In the order of ARTERY_PLANE, VEIN_PLANE and UNCERTAIN_PLANE, unless there is only one."""

_TRACED_DIAMETER = 1000  # the network draws nothing finer
_CLASS_BLUR = 0.004  # of the field
_PARTLY_COVERED = 64  # of 255
_LONGEST_FLECK = 0.035  # of the field
_FLECK_CONTACT = 0.3  # of its border
_LONGEST_CROSSING = 0.06  # of the field
_NEIGHBORHOOD = np.ones((3, 3), np.uint8)


def tracing_step(diameter: float) -> int:
    """The grid, in pixels, on which the network's trees are thinned."""
    return max(1, int(diameter / _TRACED_DIAMETER))


def two_trees(mask: NDArray[np.bool_], maps: VesselMaps) -> Planes:
    """Share a mask's pixels between the arteries and the veins, or give them to both."""
    frame, leaning, overlap = maps.artery.frame, _steady_leaning(maps), maps.overlap.logits
    vessels = frame.shrink(mask.view(np.uint8) * np.uint8(255)) > _PARTLY_COVERED
    for sense in (1, -1):
        flecks = _flecks(vessels, vessels & (np.maximum(sense * leaning, overlap) > 0), frame)
        leaning = np.where(flecks, np.float32(-sense * SURE_LOGIT), leaning)
        overlap = np.where(flecks, np.float32(-SURE_LOGIT), overlap)
    any_artery, only_artery = (
        LogitMap(logits, frame).above(0.5, mask.shape)
        for logits in (np.maximum(leaning, overlap), np.minimum(leaning, -overlap))
    )
    return mask & any_artery, mask & ~only_artery


def _flecks(vessels: NDArray[np.bool_], tree: NDArray[np.bool_], frame: Frame) -> NDArray[np.bool_]:
    """Short pieces of one tree that lie in or along a vessel of the other, and their fringe."""
    count, piece, boxes, _ = cv2.connectedComponentsWithStats(tree.view(np.uint8))
    inner = cv2.erode(tree.view(np.uint8), _NEIGHBORHOOD).view(bool)
    beside_other = cv2.dilate((vessels & ~tree).view(np.uint8), _NEIGHBORHOOD).view(bool)
    border = np.flatnonzero(tree & ~inner)
    pieces = piece.ravel()[border]
    contact = np.bincount(pieces, beside_other.ravel()[border], count)
    is_fleck = contact > _FLECK_CONTACT * np.bincount(pieces, minlength=count)
    is_fleck &= np.hypot(*boxes[:, 2:4].T) < _LONGEST_FLECK * frame.diameter
    return cv2.dilate(is_fleck.view(np.uint8)[piece], _NEIGHBORHOOD).view(bool)


def _steady_leaning(maps: VesselMaps) -> NDArray[np.float32]:
    """Artery against vein. Where that is in doubt, the vessel around decides.

    Otherwise a doubtful vessel would be split lengthwise into two slivers.
    """
    weight, leaning = expit(maps.vessel.logits), maps.artery.logits
    sigma = _CLASS_BLUR * maps.artery.frame.diameter
    total, around = (cv2.GaussianBlur(v, (0, 0), sigma) for v in (weight, weight * leaning))
    own_share = np.minimum(np.abs(leaning) / SURE_LOGIT, 1) * np.minimum(4 * weight, 1)
    return own_share * leaning + (1 - own_share) * around / (total + 1e-6)


def one_mask(mask: NDArray[np.bool_], maps: VesselMaps) -> Planes:
    """The mask whole, as the papers take it, but cut where two vessels run side by side."""
    parted = mask.copy()
    leaning = maps.artery.levels(mask.shape)
    part_neighbors(parted, leaning, SURE_LEVELS, maps.artery.frame.field.diameter)
    return (parted,)


def labeled_trees(labels: NDArray[np.uint8], diameter: float) -> Planes:
    """A label map's classes. A short uncertain piece joins each class that it touches."""
    unsure = (labels == UNCERTAIN).view(np.uint8)
    trees = [labels == ARTERY, labels == VEIN]
    if not unsure.any():
        return tuple(trees)
    count, piece, boxes, _ = cv2.connectedComponentsWithStats(unsure)
    short = np.hypot(*boxes[:, 2:4].T) < _LONGEST_CROSSING * diameter
    short[0] = False  # the background
    pixels = np.flatnonzero(unsure)
    pieces, left_over = piece.ravel()[pixels], unsure.view(bool).copy()
    for tree in trees:
        beside = cv2.dilate(tree.view(np.uint8), _NEIGHBORHOOD).ravel()[pixels] > 0
        joins = short & (np.bincount(pieces[beside], minlength=count) > 0)
        tree.ravel()[pixels[joins[pieces]]] = True
        left_over.ravel()[pixels[joins[pieces]]] = False
    return (*trees, left_over)
