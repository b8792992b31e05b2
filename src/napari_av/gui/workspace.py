"""The photos of one viewer, their cases, and which of them is being worked on."""

from functools import partial
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Layer
from psygnal import Signal
from qtpy.QtWidgets import QApplication

from napari_av.base.errors import InputError
from napari_av.gui import viewport
from napari_av.gui.case import Case, Desk
from napari_av.gui.drawings import LABELS, warm_up
from napari_av.gui.link import PHOTO, Link, link_in, untagged
from napari_av.gui.napari_private import prepare_removal
from napari_av.gui.opening import anchor_layer, ask_for_photo
from napari_av.gui.photo_layers import full_size, is_photo, microns_per_pixel, set_upright
from napari_av.gui.runner import Runner
from napari_av.gui.ticker import Ticker
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.workflows import background
from napari_av.workflows.session import Session

_AROUND_THE_PHOTO = 1.03
_CHECK_MS = 3000


class Workspace:
    layers_changed = Signal()
    opened = Signal(object)  # a new case
    replaced = Signal(object, object)  # a case by another, for the same result
    chosen = Signal()  # another photo is the current one
    updated = Signal()  # a case has a new result, or shows it in a new way
    said = Signal(str)

    def __init__(self, viewer: Viewer) -> None:
        self.viewer, self.runner = viewer, Runner()
        self.desk = Desk(viewer, self.runner, Settings())
        self.cases: dict[Layer, Case] = {}
        self.current: Layer | None = None
        self._covered: list[Layer] = []
        self._framed: object = None  # the extent of the photo that the camera was last set for
        self.runner.failed.connect(self.said.emit)
        self.checks = Ticker(_CHECK_MS, self._check)

    def start(self) -> None:
        """Take up the viewer's layers, now that others are listening."""
        layers = self.viewer.layers
        layers.events.inserted.connect(self._on_inserted)
        layers.events.removing.connect(self._on_removing)
        layers.events.removed.connect(self._on_removed)
        layers.selection.events.active.connect(self._on_active)
        QApplication.instance().aboutToQuit.connect(self.wait)
        Runner().submit("warm up", lambda _: warm_up())
        self.checks.start()
        for layer in list(layers):
            self._take_up(layer)

    @property
    def case(self) -> Case | None:
        return self.cases.get(self.current)

    @property
    def result(self) -> Result | None:
        return self.case.result if self.case else None

    @property
    def settings(self) -> Settings:
        return self.case.settings if self.case else self.desk.settings

    def wait(self) -> None:
        """Block until all that was asked for is computed and saved."""
        self.runner.wait()
        background.flush()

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

    def cancel(self) -> None:
        """Go back to the settings on the screen. Corrections are still applied."""
        if case := self.case:
            self.runner.cancel(case)
            if case.result:
                self.change_settings(**case.result.settings.differences(case.settings))
                self.chosen.emit()

    def open_case(self, anchor: Layer, link: Link | None = None) -> Case:
        if link and anchor in self.cases:
            self.cases.pop(anchor).close()
        if anchor not in self.cases:
            link = link or link_in(anchor.metadata)[0] or Link()
            case = self.cases[anchor] = Case(self.desk, anchor, link)
            case.updated.connect(self.updated.emit)
            case.switched.connect(self._on_switched)
            case.outdated.connect(partial(self._reload, case))
            self.opened.emit(case)
            for layer in self.viewer.layers:
                case.layers.adopt(layer)
            if case.has_photo:
                anchor.events.data.connect(self._on_new_pixels)
                anchor.events.scale.connect(self._on_rescaled)
                anchor.events.units.connect(self._on_rescaled)
                self._take_scale(case)
            self.layers_changed.emit()
        return self.cases[anchor]

    def show(self, session: Session, name: str, instead_of: Case | None) -> Case:
        """Show a saved result, on the layers of another if both have their photo."""
        ask_for_photo(session)
        old = instead_of if instead_of in self.cases.values() else None
        if old and old.has_photo and session.photo:
            old.switch(session, name)
            return old
        if old:
            self.viewer.layers.remove(old.anchor)
        anchor = self.viewer.add_layer(Layer.create(*anchor_layer(session, name)))
        self.cases[anchor].label()
        return self.cases[anchor]

    def _check(self) -> None:
        if self.case and not self.runner.busy:
            self.case.check()

    def _reload(self, case: Case, why: str) -> None:
        def show(session: Session) -> None:
            if case.session is outdated and case.anchor in self.cases:
                self.replaced.emit(case, self.show(session, case.anchor.name, case))
                self.said.emit(why)

        if outdated := case.session:
            self.runner.submit((case, "reload"), lambda _: outdated.reopened(), show)

    def choose(self, photo: Layer | None) -> None:
        if photo is not self.current:
            self.current = photo
            self.said.emit("")
            if self.case or photo in self._covered:
                self._bring_forward()
            self.chosen.emit()

    def frame(self) -> None:
        """Fill the canvas with the current photo's field, or with all of it."""
        if (photo := self.current) is None:
            return
        height, width = full_size(photo).shape[:2]
        low, high = np.zeros(2), np.array([width, height])
        if result := self.result:
            field = result.field
            low, high = np.array([field.left, field.top]), np.array([field.right, field.bottom])
        viewport.look_at(self.viewer, photo, (low + high - 1) / 2, _AROUND_THE_PHOTO * (high - low))
        self._framed = photo.extent.world.tolist()

    def change_settings(self, **stages: dict[str, Any]) -> None:
        """Change some values, for the current photo and for those that come later."""
        try:
            self.desk.settings = self.desk.settings.changed(**stages)
        except InputError as error:
            self.said.emit(str(error))
            return
        self.said.emit("")
        if case := self.case:
            case.change_settings(case.settings.changed(**stages))

    def use_settings(self, settings: Settings) -> None:
        self.desk.settings = settings
        if case := self.case:
            case.change_settings(settings)

    def change_palette(self, palette: str) -> None:
        self.desk.palette = palette
        for case in self.cases.values():
            case.refresh()

    def name_grader(self, name: str) -> None:
        for case in self.cases.values():
            if case.session and case.session.grader == self.desk.grader:
                case.session.grader = name
        self.desk.grader = name

    def _take_scale(self, case: Case) -> None:
        if scale := microns_per_pixel(case.anchor):
            try:
                case.change_settings(case.settings.changed(scale={"microns_per_pixel": scale}))
            except InputError as error:
                self.said.emit(f"The layer's scale is not used. {error}")
            self.chosen.emit()

    def _on_rescaled(self, event: Any) -> None:
        if case := self.cases.get(event.source):
            self._take_scale(case)

    def _on_switched(self) -> None:
        self.frame()
        self.chosen.emit()

    def _take_up(self, layer: Layer) -> None:
        link, role = tag = link_in(layer.metadata)
        twins = [other for other in self.viewer.layers if link_in(other.metadata) == tag]
        if link and len(twins) > 1:  # the user's duplicate is the user's own
            layer.metadata, link = untagged(layer.metadata), None
        for case in self.cases.values():
            case.layers.adopt(layer)
        is_new = link is not None and all(case.link is not link for case in self.cases.values())
        if link and link.session and is_new and role == (PHOTO if link.photo else LABELS):
            self.open_case(layer).refresh()
        if is_photo(layer) or layer in self.cases:
            layer.events.name.connect(self._on_renamed)
            self.layers_changed.emit()
            self.choose(layer)

    def _on_inserted(self, event: Any) -> None:
        self._take_up(event.value)
        if self.current and event.value is self.current and link_in(self.current.metadata)[0]:
            self._bring_forward()
        self.layers_changed.emit()

    def _on_renamed(self) -> None:
        for case in self.cases.values():
            case.layers.follow_name()
        self.layers_changed.emit()

    def _on_removing(self) -> None:
        prepare_removal(self.viewer)

    def _on_removed(self, event: Any) -> None:
        layer = event.value
        self._covered = [covered for covered in self._covered if covered is not layer]
        if case := self.cases.pop(layer, None):
            case.close()
        for case in self.cases.values():
            case.layers.forget(layer)
        if layer is self.current:
            self.choose(next(reversed(self.photos()), None))
        self.layers_changed.emit()

    def _on_new_pixels(self, event: Any) -> None:
        case = self.cases.get(event.source)
        if case and not case.layers.updating:
            self.cases.pop(event.source).close()
            event.source.metadata = untagged(event.source.metadata)
            self.chosen.emit()

    def _on_active(self, event: Any) -> None:
        layer = event.value
        for case in self.cases.values():
            if layer in case.layers.all() and not case.layers.updating:
                layer = case.anchor
        if layer is not None and layer in self.photos():
            self.choose(layer)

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
        if self.current.extent.world.tolist() != self._framed:
            self.frame()
