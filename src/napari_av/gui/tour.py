"""Going from vessel to vessel: through the counted ones, or the doubtful ones."""

import numpy as np

from napari_av.gui import viewport
from napari_av.gui.look import Look
from napari_av.gui.selection import Selection
from napari_av.gui.workspace import Workspace
from napari_av.measure.zones import ZONES
from napari_av.workflows.doubts import doubtful_sections

_AROUND_A_SECTION = 0.4  # of the field
_AROUND_A_VESSEL = 0.17  # of the field: zone B's breadth, with room for a vessel's forks
_MARGIN = 1.35
_SUSPECT = "This vessel swells suddenly or seems to cross its own class: check it."


class Tour:
    """It remembers places and not numbers, so a vessel that an edit brings in gets its turn."""

    def __init__(self, workspace: Workspace, look: Look) -> None:
        self.workspace, self.look = workspace, look
        self._counted: list[Selection] = []
        self._doubtful: set[Selection] = set()
        self._hid_labels = False
        self._toured: object = None
        workspace.chosen.connect(self._on_chosen)

    def next_counted(self) -> None:
        if not (result := self.workspace.result):
            return
        seen = {selection.vessel(result) for selection in self._counted}
        unseen = [counted.vessel for counted in result.counted if counted.vessel not in seen]
        if unseen:
            self._counted.append(Selection.of_vessel(result, unseen[0]))
            self._visit(self._counted[-1])
        elif result.counted:
            self._counted.clear()
            self._show_zone_b()
            self.workspace.said.emit(f"You have seen all {len(result.counted)} counted vessels.")
        else:
            self.workspace.said.emit("No vessel is counted.")

    def previous_counted(self) -> None:
        if len(self._counted) > 1:
            self._counted.pop()
            self._visit(self._counted[-1])
        else:
            self._counted.clear()
            self._show_zone_b()

    def next_doubtful(self) -> None:
        if not (result := self.workspace.result):
            return
        for section in doubtful_sections(result).tolist():
            if (selection := Selection.of_section(result, section)) not in self._doubtful:
                self._doubtful.add(selection)
                self._restore_labels()
                self.go_to(selection)
                if result.vasculature.suspect[result.vasculature.section == section].any():
                    self.workspace.said.emit(_SUSPECT)
                return
        self._doubtful.clear()
        self.workspace.said.emit("No doubtful vessel is left.")

    def go_to(self, selection: Selection) -> None:
        """Select a vessel or section, and center it, close enough to judge."""
        case = self.workspace.case
        if not (case and case.result):
            return
        self.workspace.said.emit("")
        case.select(selection)
        field = case.result.field.diameter
        center, size = np.array([selection.x, selection.y]), np.full(2, _AROUND_A_SECTION * field)
        if selection.whole and (strip := case.strip):
            low, high = strip.points.min(axis=0), strip.points.max(axis=0)
            center = (low + high) / 2
            size = np.maximum(_MARGIN * (high - low), _AROUND_A_VESSEL * field)
        viewport.look_at(self.workspace.viewer, case.anchor, center, size)

    def _visit(self, selection: Selection) -> None:
        self._hid_labels |= self.look.labels
        self.look.show_labels(False)
        self.go_to(selection)

    def _show_zone_b(self) -> None:
        case = self.workspace.case
        if case and case.result and (disc := case.result.landmarks.disc):
            case.select(None)
            size = _MARGIN * ZONES["b"][1] * disc.diameter
            viewport.look_at(self.workspace.viewer, case.anchor, np.array([disc.x, disc.y]), size)

    def _restore_labels(self) -> None:
        if self._hid_labels:
            self._hid_labels = False
            self.look.show_labels(True)

    def _on_chosen(self) -> None:
        case = self.workspace.case
        if (session := case and case.session) is not self._toured:
            self._toured = session
            self._counted.clear()
            self._doubtful.clear()
            self._restore_labels()
