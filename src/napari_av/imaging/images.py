"""Decoding image files, for photos and label maps alike."""

import struct
import warnings
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from napari_av.base.errors import InputError, reading
from napari_av.imaging.jpeg import decode_regular_jpeg
from napari_av.imaging.pixels import check_size, is_a_stack, too_large, upright

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".jpe", ".png", ".tif", ".tiff", ".bmp"),
    *(".ppm", ".pgm", ".webp", ".jp2", ".j2k", ".gif"),
)
JPEG_FORMATS = ("JPEG", "MPO")  # Pillow's name for a JPEG with a preview
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

# Our own limit stands in for Pillow's warning, which begins a little below it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# Our own messages stand in for OpenCV's too. Version 4 has this switch at its root.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)


def is_hidden(name: str) -> bool:
    """Hidden files and folders, and those that systems and file servers leave behind."""
    return name.startswith(
        (".", "$RECYCLE", "lost+found", "@eaDir", "__MACOSX", "System Volume Information")
    )


def located(path: Path) -> Path:
    """The absolute path, under the file's own name even if it is a link."""
    return path.parent.resolve() / path.name


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _TIFF_SIGNATURES


def open_header(path: Path) -> Image.Image:
    """Open an image without decoding it, refusing empty files, stacks and oversized pictures."""
    with reading(path, "an image"):
        if path.stat().st_size == 0:
            raise InputError(f"{path} is empty.")
        try:
            image = Image.open(path)
        except UnidentifiedImageError:
            raise InputError(f"{path} is damaged, or is not an image in a known format.") from None
        except Image.DecompressionBombError:
            raise too_large(path) from None
        try:
            check_size(path, *image.size)
            if _is_stack(image):
                raise is_a_stack(path)
        except BaseException:
            image.close()
            raise
        return image


def _is_stack(image: Image.Image) -> bool:
    """Cameras add smaller previews to JPEG and TIFF files, and those are no stack."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    size = image.size
    image.seek(1)
    same = image.size == size
    image.seek(0)
    return same


def needs_conversion(path: Path, shape: tuple[int, ...]) -> bool:
    """Whether pixels of this shape, read from the file as they are stored, are not upright RGB."""
    with open_header(path) as header:
        turned = header.getexif().get(ExifTags.Base.Orientation, 1) != 1
        return header.size == shape[1::-1] and (turned or header.mode == "CMYK")


def decode_image(path: Path) -> NDArray:
    """The upright picture at its own depth. It is RGB, but a TIFF keeps its own channels."""
    with reading(path, "an image"):
        if is_tiff(path):
            from napari_av.imaging.tiff import decode_tiff  # its library is slow to import

            return decode_tiff(path)
        with open_header(path) as header:
            return _decode(path, header)


def _decode(path: Path, header: Image.Image) -> NDArray:
    content = path.read_bytes()
    if header.format in JPEG_FORMATS:
        regular = decode_regular_jpeg(content, path, progressive="progressive" in header.info)
        # The two libraries agree on RGB to the last bit, but turn CMYK into different colors.
        if regular is not None and header.mode == "RGB":
            return upright(regular, _exif_orientation(header))
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise InputError(f"{path} is truncated or damaged.")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels)


def _exif_orientation(header: Image.Image) -> object:
    """From EXIF alone, as viewers take it. Pillow's `getexif` would also take a stale XMP tag."""
    exif = Image.Exif()
    try:
        exif.load(header.info.get("exif", b""))
        return exif.get(ExifTags.Base.Orientation)
    except (SyntaxError, struct.error):  # broken tags do not spoil the picture
        return None
