"""Photos from layers that any reader, or the user's own code, has made."""

from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Image, Layer

from napari_av.base.errors import InputError
from napari_av.gui.link import PHOTO, link_in
from napari_av.imaging.images import needs_conversion
from napari_av.imaging.photos import Photo, read_photo

_DECODER_NOISE = 1  # levels by which two JPEG decoders differ, on average


def is_photo(layer: Layer) -> bool:
    is_rgb = isinstance(layer, Image) and layer.rgb and layer.ndim == 2
    return bool(is_rgb) and link_in(layer.metadata)[1] in (None, PHOTO)


def full_size(layer: Layer) -> Any:
    return layer.data[0] if layer.multiscale else layer.data


def _file_of(layer: Layer) -> Path | None:
    path = layer.source.path
    return Path(path) if path and Path(path).is_file() else None


def set_upright(layer: Layer) -> None:
    """Read a turned or CMYK file again, since napari's own reader shows it as it is stored."""
    path = _file_of(layer)
    try:
        if path and layer.source.reader_plugin == "napari" and not layer.multiscale:
            first = layer.metadata.setdefault("napari-av upright", id(layer.data)) == id(layer.data)
            if first and needs_conversion(path, layer.data.shape):
                layer.data = read_photo(path).pixels
    except InputError:
        pass  # a format that only napari reads


def photo_of(layer: Layer) -> Photo:
    """The layer's pixels, with their file's path, scale and eye if they still are that file's."""
    shown, path = read_photo(full_size(layer)), _file_of(layer)
    try:
        stored = read_photo(path) if path else shown
    except InputError:
        return shown
    if stored.source.shape != shown.source.shape:
        return shown
    difference = np.abs(stored.pixels[::7].astype(np.int16) - shown.pixels[::7])
    return stored if difference.mean() < _DECODER_NOISE and difference.max() < 16 else shown
