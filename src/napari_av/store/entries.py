"""The results in a study's folder, each read again only when its files have changed."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path

from napari_av.base.errors import InputError, NewerFormat
from napari_av.store import layout
from napari_av.store.documents import FileStatus, file_status
from napari_av.store.folder import ResultFolder
from napari_av.store.listing import find_results
from napari_av.store.locks import named_lock
from napari_av.store.records import Origin, Record
from napari_av.store.review import Review, ReviewState

Statuses = tuple[FileStatus | None, ...]
"""Of a result's record, and then of its graders' files."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One result's folder, as it was when it was read."""

    name: str
    folder: ResultFolder
    record: Record | None
    review: Review | None
    problem: InputError | None = None  # why the record or the review cannot be read
    seconds: tuple["Entry", ...] = ()  # the second graders' own results
    statuses: Statuses = ()  # just before it was read

    @classmethod
    def read(cls, name: str, folder: ResultFolder, statuses: Statuses = ()) -> "Entry":
        record = review = problem = None
        try:
            record = folder.record()
        except InputError as error:
            problem = error
        try:
            review = folder.review(record)
        except InputError as error:
            problem = problem or error
        is_ungraded = len(statuses) == 1  # which spares looking for second graders
        inner = [] if is_ungraded else folder.of_second_graders()
        seconds = tuple(cls.read(name, second) for second in inner)
        return cls(name, folder, record, review, problem, seconds, statuses)

    @property
    def fingerprint(self) -> str | None:
        if self.record:
            return self.record.source.fingerprint
        return self.review.fingerprint if self.review else None

    @property
    def photo(self) -> Path | None:
        return self.record.photo(self.folder.path) if self.record else None

    @property
    def origin(self) -> Origin | None:
        return self.record.study.origin if self.record else None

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
        return is_set_aside(self.name)

    @property
    def is_newer(self) -> bool:
        return isinstance(self.problem, NewerFormat)

    def of_second_grader(self, grader: str) -> "Entry | None":
        if not self.seconds:
            return None
        folder = self.folder.of_second_grader(grader)
        return next((second for second in self.seconds if second.folder == folder), None)


def is_set_aside(name: str) -> bool:
    return layout.is_set_aside(name.rpartition("/")[2])


class Entries:
    def __init__(self, study: Path) -> None:
        self._study = study
        self._read: dict[str, Entry] = {}
        self._lock = threading.Lock()

    def all(self) -> list[Entry]:
        """With those that are set aside. An unchanged entry is the same object as last time."""
        with self._lock:
            found = self.statuses().items()
            self._read = {name: self._current(name, statuses) for name, statuses in found}
            return list(self._read.values())

    def statuses(self) -> dict[str, Statuses]:
        found = find_results(self._study)
        return {name: _statuses(f"{self._study}/{name}", is_graded) for name, is_graded in found}

    def _current(self, name: str, statuses: Statuses) -> Entry:
        known = self._read.get(name)
        if known and known.statuses == statuses:
            return known
        folder = ResultFolder(self._study / name, named_lock(self._study, name))
        return Entry.read(name, folder, statuses)


def _statuses(folder: str, is_graded: bool) -> Statuses:
    # Plain strings, since making 10,000 paths takes longer than asking for their status.
    files = [f"{folder}/{layout.RECORD}"]
    if is_graded:
        for parent, _, names in os.walk(f"{folder}/{layout.GRADING}"):
            files += (f"{parent}/{name}" for name in names if name.endswith(".json"))
    return tuple(map(file_status, files))
