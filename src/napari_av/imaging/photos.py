"""Photos from files and arrays, all brought to upright 8-bit RGB."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError, reading
from napari_av.imaging.images import IMAGE_SUFFIXES, decode_image, located
from napari_av.imaging.pixels import check_size, to_8_bits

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
    """A picture's identity. Users' corrections are tied to it, so decoding must stay bit-exact."""
    digest = hashlib.sha256(str(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels[::3]).data)
    return digest.hexdigest()[:24]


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
    return _photo(decode_image(path), path, path=located(path))


def _read_dicom(path: Path) -> Photo:
    from napari_av.imaging.dicom import read_dicom  # its library is slow to import

    picture = read_dicom(path)
    photo = _photo(picture.pixels, path, path=located(path))
    source = replace(
        photo.source, microns_per_pixel=picture.microns_per_pixel, eye=_EYES.get(picture.laterality)
    )
    if picture.white is None:
        return Photo(photo.pixels, source)
    # The fingerprint stays that of the bare pixels, whatever the header calls white.
    return Photo(to_8_bits(picture.pixels[..., :3], path, picture.white), source)


def _photo(array: Any, name: object, path: Path | None = None) -> Photo:
    shape = np.shape(array)
    if len(shape) == 2 or shape[2:] in ((1,), (2,)):
        raise InputError(f"{name} is grayscale, and arteries and veins need color.")
    if len(shape) != 3 or shape[2] not in (3, 4) or 0 in shape:
        raise InputError(
            f"{name} has shape {shape}: a stack, or not in the order of rows, columns and RGB."
        )
    check_size(name, *shape[:2])
    pixels = to_8_bits(np.asarray(array)[..., :3], name)
    return Photo(pixels, Source((shape[0], shape[1]), fingerprint(pixels), path))
