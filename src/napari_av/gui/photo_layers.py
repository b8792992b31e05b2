"""Photos from layers that any reader, or the user's own code, has made."""

from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Image, Layer

from napari_av.base.errors import InputError
from napari_av.gui.link import PHOTO, link_in
from napari_av.imaging.images import is_tiff, needs_conversion
from napari_av.imaging.jpeg import CorruptJpeg
from napari_av.imaging.photos import Photo, read_photo

_DECODER_NOISE = 1  # levels by which two JPEG decoders differ, on average
_SQUARE = 0.01  # by which a pixel's sides may differ


def is_photo(layer: Layer) -> bool:
    is_rgb = isinstance(layer, Image) and layer.rgb and layer.ndim == 2
    return bool(is_rgb) and link_in(layer.metadata)[1] in (None, PHOTO)


def full_size(layer: Layer) -> Any:
    return layer.data[0] if layer.multiscale else layer.data


def microns_per_pixel(layer: Layer) -> float | None:
    """The size of the layer's pixels, if it is scaled in a unit of length and they are square."""
    if not all(unit.is_compatible_with("micrometer") for unit in layer.units[-2:]):
        return None
    steps = zip(np.abs(layer.scale[-2:]), layer.units[-2:], strict=True)
    height, width = (float((step * unit).m_as("micrometer")) for step, unit in steps)
    return width if np.isclose(height, width, rtol=_SQUARE) else None


def _file_of(layer: Layer) -> Path | None:
    path = layer.source.path
    return Path(path) if path and Path(path).is_file() else None


def set_upright(layer: Layer) -> None:
    """Read a file again if napari's own reader shows it turned, in CMYK, or as its preview."""
    path = _file_of(layer)
    if not path or layer.source.reader_plugin != "napari" or layer.multiscale:
        return
    untouched = layer.metadata.setdefault("napari-av upright", id(layer.data)) == id(layer.data)
    try:
        if untouched and needs_conversion(path, layer.data.shape):
            layer.data = read_photo(path).pixels
        elif untouched and is_tiff(path):
            pixels = read_photo(path).pixels
            if pixels.shape[:2] != layer.data.shape[:2]:
                layer.data = pixels
    except InputError:
        pass  # a format that only napari reads


def photo_of(layer: Layer) -> Photo:
    """The layer's pixels, with their file's path, scale and eye if they still are that file's."""
    shown, path = read_photo(full_size(layer)), _file_of(layer)
    try:
        stored = read_photo(path) if path else shown
    except CorruptJpeg:
        raise  # napari shows what it can of such a file
    except InputError:
        return shown
    if stored.source.shape != shown.source.shape:
        return shown
    difference = np.abs(stored.pixels[::7].astype(np.int16) - shown.pixels[::7])
    return stored if difference.mean() < _DECODER_NOISE and difference.max() < 16 else shown
