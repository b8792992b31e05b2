"""Painting vessels' names and lines of text on the canvas, at one size whatever the zoom."""

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter

from napari_av.base.classes import PALETTES
from napari_av.gui.marks import Tag
from napari_av.gui.pens import pen
from napari_av.gui.viewport import transformed

_PADDING = 4
_GAPS = (20, 40, 60, 85)  # between a vessel's end and its tag
_TURNS = (0, 0.6, -0.6)  # radians from straight outward
_PLATE = QColor(0, 0, 0, 170)


def draw_tags(
    painter: QPainter,
    canvas: QRectF,
    tags: list[Tag],
    to_canvas: NDArray,
    palette: str,
    selected: int | None,
) -> list[QRectF]:
    """Returns the box of each."""
    painter.save()
    font = painter.font()
    font.setBold(True)
    painter.setFont(font)
    metrics = painter.fontMetrics()
    boxes: list[QRectF] = []
    painter.setPen(pen("white", opacity=0.5))
    for tag in tags:
        end = transformed(to_canvas, tag.end)
        size = np.array([metrics.horizontalAdvance(tag.text) + 2 * _PADDING, metrics.height()])
        boxes.append(_free_box(canvas, size, end, to_canvas[:2, :2] @ tag.outward, boxes))
        painter.drawLine(QPointF(*end), boxes[-1].center())
    for tag, box in zip(tags, boxes, strict=True):
        color = QColor.fromRgbF(*PALETTES[palette][tag.label])
        painter.setPen(pen("white", 2.0) if tag.vessel == selected else pen(color.name()))
        painter.setBrush(color.darker(190))
        painter.drawRoundedRect(box, _PADDING, _PADDING)
        painter.setPen(pen("white"))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, tag.text)
    painter.restore()
    return boxes


def _free_box(
    canvas: QRectF, size: NDArray, end: NDArray, outward: NDArray, taken: list[QRectF]
) -> QRectF:
    """The nearest place beyond the vessel's end that no other tag has."""
    is_in_view = canvas.contains(QPointF(*end))
    for gap in _GAPS:
        for turn in _TURNS:
            angle = np.arctan2(outward[1], outward[0]) + turn
            corner = end + (gap + size / 2) * (np.cos(angle), np.sin(angle)) - size / 2
            if is_in_view:
                corner = np.clip(corner, 0, (canvas.width(), canvas.height()) - size)
            box = QRectF(*corner.tolist(), *size.tolist())
            if not any(map(box.intersects, taken)):
                return box
    return box


def draw_banner(painter: QPainter, canvas: QRectF, text: str, edge: Qt.AlignmentFlag) -> None:
    """A line of text at the canvas's top or bottom."""
    if text:
        inset = 2 * _PADDING
        room = canvas.adjusted(inset, inset, -inset, -inset)
        flags = (edge | Qt.AlignmentFlag.AlignHCenter).value | Qt.TextFlag.TextWordWrap.value
        box = painter.boundingRect(room, flags, text)
        painter.fillRect(box.adjusted(-_PADDING, -_PADDING, _PADDING, _PADDING), _PLATE)
        painter.setPen(pen("white"))
        painter.drawText(room, flags, text)
