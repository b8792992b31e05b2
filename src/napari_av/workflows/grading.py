"""One grader's way through a study: which photos, in what order, and the next one made ready."""

import hashlib
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from napari_av.base.errors import InputError
from napari_av.store import layout
from napari_av.store.overview import Standing, Summary
from napari_av.store.review import DECIDED, ReviewState
from napari_av.store.state import Role
from napari_av.store.study import Study
from napari_av.workflows.session import Session

UNGRADABLE_REASONS = (
    "out of focus",
    "too dark",
    "haze or cataract",
    "disc out of view",
    "too few vessels in zone B",
    "disease hides the vessels",
    "wrong photo",
)
_reader = ThreadPoolExecutor(1, "napari-av-read")


@dataclass(frozen=True)
class Item:
    """A photo as one grader knows it."""

    name: str
    folder: Path
    state: ReviewState
    avr: float | None
    quality: float | None
    priority: float
    microns_per_pixel: float | None  # as in the table, which may have it from the discs
    flags: tuple[str, ...]
    comment: str


class Grading:
    """The order is fixed on opening, so that a verdict does not move the photo in hand."""

    def __init__(
        self, folder: Path, grader: str = "", role: Role | None = None, sample: int | None = None
    ) -> None:
        self.study, self.grader, self.is_second = Study.existing(folder), grader.strip(), False
        if (role or sample) and not self.grader:
            raise InputError("A role or a sample belongs to a grader: give a name too.")
        photos = self.study.summaries()
        if not photos:
            raise InputError(f"{folder} holds no results to review.")
        if self.grader:
            enrolled = self.study.enroll(self.grader, role, sample)
            self.grader, self.is_second = enrolled.name, enrolled.role == "second"
            if enrolled.sample:
                photos = self._sampled(photos, enrolled.sample)
        items = map(self._item, photos)
        self.items = sorted(items, key=lambda item: (item.state in DECIDED, -item.priority))
        self._places = {item.name: place for place, item in enumerate(self.items)}
        self._prepared: tuple[str, Future[Session]] | None = None

    def _sampled(self, photos: list[Summary], size: int) -> list[Summary]:
        """The lot falls by each picture's digest, so that all graders get the same sample."""
        drawn = sorted(photos, key=lambda p: hashlib.sha256(p.fingerprint.encode()).digest())
        # What was graded stays in the sample when the study grows.
        begun = [photo for photo in drawn[size:] if self.is_second and self._own(photo).state]
        return drawn[:size] + begun

    def _own(self, photo: Summary) -> Standing:
        if not self.is_second:
            return photo.first
        return photo.seconds.get(layout.second_graders_name(self.grader), photo.automatic)

    def _item(self, photo: Summary) -> Item:
        own = self._own(photo)
        return Item(
            photo.name,
            self.study.folder / photo.name,
            own.state,
            own.avr,
            own.quality,
            photo.priority,
            photo.microns_per_pixel,
            own.flags,
            own.comment,
        )

    @property
    def progress(self) -> tuple[int, int]:
        """How many photos have a verdict that holds, and how many there are."""
        return sum(item.state in DECIDED for item in self.items), len(self.items)

    def find(
        self, text: str = "", states: Collection[ReviewState] | None = None, flag: str | None = None
    ) -> list[Item]:
        """The items with `text` in their name or comment, in the order of review."""
        text = text.strip().casefold()
        return [
            item
            for item in self.items
            if (states is None or item.state in states)
            and (flag is None or flag in item.flags)
            and (text in item.name.casefold() or text in item.comment.casefold())
        ]

    def prepare(self, name: str) -> None:
        """Begin to read a photo that will be opened next."""
        if self._prepared is None or self._prepared[0] != name:
            if self._prepared:
                self._prepared[1].cancel()
            self._prepared = name, _reader.submit(self._read, name)

    def open(self, name: str) -> Session:
        prepared, self._prepared = self._prepared, None
        if prepared and prepared[0] == name and not prepared[1].exception():
            session = prepared[1].result()
            if not session.is_outdated():
                return session
        return self._read(name)

    def _read(self, name: str) -> Session:
        return Session.open(self.study.folder / name, self.grader)

    def update(self, session: Session) -> None:
        """Bring a photo's item in line with the session on it."""
        if not (session.folder and session.folder.is_relative_to(self.study.folder)):
            return
        place = self._places.get(session.folder.relative_to(self.study.folder).as_posix())
        if place is not None and session.result:
            avr = None if session.state == "ungradable" else session.result.avr
            self.items[place] = replace(
                self.items[place], state=session.state, avr=avr, comment=session.comment
            )
