"""What every decoder does alike: limiting the size, turning upright, and bringing to 8 bits."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError

MAX_PIXELS = 100_000_000
_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_OVERSHOOT = 1.3  # of floats that were resampled


def check_size(name: object, height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise too_large(name)


def too_large(name: object) -> InputError:
    return InputError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels.")


def is_a_stack(name: object) -> InputError:
    return InputError(f"{name} is a stack of images, not a single one.")


def upright(pixels: NDArray, orientation: object) -> NDArray:
    """Undo an orientation tag of EXIF or TIFF."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels


def to_8_bits(pixels: NDArray, name: object, white: int | None = None) -> NDArray[np.uint8]:
    """Unless given, white is 1 for fractions, or the first of 8, 10, 12, 14 or 16 bits to fit."""
    if pixels.dtype == np.uint8 and white in (None, 255):
        return np.ascontiguousarray(pixels)
    if pixels.dtype.kind not in "uif":
        raise InputError(f"{name} holds {pixels.dtype} values, not brightnesses.")
    slack = _OVERSHOOT if pixels.dtype.kind == "f" else 1
    if pixels.dtype != np.uint16:
        pixels = np.maximum(np.nan_to_num(pixels.astype(np.float32), copy=False), 0)
    top = pixels.max()
    white = white or next((level for level in _WHITES if top <= level * slack), None)
    if white is None:
        raise InputError(f"{name} has values up to {top:g}, beyond 16 bits.")
    scaled = cv2.convertScaleAbs(np.ascontiguousarray(pixels), alpha=255 / white)
    return np.asarray(scaled, np.uint8)
