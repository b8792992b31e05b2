"""Artery/vein maps and vessel masks, as the public sets and users save them."""

import io
import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from napari_av.base.classes import ARTERY, BACKGROUND, UNCERTAIN, VEIN
from napari_av.base.errors import InputError, reading
from napari_av.imaging.images import JPEG_FORMATS, decode_image, is_tiff, open_header
from napari_av.imaging.pixels import check_size

_UNKNOWN = 255
# By bright channels: red counts 1, green 2 and blue 4. Magenta is red drawn over blue.
_BY_COLOR = np.array(
    [BACKGROUND, ARTERY, UNCERTAIN, _UNKNOWN, VEIN, UNCERTAIN, _UNKNOWN, UNCERTAIN], np.uint8
)
_LEAST_TREE = 0.1  # of all vessels
_MOSTLY = 0.8  # a network's channels disagree along the walls
_COLORS = "red arteries, blue veins and green or white crossings on black, or the values 0 to 3"


def read_labels(labels: Any, shape: tuple[int, ...] | None = None) -> NDArray[np.uint8]:
    """Read a file or an array as 0 background, 1 artery, 2 vein and 3 crossing or uncertain."""
    pixels, name, lossy = _load(labels, "label map", shape)
    if pixels.ndim == 2:
        if not np.isin(pixels, range(4)).all():
            raise InputError(
                f"{name} has gray values up to {pixels.max()}, but a label map has {_COLORS}."
            )
        return pixels.astype(np.uint8)
    red, green, blue = _bright_channels(pixels, lossy)
    by_channel = _one_structure_a_channel(red, green, blue)
    if by_channel is not None:
        return by_channel
    classes = _BY_COLOR[red.view(np.uint8) + 2 * green.view(np.uint8) + 4 * blue.view(np.uint8)]
    unknown, vessel = classes == _UNKNOWN, np.count_nonzero(classes)
    # Blends on the edges of compressed or smoothed strokes are tolerated.
    if np.count_nonzero(unknown) > (0.1 if lossy else 0.01) * vessel:
        color = tuple(np.median(pixels[unknown], axis=0).astype(int).tolist())
        raise InputError(f"{name} has the unknown color {color}, but a label map has {_COLORS}.")
    if vessel > 0.5 * classes.size or (not vessel and pixels.any()):
        raise InputError(f"{name} has unknown colors: a label map has {_COLORS}.")
    classes[unknown] = UNCERTAIN
    return classes


def _bright_channels(pixels: NDArray[np.uint8], lossy: bool) -> list[NDArray[np.bool_]]:
    red, green, blue = cv2.split(pixels)
    if not lossy:
        return [plane > 127 for plane in (red, green, blue)]
    # JPEG keeps the brightness of a thin line but smears its color, so hue decides.
    brightest = cv2.max(cv2.max(red, green), blue)
    return [(plane > 0.75 * brightest) & (brightest > 127) for plane in (red, green, blue)]


def _one_structure_a_channel(*channels: NDArray[np.bool_]) -> NDArray[np.uint8] | None:
    """Arteries and veins in two channels, in that order, with all vessels in the third."""
    for index, vessels in enumerate(channels):
        artery, vein = channels[:index] + channels[index + 1 :]
        count = np.count_nonzero(vessels)
        if not 0 < count < 0.5 * vessels.size:
            continue
        if _is_tree_of(artery & ~vein, vessels) and _is_tree_of(vein & ~artery, vessels):
            return _two_trees(artery, vein, vessels)
    # With no blue at all, yellow can only be where a red tree crosses a green one.
    red, green, blue = channels
    both = red | green
    crosses = not blue.any() and (red & green).any()
    if crosses and _is_tree_of(red & ~green, both) and _is_tree_of(green & ~red, both):
        return _two_trees(red, green, both)
    return None


def _is_tree_of(tree: NDArray[np.bool_], vessels: NDArray[np.bool_]) -> bool:
    within = np.count_nonzero(tree & vessels)
    is_large = within > _LEAST_TREE * np.count_nonzero(vessels)
    return bool(is_large and within > _MOSTLY * np.count_nonzero(tree))


