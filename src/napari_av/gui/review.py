"""Stepping through a study's results, the most doubtful first."""

from pathlib import Path
from typing import TYPE_CHECKING

from napari.layers import Layer
from psygnal import Signal
from qtpy.QtCore import QTimer

from napari_av.base.progress import Progress
from napari_av.gui.link import Link
from napari_av.gui.opening import LayerData, ask_for_photo, open_result, result_layers
from napari_av.store.study import Study

if TYPE_CHECKING:
    from napari_av.gui.workspace import Workspace


class Review:
    """The order is fixed on opening, so that a correction does not move the photo in hand."""

    moved = Signal()

    def __init__(self, workspace: "Workspace") -> None:
        self.workspace = workspace
        self.study: Study | None = None
        self.names: list[str] = []
        self.index = 0
        self.reviewed: set[str] = set()
        self._anchor: Layer | None = None
        workspace.updated.connect(self._note_corrections)

    def open(self, folder: Path) -> None:
        study = Study(folder.resolve())

        def start(rows: list[dict]) -> None:
            if not rows:
                self.workspace.said.emit(f"{folder} holds no results to review.")
                return
            self.study, self.names = study, [row["name"] for row in rows]
            self.reviewed = {row["name"] for row in rows if row["reviewed"]}
            self._go_to(0)

        self.workspace.computing.submit((self, "order"), lambda _: study.review_order(), start)

    def next(self) -> None:
        self._step(1)

    def previous(self) -> None:
        self._step(-1)

    @property
    def in_hand(self) -> bool:
        """Whether the photo on the screen is the one that the review has reached."""
        case = self.workspace.case
        return bool(
            self.study and case and case.link.folder == self.study.folder / self.names[self.index]
        )

    def accept(self) -> None:
        """Mark the photo as reviewed, and go on."""
        if not (self.in_hand and (case := self.workspace.case)):
            return
        if not case.has_photo:
            self.workspace.said.emit("Without its photo, a result cannot be accepted.")
        elif case.accept():
            self.reviewed.add(self.names[self.index])
            self.moved.emit()
            self.next()

    def _note_corrections(self) -> None:
        if self.in_hand and self.workspace.result and self.workspace.result.corrections:
            self.reviewed.add(self.names[self.index])

    def _step(self, step: int) -> None:
        if 0 <= self.index + step < len(self.names):
            self._go_to(self.index + step)
        elif self.study:
            end, counts = (
                "last" if step > 0 else "first",
                f"{len(self.reviewed)} of {len(self.names)}",
            )
            self.workspace.said.emit(f"This is the {end} photo. {counts} are reviewed.")

    def _go_to(self, index: int) -> None:
        assert self.study is not None
        self.index, folder = index, self.study.folder / self.names[index]
        self.moved.emit()

        def read(progress: Progress) -> Link:
            progress(f"Opening {folder.name}", 0.3)
            self.workspace.saving.wait()  # it may still be getting its last correction
            return open_result(folder)

        self.workspace.computing.submit(self, read, self._show)

    def _show(self, link: Link) -> None:
        viewer = self.workspace.viewer
        if self._anchor is not None and self._anchor in viewer.layers:
            viewer.layers.remove(self._anchor)
        ask_for_photo(link)
        anchor: LayerData = result_layers(link, anchor_only=True)[0]
        self._anchor = viewer.add_layer(Layer.create(*anchor))
        self.workspace.label()
        QTimer.singleShot(0, viewer.reset_view)
