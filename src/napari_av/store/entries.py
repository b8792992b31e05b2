"""The results in a study's folder, each read again only when its files have changed."""

import threading
from dataclasses import dataclass
from pathlib import Path

from napari_av.base.errors import InputError, NewerFormat
from napari_av.store import layout
from napari_av.store.documents import file_status
from napari_av.store.folder import ResultFolder
from napari_av.store.listing import find_results
from napari_av.store.locks import named_lock
from napari_av.store.records import Record
from napari_av.store.review import Review, ReviewState


@dataclass(frozen=True, eq=False)
class Entry:
    """One result's folder, as it was when it was read."""

    name: str
    folder: ResultFolder
    record: Record | None
    review: Review | None
    problem: InputError | None = None  # why the record or the review cannot be read
    seconds: tuple["Entry", ...] = ()  # the second graders' own results

    @classmethod
    def read(cls, name: str, folder: ResultFolder, *, is_graded: bool = True) -> "Entry":
        record = review = problem = None
        try:
            record = folder.record()
        except InputError as error:
            problem = error
        try:
            review = folder.review(record)
        except InputError as error:
            problem = problem or error
        inner = folder.of_second_graders() if is_graded else []
        seconds = tuple(cls.read(name, second, is_graded=False) for second in inner)
        return cls(name, folder, record, review, problem, seconds)

    @property
    def fingerprint(self) -> str | None:
        if self.record:
            return self.record.source.fingerprint
        return self.review.fingerprint if self.review else None

    @property
    def photo(self) -> Path | None:
        return self.record.photo(self.folder.path) if self.record else None

    @property
    def state(self) -> ReviewState:
        return self.review.state(self.record) if self.review else ""

    @property
    def has_work(self) -> bool:
        """Whether it holds, or may hold, something that cannot be computed again."""
        own = self.problem or (self.review and self.review.has_work)
        return bool(own) or any(second.has_work for second in self.seconds)

    @property
    def is_set_aside(self) -> bool:
        return layout.is_set_aside(self.name.rpartition("/")[2])

    @property
    def is_newer(self) -> bool:
        return isinstance(self.problem, NewerFormat)

    def of_second_grader(self, grader: str) -> "Entry | None":
        if not self.seconds:
            return None
        folder = self.folder.of_second_grader(grader)
        return next((second for second in self.seconds if second.folder == folder), None)


class Entries:
    def __init__(self, study: Path) -> None:
        self._study = study
        self._read: dict[str, tuple[object, Entry]] = {}
        self._lock = threading.Lock()

    def all(self) -> list[Entry]:
        """With those that are set aside. An unchanged entry is the same object as last time."""
        with self._lock:
            found = find_results(self._study)
            self._read = {name: self._current(name, is_graded) for name, is_graded in found}
            return [entry for _, entry in self._read.values()]

    def _current(self, name: str, is_graded: bool) -> tuple[object, Entry]:
        # Plain strings, since making 10,000 paths takes longer than asking for their status.
        statuses = [file_status(f"{self._study}/{name}/{layout.RECORD}")]
        if is_graded:
            statuses += map(file_status, (self._study / name / layout.GRADING).rglob("*.json"))
        if name in self._read and self._read[name][0] == statuses:
            return self._read[name]
        folder = ResultFolder(self._study / name, named_lock(self._study, name))
        return statuses, Entry.read(name, folder, is_graded=is_graded)