def _two_trees(
    artery: NDArray[np.bool_], vein: NDArray[np.bool_], vessels: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    labels = np.zeros(vessels.shape, np.uint8)
    labels[vessels | artery | vein] = UNCERTAIN
    labels[artery & ~vein] = ARTERY
    labels[vein & ~artery] = VEIN
    return labels


def is_centerline_only(labels: NDArray[np.uint8]) -> bool:
    """Whether next to no labeled pixel is inside a stroke of two by two pixels."""
    labeled = (labels > 0).view(np.uint8)
    thick = cv2.erode(labeled, np.ones((2, 2), np.uint8))
    return bool(np.count_nonzero(thick) < 0.05 * np.count_nonzero(labeled))


def read_mask(mask: Any, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Read a file or an array of vessels on black."""
    pixels, name, _ = _load(mask, "vessel mask", shape)
    if pixels.ndim == 3:
        pixels = cv2.max(cv2.max(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    # A few values are classes. Many are probabilities, soft edges or compression noise.
    classes = len(np.unique(pixels[pixels > 0][::5])) < 16 and pixels.dtype.kind != "f"
    instances = (
        not isinstance(mask, str | Path) and pixels.dtype.kind in "iu" and pixels.max() != 255
    )
    vessels = pixels > (0 if classes or instances else pixels.max() / 2)
    if np.count_nonzero(vessels) > 0.5 * vessels.size:
        raise InputError(
            f"{name} marks over half of the photo, but a mask has white vessels on black."
        )
    return np.ascontiguousarray(vessels)


def _decode(path: Path, what: str) -> tuple[NDArray, bool]:
    with reading(path, f"a {what}"):
        if is_tiff(path) and not _has_palette(path):
            return decode_image(path), False
        with open_header(path) as image:
            if _is_indexed(image):
                return np.asarray(image), False
            clear = image.has_transparency_data
            pixels = np.asarray(image.convert("RGBA")) if clear else decode_image(path)
            return pixels, image.format in (*JPEG_FORMATS, "WEBP")


def _has_palette(tiff: Path) -> bool:
    import tifffile  # slow to import

    with tifffile.TiffFile(tiff) as file:
        return bool(file.pages.first.photometric == tifffile.PHOTOMETRIC.PALETTE)


def _is_indexed(image: Image.Image) -> bool:
    """Whether it holds the values 0 to 3 under a palette that is only for show."""
    used = np.flatnonzero(image.histogram()) if image.mode == "P" else None
    if used is None or used.max() > 3:
        return False
    colors = np.reshape(image.getpalette() or (), (-1, 3))[used]
    red, green, blue = colors.T
    ours = (red > 2.5 * np.maximum(green, blue)).any() and (
        blue > 2.5 * np.maximum(red, green)
    ).any()
    return not (ours or np.isin(colors, (0, 255)).all())


def _load(source: Any, what: str, shape: tuple[int, ...] | None) -> tuple[NDArray, str, bool]:
    """Gray values or 8-bit RGB, a name for messages, and whether compression has blurred it."""
    name, lossy = f"The {what}", False
    if isinstance(source, str | Path):
        name = str(source)
        pixels, lossy = _decode(Path(source), what)
    else:
        if len(np.shape(source)) < 2 or np.shape(source)[2:] not in ((), (3,), (4,)):
            raise InputError(f"{name} has shape {np.shape(source)}, which is not that of an image.")
        check_size(name, *np.shape(source)[:2])
        pixels = np.asarray(source)
    if shape and pixels.shape[:2] != shape[:2]:
        sizes = [f"{width} x {height}" for height, width in (pixels.shape[:2], shape[:2])]
        raise InputError(f"{name} is {sizes[0]} pixels, but the photo is {sizes[1]}.")
    if pixels.ndim == 2:
        return pixels, name, lossy
    if pixels.shape[2] == 2:  # a TIFF of gray and opacity
        pixels = pixels[..., [0, 0, 0, 1]]
    if pixels.shape[2] == 4:
        opaque = pixels[..., 3:] > pixels[..., 3].max() / 2
        pixels = pixels[..., :3] * opaque
        if not (pixels.any() or opaque.all()):  # drawn in black on nothing
            return 255 * opaque[..., 0].astype(np.uint8), name, lossy
    if (pixels[..., 0] == pixels[..., 1]).all() and (pixels[..., 0] == pixels[..., 2]).all():
        return pixels[..., 0], name, lossy
    if pixels.dtype != np.uint8:
        pixels = (pixels * (255 / pixels.max())).astype(np.uint8)
    return np.ascontiguousarray(pixels), name, lossy


def encode_labels(labels: NDArray[np.uint8]) -> bytes:
    """A palette PNG with arteries pure red, veins pure blue, and the rest black."""
    image = Image.fromarray(labels)
    image.putpalette([0, 0, 0, 255, 0, 0, 0, 0, 255, 0, 0, 0])
    buffer = io.BytesIO()
    # Labels are long runs: coded as such, they are a fifth smaller and no slower.
    image.save(buffer, "PNG", compress_type=zlib.Z_RLE)
    return buffer.getvalue()
