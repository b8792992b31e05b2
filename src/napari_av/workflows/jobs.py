"""One input of a study: whether its results are current, and computing those that are not."""

import errno
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError, NewerFormat, describe
from napari_av.classify.methods import model_digest
from napari_av.pipeline import Pipeline, measure_labels
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.store import layout
from napari_av.store.documents import file_status
from napari_av.store.entries import Entry
from napari_av.store.folder import Encoded, ResultFolder
from napari_av.store.own_files import kept_remark
from napari_av.store.protocol import Edition, Protocol, differing
from napari_av.store.reasons import without_paths
from napari_av.store.records import (
    Origin,
    Record,
    Row,
    Stamp,
    automatic_values,
    file_digest,
    is_masked,
)
from napari_av.store.repair import make_ready
from napari_av.store.review import Review
from napari_av.workflows.datasets import only
from napari_av.workflows.thumbnail import encode_thumbnail

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Done:
    reason: str | None = None  # why it failed, if it did
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    name: str
    path: Path
    folder: ResultFolder
    study: Path
    protocol: Protocol
    masks: list[Path] | None = None  # those that pair with it, if a folder of masks is at hand
    disc: tuple[float, float, float] | None = None  # given if the file is a label map

    def is_current(self, entry: Entry | None) -> bool:
        return entry is not None and all(map(self.is_settled, (entry, *entry.seconds)))

    def is_settled(self, entry: Entry) -> bool:
        """Whether one grader's result is whole, and is what this job would make."""
        if entry.problem or not (entry.record and entry.review):
            return False
        try:
            return self.fits(entry.record, entry.review) and entry.folder.is_whole(entry.record)
        except InputError:
            return False

    def fits(self, record: Record, review: Review) -> bool:
        return (
            self.has_same_input(record, review)
            and not review.is_pending(record)
            and not differing(record.settings, self.settings_for(review))
        )

    def has_same_input(self, record: Record, review: Review) -> bool:
        """Whether a result is of this file, this mask, this code and these models."""
        origin = record.study.origin
        if record.version == 1 or origin is None or origin.disc != self.disc:
            return False
        if self.masks is not None:
            same_mask = origin.mask == file_digest(self.mask())
        else:
            same_mask = self.protocol.masked or not origin.mask
        same_edition = record.study.edition == self.edition_for(review)
        return same_mask and same_edition and origin.is_of(self.path)

    def settings_for(self, review: Review) -> Settings:
        settings = self.protocol.settings
        return settings.changed(**review.tuned) if review.tuned else settings

    def edition_for(self, review: Review) -> Edition:
        if "model" not in review.tuned.get("classifier", {}):
            return self.protocol.edition
        model = self.settings_for(review).classifier.model
        return self.protocol.edition.but(model=model_digest(model) if model else "")

    def mask(self) -> Path:
        if not self.masks:
            raise InputError(f"{self.path} has no vessel mask of the same stem.")
        return only(self.masks)

    def run(self) -> Done:
        """Compute and save. A failure is reported, unless the rest would fail alike."""
        remarks: list[str] = []
        try:
            _Work(self, remarks).do()
        except Exception as error:
            if getattr(error, "errno", None) in _DISK_FULL:
                raise
            reason = str(error)
            if not isinstance(error, InputError):
                reason = f"{type(error).__name__}: {describe(error)}."
            for mask in self.masks or ():  # without its folder, it has the name of its photo
                if reason.startswith(str(mask)):
                    reason = f"The mask {reason}"
            paths = [self.path, self.folder.path / layout.RECORD, *(self.masks or ())]
            if model := self.protocol.settings.classifier.model:
                paths.append(model)
            return Done(without_paths(reason, paths), remarks)
        return Done(None, remarks)


