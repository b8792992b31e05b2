"""Work on one photo: corrections with undo, each safe on disk as soon as it is made."""

import os
import threading
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import TypeAdapter

from napari_av.corrections import Correction, Corrections
from napari_av.errors import reading
from napari_av.io import records
from napari_av.io.results import save_result
from napari_av.pipeline import Pipeline
from napari_av.result import Result
from napari_av.study.folder import Study
from napari_av.study.thumbnail import encode_thumbnail

_CORRECTIONS = TypeAdapter(Corrections)


def corrections_folder() -> Path:
    """Where corrections to photos that belong to no saved result are kept."""
    return (
        Path(os.environ.get("NAPARI_AV_DATA") or user_data_path("napari-av", False)) / "corrections"
    )


class Session:
    """Editing is for one thread, and `save` for any."""

    def __init__(self, pipeline: Pipeline, folder: Path | None = None) -> None:
        """Take up the corrections of the result in `folder`, or those last made to this photo."""
        self.pipeline, self.folder = pipeline, folder
        self.study = folder and Study.around(folder)
        self._fingerprint = pipeline.photo.source.fingerprint
        self._journal = None if folder else corrections_folder() / f"{self._fingerprint}.json"
        self._undone: list[Correction] = []
        self._lock = threading.Lock()
        with reading(self._journal or folder or Path(), "corrections"):
            self.corrections: Corrections = _CORRECTIONS.validate_python(self._stored())

    def _stored(self) -> list[Any]:
        if self.folder:
            return records.latest_corrections(self.folder, records.read_record(self.folder))
        if self._journal and self._journal.exists():
            return records.read_json(self._journal, "corrections")["corrections"]
        return []

    def correct(self, correction: Correction) -> None:
        self._undone.clear()
        self._keep((*self.corrections, correction))

    def undo(self) -> None:
        if self.corrections:
            self._undone.append(self.corrections[-1])
            self._keep(self.corrections[:-1])

    def redo(self) -> None:
        if self._undone:
            self._keep((*self.corrections, self._undone.pop()))

    def _keep(self, corrections: Corrections) -> None:
        content = {
            "fingerprint": self._fingerprint,
            "corrections": _CORRECTIONS.dump_python(corrections, mode="json"),
        }
        with self._lock:
            self.corrections = corrections
            for journal in filter(
                None, (self._journal, self.folder and self.folder / records.JOURNAL)
            ):
                records.write_json(journal, content)

    def save(self, result: Result, folder: Path | None = None, *, accept: bool = False) -> None:
        """Write the result to its own folder or to a new one, and update its study's table."""
        folder = folder or self.folder
        if folder is None:
            raise ValueError("This session has no folder yet.")
        own = folder == self.folder and records.is_result(folder)
        stamp = records.read_record(folder)["study"] if own else {}
        labels = records.labels_digest(result.labels)
        stamp["accepted"] = labels if accept or stamp.get("accepted") == labels else None
        thumbnail = encode_thumbnail(result, self.pipeline.photo.pixels)
        save_result(result, folder, study=stamp, thumbnail=thumbnail, revises=own)
        with self._lock:
            if self.folder is None:
                self.folder, self.study = folder, Study.around(folder)
            if own and result.corrections == self.corrections:
                (folder / records.JOURNAL).unlink(missing_ok=True)
        if study := self.study if folder == self.folder else Study.around(folder):
            study.publish()
