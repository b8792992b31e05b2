"""Vessels by multi-scale rotating derivatives on an orientation score (Zhang et al. 2016)."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft

from napari_av.imaging.field import FieldOfView
from napari_av.vessels.maps import LogitMap, vessel_input

ORIENTATIONS = 12
# Sizes are in working pixels, of which the field has 896. Values were chosen on training photos.
_SCALES = np.array([1.0, 1.7, 2.8], np.float32)
_ELONGATION = 2.5
_BRIGHTEST = 0.7
_THRESHOLD = 0.163
_SPECK = 200


def orientation_score_map(photo: NDArray[np.uint8], field: FieldOfView) -> LogitMap:
    image, frame = vessel_input(photo, field)
    # A photo coarser than the frame shows its vessels wider and fainter.
    blur = max(1, 1 / frame.pixel) ** 0.75
    # Clipping bright things keeps the rims of the disc and of exudates from looking like vessels.
    response = enhance(-np.minimum(image[..., 1], _BRIGHTEST), blur * _SCALES) * frame.inside(
        margin=0.012
    )
    logits = 4 * (response * blur**0.45 / _THRESHOLD - 1)
    # Texture gives short streaks. Vessels are long.
    _, piece, statistics, _ = cv2.connectedComponentsWithStats((logits > -0.3).astype(np.uint8))
    logits[(statistics[:, cv2.CC_STAT_AREA] < _SPECK)[piece]] = -0.5
    return LogitMap(logits.astype(np.float32), frame)


def enhance(image: NDArray[np.float32], scales: NDArray) -> NDArray[np.float32]:
    """The strongest response over all orientations to bright lines.

    Lifting to the score and filtering a layer are both linear, so they are one product of spectra.
    """
    shape = [fft.next_fast_len(side + 32, real=True) for side in image.shape]
    spectrum = fft.rfft2(image, shape)
    strongest = np.zeros(shape, np.float32)
    for kernel in _layer_filters(shape, scales):
        np.maximum(strongest, fft.irfft2(spectrum * kernel, shape), out=strongest)
    return strongest[: image.shape[0], : image.shape[1]]


def _layer_filters(shape: list[int], scales: NDArray) -> Iterator[NDArray[np.float32]]:
    v = 2 * np.pi * fft.fftfreq(shape[0]).astype(np.float32)[:, None]
    u = 2 * np.pi * fft.rfftfreq(shape[1]).astype(np.float32)
    angle, radius2 = np.arctan2(v, u), u * u + v * v
    blurs = sum(s * s * np.exp(-0.5 * s * s * radius2) for s in scales) / len(scales)
    step = np.pi / ORIENTATIONS
    for index in range(ORIENTATIONS):
        turn = (angle - index * step + np.pi / 2) % np.pi - np.pi / 2
        # A cake wavelet's B-spline wedge, blurred over neighboring layers, is close to this bell.
        wedge = np.exp(-0.5 * (turn / (1.5 * step)) ** 2)
        across2 = radius2 * np.cos(turn) ** 2
        yield wedge * across2 * blurs * np.exp(-0.5 * _ELONGATION**2 * (radius2 - across2))
