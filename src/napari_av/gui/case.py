"""One photo in the viewer: its settings, corrections and result, and the jobs that update them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Layer
from numpy.typing import NDArray

from napari_av.base.errors import InputError, describe_os_error
from napari_av.base.progress import Progress, silent
from napari_av.classify.huang.channels import Channels
from napari_av.gui import drawings
from napari_av.gui.drawings import HIDDEN, ROLES, SELECTION, SHOWN, Display, Drawing
from napari_av.gui.layer_set import LayerSet
from napari_av.gui.link import Link
from napari_av.gui.photo_layers import full_size, is_photo, photo_of
from napari_av.imaging.label_maps import read_mask
from napari_av.pipeline import Pipeline
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.store.study import Study
from napari_av.workflows.session import Session

if TYPE_CHECKING:
    from napari_av.gui.workspace import Workspace

Update = tuple[Display, dict[str, tuple[object, Drawing]]]


class Case:
    """Methods that take a `Progress` run on the workspace's one computing thread."""

    def __init__(self, workspace: "Workspace", anchor: Layer, link: Link) -> None:
        self.workspace, self.anchor, self.link = workspace, anchor, link
        self.layers = LayerSet(workspace.viewer, anchor, link)
        self.has_photo = is_photo(anchor)
        self.settings = link.result.settings if link.result else workspace.settings
        self.display: Display | None = None  # what the layers show
        self.session: Session | None = None
        self.mask: Any = None if link.result is None else link.result.given
        self.reference: NDArray[np.uint8] | None = None
        self.feature = drawings.FIRST_FEATURE
        self.started = link.result is not None
        self._selected: tuple[float, float] | None = None  # a place, which outlives section ids
        self._stale = False
        self._closed = False
        self._computed = link.result
        self._saved = link.result.corrections if link.result else None
        self._channels: Channels | None = None
        link.save = self._save_now

    @property
    def result(self) -> Result | None:
        return self.display.result if self.display else None

    @property
    def selected(self) -> int | None:
        return self.selected_in(self.result) if self.result else None

    def selected_in(self, result: Result) -> int | None:
        return _section_at(result, self._selected)

    def label(self) -> None:
        """Run the pipeline, and bring back any of the usual layers that were deleted."""
        self.started = True
        self.layers.want(drawings.available(SHOWN, photo=self.has_photo), visible=True)
        self.layers.want(drawings.available(HIDDEN, photo=self.has_photo), visible=False)
        self.refresh()

    def latest(self) -> Result | None:
        """The result with every correction so far, for a key that comes before the redraw."""
        if self.session and self.result and self.result.corrections != self.session.corrections:
            self.workspace.computing.wait()
            return self._computed
        return self.result

    def use_mask(self, mask: Any) -> None:
        self.mask = None if mask is None else read_mask(mask, full_size(self.anchor).shape)
        self._stale = True
        self.refresh()

    def cancel(self) -> None:
        """Go back to the settings on the screen. Corrections are still applied."""
        self.workspace.computing.cancel(self)
        if self.result:
            self.workspace.change_settings(**self.result.settings.differences(self.settings))
            self.workspace.chosen.emit()

    def select(self, section: int | None) -> None:
        if self.result:
            self._selected = None if section is None else self.result.graph.middle(section)
            self.layers.want([SELECTION] if self._selected else [], visible=True)
            self.refresh()

    def edit(self, change: Callable[[Session], None]) -> None:
        if self.session:
            try:
                change(self.session)
            except OSError as error:
                self.refuse(f"The correction was not made. {describe_os_error(error)}")
            except InputError as error:
                self.refuse(str(error))
            self.refresh()

    def refuse(self, why: str) -> None:
        """Take back what the user has drawn on the layers."""
        self.workspace.said.emit(why)
        self.layers.invalidate(drawings.LABELS)
        self.layers.invalidate(drawings.DISC)
        self.refresh()

    def refresh(self) -> None:
        """Bring the result and the layers up to date, redoing only what has changed."""
        if not self.started or self._closed:
            return
        settings, drawn, selected = self.settings, self.layers.drawn_inputs(), self._selected
        choices: dict[str, Any] = {
            "palette": self.workspace.palette,
            "feature": self.feature,
            "shown": frozenset(filter(self.layers.is_visible, ROLES)),
            "reference": self.reference,
        }

        def work(progress: Progress) -> Update:
            result = self._current(settings, progress)
            display = Display(
                result,
                self._channels_for(result),
                self.session.pipeline if self.session else None,
                selected=_section_at(result, selected),
                **choices,
            )
            inputs = {role: ROLES[role].inputs(display) for role in drawn}
            changed = [role for role in ROLES if role in drawn and inputs[role] != drawn[role]]
            # Computed here, so that hovering and the headline find them ready.
            _ = result.zone_b, result.graph.owner, result.centerlines.section_calibers
            return display, {role: (inputs[role], ROLES[role].draw(display)) for role in changed}

        self.workspace.computing.submit(self, work, self._show)

    def _show(self, update: Update) -> None:
        if not self._closed:
            self.display, self.link.result = update[0], update[0].result
            self.layers.update(update[1])
            self.workspace.updated.emit(self)

    def _current(self, settings: Settings, progress: Progress) -> Result:
        result = self._computed
        if result and not self.has_photo:
            return result
        if self.session is None or self._stale:
            progress("Reading the photo", 0)
            self.session, result = self._open(), None if self._stale else result
            self._stale, self._computed = False, result
        session, corrections = self.session, self.session.corrections
        if result is None or (result.settings, result.corrections) != (settings, corrections):
            result = self._computed = session.pipeline.run(settings, corrections, progress)
        if session.folder and corrections != self._saved:
            self._saved = corrections
            self.workspace.saving.submit(session.folder, lambda _: session.save(result))
        return result

    def _open(self) -> Session:
        photo = self.link.photo
        if photo is None or not (self.session or photo.pixels is self.anchor.data):
            photo = self.link.photo = photo_of(self.anchor)
        if self._computed and not self._stale:
            return Session(Pipeline.resume(self._computed, photo), self.link.folder)
        folder = self.session.folder if self.session else self.link.folder
        return Session(Pipeline(photo, self.mask), folder)

    def _channels_for(self, result: Result) -> Channels | None:
        normalization = result.settings.normalization
        if self.link.photo and (not self._channels or self._channels.settings != normalization):
            self._channels = Channels(self.link.photo.pixels, result.field, normalization)
        return self._channels

    def save_to_study(self, folder: Path) -> None:
        """Add the result to the study in `folder`, and write that study's table."""
        path = self.link.photo and self.link.photo.source.path
        stem, study = path.stem if path else self.anchor.name, Study(folder)

        def write(result: Result) -> str:
            study.check_folder()
            session, fingerprint = self.session, result.source.fingerprint
            place = session.place_in(study, stem) if session else study.place_for(stem, fingerprint)
            study.publish(study.failures())
            self._write(result, place)
            if session and session.folder != place:
                return f"Saved a copy in {place}. Corrections still go to {session.folder}"
            return f"Saved in {place}"

        self._save(write, self.workspace.said.emit)

    def accept(self) -> bool:
        """Mark the labels on the screen as reviewed, unless new settings are changing them."""
        if not (self.session and self.result and self.result.settings == self.settings):
            return False
        self._save(partial(self.session.save, accept=True))
        return True

    def _save(
        self, write: Callable[[Result], Any], done: Callable[[Any], None] | None = None
    ) -> None:
        settings = self.settings

        def work(progress: Progress) -> None:
            result = self._current(settings, progress)
            self.workspace.saving.submit(object(), lambda _: write(result), done)

        self.workspace.computing.submit(object(), work)

    def _save_now(self, folder: Path) -> None:
        self.workspace.wait()
        self._write(self._current(self.settings, silent), folder)

    def _write(self, result: Result, folder: Path) -> None:
        if self.session:
            self.session.save(result, folder)
        else:
            result.save(folder)
            if study := Study.around(folder):
                study.publish()

    def close(self) -> None:
        """Let go of the layers. A job in hand still finishes, since it may have to be saved."""
        self._closed, self.link.save = True, None
        self.layers.close()
        if not (self.session and self.session.folder):
            self.workspace.computing.cancel(self)


def _section_at(result: Result, place: tuple[float, float] | None) -> int | None:
    return None if place is None else result.graph.section_near(*place)
