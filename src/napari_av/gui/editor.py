"""Turning clicks, keys, brush strokes and the dragged disc into corrections."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Layer
from numpy.typing import NDArray
from psygnal import Signal

from napari_av.anatomy.corrections import Correction, Paint, PlaceDisc, Relabel, flip
from napari_av.base.classes import ARTERY, BACKGROUND, VEIN
from napari_av.gui.case import Case
from napari_av.gui.drawings import DISC, LABELS
from napari_av.measure.review import doubtful_sections
from napari_av.result import Result
from napari_av.workflows.session import Session

if TYPE_CHECKING:
    from napari_av.gui.workspace import Workspace

EDITS: dict[str, Callable[[Result, int], Relabel]] = {
    "flip": flip,
    "flip with branches": partial(flip, subtree=True),
    "remove": lambda result, section: Relabel.of(result.graph, [section], BACKGROUND),
}
EDIT_KEYS = {"flip": "S", "flip with branches": "Shift-S", "remove": "R"}
_CLICK_SLACK = 4  # screen pixels that the mouse may move in a click
_LARGEST_STROKE = 0.1  # of the photo; more is a fill of the background, by mistake


class Editor:
    hovered = Signal(object)  # the section under the pointer, or None

    def __init__(self, workspace: "Workspace") -> None:
        self.workspace, self.viewer = workspace, workspace.viewer
        self.click = "select"  # or one of the EDITS
        self._visited: set[tuple[float, float]] = set()
        self.viewer.mouse_drag_callbacks.append(self._on_press)
        self.viewer.mouse_move_callbacks.append(self._on_move)

    def attach(self, case: Case) -> None:
        self._bind_keys(case.anchor)
        case.layers.added.connect(partial(self._attach_layer, case))

    def _attach_layer(self, case: Case, role: str, layer: Layer) -> None:
        self._bind_keys(layer)
        if role == DISC:
            layer.events.data.connect(self._on_disc)
        if role == LABELS:
            layer.brush_size = max(2, round(min(layer.data.shape) / 250))
            layer.events.paint.connect(self._on_paint)
        layer.editable = case.has_photo and role in (LABELS, DISC)

    def _bind_keys(self, layer: Layer) -> None:
        review = self.workspace.review
        actions: dict[str, Callable[[], None]] = {
            **{key: partial(self.apply, edit) for edit, key in EDIT_KEYS.items()},
            "D": self.next_doubtful,
            "N": review.next,
            "Shift-N": review.previous,
            "A": review.accept,
        }
        # A user's own Labels layer keeps its own history.
        if layer not in self.workspace.cases or self.workspace.cases[layer].has_photo:
            actions |= {"Control-Z": self.undo, "Control-Shift-Z": self.redo}
        for key, action in actions.items():
            layer.bind_key(key, lambda _, action=action: action(), overwrite=True)

    def apply(self, edit: str) -> None:
        """Make one of the `EDITS` to the selected vessel."""
        case = self.workspace.case
        if not (case and (result := case.latest())):
            return
        if not case.has_photo:
            self.workspace.said.emit("Without its photo, a result cannot be corrected.")
        elif (section := case.selected_in(result)) is None:
            self.workspace.said.emit("Click a vessel first.")
        elif (correction := EDITS[edit](result, section)).label != result.decision.classes[section]:
            self.workspace.said.emit("")
            self._correct(case, correction)

    def undo(self) -> None:
        if case := self.workspace.case:
            case.edit(Session.undo)

    def redo(self) -> None:
        if case := self.workspace.case:
            case.edit(Session.redo)

    def _correct(self, case: Case, correction: Correction) -> None:
        case.edit(lambda session: session.correct(correction))

    def next_doubtful(self) -> None:
        case = self.workspace.case
        if not (case and (result := case.result)):
            return
        for section in doubtful_sections(result).tolist():
            if (place := result.graph.middle(section)) not in self._visited:
                self._visited.add(place)
                self.go_to(section)
                return
        self._visited.clear()
        self.workspace.said.emit("No doubtful vessel is left.")

    def go_to(self, section: int) -> None:
        """Select a section and center it, close enough to judge."""
        case = self.workspace.case
        if not (case and case.result):
            return
        case.select(section)
        self.hovered.emit(None)
        x, y = case.result.graph.middle(section)
        field = case.result.field.diameter * np.abs(case.anchor.scale).max()
        camera = self.viewer.scene.camera
        camera.center = tuple(case.anchor.data_to_world((y, x)))
        camera.zoom = max(camera.zoom, 2.5 * min(self.viewer.canvas.size) / field)

    def use_brush(self, label: int) -> None:
        if layer := self._activate(LABELS, "Drag along the vessel. Pointer ends painting."):
            layer.selected_label, layer.mode = label, "paint"

    def move_disc(self) -> None:
        if layer := self._activate(DISC, "Drag the disc or its corners. Pointer ends this."):
            layer.mode = "select" if layer.nshapes else "add_ellipse"
            layer.selected_data = set(range(layer.nshapes))

    def use_pointer(self) -> None:
        if layer := self._activate(LABELS, ""):
            layer.mode = "pan_zoom"

    def _activate(self, role: str, hint: str) -> Layer | None:
        case = self.workspace.case
        layer = case.layers.get(role) if case else None
        if layer is not None:
            layer.visible, self.viewer.layers.selection.active = True, layer
        if hint and not (layer is not None and layer.editable):
            self.workspace.said.emit("This needs a labeled photo: press Label vessels.")
            return None
        self.workspace.said.emit(hint)
        return layer

    def _section_under(self, event: Any) -> int | None:
        case = self.workspace.case
        if not (case and case.result):
            return None
        y, x = case.anchor.world_to_data(event.position)
        return case.result.graph.section_near(float(x), float(y))

    def _on_move(self, _viewer: object, event: Any) -> None:
        self.hovered.emit(self._section_under(event))

    def _on_press(self, _viewer: object, event: Any) -> Iterator[None]:
        active = self.viewer.layers.selection.active
        if event.button != 1 or (active is not None and active.mode != "pan_zoom"):
            return
        start, section, moved = np.array(event.pos), self._section_under(event), 0.0
        yield
        while event.type == "mouse_move":
            moved = max(moved, float(np.hypot(*(event.pos - start))))
            yield
        if moved <= _CLICK_SLACK and (case := self.workspace.case):
            case.select(section)
            if section is not None and self.click != "select":
                self.apply(self.click)

    def _case_with(self, layer: Layer) -> Case | None:
        cases = self.workspace.cases.values()
        return next((c for c in cases if layer in c.layers.all() and not c.layers.updating), None)

    def _on_paint(self, event: Any) -> None:
        if not (case := self._case_with(event.source)):
            return
        rows, columns = np.concatenate([_painted(atom) for atom in event.value], axis=1)
        values = event.source.data[rows, columns]
        if not np.isin(values, (BACKGROUND, ARTERY, VEIN)).all():
            case.refuse("Paint with label 1 for an artery or 2 for a vein.")
        elif len(rows) > _LARGEST_STROKE * event.source.data.size:
            case.refuse("That would cover much of the photo, so it was taken back.")
        else:
            case.layers.invalidate(LABELS)
            labels = np.concatenate([_new_values(atom) for atom in event.value])
            for label in np.unique(labels):
                self._correct(
                    case, Paint.of(rows[labels == label], columns[labels == label], label)
                )

    def _on_disc(self, event: Any) -> None:
        case = self._case_with(event.source)
        if not (case and case.result) or event.action not in ("added", "changed", "removed"):
            return
        if event.action == "removed" or event.source.shape_type[-1] != "ellipse":
            case.refuse("The disc is one ellipse: drag it, resize it, or draw it anew.")
            return
        corners, old = event.source.data[-1], case.result.landmarks.disc
        y, x = corners.mean(axis=0)
        diameter = np.hypot(*np.diff(corners[:3], axis=0).T).mean()
        if diameter < 0.02 * case.result.field.diameter:
            case.refuse("That is too small for a disc.")
        elif not (old and np.allclose((x, y, diameter), (old.x, old.y, old.diameter), atol=0.05)):
            case.layers.invalidate(DISC)
            self._correct(case, PlaceDisc(x=x, y=y, diameter=diameter))


def _painted(atom: Any) -> NDArray[np.intp]:
    """The rows and columns that one step of napari's paint history changed."""
    if len(atom) == 3:  # from `data_setitem`
        return np.array(atom[0])
    changed = np.ones(atom.old_values.shape, bool) if atom.mask is None else atom.mask
    return np.array(np.nonzero(changed)) + [[side.start] for side in atom.slice_key]


def _new_values(atom: Any) -> NDArray:
    return np.broadcast_to(atom[-1], np.size(atom[-2]))
