"""How the grader chooses to see the current photo."""

from psygnal import Signal

from napari_av.gui.drawings import ERRORS, GREEN, LABELS, STAGES
from napari_av.gui.workspace import Workspace


class Look:
    """The layers themselves say whether they are shown, since napari's list can hide them too."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.lines = True
        self.avr = True

    @property
    def labels(self) -> bool:
        return self._shows(LABELS)

    @property
    def green(self) -> bool:
        return self._shows(GREEN)

    @property
    def walls(self) -> bool:
        """The measuring view is what remains when nothing covers the photo."""
        return self.lines and not any(map(self._shows, (LABELS, ERRORS, *STAGES)))

    def _shows(self, role: str) -> bool:
        case = self.workspace.case
        return case is not None and case.layers.is_visible(role)

    def show_labels(self, shown: bool) -> None:
        case = self.workspace.case
        if case and case.result and (case.has_photo or case.layers.get(LABELS) is not case.anchor):
            case.layers.set_visible(LABELS, shown)
        self.changed.emit()

    def show_green(self, shown: bool) -> None:
        case = self.workspace.case
        if case and case.result and case.has_photo:
            case.layers.set_visible(GREEN, shown)
        self.changed.emit()

    def show_lines(self, shown: bool) -> None:
        self.lines = shown
        self.changed.emit()

    def show_avr(self, shown: bool) -> None:
        self.avr = shown
        self.changed.emit()
