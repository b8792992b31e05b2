"""Work on one photo: corrections with undo, each safe on disk as soon as it is made."""

import os
import threading
from pathlib import Path

from platformdirs import user_data_path
from pydantic import TypeAdapter

from napari_av.anatomy.corrections import Correction, Corrections
from napari_av.base.errors import InputError, reading
from napari_av.pipeline import Pipeline
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.store import records
from napari_av.store.results import save_result
from napari_av.store.study import Study
from napari_av.workflows.thumbnail import encode_thumbnail

_CORRECTIONS = TypeAdapter(Corrections)


def data_folder() -> Path:
    """Where taught models are kept, and corrections to photos that have no saved result."""
    return Path(os.environ.get("NAPARI_AV_DATA") or user_data_path("napari-av", False))


class Session:
    """Editing is for one thread, and `save` for any."""

    def __init__(self, pipeline: Pipeline, folder: Path | None = None) -> None:
        """Take up the corrections of the result in `folder`, or those last made to this photo."""
        self.pipeline, self.folder = pipeline, folder
        self.study = folder and Study.around(folder)
        self._fingerprint = pipeline.photo.source.fingerprint
        self._journal = (
            None if folder else data_folder() / "corrections" / f"{self._fingerprint}.json"
        )
        self._undone: list[Correction] = []
        self._lock = threading.Lock()
        self.corrections = self._stored()

    def _stored(self) -> Corrections:
        """Read anew before each edit, since the photo may be open in another window too."""
        with reading(self.folder or self._journal or Path(), "corrections"):
            stored = []
            if self.folder and records.is_result(self.folder):
                stored = records.latest_corrections(self.folder, records.read_record(self.folder))
            elif self._journal and self._journal.exists():
                stored = records.read_json(self._journal, "corrections")["corrections"]
            return _CORRECTIONS.validate_python(stored)

    def correct(self, correction: Correction) -> None:
        with self._lock:
            self._keep((*self._stored(), correction))
            self._undone.clear()

    def undo(self) -> None:
        with self._lock:
            if stored := self._stored():
                self._keep(stored[:-1])
                self._undone.append(stored[-1])

    def redo(self) -> None:
        with self._lock:
            if self._undone:
                self._keep((*self._stored(), self._undone[-1]))
                self._undone.pop()

    def _keep(self, corrections: Corrections) -> None:
        content = {
            "fingerprint": self._fingerprint,
            "corrections": _CORRECTIONS.dump_python(corrections, mode="json"),
        }
        for journal in filter(None, (self._journal, self.folder and self.folder / records.JOURNAL)):
            records.write_json(journal, content)
        self.corrections = corrections

    def reload(self) -> None:
        with self._lock:
            self.corrections = self._stored()

    def _revised_stamp(self, result: Result, folder: Path) -> records.Record:
        with self._lock:
            known, self.corrections = self.corrections, self._stored()
            if known != self.corrections:
                raise InputError(f"{folder.name} was corrected elsewhere meanwhile: look again.")
        record = records.read_record(folder)
        # What the grader changed for this photo outlasts the study's next run.
        tuned = record["study"].setdefault("tuned", {})
        for stage, values in result.settings.differences(Settings(**record["settings"])).items():
            tuned.setdefault(stage, {}).update(values)
        return record["study"]

    def place_in(self, study: Study, stem: str) -> Path:
        """The folder that this photo has or would get there, unless that has other corrections."""
        if self.folder and self.folder.resolve().is_relative_to(study.folder.resolve()):
            return self.folder
        place = study.place_for(stem, self._fingerprint)
        if records.is_result(place):
            theirs = _CORRECTIONS.validate_python(
                records.latest_corrections(place, records.read_record(place))
            )
            if theirs != self.corrections[: len(theirs)]:
                raise InputError(f"{place} has other corrections to this photo: open that result.")
        return place

    def save(self, result: Result, folder: Path | None = None, *, accept: bool = False) -> None:
        """Write the result to its own folder or to a new one, and update its study's table."""
        folder = folder or self.folder
        if folder is None:
            raise ValueError("This session has no folder yet.")
        own = folder == self.folder and records.is_result(folder)
        stamp = self._revised_stamp(result, folder) if own else {}
        labels = records.labels_digest(result.labels)
        stamp["accepted"] = labels if accept or stamp.get("accepted") == labels else None
        thumbnail = encode_thumbnail(result, self.pipeline.photo.pixels)
        save_result(result, folder, study=stamp, thumbnail=thumbnail, revises=own)
        with self._lock:
            if self.folder is None:
                self.folder, self.study = folder, Study.around(folder)
                self._keep(self.corrections)  # which may have grown while this was saving
            if folder == self.folder and result.corrections == self._stored():
                (folder / records.JOURNAL).unlink(missing_ok=True)
        if study := self.study if folder == self.folder else Study.around(folder):
            study.publish()
