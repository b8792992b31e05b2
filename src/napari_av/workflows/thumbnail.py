"""The small overlay that the report shows."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import PALETTES
from napari_av.imaging.frame import Frame
from napari_av.result import Result

_DIAMETER = 400
_RIM = 0.005  # cameras write the patient's name outside the field


def encode_thumbnail(result: Result, photo: NDArray[np.uint8] | None) -> bytes:
    frame = Frame(result.field, _DIAMETER)
    picture = np.zeros((*frame.size[::-1], 3))
    if photo is not None:
        picture = 0.5 * frame.shrink(photo) * frame.inside(margin=_RIM)[..., None]
    for label, color in PALETTES["standard"].items():
        share = (
            frame.shrink((result.labels == label).view(np.uint8) * np.uint8(255))[..., None] / 255
        )
        picture += np.minimum(1.5 * share, 1) * (255 * np.array(color) - picture)
    return cv2.imencode(
        ".jpg", picture.astype(np.uint8)[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 85)
    )[1].tobytes()
