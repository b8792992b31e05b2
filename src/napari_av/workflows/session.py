"""Work on one photo: recomputing, corrections with undo, verdicts, and saving as it goes."""

import logging
import os
import threading
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from platformdirs import user_data_path

from napari_av.anatomy.corrections import Correction, Corrections
from napari_av.base.errors import InputError
from napari_av.base.progress import Progress, silent
from napari_av.imaging.label_maps import read_mask
from napari_av.imaging.photos import Photo, read_photo
from napari_av.pipeline import Pipeline
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.store import layout
from napari_av.store.checkout import Change, Checkout, Draft
from napari_av.store.folder import Encoded, ResultFolder
from napari_av.store.records import Row, automatic_values
from napari_av.store.results import write_result
from napari_av.store.review import Review, ReviewState, Verdict, now
from napari_av.store.study import Study
from napari_av.workflows import background
from napari_av.workflows.opening import find_again, open_folder, place_in_study, result_name
from napari_av.workflows.thumbnail import encode_thumbnail

_log = logging.getLogger(__name__)


def data_folder() -> Path:
    """Where taught models are kept, and corrections to photos that have no saved result."""
    return Path(os.environ.get("NAPARI_AV_DATA") or user_data_path("napari-av", False))


class Session:
    """Any thread may call it. An edit or a verdict is on disk when its call returns.

    Whatever would write over the work of a run or of another window raises `Outdated` instead.
    """

    def __init__(
        self,
        keeper: Checkout | Draft,
        photo: Photo | None,
        settings: Settings,
        result: Result | None,
        grader: str,
    ) -> None:
        self.photo, self.settings, self.result, self.grader = photo, settings, result, grader
        self.mask: NDArray[np.uint8] | None = result.given if result else None
        self.pipeline: Pipeline | None = None
        if photo:
            self.pipeline = Pipeline.resume(result, photo) if result else Pipeline(photo)
        self.study = Study.around(keeper.folder.path) if isinstance(keeper, Checkout) else None
        self.on_error: background.OnError = partial(_log.warning, "%s")
        self._keeper, self._computed_mask = keeper, self.mask
        self._undone: list[Correction] = []
        self._editing, self._computing = threading.RLock(), threading.Lock()

    @classmethod
    def of_photo(cls, photo: Photo, settings: Settings, grader: str = "") -> Self:
        """It takes up the corrections that were last made to this picture."""
        return cls(Draft(data_folder(), photo.source.fingerprint), photo, settings, None, grader)

    @classmethod
    def of_result(cls, result: Result, grader: str = "") -> Self:
        """For saving a result that has no photo, such as a label map's."""
        draft = Draft(data_folder(), result.source.fingerprint)
        return cls(draft, None, result.settings, result, grader)

    @classmethod
    def open(cls, folder: Path, grader: str = "") -> Self:
        """A saved result with its photo. A study's second grader gets their own."""
        background.wait_for_saves()
        checkout, result, photo = open_folder(folder, grader)
        return cls(checkout, photo, result.settings, result, grader)

    def reopened(self) -> "Session":
        """This photo as the disk has it now."""
        if isinstance(self._keeper, Checkout):
            session = Session.open(find_again(self._keeper, self.study), self.grader)
        else:
            draft = Draft(data_folder(), self._review.fingerprint)
            session = Session(draft, self.photo, self.settings, self.result, self.grader)
        session.on_error = self.on_error
        return session

    def is_outdated(self) -> bool:
        return isinstance(self._keeper, Checkout) and self._keeper.is_outdated()

    @property
    def folder(self) -> Path | None:
        """The photo's folder, also if a second grader's work is kept in one under it."""
        if isinstance(self._keeper, Draft):
            return None
        return layout.photo_folder(self._keeper.folder.path)

    @property
    def needs_photo(self) -> bool:
        return self.photo is None and self.result is not None and self.result.quality is not None

    @property
    def _review(self) -> Review:
        return self._keeper.review

    @property
    def corrections(self) -> Corrections:
        return self._review.corrections

    @property
    def verdict(self) -> Verdict | None:
        return self._review.verdict

    @property
    def comment(self) -> str:
        return self._review.comment

    @property
    def state(self) -> ReviewState:
        return self._review.state(
            self._keeper.record if isinstance(self._keeper, Checkout) else None
        )

    @property
    def automatic(self) -> Row:
        """The values before any edit, if they are known."""
        return self._keeper.record.study.automatic if isinstance(self._keeper, Checkout) else {}

    @property
    def can_undo(self) -> bool:
        return bool(self.corrections)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    @property
    def is_current(self) -> bool:
        return self.result is not None and self._is_current(self.result)

    def _is_current(self, result: Result) -> bool:
        wanted = self.settings, self.corrections
        return (result.settings, result.corrections) == wanted and self.mask is self._computed_mask

    def change_settings(self, settings: Settings) -> None:
        """They are saved with the next correction or acceptance."""
        self.settings = settings

    def use_mask(self, mask: ArrayLike | Path | None) -> None:
        shape = self._required_photo().source.shape
        self.mask = None if mask is None else read_mask(mask, shape).view(np.uint8)

    def compute(self, progress: Progress = silent) -> Result:
        """Bring the result up to date, redoing only what has changed. Saving follows by itself."""
        with self._computing:
            result, mask = self.result, self.mask
            if self.pipeline and not (result and self._is_current(result)):
                if mask is not self._computed_mask:
                    self.pipeline = Pipeline(self.pipeline.photo, mask)
                    self._computed_mask, self.result = mask, None
                result = self.result = self.pipeline.run(self.settings, self.corrections, progress)
        assert result is not None
        keeper = self._keeper
        if isinstance(keeper, Checkout) and keeper.review.is_pending(keeper.record):
            save = partial(keeper.catch_up, result, partial(self._encode, result), self._protocol())
            background.save_soon(save, self.study, self._report)
        return result

    def correct(self, correction: Correction) -> None:
        stamped = correction.model_copy(update={"grader": self.grader, "time": now()})
        with self._editing:
            self._append(stamped, "edit")
            self._undone.clear()

    def redo(self) -> None:
        with self._editing:
            if self._undone:
                self._append(self._undone[-1], "redo")
                self._undone.pop()

    def _append(self, correction: Correction, action: str) -> None:
        def add(review: Review) -> Review:
            corrections = (*review.corrections, correction)
            return review.after(action, self.grader, correction.kind, corrections=corrections)

        self._required_photo()
        self._revise(add, as_seen=False)  # it is anchored to the picture, so it fits any result

    def undo(self) -> None:
        with self._editing:
            if not self.corrections:
                return
            self._required_photo()
            *kept, last = self.corrections
            self._note("undo", last.kind, corrections=tuple(kept))
            self._undone.append(last)

    def accept(self, shown: Result) -> None:
        """Vouch for the result that is on the screen."""
        checkout = self._checkout()
        if self.needs_photo:
            self._required_photo()
        if not self._is_current(shown):
            raise InputError("The result is still changing: accept it once you have seen it.")
        checkout.accept(shown, partial(self._encode, shown), self._protocol(), self.grader)
        background.save_soon(None, self.study, self._report)

    def mark_ungradable(self, reason: str) -> None:
        self._checkout()
        if not (reason := reason.strip()):
            raise InputError("Say why the photo is ungradable.")
        verdict = Verdict(kind="ungradable", reason=reason, grader=self.grader, time=now())
        self._note("ungradable", reason, verdict=verdict)

    def withdraw_verdict(self) -> None:
        if self.verdict:
            self._note("withdraw", self.verdict.kind, verdict=None)

    def set_comment(self, text: str) -> None:
        if (text := text.strip()) != self.comment:
            self._note("comment", text, comment=text)

    def _note(self, action: str, detail: str, **changes: object) -> None:
        self._revise(
            lambda review: review.after(action, self.grader, detail, **changes), as_seen=True
        )

    def _revise(self, change: Change, *, as_seen: bool) -> None:
        with self._editing:
            self._keeper.revise(change, as_seen=as_seen)
        background.save_soon(None, self.study, self._report)

    def locate_photo(self, path: Path) -> None:
        """Take up a photo that has moved, and note its new place."""
        photo = read_photo(path)
        if self.result is None or photo.source.fingerprint != self._review.fingerprint:
            raise InputError(f"{path.name} is another picture.")
        self._checkout().note_photo(photo.source.path or path)
        self.photo, self.pipeline = photo, Pipeline.resume(self.result, photo)

    def save_as(self, folder: Path) -> None:
        """Write the result. The first folder that it gets is where later edits go."""
        self._save(ResultFolder.at(folder))

    def save_to_study(self, folder: Path, stem: str) -> Path:
        """Add the result to a study, which need not exist yet. Returns the result's folder."""
        study = Study.shared(folder)
        study.check_writable()
        own = self.folder if self.study and self.study.folder == study.folder else None
        place = own or place_in_study(study, stem, self.compute())
        self.save_as(place)
        return place

    def _save(self, folder: ResultFolder) -> None:
        result, study = self.compute(), Study.around(folder.path)
        if folder.path == self.folder:
            self._checkout().save(result, self._encode(result), self._protocol())
        else:
            usual = study.protocol.settings if study and study.protocol else result.settings
            automatic = self._automatic_values(result, usual)
            tuned = result.settings.differences(usual)
            with self._editing:  # so that no edit falls between the old place and the new
                review = self._review.but(tuned=tuned)
                write_result(result, folder, self._thumbnail(result), review, automatic)
                if isinstance(self._keeper, Draft) and (record := folder.record()):
                    self._keeper = Checkout(folder, record, result_name(folder.path, study))
                    self.study = study
        background.save_soon(None, study, self._report)

    def _automatic_values(self, result: Result, settings: Settings) -> Row:
        if not result.corrections and result.settings == settings:
            return automatic_values(result.measurements)
        if self.pipeline is None:
            return {}
        with self._computing:
            return automatic_values(self.pipeline.run(settings).measurements)

    def _thumbnail(self, result: Result) -> bytes | None:
        if self.needs_photo:
            return None
        return encode_thumbnail(result, self.photo.pixels if self.photo else None)

    def _encode(self, result: Result) -> Encoded:
        return Encoded.of(result, self._thumbnail(result))

    def _protocol(self) -> Settings | None:
        protocol = self.study and self.study.protocol
        return protocol.settings if protocol else None

    def _checkout(self) -> Checkout:
        if isinstance(self._keeper, Draft):
            raise InputError("Save this photo to a study first.")
        return self._keeper

    def _required_photo(self) -> Photo:
        if self.photo is None:
            raise InputError("Without its photo, a result cannot be corrected or accepted.")
        return self.photo

    def _report(self, error: Exception) -> None:
        self.on_error(error)
