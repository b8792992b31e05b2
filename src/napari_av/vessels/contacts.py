"""Parting an artery and a vein that run side by side, which a mask shows as one wide vessel."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.pieces import Pieces

_DIAMETER = 800  # of the field, at which contacts are looked for
_SHORTEST = 0.03  # of the field
_SLENDER = 3.0  # a contact is this many times as long as it is deep; a crossing's is shorter
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def part_neighbors(
    mask: NDArray[np.bool_], leaning: NDArray[np.uint8], sure: int, diameter: float
) -> None:
    """Cut `mask`, in place, along each long border between the classes.

    `leaning` is above 128 for artery and below for vein, by more than `sure` where that is sure.
    """
    step = max(1, round(diameter / _DIAMETER))
    small, lean = np.ascontiguousarray(mask[::step, ::step]), leaning[::step, ::step]
    sides = [
        cv2.morphologyEx((small & side).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
        for side in (lean > 128 + sure, lean < 128 - sure)
    ]
    near = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    contact = cv2.dilate(sides[0], near) & cv2.dilate(sides[1], near) & small
    pieces = Pieces.of(contact > 0)
    depth = cv2.distanceTransform(small.view(np.uint8), cv2.DIST_L2, 3)
    for index, length in enumerate(pieces.lengths[1:], 1):
        box = pieces.box(index, margin=3)
        own = pieces.numbers[box] == index
        if length > max(_SHORTEST * diameter / step, _SLENDER * depth[box][own].max()):
            full = tuple(slice(side.start * step, side.stop * step) for side in box)
            region = cv2.dilate(own.view(np.uint8), near).repeat(step, 0).repeat(step, 1)
            vessel = mask[full]
            artery, vein = (
                cv2.dilate((vessel & side).view(np.uint8), _CROSS)
                for side in (leaning[full] > 128, leaning[full] <= 128)
            )
            vessel &= (artery & vein & region[: len(vessel), : vessel.shape[1]]) == 0
