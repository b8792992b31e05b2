"""A study's tables as rows."""

from collections.abc import Iterable

from napari_av.base.errors import InputError
from napari_av.measure.columns import COLUMNS as MEASURED
from napari_av.measure.columns import Column
from napari_av.measure.scale import plain
from napari_av.store.columns import MANIFEST_COLUMNS, definitions, names_in
from napari_av.store.documents import VERSION
from napari_av.store.entries import Entry
from napari_av.store.records import GRADED, Row
from napari_av.store.rows import Listed, grading_columns
from napari_av.store.state import StudyState

# The version stands first, so that the byte-order mark never clings to a column that scripts read.
_IDENTITY = ("format", "name")
_LEADING = (
    *("status", "reason", "eye", "disc_x", "disc_y", "disc_diameter_px", "fovea_x", "fovea_y"),
    *("crae_px", "crve_px", "avr", "reviewed", "file", "review", "flags"),
    *("grader", "graded_at", "comment", "departure", "notes"),
)
_MICRONS = {
    name: name.removesuffix("_um") + "_px" for name in names_in("vessels") if name.endswith("_um")
}


def measurement_columns(listed: Listed, state: StudyState) -> list[str]:
    given = (*MANIFEST_COLUMNS, *state.roster.extra_columns) if state.roster else ()
    measured = (column.name for column in MEASURED if column.table == "measurements")
    ours = (name for name in names_in("measurements") if name not in MANIFEST_COLUMNS)
    columns = dict.fromkeys([*_IDENTITY, *given, *_LEADING, *measured, *ours])
    for _, row in listed:
        if not row.keys() <= columns.keys():  # it was measured by another version
            columns |= dict.fromkeys(row)
    return list(columns)


def lists_vessels(row: Row) -> bool:
    return row["status"] != "failed" and row.get("review") != "ungradable"


def vessel_rows(entry: Entry | None, row: Row) -> list[Row]:
    """The vessels behind a row's values, at the row's scale. Format 1 kept none."""
    if entry is None or not lists_vessels(row):
        return []
    try:
        vessels = entry.folder.vessels()
    except InputError:
        return []  # it has just been moved, and the run that moved it publishes anew
    scale = row.get("microns_per_pixel")
    for vessel in vessels:
        for column, in_pixels in _MICRONS.items():
            pixels = vessel.get(in_pixels)
            vessel[column] = None
            if isinstance(pixels, float) and isinstance(scale, float):
                vessel[column] = plain(pixels * scale)
    return [{"format": VERSION, "name": row["name"]} | vessel for vessel in vessels]


def grading_rows(listed: Listed, state: StudyState) -> list[Row]:
    """A row for each photo and each grader who has worked on it."""
    rows = []
    for entry, row in listed:
        if entry is None:
            continue
        gradings = [(entry, {"role": "first"})]
        for grader in state.graders:
            if second := entry.of_second_grader(grader.name):
                gradings.append((second, {"role": "second", "grader": grader.name}))
        for graded, who in gradings:
            record, review = graded.record, graded.review
            if not (record and review and (graded.state or review.comment)):
                continue
            values: Row = {column: record.measurements.get(column) for column in GRADED}
            if graded.state == "ungradable" and review.verdict:
                values = {"reason": review.verdict.reason}
            identity = {"format": VERSION, "name": row["name"]}
            rows.append(identity | values | grading_columns(record, review) | who)
    return rows


def column_rows(listed: Listed, state: StudyState, others: Iterable[Column]) -> list[Row]:
    extra = state.roster.extra_columns if state.roster else ()
    columns = definitions("measurements", measurement_columns(listed, state), extra)
    for table in ("vessels", "sections", "gradings", "columns"):
        columns += definitions(table, names_in(table), ())
    return [
        dict(zip(names_in("columns"), (VERSION, c.table, c.name, c.unit, c.meaning), strict=True))
        for c in (*columns, *others)
    ]
