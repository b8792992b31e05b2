"""All that the plugin takes from napari's private parts. Without them, it does with less."""

from napari import Viewer
from qtpy.QtWidgets import QWidget


def _widget_at(viewer: Viewer, *path: str) -> QWidget | None:
    found = getattr(viewer.window, "_qt_viewer", None)
    for name in path:
        found = getattr(found, name, None)
    return found if isinstance(found, QWidget) else None


def canvas_widget(viewer: Viewer) -> QWidget | None:
    """The OpenGL widget that shows the layers."""
    return _widget_at(viewer, "canvas", "native")


def layer_docks(viewer: Viewer) -> list[QWidget]:
    """The layer controls and the layer list, which the Window menu shows and hides."""
    docks = (_widget_at(viewer, name) for name in ("dockLayerControls", "dockLayerList"))
    return [dock for dock in docks if dock is not None]


def prepare_removal(viewer: Viewer) -> None:
    """On removing a layer, napari 0.10 flushes its OpenGL commands into whatever context is
    current, and then crashes at the next frame if that was not the canvas's."""
    if make_current := getattr(canvas_widget(viewer), "makeCurrent", None):
        make_current()
