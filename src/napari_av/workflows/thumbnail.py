"""The report's small picture of a result, in which a wrong disc or vessel shows at a glance."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.imaging.frame import Frame
from napari_av.measure.zones import ZONES
from napari_av.result import Result
from napari_av.workflows.overlay import COLORS, DISC_COLOR, ZONE_COLOR, overlay

_DIAMETER = 400
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 80),
    # Halved color would smear the thin red and blue lines.
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)
_SHIFT = 4  # bits of a pixel's fraction in OpenCV's coordinates
_CIRCLE = np.linspace(0, 2 * np.pi, 90)


def encode_thumbnail(result: Result, photo: NDArray[np.uint8] | None) -> bytes:
    frame = Frame(result.field, _DIAMETER)
    picture = overlay(result, photo, frame, brightness=0.4, opacity=0.6)
    if disc := result.landmarks.disc:
        outline = disc.diameter / 2 * np.column_stack([np.cos(_CIRCLE), np.sin(_CIRCLE)])
        center = np.array([disc.x, disc.y])
        _draw(picture, frame.from_photo(center + outline), DISC_COLOR, 2)
        for radii in ZONES["b"]:
            _draw(picture, frame.from_photo(center + radii * outline), ZONE_COLOR, 1)
    for counted in result.counted:
        stretch = frame.from_photo(result.vasculature.points[counted.stations])
        _draw(picture, stretch, ZONE_COLOR, 5)
        _draw(picture, stretch, COLORS[counted.label], 3)
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()


def _draw(picture: NDArray[np.uint8], line: NDArray, color: tuple[float, ...], width: int) -> None:
    corners = np.round(line * 2**_SHIFT).astype(np.int32)
    levels = [255 * share for share in color]
    cv2.polylines(picture, [corners], False, levels, width, cv2.LINE_AA, _SHIFT)
