"""A study's rows: what was measured, with what the study and its graders know besides."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from napari_av.measure.flags import NOTE_SEPARATOR, join_codes, split_codes
from napari_av.store.columns import FLAGS
from napari_av.store.documents import VERSION
from napari_av.store.entries import Entry
from napari_av.store.protocol import Protocol
from napari_av.store.reasons import without_paths
from napari_av.store.records import GRADED, Record, Row
from napari_av.store.review import REVIEWED, Review
from napari_av.store.scales import Scale, disc_scales, scale_of, scaled
from napari_av.store.state import NOT_REACHED, Details, Failure, StudyState

Listed = Sequence[tuple[Entry | None, Row]]
"""Each row with its result, if it has one."""

MISSING = "The photo is no longer where it was. If it has moved, classify its new folder."
_UNFINISHED = "Saving this result was interrupted; run classify again."
# What still holds of a photo that a grader has rejected.
_NO_VALUES = ("eye", "quality", "quality_causes", "review_priority", "corrections", "method")


@dataclass(frozen=True)
class _Facts:
    """All that one row follows from."""

    name: str
    entry: Entry | None
    failure: Failure | None
    missing_at: str | None
    protocol: Protocol | None
    details: Details | None
    is_unlisted: bool
    scale: Scale | None


class Rows:
    """It keeps the last rows, so that one grader's edit costs one row. Callers only read them."""

    def __init__(self, study: Path) -> None:
        self._study = study
        self._made: dict[str, tuple[_Facts, Row]] = {}
        self._lock = threading.Lock()

    def of(self, entries: list[Entry], state: StudyState) -> list[tuple[Entry | None, Row]]:
        by_name = {entry.name: entry for entry in entries}
        details = state.roster.details if state.roster else {}
        from_discs = disc_scales(entries, state)
        with self._lock:
            made = {}
            for name in sorted(by_name.keys() | state.failures.keys()):
                entry = by_name.get(name)
                facts = _Facts(
                    name,
                    entry,
                    state.failures.get(name),
                    state.missing.get(name),
                    state.protocol,
                    details.get(name),
                    is_unlisted=state.roster is not None and name not in details,
                    scale=scale_of(entry, details.get(name), from_discs) if entry else None,
                )
                known = self._made.get(name)
                made[name] = known if known and known[0] == facts else (facts, self._row(facts))
            self._made = made
            return [(facts.entry, row) for facts, row in made.values()]

    def _row(self, facts: _Facts) -> Row:
        entry, failure = facts.entry, facts.failure
        record = entry.record if entry else None
        if failure and record and failure.revision != record.study.revision:
            failure = None  # it has been computed since
        if failure and not (record and failure.reason == NOT_REACHED):
            row = _failed(failure.reason, failure.photo.absolute)
        elif entry and entry.problem:
            reason = without_paths(str(entry.problem), [entry.folder.path, self._study])
            row = _failed(reason, record.source.path if record else None)
        elif entry and record and entry.review:
            row = _measured(record, entry.review, facts)
            if failure:
                _flag(row, "not_reached")
        else:
            row = _failed(_UNFINISHED, None)
        if facts.details:
            _add_details(row, facts.details)
        if facts.is_unlisted:
            _flag(row, "not_in_manifest")
        return row | {"format": VERSION, "name": facts.name}


def _failed(reason: str, path: PurePath | str | None) -> Row:
    return {"status": "failed", "reason": reason, "file": PurePath(path or "").name}


def _measured(record: Record, review: Review, facts: _Facts) -> Row:
    row = scaled(record, facts.scale)
    if review.state(record) == "ungradable" and review.verdict:
        row = {column: row.get(column) for column in _NO_VALUES}
        row["reason"] = f"Ungradable: {review.verdict.reason}"
    height, width = record.source.shape
    row |= grading_columns(record, review) | {
        "status": "ok",
        "file": record.source.path.name if record.source.path else "",
        "width_px": width,
        "height_px": height,
        "departure": _departure(record, facts),
    }
    if row["departure"]:
        _flag(row, "departs")
    if review.is_pending(record):
        _flag(row, "edits_pending")
    if facts.missing_at == str(record.source.path):
        row |= {"status": "missing", "reason": f"{MISSING} {row['reason'] or ''}".strip()}
        _flag(row, "photo_missing")
    return row


def grading_columns(record: Record, review: Review) -> Row:
    state = review.state(record)
    grader, time = "", None
    if review.verdict and state != "edited":
        grader, time = review.verdict.grader, review.verdict.time
    elif review.history:
        grader, time = review.history[-1].grader, review.history[-1].time
    return {
        "review": state,
        "reviewed": state in REVIEWED,
        "grader": grader,
        "graded_at": time.isoformat() if time else "",
        "comment": review.comment,
        **{f"auto_{column}": record.study.automatic.get(column) for column in GRADED},
    }


def _departure(record: Record, facts: _Facts) -> str:
    protocol = facts.protocol
    if protocol is None:
        return ""
    if facts.scale and facts.scale.source == "manifest":  # which overrules both settings
        protocol = protocol.at_scale(record.settings.scale.microns_per_pixel)
    stamp = record.study
    is_label_map = stamp.origin is not None and stamp.origin.disc is not None
    masked = protocol.masked if is_label_map else stamp.masked  # it needs no mask
    return "; ".join(protocol.departures(record.settings, stamp.edition, masked))


def _add_details(row: Row, details: Details) -> None:
    if details.eye and row.get("eye") and row["eye"] != details.eye:
        _flag(row, "eye_conflict")
    row["eye"] = details.eye or row.get("eye")
    row |= {"participant": details.participant, "visit": details.visit, "camera": details.camera}
    row |= details.extra


def _flag(row: Row, code: str) -> None:
    row["flags"] = join_codes([*flags_of(row), code])
    row["notes"] = NOTE_SEPARATOR.join(filter(None, [str(row.get("notes") or ""), FLAGS[code]]))


def flags_of(row: Row) -> tuple[str, ...]:
    return tuple(split_codes(str(row.get("flags") or "")))
