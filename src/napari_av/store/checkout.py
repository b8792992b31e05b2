"""One window's hold on a picture's stored work. It refuses to write over what it has not seen."""

import threading
from collections.abc import Callable
from pathlib import Path

from napari_av.base.errors import Outdated
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.store.documents import write_json
from napari_av.store.folder import Encoded, ResultFolder
from napari_av.store.locks import holding
from napari_av.store.protocol import Changes
from napari_av.store.records import Record, is_masked, signature_of
from napari_av.store.review import Review, Verdict, now, read_review

Change = Callable[[Review], Review]


class Draft:
    """The corrections to a photo that has no saved result, in the user's data folder."""

    def __init__(self, data_folder: Path, fingerprint: str) -> None:
        self._path = data_folder / "corrections" / f"{fingerprint}.json"
        self._fingerprint = fingerprint
        self.review = self._read()

    def _read(self) -> Review:
        if self._path.exists():
            return read_review(self._path)
        return Review(fingerprint=self._fingerprint)

    def revise(self, change: Change, *, as_seen: bool) -> None:
        with holding(self._path.with_name(".lock")):
            review = self._read()
            if as_seen and review != self.review:
                raise Outdated("This photo was corrected in another window: look again.")
            review = change(review)
            write_json(self._path, review.as_json())
            self.review = review


class Checkout:
    """A saved result. `record` and `review` are as this window last read or wrote them."""

    def __init__(self, folder: ResultFolder, record: Record, name: str) -> None:
        self.folder, self.record, self._name = folder, record, name
        review = folder.review(record)
        assert review is not None
        self.review = review
        self._saving = threading.Lock()

    def revise(self, change: Change, *, as_seen: bool) -> None:
        """Change the review. Unless `as_seen`, it suffices that the picture is still the same."""
        with self.folder.locked():
            review = change(self._present_review(as_seen=as_seen))
            self.folder.write_review(review)
            self.review = review

    def is_outdated(self) -> bool:
        try:
            self._present_review(as_seen=True)
        except Outdated:
            return True
        return False

    def _present_review(self, *, as_seen: bool) -> Review:
        record = self.folder.record()
        if record is None or record.source.fingerprint != self.review.fingerprint:
            raise Outdated(
                f"{self._name} was renamed or became another picture meanwhile,"
                " so this was not saved: look again."
            )
        review = self.folder.review(record)
        assert review is not None
        if as_seen and (record.study.revision != self.record.study.revision):
            raise Outdated(f"{self._name} was changed by a run or another window: look again.")
        if as_seen and review != self.review:
            raise Outdated(f"{self._name} was graded in another window meanwhile: look again.")
        if record.study.revision == self.record.study.revision:
            self.record = record  # which may know of a new place of the photo
        return review

    def catch_up(
        self, result: Result, encode: Callable[[], Encoded], protocol: Settings | None
    ) -> None:
        """Save a result if it is the one that the latest corrections are waiting for."""
        with self._saving:
            if self.review.is_pending(self.record) and self._is_latest(result):
                self._save(result, encode(), protocol)

    def save(self, result: Result, encoded: Encoded, protocol: Settings | None) -> None:
        with self._saving:
            self._save(result, encoded, protocol)

    def accept(
        self, result: Result, encode: Callable[[], Encoded], protocol: Settings | None, grader: str
    ) -> None:
        with self._saving:
            if not self._is_stored(result):
                self._save(result, encode(), protocol)
            verdict = Verdict(
                kind="accepted",
                grader=grader,
                time=now(),
                signature=self.record.study.signature,
                corrections=result.corrections,
            )
            with self.folder.locked():
                review = self._present_review(as_seen=True)
                if not self._is_latest(result):
                    raise Outdated(f"{self._name} has newer corrections: look again.")
                self.review = review.after("accept", grader, verdict=verdict)
                self.folder.write_review(self.review)
                self.folder.forget_accepted()

    def _is_latest(self, result: Result) -> bool:
        return result.corrections == self.review.corrections

    def _is_stored(self, result: Result) -> bool:
        record = self.record
        return (
            record.version > 1
            and record.settings == result.settings
            and record.corrections == result.corrections
            and record.study.signature == signature_of(result)
        )

    def _save(self, result: Result, encoded: Encoded, protocol: Settings | None) -> None:
        with self.folder.locked():
            review, old = self._present_review(as_seen=True), self.record
            review = review.but(tuned=_tuned(review.tuned, old.settings, result.settings, protocol))
            stamp = old.study.but(signature=encoded.signature, masked=is_masked(result))
            if (result.settings, result.corrections) != (old.settings, old.corrections):
                stamp = stamp.but(edition=stamp.edition.after_edit(result))
            self.folder.commit(encoded, stamp, review, old.photo(self.folder.path))
            record = self.folder.record()
            assert record is not None
            self.record, self.review = record, review

    def note_photo(self, photo: Path) -> None:
        with self.folder.locked():
            self._present_review(as_seen=False)
            self.folder.note_photo(photo)


def _tuned(
    earlier: Changes, before: Settings, after: Settings, protocol: Settings | None
) -> Changes:
    """The settings that outlast the study's next run: those changed here, and not changed back."""
    changed = after.differences(before)
    stages = {stage: earlier.get(stage, {}) | changed.get(stage, {}) for stage in earlier | changed}
    if protocol is None:
        return stages
    departing = after.differences(protocol)
    stages = {
        stage: {key: value for key, value in values.items() if key in departing.get(stage, {})}
        for stage, values in stages.items()
    }
    return {stage: values for stage, values in stages.items() if values}
