"""The masks that a graph is traced on: one for all vessels, or one for each tree."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import ARTERY, UNCERTAIN, VEIN
from napari_av.base.parallel import side_by_side
from napari_av.base.pieces import Pieces
from napari_av.vessels.contacts import part_neighbors
from napari_av.vessels.maps import SURE_LEVELS, SURE_LOGIT, LogitMap, VesselMaps

Planes = tuple[NDArray[np.bool_], ...]
"""In the order of ARTERY_PLANE, VEIN_PLANE and UNCERTAIN_PLANE, unless there is only one."""

_TRACED_DIAMETER = 1000  # the network draws nothing finer
_CLASS_BLUR = 0.004  # of the field
_SURELY_VESSEL = 3  # log odds
_MOSTLY = 0.7
_PARTLY_COVERED = 64  # of 255
_LONGEST_FLECK = 0.035  # of the field
_FLECK_CONTACT = 0.3  # of its border
_LONGEST_CROSSING = 0.04  # of the field
_SLIMMEST_CROSSING = 10  # length over mean width
_NEIGHBORHOOD = np.ones((3, 3), np.uint8)


def tracing_step(diameter: float) -> int:
    """The grid, in pixels, on which the network's trees are thinned."""
    return max(1, int(diameter / _TRACED_DIAMETER))


def two_trees(mask: NDArray[np.bool_], maps: VesselMaps, leaning: NDArray[np.float32]) -> Planes:
    """Share a mask's pixels between the arteries and the veins, or give them to both."""
    frame, leaning, overlap = maps.artery.frame, leaning.copy(), maps.overlap.logits.copy()
    vessels = frame.shrink(mask.view(np.uint8) * np.uint8(255)) > _PARTLY_COVERED
    for sense in (1, -1):
        shared = vessels & (overlap > 0)
        tree = shared | (vessels & ((leaning > 0) == (sense > 0)))
        for box, fleck in _flecks(vessels, tree, shared, frame.diameter):
            leaning[box][fleck], overlap[box][fleck] = -sense * SURE_LOGIT, -SURE_LOGIT

    def share(logits: NDArray[np.float32], *, positive: bool) -> NDArray[np.bool_]:
        side = LogitMap(logits, frame).above(0.5, mask.shape)
        return (np.logical_and if positive else np.greater)(mask, side, out=side)

    artery, vein = side_by_side(
        lambda: share(np.maximum(leaning, overlap), positive=True),
        lambda: share(np.minimum(leaning, -overlap), positive=False),
    )
    return artery, vein


def _flecks(
    vessels: NDArray[np.bool_], tree: NDArray[np.bool_], shared: NDArray[np.bool_], diameter: float
) -> Iterator[tuple[tuple[slice, slice], NDArray[np.bool_]]]:
    """Pieces of one tree that are only part of a vessel of the other, each with a fringe, in a box.

    They lie mostly within the other tree, or are short and lie along it.
    """
    pieces = Pieces.of(tree)
    count = len(pieces)
    inner = cv2.erode(tree.view(np.uint8), _NEIGHBORHOOD).view(bool)
    beside_other = cv2.dilate((vessels & ~tree).view(np.uint8), _NEIGHBORHOOD).view(bool)
    border = np.flatnonzero(tree & ~inner)
    owners = pieces.numbers.ravel()[border]
    contact = np.bincount(owners, beside_other.ravel()[border], count)
    is_fleck = contact > _FLECK_CONTACT * np.bincount(owners, minlength=count)
    is_fleck &= pieces.lengths < _LONGEST_FLECK * diameter
    within = np.bincount(pieces.numbers[shared], minlength=count)
    is_fleck |= within > _MOSTLY * pieces.areas
    for index in np.flatnonzero(is_fleck).tolist():
        box = pieces.box(index, margin=1)
        fleck = pieces.numbers[box] == index
        yield box, cv2.dilate(fleck.view(np.uint8), _NEIGHBORHOOD).view(bool)


def steady_leaning(maps: VesselMaps) -> NDArray[np.float32]:
    """Artery against vein. Where that is in doubt, the vessel around decides.

    Otherwise a doubtful vessel would be split lengthwise into two slivers.
    """
    leaning, size = maps.artery.logits, maps.artery.frame.size
    weight = np.clip(maps.vessel.logits / (2 * _SURELY_VESSEL) + 0.5, 0, 1)
    sigma = _CLASS_BLUR * maps.artery.frame.diameter / 2
    total, around = (
        cv2.GaussianBlur(cv2.pyrDown(v), (0, 0), sigma) for v in (weight, weight * leaning)
    )
    around = cv2.resize(around / (total + 1e-6), size)
    own_share = np.minimum(np.abs(leaning) / SURE_LOGIT, 1) * np.minimum(4 * weight, 1)
    return around + own_share * (leaning - around)


def one_mask(mask: NDArray[np.bool_], maps: VesselMaps) -> Planes:
    """The mask whole, as the papers take it, but cut where two vessels run side by side."""
    parted = mask.copy()
    leaning = maps.artery.levels(mask.shape)
    part_neighbors(parted, leaning, SURE_LEVELS, maps.artery.frame.field.diameter)
    return (parted,)


def labeled_trees(labels: NDArray[np.uint8], diameter: float) -> Planes:
    """A label map's classes. A short uncertain piece joins each class that it touches."""
    unsure = labels == UNCERTAIN
    trees = [labels == ARTERY, labels == VEIN]
    if not unsure.any():
        return tuple(trees)
    found = Pieces.of(unsure)
    count, lengths = len(found), found.lengths
    widths = found.areas / np.maximum(lengths, 1)
    short = lengths < np.maximum(_LONGEST_CROSSING * diameter, _SLIMMEST_CROSSING * widths)
    pixels = np.flatnonzero(unsure)
    pieces, left_over = found.numbers.ravel()[pixels], unsure.copy()
    for tree in trees:
        beside = cv2.dilate(tree.view(np.uint8), _NEIGHBORHOOD).ravel()[pixels] > 0
        joins = short & (np.bincount(pieces[beside], minlength=count) > 0)
        tree.ravel()[pixels[joins[pieces]]] = True
        left_over.ravel()[pixels[joins[pieces]]] = False
    return (*trees, left_over)
