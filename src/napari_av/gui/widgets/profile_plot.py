"""A section's brightness across its width. Drawn by hand, since matplotlib takes 50 ms a frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QPointF, Qt
from qtpy.QtGui import QPainter
from qtpy.QtWidgets import QWidget

from napari_av.gui.pens import DASHED, pen, polygon

Profile = tuple[NDArray, NDArray, tuple[float, float]]
"""Distances across the vessel, the colors there, and the distances of its two walls."""

_COLORS = ("#ff6060", "#50d050", "#60a0ff")


class ProfilePlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.profile: Profile | None = None
        self.setFixedHeight(130)
        self.setToolTip(
            "Red, green and blue across the vessel, relative to the retina beside it."
            " The dashed lines are its walls."
        )
        self.hide()

    def show_profile(self, profile: Profile | None) -> None:
        self.profile = profile
        self.setVisible(profile is not None)
        self.update()

    def paintEvent(self, _event: Any) -> None:
        if self.profile is None:
            return
        distances, colors, walls = self.profile
        percent = 100 * colors / np.maximum(colors[[0, -1]].mean(axis=0), 1)
        low, high = percent.min() - 1, percent.max() + 1
        painter, line = QPainter(self), self.fontMetrics().height()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        left, bottom = 3 * line, self.height() - line
        sides = self.rect().adjusted(0, 0, 0, -line), self.rect().adjusted(left, 0, 0, 0)
        align = Qt.AlignmentFlag
        painter.drawText(sides[0], align.AlignTop, f"{high:.0f}%")
        painter.drawText(sides[0], align.AlignBottom, f"{low:.0f}%")
        painter.drawText(sides[1], align.AlignBottom, f"{distances[0]:.0f} px")
        painter.drawText(sides[1], align.AlignBottom | align.AlignRight, f"{distances[-1]:.0f} px")
        x = np.linspace(left, self.width() - 2, len(distances))
        for wall in filter(np.isfinite, walls):
            at = float(np.interp(wall, distances, x))
            painter.setPen(pen(self.palette().text().color().name(), style=DASHED))
            painter.drawLine(QPointF(at, 0), QPointF(at, bottom))
        for color, values in zip(_COLORS, percent.T, strict=True):
            y = np.interp(values, (low, high), (bottom, 2))
            painter.setPen(pen(color, 2))
            painter.drawPolyline(polygon(np.column_stack([x, y])))
        painter.end()
