"""The field of view: the lit circle of a fundus photo, possibly cut by straight edges."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError

_THUMBNAIL = 700
_RIM_TOLERANCE = 0.004  # of the diameter


@dataclass(frozen=True)
class FieldOfView:
    """A circle cut to a box, in the photo's pixels. `right` and `bottom` are exclusive."""

    x: float
    y: float
    diameter: float
    left: int
    top: int
    right: int
    bottom: int

    def spans(self, y: NDArray, *, margin: float = 0.0) -> tuple[NDArray, NDArray]:
        """Per row, the first column at least `margin` pixels inside, and the one after the last."""
        half_chord = np.sqrt(np.maximum((self.diameter / 2 - margin) ** 2 - (y - self.y) ** 2, 0))
        left = np.ceil(np.maximum(self.x - half_chord, self.left - 0.5 + margin)).astype(int)
        right = np.ceil(np.minimum(self.x + half_chord, self.right - 0.5 - margin)).astype(int)
        lit = (y >= self.top - 0.5 + margin) & (y <= self.bottom - 0.5 - margin)
        return left, np.where(lit, np.maximum(left, right), left)

    def contains(self, x: NDArray, y: NDArray, *, margin: float = 0.0) -> NDArray[np.bool_]:
        """Tell which points lie at least `margin` pixels inside. The arrays broadcast."""
        left, right = self.spans(y, margin=margin)
        return (x >= left - 0.5) & (x < right - 0.5)


def find_field(photo: NDArray[np.uint8]) -> FieldOfView:
    """Find the field of view by its color, since every surround (black to white) is neutral.

    A photo with no visible rim counts as cut from the circle through its corners.
    """
    step = max(1, max(photo.shape[:2]) // _THUMBNAIL)
    thumbnail = cv2.medianBlur(np.ascontiguousarray(photo[step // 2 :: step, step // 2 :: step]), 3)
    red, green, blue = cv2.split(thumbnail)
    chroma = cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue)
    if np.count_nonzero(chroma > 6) < 0.02 * chroma.size:
        raise InputError("The photo is grayscale or blank, and arteries and veins need color.")
    chroma[_is_tinted_surround(thumbnail) | (blue > 2.0 * red + 40)] = 0
    usual = np.median(chroma[chroma > 6]) if chroma.max() > 6 else 0
    colored = (chroma > max(4.0, 0.15 * float(usual))).astype(np.uint8)
    # Opening drops burnt-in text, also where it touches the field.
    colored = cv2.morphologyEx(colored, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    outlines, _ = cv2.findContours(colored, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        raise InputError("The picture has no field of view, so it is not a fundus photo.")
    outline = max(outlines, key=cv2.contourArea)[:, 0].astype(float)
    low, high = outline.min(axis=0), outline.max(axis=0)
    off_the_cuts = ((outline > low + 1) & (outline < high - 1)).all(axis=1)
    circle = _fit_circle(outline[off_the_cuts], float((high - low).max()))
    x, y, diameter = circle or (*(low + high) / 2, float(np.hypot(*(high - low + 2))))
    left, top = (int(edge * step) for edge in low)
    right, bottom = (
        size if edge == count - 1 else int((edge + 1) * step)
        for edge, count, size in zip(high, chroma.shape[::-1], photo.shape[1::-1], strict=True)
    )
    x, y = (float(center * step + step // 2) for center in (x, y))
    return FieldOfView(x, y, diameter * step, left, top, right, bottom)


def _is_tinted_surround(thumbnail: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The pixels of the corners' color, if three corners share one that is a little off neutral."""
    corners = thumbnail[[0, 0, -1, -1], [0, -1, 0, -1]].astype(int)
    color = np.median(corners, axis=0)
    if not 3 < np.ptp(color) < 30 or np.sum(np.abs(corners - color).max(axis=1) <= 3) < 3:
        return np.zeros(thumbnail.shape[:2], bool)
    return cv2.inRange(thumbnail, color - 6, color + 6) > 0


def _fit_circle(rim: NDArray, extent: float) -> tuple[float, float, float] | None:
    """Fit by consensus, so that a notch or a shadow on the rim does not pull the circle."""
    if len(rim) < 0.1 * extent:
        return None
    design = np.column_stack([2 * rim, np.ones(len(rim))])
    squares = (rim**2).sum(axis=1)
    triples = np.random.default_rng(0).integers(len(rim), size=(120, 3))
    circles = (np.linalg.pinv(design[triples]) @ squares[triples, None])[..., 0]
    radii = np.sqrt(np.abs(circles[:, 2] + (circles[:, :2] ** 2).sum(axis=1)))
    distances = np.hypot(rim[:, 0] - circles[:, :1], rim[:, 1] - circles[:, 1:2])
    on_rim = np.abs(distances - radii[:, None]) < max(1.0, _RIM_TOLERANCE * extent)
    on_rim[(radii < 0.45 * extent) | (radii > 0.75 * extent)] = False
    best = on_rim[on_rim.sum(axis=1).argmax()]
    if best.sum() < max(0.25 * len(rim), 3):
        return None
    x, y, offset = np.linalg.lstsq(design[best], squares[best], rcond=None)[0]
    return float(x), float(y), 2 * float(np.sqrt(offset + x * x + y * y)) + 1
