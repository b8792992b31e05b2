"""A study's tables as CSV. Lines are kept, so that one edit in 10,000 results costs little."""

from collections.abc import Iterable, Sequence

from napari_av.store import layout
from napari_av.store.csv_files import encode_csv, encode_lines
from napari_av.store.entries import Entry
from napari_av.store.records import GRADED, Row
from napari_av.store.rows import grading_columns
from napari_av.store.state import StudyState

# The version stands first, so that the byte-order mark never clings to a column that scripts read.
_LEADING = (
    *("format", "name", "status", "reason", "eye", "disc_x", "disc_y", "disc_diameter_px"),
    *("fovea_x", "fovea_y", "crae_px", "crve_px", "avr", "reviewed", "file", "review", "flags"),
)
_GRADING_COLUMNS = (
    *("format", "name", "role", "grader", "review", "graded_at", "reason", "comment"),
    *GRADED,
    *(f"auto_{column}" for column in GRADED),
)
Listed = Sequence[tuple[Entry | None, Row]]


class TableWriter:
    def __init__(self) -> None:
        self._columns: list[str] = []
        self._lines: dict[str, tuple[Row, bytes]] = {}

    def encode(self, listed: Listed, state: StudyState) -> dict[str, bytes]:
        gradings = ([row.get(c) for c in _GRADING_COLUMNS] for row in grading_rows(listed, state))
        return {
            layout.TABLE: self._measurements([row for _, row in listed]),
            layout.GRADINGS: encode_csv(_GRADING_COLUMNS, gradings),
        }

    def _measurements(self, rows: list[Row]) -> bytes:
        columns = _columns_of(rows)
        known = self._lines if columns == self._columns else {}
        lines = {}
        for row in rows:
            name = str(row["name"])
            if name in known and known[name][0] is row:
                lines[name] = known[name]
            else:
                lines[name] = row, encode_lines([[row.get(column) for column in columns]])
        self._columns, self._lines = columns, lines
        return encode_csv(columns, ()) + b"".join(line for _, line in lines.values())


def _columns_of(rows: Iterable[Row]) -> list[str]:
    columns = dict.fromkeys(_LEADING)
    for row in rows:
        if not row.keys() <= columns.keys():
            columns |= dict.fromkeys(row)
    return list(columns)


def grading_rows(listed: Listed, state: StudyState) -> list[Row]:
    """A row for each photo and each grader who has worked on it."""
    second_graders = [grader.name for grader in state.graders if grader.role == "second"]
    rows = []
    for entry, row in listed:
        if entry is None:
            continue
        gradings = [(entry, {"role": "first"})]
        for grader in second_graders:
            if second := entry.of_second_grader(grader):
                gradings.append((second, {"role": "second", "grader": grader}))
        for graded, who in gradings:
            record, review = graded.record, graded.review
            if not (record and review and (graded.state or review.comment)):
                continue
            values: Row = {column: record.measurements.get(column) for column in GRADED}
            if graded.state == "ungradable" and review.verdict:
                values = {"reason": review.verdict.reason}
            identity = {"format": row["format"], "name": row["name"]}
            rows.append(identity | values | grading_columns(record, review) | who)
    return rows
