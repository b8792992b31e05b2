"""The main dock: one button, the AVR, and tabs for all the rest."""

from pathlib import Path
from typing import Any

from magicgui.widgets import CheckBox, ComboBox, Container
from napari import Viewer
from qtpy.QtWidgets import QFileDialog, QFrame, QScrollArea, QTabWidget

from napari_av.base.classes import ARTERY, VEIN
from napari_av.gui.widgets.correct_tab import CorrectTab
from napari_av.gui.widgets.inspect_tab import InspectTab
from napari_av.gui.widgets.parts import (
    StatusBar,
    button,
    follow,
    narrow,
    paragraph,
    pass_letters_on,
    row,
)
from napari_av.gui.widgets.review_bar import ReviewBar
from napari_av.gui.widgets.settings_tab import SettingsTab
from napari_av.gui.widgets.table_tab import TableTab
from napari_av.gui.workspace import Workspace
from napari_av.measure.tables import describe_section, missing_avr_reason
from napari_av.result import Result


class Panel(Container):
    def __init__(self, napari_viewer: Viewer) -> None:
        self.workspace = workspace = Workspace.of(napari_viewer)
        self.photo = narrow(ComboBox(choices=self._photos, tooltip="The photo to work on."))
        self.run = button(
            "Label vessels", "Find the arteries and veins, and measure them.", workspace.label
        )
        self.status = StatusBar(workspace.computing, self._cancel)
        self.avr, self.details, self.hover = paragraph(), paragraph(), paragraph(" ")
        self.avr.native.setStyleSheet("font-size: 20px; font-weight: bold")
        self.color_blind = CheckBox(
            value=workspace.palette != "standard",
            text="Color-blind",
            tooltip="Show arteries yellow instead of red.",
        )
        self.save = button(
            "Save…", "Add this result to a folder, with its row in measurements.csv.", self._save
        )
        self.review = ReviewBar(workspace)
        top = [self.review, row(self.photo, self.run), self.status, self.avr, self.details]
        super().__init__(widgets=[*top, self.hover, row(self.color_blind, self.save)], labels=False)

        self.correct, self.inspect = CorrectTab(workspace), InspectTab(workspace)
        self.table, self.settings = TableTab(workspace), SettingsTab(workspace)
        self.tabs = QTabWidget()
        for title in ("Correct", "Inspect", "Table", "Settings"):
            area = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
            area.setWidget(getattr(self, title.lower()).native)
            self.tabs.addTab(area, title)
        self.native.layout().insertWidget(len(top) + 1, self.tabs, 1)
        self.native.layout().setSpacing(4)
        self.min_width = 340
        pass_letters_on(self.native)

        self.photo.changed.connect(self._on_picked)
        self.color_blind.changed.connect(
            lambda on: workspace.change_palette("color-blind" if on else "standard")
        )
        follow(self, workspace.said, self.status.say)
        follow(self, workspace.editor.hovered, self._describe)
        follow(self, workspace.updated, self._show_result)
        for signal in (workspace.layers_changed, workspace.chosen):
            follow(self, signal, self._show_photos)
        self._show_photos()

    def _photos(self, _combo: Any) -> list[tuple[str, Any]]:
        return [(layer.name, layer) for layer in self.workspace.photos()]

    def reset_choices(self, *_: Any) -> None:
        """napari calls this on every change of its layers, which the workspace follows itself."""

    def _on_picked(self) -> None:
        if self.photo.value is not None:
            self.workspace.choose(self.photo.value)
            self.workspace.viewer.layers.selection.active = self.photo.value
            self.workspace.editor.use_pointer()

    def _show_photos(self) -> None:
        with self.photo.changed.blocked():
            self.photo.reset_choices()
            if self.workspace.current in self.photo.choices:
                self.photo.value = self.workspace.current
        self._show_result()

    def _show_result(self) -> None:
        result = self.workspace.result
        self.save.enabled = result is not None
        if result:
            self.avr.value = "No AVR" if result.avr is None else f"AVR {result.avr:.3f}"
        self.avr.visible = result is not None
        self.details.value = _details(result) if result else "Open a photo and press Label vessels."
        self._describe(None)

    def _describe(self, hovered: int | None) -> None:
        case, result = self.workspace.case, self.workspace.result
        section = case.selected if case and hovered is None else hovered
        text = describe_section(result, section) if result and section is not None else " "
        self.hover.value = text

    def _cancel(self) -> None:
        if self.workspace.case:
            self.workspace.case.cancel()
        self.status.say("Cancelled. The layers show the last finished run.")

    def _save(self) -> None:
        case = self.workspace.case
        if case and (folder := QFileDialog.getExistingDirectory(self.native, "Folder for results")):
            case.save_to_study(Path(folder))


def _details(result: Result) -> str:
    zone, scale, quality = result.zone_b, result.microns_per_pixel, result.quality
    eye = result.source.eye or result.landmarks.eye
    crae, crve = zone.knudtson(ARTERY), zone.knudtson(VEIN)
    calibers = missing_avr_reason(result)
    if crae and crve:
        factor, unit = (scale, "µm") if scale else (1, "px")
        calibers = (
            f"CRAE {crae * factor:.1f} {unit}, CRVE {crve * factor:.1f} {unit},"
            f" from {len(zone.counted[ARTERY].vessels)} vessels each."
        )
    sentences = (
        calibers,
        eye and f"{eye.capitalize()} eye.",
        quality and quality.causes and f"Poor quality: {', '.join(quality.causes)}.",
        result.corrections and f"Corrections: {len(result.corrections)}.",
        *(f"{note.capitalize()}." for note in result.provenance.notes),
    )
    return " ".join(str(sentence) for sentence in sentences if sentence)
