"""What the mouse does on the photo: each tool's drag is a generator that is sent the places."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import cv2
import numpy as np
from napari.layers import Layer
from numpy.typing import NDArray
from psygnal import Signal

from napari_av.anatomy.corrections import PlaceFovea
from napari_av.base.classes import ARTERY, VEIN
from napari_av.gui import viewport
from napari_av.gui.case import Case
from napari_av.gui.drawings import LABELS
from napari_av.gui.editor import Editor
from napari_av.gui.grips import SLACK, Grip, grip_at
from napari_av.gui.look import Look
from napari_av.gui.selection import Selection
from napari_av.imaging.landmarks import Disc
from napari_av.workflows import edits

Place = NDArray[np.float64]
Drag = Generator[None, Place | None, None]
"""It gets each place that the pointer moves to, and None when the button is let go."""

CLICKS = ("select", "flip", "flip with branches", "remove")
_CLICK_SLACK = 4  # screen pixels that the mouse may move in a click
_GRIPPING_ZOOM = 12  # screen pixels across a strip's reach, below which walls are too close to hold
_CORNERS = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])


class Tool(Enum):
    """The values are the hints."""

    POINTER = ""
    ADD_ARTERY = "Click where the missed artery starts, and then where it ends."
    ADD_VEIN = "Click where the missed vein starts, and then where it ends."
    PAINT_ARTERY = "Drag along the artery. [ and ] size the brush."
    PAINT_VEIN = "Drag along the vein. [ and ] size the brush."
    DISC = "Drag the disc or one of its corners, or drag across the true disc."
    FOVEA = "Click the center of the fovea."


BRUSHES = {Tool.PAINT_ARTERY: ARTERY, Tool.PAINT_VEIN: VEIN}
_ADDERS = {Tool.ADD_ARTERY: ARTERY, Tool.ADD_VEIN: VEIN}


@dataclass
class Sketch:
    """What a drag in hand would do."""

    grip: Grip | None = None
    disc: Disc | None = None
    start: Place | None = None  # of a vessel that is being added
    stroke: list[Place] = field(default_factory=list)


def disc_corners(disc: Disc) -> NDArray[np.float64]:
    return (disc.x, disc.y) + _CORNERS * disc.diameter / 2


class Tools:
    changed = Signal()  # the tool
    moved = Signal()  # the pointer, or the sketch

    def __init__(self, editor: Editor, look: Look) -> None:
        self.editor, self.look, self.workspace = editor, look, editor.workspace
        self.tool, self.click = Tool.POINTER, CLICKS[0]
        self.sketch = Sketch()
        self._panning = False
        self.pointer: Place | None = None
        self.tag_at: Callable[[Place], int | None] = lambda _: None  # the overlay knows
        self.workspace.viewer.mouse_drag_callbacks.append(self._on_press)
        self.workspace.viewer.mouse_move_callbacks.append(self._on_move)
        self.workspace.chosen.connect(self._put_down)
        self.workspace.viewer.scene.camera.events.center.connect(self._lose_pointer)

    def use(self, tool: Tool) -> None:
        if tool is not Tool.POINTER and not self.editor.correctable():
            tool = Tool.POINTER
        if case := self.workspace.case:
            if tool in BRUSHES and case.layers.get(LABELS) is None:
                case.label()  # that layer holds the brush's size
            layer = case.layers.get(LABELS) or case.anchor
            self.workspace.viewer.layers.selection.active, layer.mode = layer, "pan_zoom"
        self.tool, self.sketch = tool, Sketch()
        self.changed.emit()

    @property
    def in_use(self) -> Tool | None:
        """None while one of napari's own tools has the mouse."""
        active = self.workspace.viewer.layers.selection.active
        return self.tool if active is None or active.mode == "pan_zoom" else None

    def hold_to_pan(self, layer: Layer) -> Iterator[None]:
        """While a key is down, a drag pans the photo in any tool."""
        mode, layer.mode, self._panning = layer.mode, "pan_zoom", True
        yield
        layer.mode, self._panning = mode, False

    def _lose_pointer(self) -> None:
        self.pointer = None  # the photo has moved under it

    def _put_down(self) -> None:
        self.tool, self.sketch, self.pointer = Tool.POINTER, Sketch(), None
        self._panning = False
        self.changed.emit()

    @property
    def brush(self) -> int:
        """Its diameter on the photo, which napari's brush shares."""
        layer = self.workspace.case.layers.get(LABELS) if self.workspace.case else None
        return int(layer.brush_size) if layer else 1

    def resize_brush(self, step: int) -> None:
        if self.workspace.case and (layer := self.workspace.case.layers.get(LABELS)):
            layer.brush_size = max(1, self.brush + step)
            self.moved.emit()

    def show_grip(self, grip: Grip | None) -> None:
        self.sketch.grip = grip
        self.moved.emit()

    def grip_under(self, case: Case, place: Place) -> Grip | None:
        strip, zoom = case.strip, self._zoom(case)
        if not (strip and case.has_photo and self.look.walls and self.tool is Tool.POINTER):
            return None
        station = strip.station_near(place)
        across = strip.across(station, place)
        beyond = np.hypot(*(place - strip.place(station, across)))
        if strip.reach * zoom < _GRIPPING_ZOOM or beyond > SLACK / zoom + strip.along[1]:
            return None
        return grip_at(strip, station, across, zoom, zoom)

    def _zoom(self, case: Case) -> float:
        return viewport.magnification(self.workspace.viewer, case.anchor)

    def _on_move(self, _viewer: object, event: Any) -> None:
        if (case := self.workspace.case) and case.result:
            self.pointer = viewport.place_at(case.anchor, event.position)
            self.moved.emit()

    def _on_press(self, _viewer: object, event: Any) -> Iterator[None]:
        case, is_plain = self.workspace.case, event.button == 1 and not event.modifiers
        if not (case and case.result and self.in_use and is_plain) or self._panning:
            return
        start = viewport.place_at(case.anchor, event.position)
        if drag := self._drag_from(case, start):
            event.handled = True  # or the photo would be panned
            next(drag)
        pressed, farthest = np.array(event.pos), 0.0
        yield
        while True:
            farthest = max(farthest, float(np.hypot(*(event.pos - pressed))))
            if drag:
                self.pointer = viewport.place_at(case.anchor, event.position)
                drag.send(self.pointer)
                self.moved.emit()
            if event.type != "mouse_move":
                break
            yield
        if drag:
            next(drag, None)
        elif farthest <= _CLICK_SLACK:
            self._on_click(case, start)
        self.moved.emit()

    def _drag_from(self, case: Case, place: Place) -> Drag | None:
        if self.tool is Tool.DISC:
            return self._drag_disc(case, place)
        if self.tool in BRUSHES:
            return self._paint(case, place, BRUSHES[self.tool])
        if grip := self.grip_under(case, place):
            return self._drag_grip(case, grip, place)
        return None

    def _on_click(self, case: Case, place: Place) -> None:
        x, y = place.tolist()
        if self.tool is Tool.FOVEA:
            self.editor.correct(lambda _: PlaceFovea(x=x, y=y))
            self.use(Tool.POINTER)
        elif self.tool in _ADDERS and self.sketch.start is None:
            self.sketch.start = place
        elif self.tool in _ADDERS and self.sketch.start is not None:
            start_x, start_y = self.sketch.start.tolist()
            self.editor.add_vessel((start_x, start_y), (x, y), _ADDERS[self.tool])
            self.use(Tool.POINTER)
            case.select(Selection(x, y, whole=True))
        else:
            self._select(case, place)

    def _select(self, case: Case, place: Place) -> None:
        assert case.result is not None
        selection: Selection | None = Selection(*place.tolist())
        if (vessel := self.tag_at(place)) is not None:
            selection = Selection.of_vessel(case.result, vessel)
        elif selection and selection.section(case.result) is None:
            selection = None
        case.select(selection)
        if selection and self.click == "remove":
            self.editor.remove()
        elif selection and self.click != "select":
            self.editor.flip(subtree=self.click == "flip with branches")

    def _drag_grip(self, case: Case, grip: Grip, start: Place) -> Drag:
        strip, last = grip.strip, start
        while (place := (yield)) is not None:
            station, last = strip.station_near(place), place
            grip = self.sketch.grip = grip.moved(station, strip.across(station, place))
        self.sketch.grip = None
        if np.hypot(*(last - start)) * self._zoom(case) >= 1:
            self.editor.release(grip)

    def _drag_disc(self, case: Case, start: Place) -> Drag:
        assert case.result is not None
        old = case.result.landmarks.disc
        dragged = _disc_dragger(old, start, 2 * SLACK / self._zoom(case))
        while (place := (yield)) is not None:
            self.sketch.disc = dragged(place) if np.any(place != start) else None
        disc, self.sketch.disc = self.sketch.disc, None
        if disc:
            x, y, diameter = disc.x, disc.y, disc.diameter
            self.editor.correct(lambda result: edits.place_disc(result, x, y, diameter))

    def _paint(self, case: Case, start: Place, label: int) -> Drag:
        assert case.result is not None
        stroke = self.sketch.stroke = [start]
        while (place := (yield)) is not None:
            stroke.append(place)
        self.sketch.stroke = []
        rows, columns = _under_brush(np.array(stroke), self.brush, case.result.source.shape)
        if len(rows):
            self.editor.paint(rows, columns, label)


