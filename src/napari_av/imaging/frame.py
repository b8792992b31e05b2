"""A working resolution: the field's box, scaled so that every photo has one diameter."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.imaging.field import FieldOfView


@dataclass(frozen=True)
class Frame:
    """Maps images and (x, y) points between a photo and its field scaled to `diameter` pixels."""

    field: FieldOfView
    diameter: float

    @property
    def box(self) -> tuple[slice, slice]:
        return slice(self.field.top, self.field.bottom), slice(self.field.left, self.field.right)

    @property
    def box_size(self) -> tuple[int, int]:
        return self.field.right - self.field.left, self.field.bottom - self.field.top

    @property
    def pixel(self) -> float:
        """The photo's pixels per working pixel."""
        return self.field.diameter / self.diameter

    @property
    def size(self) -> tuple[int, int]:
        width, height = (max(1, round(side / self.pixel)) for side in self.box_size)
        return width, height

    def shrink(self, image: NDArray) -> NDArray:
        """Resample an image of the photo's size into the frame."""
        image = image[self.box]
        # Halving is several times faster than OpenCV's general area filter.
        while image.shape[1] >= 2 * self.size[0] and not (image.shape[0] | image.shape[1]) & 1:
            image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        method = cv2.INTER_AREA if self.pixel > 1 else cv2.INTER_CUBIC
        return cv2.resize(image, self.size, interpolation=method)

    def to_photo(self, points: NDArray) -> NDArray:
        stretch = np.divide(self.box_size, self.size)
        return (points + 0.5) * stretch - 0.5 + (self.field.left, self.field.top)

    def from_photo(self, points: NDArray) -> NDArray:
        stretch = np.divide(self.box_size, self.size)
        return (points - np.array([self.field.left, self.field.top]) + 0.5) / stretch - 0.5

    @property
    def coordinates(self) -> tuple[NDArray, NDArray]:
        """The photo's x of each column and y of each row."""
        x, y = self.to_photo(np.arange(max(self.size))[:, None].repeat(2, axis=1)).T
        return x[: self.size[0]], y[: self.size[1]]

    def inside(self, *, margin: float = 0.0) -> NDArray[np.bool_]:
        """The field of view as a mask. `margin` is a share of its diameter."""
        x, y = self.coordinates
        return self.field.contains(x, y[:, None], margin=margin * self.field.diameter)
