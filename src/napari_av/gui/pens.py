"""Colors and small helpers for all that is drawn by hand."""

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QPointF, Qt
from qtpy.QtGui import QColor, QImage, QPen, QPolygonF

from napari_av.base.classes import ARTERY, VEIN

WALL_COLORS = {ARTERY: "#fff200", VEIN: "#40f0ff"}
"""Red and blue hairlines do not show on a fundus."""

HAIRLINE = 1.4  # screen pixels; a thinner one fades on a bright fundus
DASHED, DOTTED = Qt.PenStyle.DashLine, Qt.PenStyle.DotLine


def pen(
    color: str, width: float = 1.0, opacity: float = 1.0, style: Qt.PenStyle | None = None
) -> QPen:
    """Its width is in screen pixels, whatever the zoom."""
    shade = QColor(color)
    shade.setAlphaF(opacity)
    made = QPen(shade, width, style or Qt.PenStyle.SolidLine)
    made.setCosmetic(True)
    return made


def polygon(points: NDArray) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def image(pixels: NDArray[np.uint8]) -> QImage:
    """From gray or RGB pixels, which it copies."""
    pixels = np.ascontiguousarray(pixels)
    kind = QImage.Format.Format_RGB888 if pixels.ndim == 3 else QImage.Format.Format_Grayscale8
    height, width = pixels.shape[:2]
    return QImage(pixels.data, width, height, pixels.strides[0], kind).copy()
