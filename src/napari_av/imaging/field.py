"""The field of view: the lit part of a fundus photo, usually a circle cut by straight edges."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError
from napari_av.imaging.rim import Rim, find_rims

TWO_EYES = (
    "The picture shows two eyes, or several photos on one sheet."
    " Save each photo as a file of its own."
)
_THUMBNAIL = 480  # least pixels along the longer side
_DEPTH_MAP = 400  # pixels across a ragged field's map of distances from its outline


@dataclass(frozen=True)
class FieldOfView:
    """A circle cut to a box, in the photo's pixels. `right` and `bottom` are exclusive.

    A field of another shape, such as a mosaic, is also cut to the (x, y) corners of `outline`.
    """

    x: float
    y: float
    diameter: float
    left: int
    top: int
    right: int
    bottom: int
    outline: tuple[tuple[int, int], ...] = ()

    def spans(self, y: NDArray, *, margin: float = 0.0) -> tuple[NDArray, NDArray]:
        """Per row, the first column at least `margin` pixels inside, and the one after the last.

        These are of the circle and the box. Only `contains` follows a ragged outline.
        """
        half_chord = np.sqrt(np.maximum((self.diameter / 2 - margin) ** 2 - (y - self.y) ** 2, 0))
        left = np.ceil(np.maximum(self.x - half_chord, self.left - 0.5 + margin)).astype(int)
        right = np.ceil(np.minimum(self.x + half_chord, self.right - 0.5 - margin)).astype(int)
        lit = (y >= self.top - 0.5 + margin) & (y <= self.bottom - 0.5 - margin)
        return left, np.where(lit, np.maximum(left, right), left)

    def contains(self, x: NDArray, y: NDArray, *, margin: float = 0.0) -> NDArray[np.bool_]:
        """Tell which points lie at least `margin` pixels inside. The arrays broadcast."""
        left, right = self.spans(y, margin=margin)
        inside = (x >= left - 0.5) & (x < right - 0.5)
        if not self.outline:
            return inside
        columns, rows = self._depth_cell(x - self.left), self._depth_cell(y - self.top)
        return inside & (self._depths > margin)[rows, columns]

    def _depth_cell(self, offset: NDArray) -> NDArray[np.int32]:
        cell = np.multiply(offset, _DEPTH_MAP / self.diameter) + 1
        return np.clip(cell, 0, _DEPTH_MAP + 1).astype(np.int32)

    @cached_property
    def _depths(self) -> NDArray[np.float32]:
        """How far inside the outline each cell lies, in the photo's pixels; negative outside."""
        corners = self._depth_cell(np.subtract(self.outline, (self.left, self.top)))
        filled = np.zeros((_DEPTH_MAP + 2, _DEPTH_MAP + 2), np.uint8)
        cv2.fillPoly(filled, [corners], (1,))
        inward = cv2.distanceTransform(filled, cv2.DIST_L2, 5)
        outward = cv2.distanceTransform(1 - filled, cv2.DIST_L2, 5)
        # The cells that the outline runs through are partly dark, and count as outside.
        return ((inward - outward - 1) * (self.diameter / _DEPTH_MAP)).astype(np.float32)


def find_field(photo: NDArray[np.uint8]) -> FieldOfView:
    """Find the field of view as what differs from the plain surround in the picture's corners.

    A photo with no visible rim counts as cut from the circle through its corners.
    """
    step = max(1, max(photo.shape[:2]) // _THUMBNAIL)
    if min(photo.shape[:2]) <= step:
        raise InputError("The picture is a thin strip, so it is not of a fundus.")
    thumbnail = cv2.medianBlur(np.ascontiguousarray(photo[step // 2 :: step, step // 2 :: step]), 3)
    rims = find_rims(thumbnail)
    if not rims:
        raise InputError("The picture is blank: it has no field of view.")
    if len(rims) > 1:
        raise InputError(TWO_EYES)
    return _enlarged(rims[0], step, thumbnail.shape, photo.shape)


def _enlarged(rim: Rim, step: int, small: tuple[int, ...], shape: tuple[int, ...]) -> FieldOfView:
    left, top, right, bottom = rim.box
    corners = rim.ragged * step + step // 2
    return FieldOfView(
        x=rim.circle.x * step + step // 2,
        y=rim.circle.y * step + step // 2,
        diameter=2 * rim.circle.radius * step,
        left=left * step,
        top=top * step,
        right=shape[1] if right == small[1] else right * step,
        bottom=shape[0] if bottom == small[0] else bottom * step,
        outline=tuple((x, y) for x, y in corners.tolist()),
    )
