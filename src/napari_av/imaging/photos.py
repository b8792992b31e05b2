"""Photos from files and arrays, all brought to upright 8-bit RGB."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError, reading
from napari_av.imaging.images import IMAGE_SUFFIXES, check_size, decode_rgb, located

DICOM_SUFFIXES = (".dcm", ".dicom")
PHOTO_SUFFIXES = IMAGE_SUFFIXES + DICOM_SUFFIXES
Eye = Literal["left", "right"]
_EYES: dict[str, Eye] = {"L": "left", "R": "right"}


@dataclass(frozen=True)
class Source:
    """All that a result keeps of its photo."""

    shape: tuple[int, int]
    fingerprint: str
    path: Path | None = None
    microns_per_pixel: float | None = None
    eye: Eye | None = None


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: NDArray[np.uint8]
    source: Source


def fingerprint(pixels: NDArray) -> str:
    sample = np.ascontiguousarray(pixels[::3])
    return hashlib.sha256(str(pixels.shape).encode() + sample.data).hexdigest()[:24]


def is_dicom(path: Path) -> bool:
    """By content, since cameras often export DICOM without a suffix."""
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def read_photo(photo: Any) -> Photo:
    """Read a file, or take a NumPy or dask array of (row, column, color)."""
    if isinstance(photo, Photo):
        return photo
    if not isinstance(photo, str | Path):
        return _photo(photo, "The array")
    path = Path(photo)
    with reading(path, "a photo"):
        if is_dicom(path):
            return _read_dicom(path)
    return _photo(decode_rgb(path), path, path=located(path))


def _read_dicom(path: Path) -> Photo:
    import pydicom

    header = pydicom.dcmread(path, stop_before_pixels=True)
    if "Rows" not in header:
        raise InputError(f"{path} is a DICOM file without a picture, or a truncated one.")
    check_size(path, header.Rows, header.Columns)
    if int(header.get("NumberOfFrames") or 1) > 1:
        raise InputError(f"{path} is a stack of images, not a single one.")
    down, across = (1000 * float(mm) for mm in header.get("PixelSpacing") or (0, 0))
    # Pixels that are not square have no one scale.
    microns = across if across > 0 and abs(down / across - 1) < 0.01 else None
    eye = _EYES.get(header.get("ImageLaterality") or header.get("Laterality") or "")
    pixels = pydicom.pixels.pixel_array(path)
    return _photo(pixels, path, path=located(path), microns_per_pixel=microns, eye=eye)


def _photo(array: Any, name: object, **details: Any) -> Photo:
    shape = np.shape(array)
    if len(shape) == 2 or shape[2:] == (1,):
        raise InputError(f"{name} is grayscale, and arteries and veins need color.")
    if len(shape) != 3 or shape[2] not in (3, 4) or 0 in shape:
        raise InputError(
            f"{name} has shape {shape}: a stack, or not in the order of rows, columns and RGB."
        )
    check_size(name, *shape[:2])
    pixels = _to_8_bits(np.asarray(array)[..., :3], name)
    return Photo(pixels, Source((shape[0], shape[1]), fingerprint(pixels), **details))


def _to_8_bits(pixels: NDArray, name: object) -> NDArray[np.uint8]:
    """White is 1 for fractions, and otherwise the first of 8, 10, 12, 14 or 16 bits that fits."""
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    if pixels.dtype.kind not in "uif":
        raise InputError(f"{name} holds {pixels.dtype} values, not brightnesses.")
    is_float = pixels.dtype.kind == "f"
    if pixels.dtype != np.uint16:
        pixels = np.maximum(np.nan_to_num(pixels.astype(np.float32), copy=False), 0)
    top = pixels.max()
    slack = 1.3 if is_float else 1  # resampling overshoots
    whites = [white for white in (1, 255, 1023, 4095, 16383, 65535) if top <= white * slack]
    if not whites:
        raise InputError(f"{name} has values up to {top:g}, beyond 16 bits.")
    return np.asarray(
        cv2.convertScaleAbs(np.ascontiguousarray(pixels), alpha=255 / whites[0]), np.uint8
    )
