"""The measuring view's lines, on a clear sheet over the canvas.

napari's layers draw lines with a width on the photo, which hide the walls once one zooms in.
"""

from typing import Any

import numpy as np
from napari.layers import Layer
from numpy.typing import NDArray
from qtpy.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform
from qtpy.QtWidgets import QWidget

from napari_av.gui import viewport
from napari_av.gui.case import Case
from napari_av.gui.grips import WallGrip, ends_of
from napari_av.gui.marks import Line, Marks, Tag, runs
from napari_av.gui.pens import DASHED, DOTTED, HAIRLINE, WALL_COLORS, pen, polygon
from napari_av.gui.selection import Selection
from napari_av.gui.strip import Strip
from napari_av.gui.tags import draw_banner, draw_tags
from napari_av.gui.tools import BRUSHES, Tool, Tools, disc_corners
from napari_av.gui.visits import Visits
from napari_av.workflows.descriptions import describe_section, describe_vessel

_HANDLE, _CROSS = 3.5, 7  # screen pixels
_END_REACH = 12  # screen pixels beyond the walls
_TOP, _BOTTOM = Qt.AlignmentFlag.AlignTop, Qt.AlignmentFlag.AlignBottom


class Overlay(QWidget):
    def __init__(self, canvas: QWidget, tools: Tools, visits: Visits) -> None:
        super().__init__(canvas)
        self.visits = visits
        self.tools, self.look, self.workspace = tools, tools.look, tools.workspace
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setStyleSheet("background: transparent")
        self.resize(canvas.size())
        self.lower()
        self.show()
        self.caption = ""
        self._matrix = np.eye(3)
        self._marks: Marks | None = None
        self._polygons: dict[int, list[QPolygonF]] = {}
        self._tags: list[tuple[QRectF, Tag]] = []
        canvas.installEventFilter(self)
        tools.tag_at = self._tag_at

    def eventFilter(self, canvas: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.resize(canvas.size())
        elif event.type() == QEvent.Type.Leave:
            self.tools.pointer = None
            self.redraw()
        return False

    def redraw(self) -> None:
        self.caption = self._describe()
        self.update()

    def follow_tool(self) -> None:
        self.follow_pointer()
        self.update()

    def follow_pointer(self) -> None:
        """Redraw only if that changes anything, since the pointer moves all the time."""
        case, tools = self.workspace.case, self.tools
        grip = tools.sketch.grip
        if case and tools.pointer is not None and not grip:
            grip = tools.grip_under(case, tools.pointer)
        if grip or tools.tool is not Tool.POINTER:
            shape = Qt.CursorShape.SizeAllCursor if grip else Qt.CursorShape.CrossCursor
            self.parentWidget().setCursor(shape)
        elif tools.in_use:
            self.parentWidget().unsetCursor()
        if tools.sketch.grip or tools.tool is not Tool.POINTER or self.caption != self._describe():
            self.redraw()

    def _describe(self) -> str:
        """The section under the pointer, or else what is selected."""
        case, pointer = self.workspace.case, self.tools.pointer
        if not (case and (result := case.result)):
            return ""
        hovered = None if pointer is None else Selection(*pointer.tolist())
        for selection in filter(None, (hovered, case.selection)):
            if selection.whole and (vessel := selection.vessel(result)) is not None:
                return describe_vessel(result, vessel)
            if (section := selection.section(result)) is not None:
                return describe_section(result, section)
        return ""

    def _tag_at(self, place: NDArray) -> int | None:
        point = QPointF(*viewport.transformed(self._matrix, place))
        return next((tag.vessel for box, tag in self._tags if box.contains(point)), None)

    def paintEvent(self, _event: Any) -> None:
        self._tags, case = [], self.workspace.case
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.visits.pair and self._aim(painter, self.visits.layers[0]):
                self._draw_visits(painter)
            elif case and case.is_in_view and case.marks and self._aim(painter, case.anchor):
                self._draw_case(painter, case, case.marks)

    def _aim(self, painter: QPainter, layer: Layer) -> bool:
        """Have the painter take the layer's pixels, if the canvas shows them."""
        if (matrix := viewport.photo_to_canvas(self.workspace.viewer, layer)) is not None:
            self._matrix = matrix
            painter.setTransform(QTransform(*matrix.T.ravel().tolist()))
        return matrix is not None

    def _draw_case(self, painter: QPainter, case: Case, marks: Marks) -> None:
        if marks is not self._marks:
            self._marks, self._polygons = marks, {}
        if self.look.lines:
            self._draw_marks(painter, marks)
            self._draw_selection(painter, case)
        self._draw_tool(painter, marks)
        painter.resetTransform()
        canvas = QRectF(self.rect())
        if self.look.lines:
            palette, selected = (
                self.workspace.desk.palette,
                case.strip.vessel if case.strip else None,
            )
            boxes = draw_tags(painter, canvas, marks.tags, self._matrix, palette, selected)
            self._tags = list(zip(boxes, marks.tags, strict=True))
            draw_banner(painter, canvas, self.caption, _TOP)
        if hint := self.tools.tool.value:
            draw_banner(painter, canvas, f"{hint} Esc ends this.", _BOTTOM)

    def _draw_visits(self, painter: QPainter) -> None:
        for label, line in self.visits.lines if self.look.lines else ():
            painter.setPen(pen(WALL_COLORS[label], style=DOTTED))
            painter.drawPolyline(polygon(line))
        painter.resetTransform()
        canvas = QRectF(self.rect())
        if self.look.lines:
            draw_tags(
                painter, canvas, self.visits.tags, self._matrix, self.workspace.desk.palette, None
            )
        draw_banner(painter, canvas, self.visits.caption, _TOP)

    def _draw_lines(self, painter: QPainter, lines: list[Line], with_pen: QPen) -> None:
        """For the lists of the current marks, whose polygons are kept."""
        if id(lines) not in self._polygons:
            self._polygons[id(lines)] = [polygon(line) for line in lines]
        painter.setPen(with_pen)
        for line in self._polygons[id(lines)]:
            painter.drawPolyline(line)

    def _draw_marks(self, painter: QPainter, marks: Marks) -> None:
        self._draw_lines(painter, marks.zone_b, pen("white", opacity=0.7))
        self._draw_lines(painter, marks.zone_c, pen("white", opacity=0.4, style=DASHED))
        if disc := marks.disc:
            painter.setPen(pen("white", opacity=0.9))
            painter.drawEllipse(QPointF(disc.x, disc.y), disc.diameter / 2, disc.diameter / 2)
        if marks.fovea:
            self._draw_cross(painter, np.array(marks.fovea))
        if self.look.walls:
            for label, color in WALL_COLORS.items():
                faint = pen(color, opacity=0.8, style=DOTTED)
                self._draw_lines(painter, marks.other_walls[label], faint)
                self._draw_lines(painter, marks.counted_walls[label], pen(color, HAIRLINE))

    def _draw_selection(self, painter: QPainter, case: Case) -> None:
        result, selection, strip = case.result, case.selection, case.strip
        if not (result and selection):
            return
        if strip and self.look.walls:
            self._draw_strip(painter, strip)
        if selection.whole and strip and strip.caliber and self.look.walls:
            return
        # A dotted middle line, which nobody takes for a wall.
        if selection.whole and strip:
            middle = result.vasculature[strip.vessel].points
        elif (section := selection.section(result)) is not None:
            middle = result.centerlines.points[result.centerlines.stations_of(section)].astype(
                float
            )
        else:
            return
        painter.setPen(pen("white", 2.0, style=DOTTED))
        painter.drawPolyline(polygon(middle))

    def _draw_strip(self, painter: QPainter, strip: Strip) -> None:
        grip, color = self.tools.sketch.grip, WALL_COLORS[strip.label]
        painter.setPen(pen(color, style=DOTTED))
        for run in runs(np.isfinite(strip.left + strip.right) & ~strip.measured):
            for side in (-1, 1):
                painter.drawPolyline(polygon(strip.wall(side)[run]))
        painter.setPen(pen("white"))
        if isinstance(grip, WallGrip):
            wall = grip.strip.wall(grip.side, grip.shift)
            for run in runs(grip.moves):
                painter.drawPolyline(polygon(wall[run]))
        reach = min(strip.usual / 2 + self._on_photo(_END_REACH), strip.reach)
        for end in ends_of(strip, grip):
            tips = np.array([strip.place(end, s * reach) for s in (-1, 1)])
            painter.drawPolyline(polygon(tips))
            self._draw_handles(painter, tips)

    def _draw_tool(self, painter: QPainter, marks: Marks) -> None:
        tools, sketch = self.tools, self.tools.sketch
        painter.setPen(pen("white"))
        if tools.tool is Tool.DISC and (disc := sketch.disc or marks.disc):
            painter.drawEllipse(QPointF(disc.x, disc.y), disc.diameter / 2, disc.diameter / 2)
            self._draw_handles(painter, disc_corners(disc))
        if sketch.start is not None:
            self._draw_cross(painter, sketch.start)
        if tools.tool in BRUSHES and tools.pointer is not None:
            painter.drawEllipse(QPointF(*tools.pointer), tools.brush / 2, tools.brush / 2)
        if tools.tool in BRUSHES and sketch.stroke:
            brush = pen(WALL_COLORS[BRUSHES[tools.tool]], tools.brush, opacity=0.4)
            brush.setCosmetic(False)
            brush.setCapStyle(Qt.PenCapStyle.RoundCap)
            brush.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            painter.setPen(brush)
            painter.drawPolyline(polygon(np.array(sketch.stroke)))

    def _on_photo(self, screen_pixels: float) -> float:
        return screen_pixels / float(np.hypot(*self._matrix[:2, 0]))

    def _draw_handles(self, painter: QPainter, places: NDArray) -> None:
        painter.setBrush(QColor("white"))
        for x, y in places.tolist():
            painter.drawEllipse(QPointF(x, y), self._on_photo(_HANDLE), self._on_photo(_HANDLE))
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def _draw_cross(self, painter: QPainter, place: NDArray) -> None:
        painter.setPen(pen("white"))
        for arm in np.eye(2) * self._on_photo(_CROSS):
            painter.drawPolyline(polygon(np.array([place - arm, place + arm])))
