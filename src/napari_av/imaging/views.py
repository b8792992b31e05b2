"""Square views of a photo, as the landmark networks are trained on them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.imaging.field import FieldOfView
from napari_av.imaging.illumination import RIM, log_contrast
from napari_av.imaging.networks import INPUT_CONSTANTS
from napari_av.imaging.sketch import Sketch

OVERVIEW, OVERVIEW_STRIDE = 256, 8  # pixels across the field, and across a cell of the output
CLOSE_UP, CLOSE_UP_STRIDE, CLOSE_UP_DISC = 96, 4, 48
_OVERVIEW_SIGMA, _CLOSE_UP_SIGMA = OVERVIEW / 14, CLOSE_UP / 3
_VESSEL_GAIN = 3.0
VIEW_CONSTANTS = INPUT_CONSTANTS | {
    "overview": [OVERVIEW, OVERVIEW_STRIDE, _OVERVIEW_SIGMA, _VESSEL_GAIN],
    "close_up": [CLOSE_UP, CLOSE_UP_STRIDE, _CLOSE_UP_SIGMA, CLOSE_UP_DISC],
}
"""To change one of these, train the landmark networks again."""
_MOST_SAMPLES = 4  # along each side of a view's pixel


@dataclass(frozen=True)
class View:
    """A square of `size` pixels around (x, y), each of which spans `pixel` of the photo's."""

    x: float
    y: float
    pixel: float
    size: int

    def to_photo(self, points: NDArray) -> NDArray[np.float64]:
        return (points - (self.size - 1) / 2) * self.pixel + (self.x, self.y)

    def inside(self, field: FieldOfView) -> NDArray[np.bool_]:
        x, y = self.to_photo(np.arange(self.size)[:, None]).T
        return field.contains(x, y[:, None], margin=RIM * field.diameter)

    def of(self, image: NDArray) -> NDArray:
        """Resample an image of the photo's size."""
        samples = min(math.ceil(self.pixel), _MOST_SAMPLES)
        step, side = self.pixel / samples, self.size * samples
        left, top = (center - step * (side - 1) / 2 for center in (self.x, self.y))
        to_image = np.array([[step, 0, left], [0, step, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        fine = cv2.warpAffine(image, to_image, (side, side), flags=flags)
        return cv2.resize(fine, (self.size, self.size), interpolation=cv2.INTER_AREA)

    def vessels(self, sketch: Sketch) -> NDArray[np.float32]:
        """The share of each pixel that either tree covers."""
        x, y = sketch.frame.from_photo(np.array([self.x, self.y]))
        in_sketch = View(x, y, self.pixel / sketch.frame.pixel, self.size)
        return in_sketch.of(np.minimum(sketch.artery + sketch.vein, 1))


def overview_input(colors: NDArray, vessels: NDArray, inside: NDArray[np.bool_]) -> NDArray:
    """(row, column, 4): the colors' contrast, and the vessels, with thin ones brought out."""
    drawn = _VESSEL_GAIN * np.sqrt(vessels) * inside
    return np.dstack([log_contrast(colors, inside, _OVERVIEW_SIGMA), drawn]).astype(np.float32)


def close_up_input(colors: NDArray, inside: NDArray[np.bool_]) -> NDArray:
    """(row, column, 4): the colors' contrast, and where the field ends."""
    return np.dstack([log_contrast(colors, inside, _CLOSE_UP_SIGMA), ~inside]).astype(np.float32)
