"""Disc and fovea by paired super-elliptical filters (Dashtbozorg et al. 2016)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.imaging.field import FieldOfView
from napari_av.imaging.frame import Frame
from napari_av.imaging.illumination import log_contrast
from napari_av.imaging.landmarks import Disc, Landmarks

_DIAMETER = 200  # of the field; the sizes below are in these pixels
_DISC_RADII = (10, 11.5, 13, 14.5, 16, 18, 20, 23, 26)
_FOVEA_RADII = (6, 9, 12)
_SHAPES = ((1.0, 2.0), (1.1, 2.0), (1.1, 2.5))  # height over width, and the exponent
_PAIR_DISTANCE = (56, 88)
_PAIR_ANGLE = np.radians(25)
_FOVEA_WEIGHT = 0.4
_FOVEA_UNSEEN = 0.25  # the response granted to a fovea that may lie outside the photo
_LEAST_DISC = 0.15


def psef_landmarks(photo: NDArray[np.uint8], field: FieldOfView) -> Landmarks:
    frame = Frame(field, _DIAMETER)
    inside = frame.inside(margin=0.015)
    green = log_contrast(frame.shrink(photo), inside, _DIAMETER / 8)[..., 1]
    vessel_sized = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    green = cv2.GaussianBlur(cv2.morphologyEx(green, cv2.MORPH_CLOSE, vessel_sized), (0, 0), 1.2)
    gradient = np.array(np.gradient(green)[::-1]) * frame.inside(margin=0.035)
    # Flat retina has no direction worth a full vote.
    magnitude = np.hypot(*gradient)
    discs = _convergence(gradient / (magnitude + 0.24), _DISC_RADII, band=2.0) * inside
    foveas = _convergence(-gradient / (magnitude + 0.04), _FOVEA_RADII, band=3.0).max(axis=0)
    foveas = np.where(inside, foveas, _FOVEA_UNSEEN).astype(np.float32)

    reach = _PAIR_DISTANCE[1]
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    sectors = (np.hypot(x, y) >= _PAIR_DISTANCE[0]) & (np.hypot(x, y) <= reach)
    sectors &= np.abs(y) <= np.tan(_PAIR_ANGLE) * np.abs(x)
    foveas = np.pad(foveas, reach, constant_values=_FOVEA_UNSEEN)
    partner = cv2.dilate(foveas, sectors.astype(np.uint8))[reach:-reach, reach:-reach]
    paired = discs + _FOVEA_WEIGHT * partner
    size, row, column = np.unravel_index(paired.argmax(), paired.shape)
    if discs[size, row, column] < _LEAST_DISC:
        return Landmarks()
    # The bright cup answers more strongly than the rim, so size goes by the response's sum.
    nearby = discs[:, max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3].max(axis=(1, 2))
    size = (nearby * _DISC_RADII).argmax()
    around = np.where(sectors, foveas[row : row + len(y), column : column + len(x)], -1)
    offset = x.flat[around.argmax()], y.flat[around.argmax()]
    disc, fovea = frame.to_photo(np.array([column, row]) + np.array([(0, 0), offset])).tolist()
    return Landmarks(
        Disc(disc[0], disc[1], 2 * _DISC_RADII[size] * frame.pixel),
        (fovea[0], fovea[1]) if around.max() > _FOVEA_UNSEEN else None,
    )


def _convergence(directions: NDArray, radii: tuple[float, ...], *, band: float) -> NDArray:
    """Per radius, how well the directions on the best super-elliptical band point at its center."""
    responses = []
    for radius in radii:
        reach = int(1.2 * radius + 2 * band)
        y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1].astype(np.float32)
        shapes = []
        for aspect, exponent in _SHAPES:
            level = (np.abs(x) ** exponent + np.abs(y / aspect) ** exponent) ** (1 / exponent)
            weight = np.exp(-0.5 * ((level - radius) / band) ** 2)
            weight /= -weight.sum() * np.maximum(np.hypot(x, y), 1)
            parts = zip(directions.astype(np.float32), (x * weight, y * weight), strict=True)
            shapes.append(
                sum(cv2.filter2D(d, -1, k, borderType=cv2.BORDER_CONSTANT) for d, k in parts)
            )
        responses.append(np.max(shapes, axis=0))
    return np.array(responses)
