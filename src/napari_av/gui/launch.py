"""Starting napari with the plugin open."""

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from napari_av.base.errors import InputError
from napari_av.store.layout import LABELS, is_result

if TYPE_CHECKING:
    from napari import Viewer

    from napari_av.store.state import Role


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def open_viewer(
    path: Path | None,
    grader: str | None = None,
    role: "Role | None" = None,
    sample: int | None = None,
) -> "Viewer":
    """A viewer with the panel, in which a photo is labeled at once."""
    try:
        import qtpy  # noqa: F401
    except ImportError:
        raise InputError('The viewer needs Qt: pip install "napari[pyqt6]".') from None
    import napari
    from napari.layers import Layer

    from napari_av.gui.bench import open_panel
    from napari_av.gui.files import read

    # Read first, so that a bad photo is one sentence and no window.
    layers = read(path) if path and not path.is_dir() and path.name != LABELS else None
    viewer = napari.Viewer(title="napari-av")
    bench = open_panel(viewer)
    bench.workspace.name_grader(grader or "")
    _make_room(viewer)
    # Each full garbage collection would otherwise walk all of napari, and stall it for 0.3 s.
    gc.freeze()
    if path and path.is_dir() and not is_result(path):
        bench.review.open(path, grader, role, sample)
    elif path:
        for layer in layers or read(path):
            viewer.add_layer(Layer.create(*layer))
        bench.workspace.label()
    bench.focus()
    return viewer


def _make_room(viewer: "Viewer") -> None:
    """Give the photo the screen. The Window menu brings napari's own docks back."""
    from qtpy.QtWidgets import QApplication

    from napari_av.gui.napari_private import layer_docks

    for dock in layer_docks(viewer):
        dock.hide()
    panel = viewer.window.dock_widgets["Arteries and veins (napari-av)"].native
    window = panel.window()
    window.setGeometry(window.screen().availableGeometry())
    window.showMaximized()
    QApplication.processEvents()


def view(
    path: Path | None,
    grader: str | None = None,
    role: "Role | None" = None,
    sample: int | None = None,
) -> None:
    if not has_display():
        raise InputError("There is no display to open napari on; `classify` needs none.")
    viewer = open_viewer(path, grader, role, sample)
    import napari
    from qtpy.QtCore import QTimer

    from napari_av.gui.bench import Bench

    QTimer.singleShot(200, Bench.of(viewer).workspace.frame)  # once the window has its size
    napari.run()