def _disc_dragger(old: Disc | None, start: Place, slack: float) -> Callable[[Place], Disc]:
    """A drag resizes the disc from a corner, moves it from inside, and elsewhere draws it anew."""

    def around(center: Place, diameter: float) -> Disc:
        return Disc(float(center[0]), float(center[1]), float(diameter))

    def spanning(first: Place, second: Place, size: Callable[[Place], float]) -> Disc:
        return around((first + second) / 2, size(np.abs(second - first)))

    if old:
        corners = disc_corners(old)
        distances = np.hypot(*(corners - start).T)
        if distances.min() <= min(slack, old.diameter / 3):
            held, fixed = corners[distances.argmin()], corners[distances.argmin() - 2]
            return lambda to: spanning(fixed, held + to - start, np.mean)
        if old.radii(start) <= 1:
            center = np.array([old.x, old.y])
            return lambda to: around(center + to - start, old.diameter)
    return lambda to: spanning(start, to, np.max)


def _under_brush(
    stroke: NDArray[np.float64], diameter: int, shape: tuple[int, int]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    points = np.rint(stroke).astype(np.int32)
    low = np.clip(points.min(axis=0) - diameter, 0, shape[::-1])
    high = np.clip(points.max(axis=0) + diameter + 1, 0, shape[::-1])
    sheet = np.zeros((high - low)[::-1], np.uint8)
    if sheet.size:
        path = (np.vstack([points[:1], points]) - low).astype(np.int32)
        cv2.polylines(sheet, [path], False, 1, thickness=diameter)
    rows, columns = np.nonzero(sheet)
    return rows + low[1], columns + low[0]
