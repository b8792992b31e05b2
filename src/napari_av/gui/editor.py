"""The grader's commands on the current photo, each of which becomes a correction."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from napari.layers import Layer
from numpy.typing import NDArray
from qtpy.QtCore import QTimer

from napari_av.anatomy.corrections import Correction, Paint, SetEye
from napari_av.base.classes import ARTERY, BACKGROUND, VEIN
from napari_av.base.errors import InputError
from napari_av.base.progress import silent
from napari_av.gui.case import Case
from napari_av.gui.drawings import LABELS
from napari_av.gui.grips import Grip
from napari_av.gui.selection import Selection
from napari_av.gui.workspace import Workspace
from napari_av.result import Result
from napari_av.workflows import edits
from napari_av.workflows.session import Session

_LARGEST_STROKE = 0.1  # of the photo; more is a fill of the background, by mistake
_BRUSHES_ACROSS = 250  # the photo
_UNSIGNED = "Type your name below, so that the study can tell whose edits these are."
_NOTHING_SELECTED = "Click a vessel first."


class Editor:
    """A command waits its turn and then sees the latest result, however quickly keys are hit."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        workspace.opened.connect(self._attach)

    def correct(self, make: Callable[[Result], Correction | None]) -> None:
        def act(session: Session) -> None:
            if correction := make(session.compute(silent)):
                session.correct(correction)

        if case := self.correctable():
            is_unsigned = case.session and case.session.study and not case.session.grader
            self.workspace.said.emit(_UNSIGNED if is_unsigned else "")
            case.act(act)

    def correctable(self) -> Case | None:
        """The current case, or None and a word on why not."""
        case = self.workspace.case
        if not (case and case.result):
            self.workspace.said.emit("This needs a labeled photo: press Label vessels.")
        elif not case.has_photo:
            self.workspace.said.emit("Without its photo, a result cannot be corrected.")
        else:
            return case
        return None

    def flip(self, *, subtree: bool = False) -> None:
        def flip(result: Result, selection: Selection) -> Correction:
            if selection.whole:
                return edits.flip_vessel(result, _vessel(result, selection), subtree=subtree)
            return edits.flip(result, _section(result, selection), subtree=subtree)

        self._correct_selected(flip)

    def remove(self) -> None:
        def remove(result: Result, selection: Selection) -> Correction | None:
            section = _section(result, selection)
            is_gone = result.decision.classes[section] == BACKGROUND
            return None if is_gone else edits.remove(result, section)

        self._correct_selected(remove)

    def toggle_counted(self) -> None:
        def toggle(result: Result, vessel: int) -> Correction:
            is_counted = any(counted.vessel == vessel for counted in result.counted)
            return (edits.leave_out if is_counted else edits.bring_in)(result, vessel)

        self._correct_vessel(toggle)

    def use_trunk(self) -> None:
        self._correct_vessel(edits.use_trunk)

    def use_branches(self) -> None:
        self._correct_vessel(edits.use_branches)

    def split(self) -> None:
        if (case := self.correctable()) and (photo := case.link.photo):
            self._correct_vessel(lambda result, vessel: edits.split(result, photo.pixels, vessel))

    def add_vessel(self, start: edits.Place, stop: edits.Place, label: int) -> None:
        if (case := self.correctable()) and (photo := case.link.photo):
            self.correct(lambda result: edits.add_vessel(result, photo.pixels, start, stop, label))

    def release(self, grip: Grip) -> None:
        """Make the correction that a drag has shown, which is about the result on the screen."""
        if shown := self.workspace.result:
            self.correct(lambda _: grip.correction(shown))

    def set_eye(self, eye: Literal["left", "right"]) -> None:
        self.correct(lambda _: SetEye(eye=eye))

    def paint(self, rows: NDArray, columns: NDArray, label: int) -> None:
        self.correct(lambda _: Paint.of(rows, columns, label))

    def undo(self) -> None:
        self._step(Session.undo)

    def redo(self) -> None:
        self._step(Session.redo)

    def _step(self, step: Callable[[Session], None]) -> None:
        if case := self.correctable():
            self.workspace.said.emit("")
            case.act(step)

    def _correct_selected(self, make: Callable[[Result, Selection], Correction | None]) -> None:
        if not (case := self.correctable()):
            return
        if selection := case.selection:
            self.correct(lambda result: make(result, selection))
        else:
            self.workspace.said.emit(_NOTHING_SELECTED)

    def _correct_vessel(self, make: Callable[[Result, int], Correction]) -> None:
        self._correct_selected(lambda result, selection: make(result, _vessel(result, selection)))

    def _attach(self, case: Case) -> None:
        case.layers.added.connect(partial(self._attach_layer, case))

    def _attach_layer(self, case: Case, role: str, layer: Layer) -> None:
        if role == LABELS:
            layer.brush_size = max(2, round(min(layer.data.shape) / _BRUSHES_ACROSS))
            layer.events.paint.connect(self._on_paint)
        layer.editable = case.has_photo and role == LABELS

    def _on_paint(self, event: Any) -> None:
        # napari may announce a change before it makes it.
        QTimer.singleShot(0, partial(self._take_paint, event.source))

    def _take_paint(self, layer: Layer) -> None:
        """napari's own brush, eraser or fill has made the layer differ from the result."""
        case = next((c for c in self.workspace.cases.values() if layer in c.layers.all()), None)
        if not (case and case.result):
            return
        self.workspace.choose(case.anchor)
        changed = np.flatnonzero(layer.data != case.result.labels)
        rows, columns = np.unravel_index(changed, layer.data.shape)
        values = layer.data[rows, columns]
        layer.data[rows, columns] = case.result.labels[rows, columns]
        case.layers.invalidate(LABELS)
        if not np.isin(values, (BACKGROUND, ARTERY, VEIN)).all():
            self.workspace.said.emit("Paint with label 1 for an artery or 2 for a vein.")
        elif len(changed) > _LARGEST_STROKE * layer.data.size:
            self.workspace.said.emit("That would cover much of the photo, so it was taken back.")
        else:
            for label in np.unique(values):
                self.paint(rows[values == label], columns[values == label], int(label))
        case.refresh()


def _section(result: Result, selection: Selection) -> int:
    if (section := selection.section(result)) is None:
        raise InputError(_NOTHING_SELECTED)
    return section


def _vessel(result: Result, selection: Selection) -> int:
    if (vessel := selection.vessel(result)) is None:
        raise InputError(_NOTHING_SELECTED)
    return vessel
