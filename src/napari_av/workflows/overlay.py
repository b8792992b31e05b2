"""A result's labels on its photo, for the pictures that we write."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import PALETTES
from napari_av.imaging.frame import Frame
from napari_av.result import Result

COLORS = PALETTES["standard"]
DISC_COLOR, ZONE_COLOR = (1.0, 0.9, 0.2), (1.0, 1.0, 1.0)
_RIM = 0.005  # of the field, so that nothing beyond it bleeds in
_BRIGHTEST_GAIN = 4  # for dark photos


def overlay(
    result: Result,
    photo: NDArray[np.uint8] | None,
    frame: Frame,
    *,
    brightness: float,
    opacity: float,
) -> NDArray[np.uint8]:
    """RGB in the frame. Outside the field, where cameras write the patient's name, it is black.

    `brightness` is the share of white to which the photo's median red is brought.
    """
    inside = frame.inside(margin=_RIM)
    picture = np.zeros((*inside.shape, 3), np.uint8)
    if photo is not None:
        small = _halved(_sampled(photo, frame, cv2.INTER_LINEAR))
        usual = float(np.median(small[::8, ::8, 0][inside[::8, ::8]]))
        gain = min(255 * brightness / max(usual, 1), _BRIGHTEST_GAIN)
        picture = np.asarray(cv2.convertScaleAbs(small, alpha=gain), np.uint8)
    labels = _sampled(result.labels, frame, cv2.INTER_NEAREST_EXACT)
    for label, color in COLORS.items():
        cover = _halved((labels == label).view(np.uint8) * np.uint8(255))
        covered = np.nonzero(cover)
        share = cover[covered][:, None] * (opacity / 255)
        picture[covered] = (1 - share) * picture[covered] + share * np.multiply(color, 255)
    # A label map has no photo to hide, and its field is only the box around its labels.
    return picture if photo is None else picture * inside[..., None]


def _sampled(image: NDArray, frame: Frame, method: int) -> NDArray:
    """At twice the frame's size. Unlike `Frame.shrink`, it takes no longer for a large photo."""
    width, height = frame.size
    return cv2.resize(image[frame.box], (2 * width, 2 * height), interpolation=method)


def _halved(image: NDArray) -> NDArray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
