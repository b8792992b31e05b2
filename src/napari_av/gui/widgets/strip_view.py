"""The selected vessel straightened, with its walls, over its width along its length."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QImage, QPainter
from qtpy.QtWidgets import QSizePolicy, QWidget

from napari_av.gui.bench import Bench
from napari_av.gui.grips import Grip, WallGrip, ends_of, grip_at
from napari_av.gui.marks import runs, width_text
from napari_av.gui.pens import DASHED, DOTTED, HAIRLINE, WALL_COLORS, image, pen, polygon
from napari_av.gui.strip import Strip
from napari_av.gui.widgets.parts import follow

_PICTURE_SHARE = 0.64  # of the height below the caption
_PLOT_RANGE = 0.2  # of the caliber, at least, to either side
_INSET = 4
_PERCENTILES, _BRIGHTEST = (0.5, 99.5), 200
_INVITATION = "Press W for the next counted vessel, or click any vessel, to see it straightened."
_ALIGN = Qt.AlignmentFlag


class StripView(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench, self.tools = bench, bench.tools
        self.strip: Strip | None = None
        self._image: QImage | None = None
        self._pressed: QPointF | None = None
        self.setMinimumHeight(130)
        self.setMaximumHeight(330)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setMouseTracking(True)
        self.setToolTip("The disc is to the left. Drag a wall, or an end of the measured stretch.")
        for signal in (bench.workspace.updated, bench.workspace.chosen, bench.look.changed):
            follow(self, signal, self._show_strip)
        follow(self, bench.tools.moved, self._show_grip)

    def _show_strip(self) -> None:
        case = self.bench.workspace.case
        self.strip = case.strip if case else None
        picture = self.strip.picture if self.strip else None
        is_green = self.bench.look.green
        self._image = None if picture is None else image(_brightened(picture, green=is_green))
        self.update()

    def _show_grip(self) -> None:
        if self.tools.sketch.grip:
            self.update()

    def boxes(self) -> tuple[QRectF, QRectF]:
        """Where the picture is, and the plot."""
        top = self.fontMetrics().height() + _INSET
        height = _PICTURE_SHARE * (self.height() - top)
        picture = QRectF(0, top, self.width(), height)
        return picture, QRectF(picture.bottomLeft(), QPointF(self.width(), self.height()))

    def point_of(self, strip: Strip, stations: Any, across: Any) -> NDArray[np.float64]:
        """The widget's (x, y) for places on the strip."""
        box = self.boxes()[0]
        x = strip.along[stations] / strip.along[-1] * box.width()
        y = box.center().y() + np.asarray(across) / strip.reach * box.height() / 2
        return np.stack(np.broadcast_arrays(x, y), axis=-1)

    def _place_of(self, strip: Strip, point: QPointF) -> tuple[int, float]:
        box = self.boxes()[0]
        station = np.argmin(np.abs(strip.along - point.x() / box.width() * strip.along[-1]))
        return int(station), (point.y() - box.center().y()) / (box.height() / 2) * strip.reach

    def _grip_at(self, point: QPointF) -> Grip | None:
        if not (strip := self.strip) or strip.picture is None:
            return None
        box = self.boxes()[0]
        zooms = box.width() / strip.along[-1], box.height() / (2 * strip.reach)
        return grip_at(strip, *self._place_of(strip, point), *zooms)

    def mousePressEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = QPointF(event.pos())
            self.tools.show_grip(self._grip_at(self._pressed))

    def mouseMoveEvent(self, event: Any) -> None:
        point = QPointF(event.pos())
        if self._pressed is not None and (grip := self.tools.sketch.grip):
            self.tools.show_grip(grip.moved(*self._place_of(grip.strip, point)))
        elif grip := self._grip_at(point):
            shapes = Qt.CursorShape
            self.setCursor(
                shapes.SizeVerCursor if isinstance(grip, WallGrip) else shapes.SizeHorCursor
            )
        else:
            self.unsetCursor()

    def mouseReleaseEvent(self, event: Any) -> None:
        grip, pressed, self._pressed = self.tools.sketch.grip, self._pressed, None
        self.tools.show_grip(None)
        self.update()
        if grip and pressed is not None and pressed != QPointF(event.pos()):
            self.bench.editor.release(grip)

    def paintEvent(self, _event: Any) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.rect(), QColor("#101014"))
            painter.setPen(pen("white"))
            if (strip := self.strip) is None:
                painter.setPen(pen("#b0b0b0"))
                flags = _ALIGN.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
                painter.drawText(self.rect().adjusted(20, 0, -20, 0), flags, _INVITATION)
                return
            painter.drawText(self.rect().adjusted(_INSET, 2, 0, 0), _ALIGN.AlignTop, strip.caption)
            picture, plot = self.boxes()
            self._draw_widths(painter, strip, plot)
            if self._image is not None:
                painter.drawImage(picture, self._image)
            if self.bench.look.lines:
                self._draw_walls(painter, strip)

    def _draw_walls(self, painter: QPainter, strip: Strip) -> None:
        grip, color = self.tools.sketch.grip, WALL_COLORS[strip.label]
        known = np.isfinite(strip.left + strip.right)
        for chosen, style in ((strip.measured, None), (~strip.measured, DOTTED)):
            painter.setPen(pen(color, style=style) if style else pen(color, HAIRLINE))
            for run in runs(known & chosen):
                for side in (-1, 1):
                    wall = self.point_of(strip, run, strip.offsets(side)[run])
                    painter.drawPolyline(polygon(wall))
        painter.setPen(pen("white"))
        if isinstance(grip, WallGrip) and grip.strip is strip:
            for run in runs(grip.moves):
                wall = self.point_of(strip, run, strip.offsets(grip.side)[run] + grip.shift)
                painter.drawPolyline(polygon(wall))
        for end in ends_of(strip, grip):
            tips = self.point_of(strip, end, (-strip.reach, strip.reach))
            painter.drawPolyline(polygon(tips))
            for x, y in np.add(tips, [(0, _INSET), (0, -_INSET)]).tolist():
                painter.fillRect(QRectF(x - 2, y - _INSET, 4, 2 * _INSET), QColor("white"))

    def _draw_widths(self, painter: QPainter, strip: Strip, box: QRectF) -> None:
        widths, result = strip.left + strip.right, self.bench.workspace.result
        known = np.isfinite(widths)
        if not (result and known.any()):
            return
        usual = strip.caliber or float(np.median(widths[known]))
        low = min((1 - _PLOT_RANGE) * usual, widths[known].min())
        high = max((1 + _PLOT_RANGE) * usual, widths[known].max())
        rows = box.bottom() - 2, box.top() + 2
        x = self.point_of(strip, slice(None), 0)[:, 0]
        points = np.column_stack([x, np.interp(widths, (low, high), rows)])
        if strip.caliber:
            level = float(np.interp(strip.caliber, (low, high), rows))
            painter.setPen(pen("white", opacity=0.5, style=DASHED))
            painter.drawLine(QPointF(box.left(), level), QPointF(box.right(), level))
        for chosen, style in ((strip.measured, None), (~strip.measured, DOTTED)):
            painter.setPen(pen(WALL_COLORS[strip.label], style=style))
            for run in runs(known & chosen):
                painter.drawPolyline(polygon(points[run]))
        painter.setPen(pen("#b0b0b0"))
        room = box.adjusted(_INSET, 0, 0, 0)
        painter.drawText(room, _ALIGN.AlignTop, width_text(result, high))
        painter.drawText(room, _ALIGN.AlignBottom, width_text(result, low))


def _brightened(picture: NDArray[np.uint8], *, green: bool) -> NDArray[np.uint8]:
    """Linearly, so that a vessel in a dark part of the photo is as easy to judge as any."""
    if green:
        limits = np.percentile(picture[..., 1], _PERCENTILES)
        return np.interp(picture[..., 1], limits, (0, _BRIGHTEST)).astype(np.uint8)
    gain = _BRIGHTEST / max(np.percentile(picture, _PERCENTILES[1]), 1)
    return np.minimum(picture * max(gain, 1.0), 255).astype(np.uint8)
