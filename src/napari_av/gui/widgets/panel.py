"""The main dock: one button, the AVR, and tabs for all the rest."""

from pathlib import Path
from typing import Any

from magicgui.widgets import ComboBox, Container
from napari import Viewer
from qtpy.QtWidgets import QFileDialog, QFrame, QScrollArea, QTabWidget

from napari_av.base.progress import silent
from napari_av.gui.bench import Bench
from napari_av.gui.tools import Tool
from napari_av.gui.widgets.correct_tab import CorrectTab
from napari_av.gui.widgets.dock import Dock
from napari_av.gui.widgets.grader_form import GraderForm
from napari_av.gui.widgets.headline import Headline
from napari_av.gui.widgets.inspect_tab import InspectTab
from napari_av.gui.widgets.parts import (
    StatusBar,
    button,
    follow,
    line_edit,
    narrow,
    row,
    switch,
    tame,
    tight,
)
from napari_av.gui.widgets.photo_list import PhotoList
from napari_av.gui.widgets.review_bar import ReviewBar
from napari_av.gui.widgets.settings_tab import SettingsTab
from napari_av.gui.widgets.table_tab import TableTab
from napari_av.gui.widgets.visits_tab import VisitsTab
from napari_av.workflows.session import Session

_WIDTH = 370
_FIGURES = "Figure (*.png *.svg)"


class Panel(Dock):
    """What comes and goes lies below the tabs' buttons, so that nothing jumps under the mouse."""

    def __init__(self, napari_viewer: Viewer) -> None:
        self.bench = bench = Bench.of(napari_viewer)
        self.workspace = workspace = bench.workspace
        self.form, self.review, self.headline = GraderForm(bench), ReviewBar(bench), Headline(bench)
        self.photo = narrow(ComboBox(choices=self._photos, tooltip="The photo to work on."))
        self.run = button(
            "Label vessels", "Find the arteries and veins, and measure them.", workspace.label
        )
        self._choosing = row(self.photo, self.run)
        self.status = StatusBar(workspace.runner, self._cancel)
        self.status.message.native.setStyleSheet("font-weight: bold")
        top = [self.form, self.review, self._choosing, self.headline, self._view_row()]
        super().__init__([*top, self.status, self._saving_row()])
        self._make_tabs()
        tight(self).native.layout().insertWidget(len(top), self.tabs, 1)
        self.margins, self.min_width = (4, 2, 4, 2), _WIDTH
        tame(self.native)

        self.photo.changed.connect(self._on_picked)
        follow(self, workspace.said, self.status.say)
        for signal in (workspace.updated, bench.look.changed):
            follow(self, signal, self._show_state)
        for signal in (
            workspace.layers_changed,
            workspace.chosen,
            bench.review.opened,
            bench.review.asked,
        ):
            follow(self, signal, self._show_photos)
        self._show_photos()

    def _view_row(self) -> Container:
        look = self.bench.look
        self.show_labels = switch(
            "Labels (V)", "Classes on the dimmed photo, or walls on the bright.", look.show_labels
        )
        self.show_lines = switch("Lines (H)", "Walls, rings and numbers.", look.show_lines)
        self.show_green = switch("Green (G)", "The green channel, enhanced.", look.show_green)
        self.color_blind = switch(
            "Color-blind",
            "Show arteries yellow instead of red.",
            lambda on: self.workspace.change_palette("color-blind" if on else "standard"),
        )
        return row(self.show_labels, self.show_lines, self.show_green, self.color_blind)

    def _saving_row(self) -> Container:
        self.grader = line_edit("Grader's name", "It is kept with each edit and verdict.")
        self.grader.native.textEdited.connect(self._name_grader)
        self.grader.native.returnPressed.connect(self.bench.focus)
        self.figure = button("Figure…", "Save this photo as a figure for a paper.", self._draw)
        self.save = button(
            "Save…", "Add this result to a folder, with its row in measurements.csv.", self._save
        )
        return row(self.grader, self.figure, self.save)

    def _make_tabs(self) -> None:
        self.correct, self.photos = CorrectTab(self.bench), PhotoList(self.bench)
        self.inspect, self.table = InspectTab(self.workspace), TableTab(self.bench)
        self.settings, self.visits = SettingsTab(self.workspace), VisitsTab(self.bench)
        self.tabs = QTabWidget()
        for title in ("Correct", "Inspect", "Table", "Settings", "Visits", "Photos"):
            area = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
            page = getattr(self, title.lower())
            page.margins = (0, 4, 0, 0)
            area.setWidget(page.native)
            self.tabs.addTab(area, title)

    def _photos(self, _combo: Any) -> list[tuple[str, Any]]:
        return [(layer.name, layer) for layer in self.workspace.photos()]

    def reset_choices(self, *_: Any) -> None:
        """napari calls this on every change of its layers, which the workspace follows itself."""

    def _on_picked(self) -> None:
        if self.photo.value is not None:
            self.workspace.choose(self.photo.value)
            self.workspace.viewer.layers.selection.active = self.photo.value
            self.bench.tools.use(Tool.POINTER)

    def _show_photos(self) -> None:
        with self.photo.changed.blocked():
            self.photo.reset_choices()
            if self.workspace.current in self.photo.choices:
                self.photo.value = self.workspace.current
        grading = self.bench.review.grading
        is_asking = self.bench.review.waiting is not None and not self.photo.choices
        self._choosing.visible = len(self.photo.choices) > 1 or not (grading or is_asking)
        self.headline.visible = not is_asking
        self.tabs.setEnabled(not is_asking)
        self.tabs.setTabVisible(self.tabs.count() - 1, grading is not None)
        self.grader.native.setReadOnly(grading is not None)
        role = f", {'second' if grading.is_second else 'first'} grader" if grading else ""
        self.grader.value = self.workspace.desk.grader + role
        self._show_state()

    def _show_state(self) -> None:
        look = self.bench.look
        self.save.enabled = self.figure.enabled = self.workspace.result is not None
        self.show_labels.native.setChecked(look.labels)
        self.show_lines.native.setChecked(look.lines)
        self.show_green.native.setChecked(look.green)
        self.color_blind.native.setChecked(self.workspace.desk.palette != "standard")

    def _name_grader(self, name: str) -> None:
        self.workspace.name_grader(name.strip())

    def _cancel(self) -> None:
        self.workspace.cancel()
        self.status.say("Cancelled. The layers show the last finished run.")

    def _save(self) -> None:
        case = self.workspace.case
        if case and (folder := QFileDialog.getExistingDirectory(self.native, "Folder for results")):
            path = case.link.photo and case.link.photo.source.path
            stem = path.stem if path else case.anchor.name

            def save(session: Session) -> str:
                session.compute(silent)
                place = session.save_to_study(Path(folder), stem)
                if session.folder and session.folder.resolve() != place.resolve():
                    return f"Saved a copy in {place}. Corrections still go to {session.folder}"
                return f"Saved in {place}"

            case.act(save, self.workspace.said.emit)

    def _draw(self) -> None:
        from napari_av.workflows.figure import save_figure

        case, result = self.workspace.case, self.workspace.result
        if not (case and result):
            return
        if path := QFileDialog.getSaveFileName(self.native, "Figure", "figure.png", _FIGURES)[0]:
            pixels = case.link.photo.pixels if case.link.photo else None
            case.act(
                lambda _: save_figure(result, Path(path), photo=pixels),
                lambda _: self.workspace.said.emit(f"Saved {path}"),
            )
