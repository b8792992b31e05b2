"""One grader's work on one picture, and the state of review that follows from it."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from napari_av.anatomy.corrections import Corrections
from napari_av.base.errors import reading
from napari_av.store.documents import Stored, read_json
from napari_av.store.protocol import Changes
from napari_av.store.records import Record

ReviewState = Literal["", "edited", "accepted", "ungradable", "lapsed"]
DECIDED: tuple[ReviewState, ...] = ("accepted", "ungradable")
REVIEWED: tuple[ReviewState, ...] = ("edited", *DECIDED)


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Verdict(Stored):
    kind: Literal["accepted", "ungradable"]
    reason: str = ""
    grader: str = ""
    time: datetime | None = None  # format 1 kept neither
    # Of the result that was accepted:
    signature: str = ""
    corrections: Corrections = ()


class Event(Stored):
    """One line of the audit trail, which also keeps what was taken back."""

    action: str
    grader: str
    time: datetime
    detail: str = ""


class Review(Stored):
    """Its corrections are the true ones: a result has them only once it is computed and saved."""

    fingerprint: str
    corrections: Corrections = ()
    tuned: Changes = Field(
        default_factory=dict
    )  # the settings that were changed for this photo alone
    verdict: Verdict | None = None
    comment: str = ""
    history: tuple[Event, ...] = ()

    @property
    def has_work(self) -> bool:
        return bool(self.corrections or self.tuned or self.verdict or self.comment or self.history)

    def after(self, action: str, grader: str, detail: str = "", **changes: object) -> Self:
        event = Event(action=action, grader=grader, time=now(), detail=detail)
        return self.but(history=(*self.history, event), **changes)

    def is_pending(self, record: Record) -> bool:
        return self.corrections != record.corrections

    def accepts(self, signature: str) -> bool:
        return self.verdict is not None and self.verdict.signature == signature

    def state(self, record: Record | None) -> ReviewState:
        if self.verdict is None or record is None:
            return "edited" if self.corrections else ""
        if self.verdict.kind == "ungradable":
            return "ungradable"  # it is said of the picture, whatever labels it gets
        if self.accepts(record.study.signature) and not self.is_pending(record):
            return "accepted"
        return "lapsed" if self.corrections == self.verdict.corrections else "edited"


def read_review(path: Path) -> Review:
    """Format 1's files of corrections are reviews without a verdict."""
    with reading(path, "a grader's work"):
        return Review.model_validate(read_json(path, "a grader's work"))
