"""A quick guess at whether a file is a fundus photo, before anyone has asked to open it as one."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError, reading
from napari_av.imaging.images import (
    IMAGE_SUFFIXES,
    JPEG_FORMATS,
    decode_image,
    is_tiff,
    open_header,
)
from napari_av.imaging.photos import is_dicom
from napari_av.imaging.pixels import to_8_bits

_SHORTEST_SIDE = 200
_MOST_OBLONG = 2.2
_GRAY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B", "F")
_SIDE = 96  # of the picture that is judged
_LEAST_WARM = 0.7  # of the middle
_MOST_GRAIN = 0.06  # of the brightness
_MOST_FLAT = 0.8  # of the middle
_NEUTRAL = 30  # levels between a corner's channels
_CROP_WARMTH = 1.25  # red over green, all over a photo that has no rim


def could_be_fundus(path: Path) -> bool:
    """Judged by the header where that tells, and otherwise by a very small copy."""
    try:
        with reading(path, "a photo"):
            if not path.is_file():
                return False
            if is_dicom(path):
                from napari_av.imaging import dicom

                return dicom.is_from_a_camera(dicom.read_header(path))
            pixels = _color_picture(path) if path.suffix.lower() in IMAGE_SUFFIXES else None
            return pixels is not None and _looks_like_fundus(_small(pixels, path))
    except InputError:
        return False


def _color_picture(path: Path) -> NDArray | None:
    if is_tiff(path):
        from napari_av.imaging import tiff

        return decode_image(path) if _is_photo_size(*tiff.color_size(path)) else None
    with open_header(path) as header:
        if header.mode in _GRAY_MODES or not _is_photo_size(*header.size):
            return None
        if header.format not in JPEG_FORMATS:
            return decode_image(path)
        header.draft("RGB", (_SIDE, _SIDE))
        return np.asarray(header.convert("RGB"))


def _is_photo_size(*sides: int) -> bool:
    return min(sides) >= _SHORTEST_SIDE and max(sides) <= _MOST_OBLONG * min(sides)


def _small(pixels: NDArray, path: Path) -> NDArray[np.float32]:
    step = max(1, min(pixels.shape[:2]) // (3 * _SIDE))
    sample = to_8_bits(pixels[::step, ::step, :3], path).astype(np.float32)
    return np.asarray(cv2.resize(sample, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), np.float32)


def _looks_like_fundus(small: NDArray[np.float32]) -> bool:
    """A warm, smoothly shaded middle, within a plain surround or filling the picture."""
    quarter = _SIDE // 4
    middle = small[quarter:-quarter, quarter:-quarter]
    red, green, blue = cv2.split(middle)
    is_warm = np.mean((red > blue + 2) & (red > 0.85 * green)) > _LEAST_WARM
    brightness = red + green
    detail = np.abs(brightness - cv2.blur(brightness, (5, 5)))
    is_shaded = (
        detail.mean() < _MOST_GRAIN * brightness.mean() and np.mean(detail < 0.01) < _MOST_FLAT
    )
    return bool(is_warm and is_shaded and (_has_plain_corners(small) or _is_all_retina(small)))


def _has_plain_corners(small: NDArray[np.float32]) -> bool:
    """Three of the four suffice, since cameras write into one."""
    corners = small[[1, 1, -2, -2], [1, -2, 1, -2]]
    color = np.median(corners, axis=0)
    alike = np.abs(corners - color).max(axis=1) < _NEUTRAL / 3
    return bool(alike.sum() >= 3 and np.ptp(color) < _NEUTRAL)


def _is_all_retina(small: NDArray[np.float32]) -> bool:
    return bool(np.mean(small[..., 0] > _CROP_WARMTH * small[..., 1]) > 0.9)
