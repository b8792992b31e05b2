"""All that the plugin keeps per viewer, shared by its widgets and outliving them."""

from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np
from napari import Viewer
from napari.layers import Layer
from psygnal import Signal
from qtpy.QtWidgets import QApplication

from napari_av.base.errors import InputError
from napari_av.gui.case import Case
from napari_av.gui.drawings import HEATMAP, LABELS, Display, warm_up
from napari_av.gui.editor import Editor
from napari_av.gui.link import PHOTO, Link, link_in, untagged
from napari_av.gui.photo_layers import is_photo, set_upright
from napari_av.gui.review import Review
from napari_av.gui.runner import Runner
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.workflows.session import Session
from napari_av.workflows.teaching import Opener, corrected_photo


class Workspace:
    layers_changed = Signal()
    chosen = Signal()  # another photo is the current one
    updated = Signal(object)  # a case has a new result, or shows it in a new way
    said = Signal(str)
    _of_viewer: ClassVar[WeakValueDictionary[int, "Workspace"]] = WeakValueDictionary()

    @classmethod
    def of(cls, viewer: Viewer) -> "Workspace":
        # Widgets get the viewer in a proxy, behind which no two layers are identical.
        viewer = getattr(viewer, "__wrapped__", viewer)
        return cls._of_viewer.get(id(viewer)) or cls(viewer)

    def __init__(self, viewer: Viewer) -> None:
        self._of_viewer[id(viewer)] = self
        self.viewer = viewer
        self.settings, self.palette = Settings(), "standard"  # for the photos yet to come
        self.computing, self.saving = Runner(), Runner()
        self.cases: dict[Layer, Case] = {}
        self.current: Layer | None = None
        self._corrected_earlier: dict[str | Path, Opener] = {}
        self._covered: list[Layer] = []
        self.editor = Editor(self)  # whose mouse callbacks keep all this alive with the viewer
        self.review = Review(self)
        for runner in (self.computing, self.saving):
            runner.failed.connect(self.said.emit)
        self.saving.failed.connect(self._refresh)  # another window may have got there first
        viewer.layers.events.inserted.connect(self._on_inserted)
        viewer.layers.events.removing.connect(self._on_removing)
        viewer.layers.events.removed.connect(self._on_removed)
        viewer.layers.selection.events.active.connect(self._on_active)
        QApplication.instance().aboutToQuit.connect(self.wait)
        self.saving.submit("warm up", lambda _: warm_up())
        for layer in list(viewer.layers):
            self._take_up(layer)

    @property
    def case(self) -> Case | None:
        return self.cases.get(self.current)

    @property
    def display(self) -> Display | None:
        return self.case.display if self.case else None

    @property
    def result(self) -> Result | None:
        return self.case.result if self.case else None

    @property
    def busy(self) -> bool:
        drawing = any(case.layers.busy for case in self.cases.values())
        return drawing or self.computing.busy or self.saving.busy

    def wait(self) -> None:
        self.computing.wait()
        self.saving.wait()

    def photos(self) -> list[Layer]:
        return [layer for layer in self.viewer.layers if is_photo(layer) or layer in self.cases]

    def label(self) -> None:
        """Run the pipeline on the current photo."""
        if self.current is None:
            self.said.emit("Open a color fundus photo first, or the sample under File.")
            return
        if self.case is None:
            set_upright(self.current)
        self.said.emit("")
        self._bring_forward()
        self.open_case(self.current).label()

    def open_case(self, anchor: Layer, link: Link | None = None) -> Case:
        if link and anchor in self.cases:
            self.cases.pop(anchor).close()
        if anchor not in self.cases:
            link = link or link_in(anchor.metadata)[0] or Link()
            case = self.cases[anchor] = Case(self, anchor, link)
            case.layers.added.connect(self._watch_heatmap)
            self.editor.attach(case)
            for layer in self.viewer.layers:
                case.layers.adopt(layer)
            if case.has_photo:
                anchor.events.data.connect(self._on_new_pixels)
            self.layers_changed.emit()
        return self.cases[anchor]

    def choose(self, photo: Layer | None) -> None:
        if photo is not self.current:
            self.current = photo
            self.said.emit("")
            if self.case or photo in self._covered:
                self._bring_forward()
            if self.case and self.case.session:
                self.case.edit(Session.reload)  # it may be open elsewhere too
            self.chosen.emit()

    def change_settings(self, **stages: dict[str, Any]) -> None:
        """Change some values, for the current photo and for those that come later."""
        try:
            self.settings = self.settings.changed(**stages)
        except InputError as error:
            self.said.emit(str(error))
            return
        self.said.emit("")
        if case := self.case:
            case.settings = case.settings.changed(**stages)
            case.refresh()

    def change_palette(self, palette: str) -> None:
        self.palette = palette
        for case in self.cases.values():
            case.refresh()

    def corrected(self) -> dict[str | Path, Opener]:
        """The photos that were corrected in this viewer, open or closed."""
        found = dict(self._corrected_earlier)
        for case in self.cases.values():
            result, photo = case.result, case.link.photo
            if case.session and result and photo and result.corrections:
                key = case.session.folder.resolve() if case.session.folder else None
                found[key or photo.source.fingerprint] = lambda r=result, p=photo: (r, p)  # type: ignore[misc]
        return found

    def _take_up(self, layer: Layer) -> None:
        link, role = tag = link_in(layer.metadata)
        twins = [other for other in self.viewer.layers if link_in(other.metadata) == tag]
        if link and len(twins) > 1:  # the user's duplicate is the user's own
            layer.metadata, link = untagged(layer.metadata), None
        for case in self.cases.values():
            case.layers.adopt(layer)
        is_new = link is not None and all(case.link is not link for case in self.cases.values())
        if link and link.result and is_new and role == (PHOTO if link.photo else LABELS):
            self.open_case(layer).refresh()
        if is_photo(layer) or layer in self.cases:
            layer.events.name.connect(self._on_renamed)
            self.layers_changed.emit()
            self.choose(layer)

    def _on_inserted(self, event: Any) -> None:
        self._take_up(event.value)
        self.layers_changed.emit()

    def _on_renamed(self) -> None:
        for case in self.cases.values():
            case.layers.follow_name()
        self.layers_changed.emit()

    def _on_removing(self) -> None:
        # napari 0.10 now flushes its OpenGL commands into whatever context is current, and then
        # crashes at the next frame if that was not the canvas's.
        self.viewer.window._qt_viewer.canvas.native.makeCurrent()

    def _on_removed(self, event: Any) -> None:
        layer = event.value
        self._covered = [covered for covered in self._covered if covered is not layer]
        for case in self.cases.values():
            case.layers.forget(layer)
        self._close_case(layer)
        if layer is self.current:
            self.choose(next(reversed(self.photos()), None))
        self.layers_changed.emit()

    def _on_new_pixels(self, event: Any) -> None:
        if event.source in self.cases:
            self._close_case(event.source)
            event.source.metadata = untagged(event.source.metadata)
            self.chosen.emit()

    def _close_case(self, anchor: Layer) -> None:
        if case := self.cases.pop(anchor, None):
            session = case.session
            if session and session.corrections and not session.folder:
                source = session.pipeline.photo.source
                if source.path and case.mask is None:
                    opener = corrected_photo(source.path, case.settings, session.corrections)
                    self._corrected_earlier[source.fingerprint] = opener
            case.close()

    def _on_active(self, event: Any) -> None:
        layer = event.value
        for case in self.cases.values():
            if layer in case.layers.all() and not case.layers.updating:
                layer = case.anchor
        if layer is not None and layer in self.photos():
            self.choose(layer)

    def _watch_heatmap(self, role: str, layer: Layer) -> None:
        if role == HEATMAP:
            layer.events.visible.connect(self._refresh)

    def _refresh(self) -> None:
        if self.case:
            self.case.refresh()

    def _bring_forward(self) -> None:
        """Hide the photos that lie on the current one, and their labels, until they are chosen."""
        if self.current is None:
            return
        own = [self.current, *(self.case.layers.all() if self.case else ())]
        low, high = self.current.extent.world
        for layer in [layer for layer in self._covered if layer in own]:
            self._covered.remove(layer)
            layer.visible = True
        for photo in self.photos():
            start, stop = photo.extent.world
            if photo is not self.current and np.all((start < high) & (stop > low)):
                others = self.cases[photo].layers.all() if photo in self.cases else []
                for layer in [layer for layer in (photo, *others) if layer.visible]:
                    self._covered.append(layer)
                    layer.visible = False
