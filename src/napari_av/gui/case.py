"""One photo in the viewer: its session, and the layers and marks that show its result."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from napari import Viewer
from napari.layers import Layer
from numpy.typing import NDArray
from psygnal import Signal

from napari_av.base.errors import Outdated
from napari_av.base.progress import Progress, silent
from napari_av.classify.huang.channels import Channels
from napari_av.gui.drawings import FIRST_FEATURE, GREEN, LABELS, ROLES, Display
from napari_av.gui.layer_set import Drawings, LayerSet
from napari_av.gui.link import Link
from napari_av.gui.marks import Marks, marks_of
from napari_av.gui.photo_layers import full_size, is_photo, photo_of
from napari_av.gui.runner import Runner, on_ui_thread
from napari_av.gui.selection import Selection
from napari_av.gui.strip import Strip, straighten
from napari_av.imaging.label_maps import read_mask
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.workflows.session import Session

T = TypeVar("T")


@dataclass(eq=False)
class Desk:
    """What the cases of one viewer share."""

    viewer: Viewer
    runner: Runner
    settings: Settings  # for the photos yet to come
    palette: str = "standard"
    grader: str = ""
    scales: dict[Path | None, float | None] = field(default_factory=dict)  # a study's, by folder


@dataclass(frozen=True, eq=False)
class _Update:
    session: Session
    display: Display
    result: Result
    marks: Marks
    drawings: Drawings


class Case:
    """Only the UI thread writes its attributes. Its session works on the runner's thread."""

    updated = Signal()  # it has a new result, or shows it in a new way
    switched = Signal()  # it shows another session, perhaps of another photo
    outdated = Signal(str)

    def __init__(self, desk: Desk, anchor: Layer, link: Link) -> None:
        self.desk, self.anchor, self.link = desk, anchor, link
        self.layers = LayerSet(desk.viewer, anchor, link)
        self.has_photo = is_photo(anchor)
        self.settings = desk.settings
        self.mask: NDArray | None = None
        self.reference: NDArray[np.uint8] | None = None
        self.feature = FIRST_FEATURE
        self.display: Display | None = None  # what is on the screen
        self.result: Result | None = None  # the display's, with the study's scale if it has none
        self.marks: Marks | None = None
        self.selection: Selection | None = None
        self.strip: Strip | None = None
        self._started = self._closed = False
        self._next: Session | None = None  # takes over as soon as it is drawn
        self._next_name = ""
        if link.session:
            self._take(link.session)
        link.save = self._save_now
        self.layers.toggled.connect(self._on_toggled)

    @property
    def session(self) -> Session | None:
        return self.link.session

    @property
    def is_in_view(self) -> bool:
        return any(layer.visible for layer in (self.anchor, *self.layers.all()))

    @property
    def is_switching(self) -> bool:
        return self._next is not None

    def label(self) -> None:
        """Run the pipeline, and bring back the labels if they were hidden or deleted."""
        self._started = True
        self.layers.set_visible(LABELS, True)
        self.refresh()

    def change_settings(self, settings: Settings) -> None:
        self.settings = settings
        if self.session:
            self.session.change_settings(settings)
        self.refresh()

    def use_mask(self, mask: Any) -> None:
        self.mask = None if mask is None else read_mask(mask, full_size(self.anchor).shape)
        if self.session:
            self.session.use_mask(self.mask)
        self.refresh()

    def select(self, selection: Selection | None) -> None:
        self.selection = selection
        self._straighten()
        self.updated.emit()

    def act(self, action: Callable[[Session], T], done: Callable[[T], Any] | None = None) -> None:
        """Do something with the session, after all that was asked for before, and redraw."""
        if session := self.session:
            fail = partial(self._fail, session)
            self.desk.runner.submit(object(), lambda _: action(session), done, fail)
            self.refresh()

    def check(self) -> None:
        """Find out whether a run or another window has changed the saved result."""

        def check(_progress: Progress) -> None:
            if session and session.is_outdated():
                raise Outdated(f"{name} was changed by a run or another window: look again.")

        session, name = self.session, self.anchor.name
        if session and session.folder:
            self.desk.runner.submit((self, "check"), check, None, partial(self._fail, session))

    def switch(self, session: Session, name: str) -> None:
        """Show another session on the same layers, since napari is slow to add and remove them."""
        self._next, self._next_name = session, name
        self.refresh()

    def refresh(self) -> None:
        """Bring the result and the layers up to date, redoing only what has changed."""
        if self._closed or not self._started:
            return
        if session := self._next or self.session:
            fail = partial(self._fail, session)
            self.desk.runner.submit(self, self._drawing_job(session), self._show, fail)
        else:
            self.desk.runner.submit(self, self._open, self._on_opened)

    def _on_toggled(self) -> None:
        if not self.layers.updating:
            self.updated.emit()
            self.refresh()

    def _open(self, progress: Progress) -> Session:
        progress("Reading the photo", 0)
        photo = self.link.photo
        if photo is None or photo.pixels is not self.anchor.data:
            photo = photo_of(self.anchor)
        return Session.of_photo(photo, self.settings, self.desk.grader)

    def _on_opened(self, session: Session) -> None:
        session.change_settings(self.settings)
        if self.mask is not None:
            session.use_mask(self.mask)
        self._take(session)
        self.refresh()

    def _take(self, session: Session) -> None:
        self.link.session, self.link.photo = session, session.photo
        self.settings, self.mask, self._started = session.settings, session.mask, True
        session.grader = session.grader or self.desk.grader
        # Weakly, since a cycle would keep each graded photo until a full garbage collection.
        session.on_error = partial(self._report_save, weakref.ref(session))

    def _report_save(self, saved: Callable[[], Session | None], error: Exception) -> None:
        session = saved()
        fail = partial(self._fail, session) if session else self.desk.runner.fail
        on_ui_thread(partial(fail, error))

    def _drawing_job(self, session: Session) -> Callable[[Progress], _Update]:
        drawn, shown = self.layers.drawn_inputs(), self.display
        scaled, marks = self.result, self.marks
        scale = self.desk.scales.get(session.folder)
        choices = self.desk.palette, self.feature, self.reference

        def work(progress: Progress) -> _Update:
            result = session.compute(progress)
            channels = _channels(session, result, shown.channels if shown else None)
            display = Display(result, channels, session.pipeline, *choices)
            inputs = {role: ROLES[role].inputs(display) for role in drawn}
            drawings = {
                role: (inputs[role], ROLES[role].draw(display))
                for role in drawn
                if inputs[role] != drawn[role]
            }
            if scaled and marks and shown and shown.result is result:
                return _Update(session, display, scaled, marks, drawings)
            if scale and not result.microns_per_pixel:
                result = result.rescaled(scale)
            _ = result.section_calibers  # for hovering
            return _Update(session, display, result, marks_of(result), drawings)

        return work

    def _show(self, update: _Update) -> None:
        if self._closed:
            return
        switching = update.session is self._next
        self.display, self.result, self.marks = update.display, update.result, update.marks
        if switching:
            self._switch_layers(update.session)
        self.layers.update(update.drawings)
        self._straighten()
        if switching:
            self.switched.emit()
        self.updated.emit()
        if self.layers.has_coming:
            self.refresh()

    def _switch_layers(self, session: Session) -> None:
        self._next, self.selection = None, None
        self._take(session)
        self.layers.updating = True
        try:
            others = [role for role in ROLES if role not in (LABELS, GREEN)]
            shown = [role for role in others if self.layers.is_visible(role)]
            self.layers.remove(others)
            for role in shown:
                self.layers.set_visible(role, True)
            if session.photo:
                self.anchor.data = session.photo.pixels
            self.anchor.name = self._next_name
        finally:
            self.layers.updating = False

    def _straighten(self) -> None:
        photo = self.link.photo.pixels if self.link.photo else None
        result, selection = self.result, self.selection
        self.strip = straighten(result, selection, photo) if result and selection else None

    def _fail(self, session: Session, error: Exception) -> None:
        if session is self._next and not self._closed:  # or the last photo would pass for it
            self.desk.viewer.layers.remove(self.anchor)
        if isinstance(error, Outdated) and session is self.session and not self._closed:
            self.outdated.emit(str(error))
        else:
            self.desk.runner.fail(error)

    def _save_now(self, folder: Path) -> None:
        self.desk.runner.wait()
        if session := self.session:
            session.compute(silent)
            session.save_as(folder)

    def close(self) -> None:
        """Let go of the layers. A job in hand still finishes, since it may have to be saved."""
        self._closed, self.link.save = True, None
        self.layers.close()
        if not (self.session and self.session.folder):
            self.desk.runner.cancel(self)


def _channels(session: Session, result: Result, known: Channels | None) -> Channels | None:
    if session.photo is None:
        return None
    normalization = result.settings.normalization
    if known and known.photo is session.photo.pixels and known.settings == normalization:
        return known
    return Channels(session.photo.pixels, result.field, normalization)
