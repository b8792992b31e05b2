"""What the plugin's docks have in common."""

from collections.abc import Sequence
from typing import Any

from magicgui.widgets import Container
from qtpy.QtCore import QTimer


class Dock(Container):
    """It is deleted when it is closed.

    napari only takes it out of the window. It would go on answering the keys unseen, until the
    garbage collector took it apart in no order and on any thread.
    """

    def __init__(self, widgets: Sequence[Any]) -> None:
        self._is_closed = False
        super().__init__(widgets=widgets, labels=False)
        self.native_parent_changed.connect(self._on_parent_changed)

    def _on_parent_changed(self) -> None:
        if self.native.parent() is None:
            # Later, as it may only be on its way elsewhere. A lambda keeps it alive until then.
            QTimer.singleShot(0, lambda: self._close())

    def _close(self) -> None:
        if not self._is_closed and self.native.parent() is None:
            self._is_closed = True
            self.native.deleteLater()

    def reset_choices(self, *_: Any) -> None:
        if not self._is_closed:  # napari goes on calling it
            super().reset_choices()