class _Work:
    """The first grader's result and then each second grader's, from one reading of the photo."""

    def __init__(self, job: Job, remarks: list[str]) -> None:
        self._job, self._remarks = job, remarks
        if Edition.current(job.protocol.settings) != job.protocol.edition:
            raise InputError("The worker has another version of napari-av or of the model.")
        self._origin = Origin.of(job.path).but(disc=job.disc)
        self._automatic: Result | None = None
        self._pipeline: Pipeline | None = None
        if job.disc:
            self._automatic = measure_labels(job.path, job.disc, job.protocol.settings)
            self._fingerprint = self._automatic.source.fingerprint
        else:
            self._pipeline = Pipeline(job.path, self._mask())
            self._fingerprint = self._pipeline.photo.source.fingerprint
        if file_status(job.path) != self._origin.status:
            raise InputError(f"{job.path} changed while it was read; run classify again.")

    def _mask(self) -> Path | NDArray[np.uint8] | None:
        """A study that was given masks keeps to them, also when their files are out of reach."""
        job = self._job
        if job.masks is not None:
            self._origin = self._origin.but(mask=file_digest(job.mask()))
            return job.mask()
        if job.protocol.masked and layout.is_result(job.folder.path):
            result, record = job.folder.load()
            if record.study.origin and record.study.origin.mask:
                self._origin = self._origin.but(mask=record.study.origin.mask)
                return result.given
        return None

    def do(self) -> None:
        self._update(self._job.folder)
        for folder in self._job.folder.of_second_graders():
            self._update(folder)

    def _update(self, folder: ResultFolder) -> None:
        """A grader may correct the photo meanwhile, and then it is computed once more."""
        job, computed = self._job, None
        while True:
            with folder.locked():
                record, review = make_ready(folder, self._fingerprint, job.name, self._remarks)
                if job.is_settled(Entry(job.name, folder, record, review)):
                    return
                if computed and computed[0] == (review.corrections, review.tuned):
                    kept = folder.commit(*computed[1], review, job.path)
                    self._remarks += [kept_remark(path, job.study) for path in kept]
                    return
            made = self._accepted_earlier(folder, review) or self._compute(folder, record, review)
            computed = (review.corrections, review.tuned), made

    def _accepted_earlier(
        self, folder: ResultFolder, review: Review
    ) -> tuple[Encoded, Stamp] | None:
        """The very result that was accepted, if the settings have come back to its own."""
        try:
            record = folder.accepted.record()
            if not (record and review.accepts(record.study.signature)):
                return None
            if not self._job.fits(record, review):
                return None
            return self._encoded(folder.accepted.load()[0], review, record.study.automatic)
        except NewerFormat:
            raise
        except InputError:
            return None  # computing it anew gives the same, as a rule

    def _compute(
        self, folder: ResultFolder, record: Record | None, review: Review
    ) -> tuple[Encoded, Stamp]:
        job, settings = self._job, self._job.settings_for(review)
        if self._pipeline is None:
            assert self._automatic is not None
            return self._encoded(self._automatic, review, self._automatic.measurements)
        if record and self._keeps_its_labels(folder, record, review):
            resumed = Pipeline.resume(folder.load()[0], self._pipeline.photo)
            result = resumed.run(settings, review.corrections)
            return self._encoded(result, review, record.study.automatic)
        if self._automatic is None:
            try:
                self._automatic = self._pipeline.run(job.protocol.settings)
            except InputError:
                if not review.corrections:  # a grader's word counts for more than a refusal
                    raise
        if self._automatic and not (review.corrections or review.tuned):
            result = self._automatic
        else:
            result = self._pipeline.run(settings, review.corrections)
        return self._encoded(
            result, review, self._automatic.measurements if self._automatic else {}
        )

    def _keeps_its_labels(self, folder: ResultFolder, record: Record, review: Review) -> bool:
        """A new scale or a grader's last edits need no labeling anew."""
        changed = differing(record.settings, self._job.settings_for(review))
        return (
            changed.keys() <= {"scale.microns_per_pixel"}
            and bool(record.study.automatic)
            and self._job.has_same_input(record, review)
            and folder.is_whole(record)
        )

    def _encoded(self, result: Result, review: Review, automatic: Row) -> tuple[Encoded, Stamp]:
        pixels = self._pipeline.photo.pixels if self._pipeline else None
        encoded = Encoded.of(result, encode_thumbnail(result, pixels))
        return encoded, Stamp(
            signature=encoded.signature,
            edition=self._job.edition_for(review),
            origin=self._origin,
            masked=is_masked(result),
            automatic=automatic_values(automatic) if automatic else {},
        )
