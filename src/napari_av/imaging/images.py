"""Decoding image files, for photos and label maps alike."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.TiffImagePlugin import PLANAR_CONFIGURATION

from napari_av.base.errors import InputError, reading

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp"),
    *(".ppm", ".pgm", ".webp", ".jp2", ".j2k", ".gif"),
)
MAX_PIXELS = 100_000_000

# Our own limit stands in for Pillow's warning, which begins a little below it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def is_hidden(name: str) -> bool:
    """Hidden files and folders, and those that systems and file servers leave behind."""
    return name.startswith(
        (".", "$RECYCLE", "lost+found", "@eaDir", "__MACOSX", "System Volume Information")
    )


def located(path: Path) -> Path:
    """The absolute path, under the file's own name even if it is a link."""
    return path.parent.resolve() / path.name


def check_size(name: object, height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels.")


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
            check_size(path, MAX_PIXELS, 2)
            raise
        try:
            check_size(path, *image.size)
            if _is_stack(image):
                raise InputError(f"{path} is a stack of images, not a single one.")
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


def decode_rgb(path: Path) -> NDArray:
    """The upright picture, as RGB at its own bit depth."""
    with open_header(path) as header, reading(path, "an image"):
        if (
            getattr(header, "tag_v2", {}).get(PLANAR_CONFIGURATION) == 2
            and header.mode[:3] == "RGB"
        ):
            import tifffile  # OpenCV scrambles deep planar TIFFs, without an error

            return np.moveaxis(tifffile.imread(path, key=0), 0, -1)[..., :3]
        pixels = cv2.imdecode(
            np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH
        )
    if pixels is None:
        raise InputError(f"{path} is truncated or damaged.")
    return pixels
