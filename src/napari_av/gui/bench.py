"""All that the plugin keeps per viewer, shared by its widgets and outliving them, and its keys."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar
from weakref import WeakValueDictionary

from napari import Viewer
from napari.layers import Layer
from psygnal import Signal, SignalInstance

from napari_av.gui.case import Case
from napari_av.gui.editor import Editor
from napari_av.gui.look import Look
from napari_av.gui.napari_private import canvas_widget
from napari_av.gui.overlay import Overlay
from napari_av.gui.review import Review
from napari_av.gui.ticker import Ticker
from napari_av.gui.tools import Tool, Tools
from napari_av.gui.tour import Tour
from napari_av.gui.visits import Visits
from napari_av.gui.workspace import Workspace


class Bench:
    reason_wanted = Signal()  # for calling the photo ungradable
    comment_wanted = Signal()
    _of_viewer: ClassVar[WeakValueDictionary[int, "Bench"]] = WeakValueDictionary()

    @classmethod
    def of(cls, viewer: Viewer) -> "Bench":
        # Widgets get the viewer in a proxy, behind which no two layers are identical.
        viewer = getattr(viewer, "__wrapped__", viewer)
        return cls._of_viewer.get(id(viewer)) or cls(viewer)

    def __init__(self, viewer: Viewer) -> None:
        self._of_viewer[id(viewer)] = self
        self.viewer, self.canvas = viewer, canvas_widget(viewer)
        self.workspace = Workspace(viewer)
        self.editor, self.review = Editor(self.workspace), Review(self.workspace)
        self.look = Look(self.workspace)
        self.tour, self.tools = Tour(self.workspace, self.look), Tools(self.editor, self.look)
        self.visits = Visits(self.workspace)
        self.overlay = self.canvas and Overlay(self.canvas, self.tools, self.visits)
        if self.overlay:
            self._connect(self.overlay)
        self.workspace.opened.connect(self._attach)
        viewer.mouse_drag_callbacks.append(self._take_focus)  # which keeps this alive
        self.workspace.start()

    def _connect(self, overlay: Overlay) -> None:
        viewer, workspace = self.viewer, self.workspace
        own = workspace.updated, workspace.chosen, self.look.changed, self.visits.changed
        naparis = viewer.scene.camera, viewer.dims, viewer.canvas.grid, viewer.layers
        slots = {
            overlay.redraw: (*own, *(model.events for model in naparis)),
            overlay.follow_pointer: (self.tools.moved,),
            overlay.follow_tool: (self.tools.changed,),
        }
        for slot, signals in slots.items():
            for signal in signals:
                signal.connect(slot)
                overlay.destroyed.connect(partial(_disconnect, signal, slot))
        for ticker in (workspace.checks, self.visits.flicker):  # a closed window keeps its layers
            overlay.destroyed.connect(partial(_stop, ticker))

    def _take_focus(self, *_: object) -> None:
        self.focus()

    def focus(self) -> None:
        """Send the keys to the photo, after a field of text has had them."""
        if self.canvas:
            self.canvas.setFocus()

    def _attach(self, case: Case) -> None:
        self._bind_keys(case, case.anchor)
        case.layers.added.connect(partial(self._attach_layer, case))

    def _attach_layer(self, case: Case, _role: str, layer: Layer) -> None:
        self._bind_keys(case, layer)

    def _bind_keys(self, case: Case, layer: Layer) -> None:
        editor, look, review, tour = self.editor, self.look, self.review, self.tour
        actions: dict[str, Callable[[], object]] = {
            "V": lambda: look.show_labels(not look.labels),
            "G": lambda: look.show_green(not look.green),
            "H": lambda: look.show_lines(not look.lines),
            "W": tour.next_counted,
            "Shift-W": tour.previous_counted,
            "D": tour.next_doubtful,
            "O": self.workspace.frame,
            "N": review.next,
            "Shift-N": review.previous,
            "A": review.accept,
            "U": self.reason_wanted.emit,
            "C": self.comment_wanted.emit,
            "S": editor.flip,
            "Shift-S": partial(editor.flip, subtree=True),
            "R": editor.remove,
        }
        if case.has_photo:  # a user's own Labels layer keeps its history and its brush
            actions |= {
                "X": editor.toggle_counted,
                "T": editor.use_trunk,
                "B": editor.use_branches,
                "Control-Z": editor.undo,
                "Control-Shift-Z": editor.redo,
                "Escape": partial(self.tools.use, Tool.POINTER),
                "[": partial(self.tools.resize_brush, -1),
                "]": partial(self.tools.resize_brush, 1),
            }
        layer.events.mode.connect(self._on_mode)
        layer.bind_key("Space", partial(Tools.hold_to_pan, self.tools), overwrite=True)
        for key, action in actions.items():
            layer.bind_key(key, partial(_press, action), overwrite=True)

    def _on_mode(self) -> None:
        self.tools.changed.emit()


def open_panel(viewer: Viewer) -> Bench:
    dock, _ = viewer.window.add_plugin_dock_widget("napari-av", "Arteries and veins")
    dock.show()
    dock.raise_()
    return Bench.of(viewer)


def _press(action: Callable[[], object], _layer: Layer) -> None:
    action()


def _stop(ticker: Ticker, *_: object) -> None:
    ticker.stop()


def _disconnect(signal: SignalInstance, slot: Callable, *_: object) -> None:
    signal.disconnect(slot)
