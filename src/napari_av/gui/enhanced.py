"""The green channel with its shading evened out and its contrast stretched, for judging walls."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.imaging.field import FieldOfView

_COARSE = 128  # pixels across the field at which the shading is estimated
_SHADING_SIGMA = 5.0  # in those pixels
_RIM = 0.02  # of the field
_FINE_STEPS = 256  # the shading is kept as integers, in these parts of a gray level
_BACKGROUND = 160  # the gray that the retina gets
_PERCENTILES = (0.2, 99.0)
_HEADROOM = 1.35  # keeps the retina gray enough for bright hairlines to show


def enhanced_green(
    photo: NDArray[np.uint8], field: FieldOfView
) -> tuple[NDArray[np.uint8], tuple[float, float]]:
    """The picture and its contrast limits. It is linear, so that no wall seems to move."""
    green = cv2.extractChannel(photo, 1)
    height, width = green.shape
    step = max(1, round(field.diameter / _COARSE))
    rows, columns = np.ogrid[step // 2 : height : step, step // 2 : width : step]
    inside = field.contains(columns, rows, margin=_RIM * field.diameter)
    samples = green[rows, columns].astype(np.float32)

    weights = cv2.GaussianBlur(inside.astype(np.float32), (0, 0), _SHADING_SIGMA)
    shading = cv2.GaussianBlur(samples * inside, (0, 0), _SHADING_SIGMA) / np.maximum(weights, 1e-6)
    shading = np.clip(shading, 1, 255)
    divisor = cv2.resize((_FINE_STEPS * shading).astype(np.uint16), (width, height))
    even = cv2.divide(green, divisor, scale=_FINE_STEPS * _BACKGROUND, dtype=cv2.CV_8U)

    low, high = np.percentile(even[rows, columns][inside], _PERCENTILES)
    return even, (float(low), float(low + _HEADROOM * max(high - low, 1)))
