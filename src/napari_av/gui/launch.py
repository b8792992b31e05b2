"""Starting napari with the plugin open."""

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from napari_av.base.errors import InputError

if TYPE_CHECKING:
    from napari import Viewer

    from napari_av.gui.workspace import Workspace


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def open_panel(viewer: "Viewer") -> "Workspace":
    from napari_av.gui.workspace import Workspace

    viewer.window.add_plugin_dock_widget("napari-av", "Arteries and veins")
    return Workspace.of(viewer)


def review(viewer: "Viewer", study: Path) -> None:
    open_panel(viewer).review.open(study)


def open_viewer(path: Path | None) -> "Viewer":
    """A viewer with the panel, in which a photo is labeled at once."""
    try:
        import qtpy  # noqa: F401
    except ImportError:
        raise InputError('The viewer needs Qt: pip install "napari[pyqt6]".') from None
    import napari
    from napari.layers import Layer

    from napari_av.gui.files import read

    # Read first, so that a bad photo is one sentence and no window.
    layers = read(path) if path and not path.is_dir() and path.name != "av.png" else None
    viewer = napari.Viewer(title="napari-av")
    workspace = open_panel(viewer)
    # Each full garbage collection would otherwise walk all of napari, and stall it for 0.3 s.
    gc.freeze()
    for layer in layers or (read(path) if path else ()):
        if layer[0] is not None:
            viewer.add_layer(Layer.create(*layer))
    if workspace.current is not None:
        workspace.label()
        workspace.editor.use_pointer()
    return viewer


def view(path: Path | None) -> None:
    if not has_display():
        raise InputError("There is no display to open napari on; `classify` needs none.")
    viewer = open_viewer(path)
    import napari
    from qtpy.QtCore import QTimer

    QTimer.singleShot(200, viewer.reset_view)  # once the dock has taken its share of the window
    napari.run()
