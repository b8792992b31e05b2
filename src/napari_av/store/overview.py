"""What the graders' lists show of each photo, kept in one file so that they open at once."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from napari_av.store import layout
from napari_av.store.documents import Stored, read_json, write_json
from napari_av.store.entries import Entry, Statuses
from napari_av.store.records import Row, Value
from napari_av.store.review import ReviewState
from napari_av.store.rows import Listed, flags_of
from napari_av.store.state import StudyState


class Standing(NamedTuple):
    """A photo as one grader has left it."""

    state: ReviewState
    avr: float | None
    quality: float | None
    flags: tuple[str, ...]
    comment: str


class Summary(NamedTuple):
    name: str
    fingerprint: str
    priority: float  # of the automatic result, so that an edit does not move a photo
    microns_per_pixel: float | None
    automatic: Standing
    first: Standing
    seconds: dict[str, Standing]  # by the name of each one's folder


class _Overview(Stored):
    source: str  # a digest of all that it follows from
    photos: list[Summary]


def summarize(listed: Listed) -> list[Summary]:
    """The photos that can be graded."""
    return [_summary(entry, row) for entry, row in listed if entry and row["status"] != "failed"]


def write_overview(study: Path, listed: Listed, state: StudyState) -> None:
    statuses = {entry.name: entry.statuses for entry, _ in listed if entry}
    overview = _Overview.model_construct(source=_digest(statuses, state), photos=summarize(listed))
    write_json(study / layout.OVERVIEW, dict(overview))


def read_overview(
    study: Path, statuses: Mapping[str, Statuses], state: StudyState
) -> list[Summary] | None:
    """None unless it was written from these very files."""
    with suppress(OSError, ValueError):
        overview = _Overview.model_validate(read_json(study / layout.OVERVIEW, "an index"))
        if overview.source == _digest(statuses, state):
            return overview.photos
    return None


def _digest(statuses: Mapping[str, Statuses], state: StudyState) -> str:
    sources = sorted(statuses.items()), state.model_dump(mode="json", exclude={"graders"})
    return hashlib.sha256(ascii(sources).encode()).hexdigest()


def _summary(entry: Entry, row: Row) -> Summary:
    assert entry.record is not None
    automatic = entry.record.study.automatic
    seconds = {
        second.folder.path.name: _standing(
            second.record.measurements if second.record else automatic, second
        )
        for second in entry.seconds
    }
    return Summary(
        entry.name,
        entry.record.source.fingerprint,
        _number((automatic or row).get("review_priority")) or 0.0,
        _number(row.get("microns_per_pixel")),
        _standing(automatic, None),
        _standing(row, entry),
        seconds,
    )


def _standing(values: Row, graded: Entry | None) -> Standing:
    state = graded.state if graded else ""
    return Standing(
        state,
        None if state == "ungradable" else _number(values.get("avr")),
        _number(values.get("quality")),
        flags_of(values),
        graded.review.comment if graded and graded.review else "",
    )


def _number(value: Value) -> float | None:
    return float(value) if isinstance(value, int | float) else None
