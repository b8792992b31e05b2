"""The one definition of each column that a study adds to the measured ones."""

from collections.abc import Iterable

from napari_av.measure.columns import COLUMNS as MEASURED
from napari_av.measure.columns import Column
from napari_av.store.records import GRADED

FLAGS = {
    "departs": "it was not measured by the study's protocol",
    "not_reached": "the last run was stopped before it redid this photo",
    "edits_pending": "the values lack the last edits: open the photo, or run classify",
    "photo_missing": "the photo is no longer where it was",
    "not_in_manifest": "the manifest lacks this photo",
    "eye_conflict": "the photo shows the other eye than the manifest says",
}
"""The codes that a study adds to a row's `flags`, with their words for `notes`."""

_FORMAT = "format", "", "The version of this table's format"
_NAME = "name", "", "The photo's stem under its subfolders, and the folder of its result"
_REVIEW = (
    ("review", "", "Empty, edited, accepted, ungradable, or lapsed if it changed since accepting"),
    ("grader", "", "Who gave the verdict, or else who last worked on it"),
    ("graded_at", "UTC", "When that was"),
    ("comment", "", "The grader's comment"),
)
_UNITS = {column.name: column.unit for column in MEASURED if column.table == "measurements"}
_AUTOMATIC = tuple(
    (f"auto_{name}", _UNITS[name], f"{name} before any grader's edit or setting") for name in GRADED
)
_FROM_MANIFEST = (
    ("participant", "", "From the manifest, as typed"),
    ("visit", "", "From the manifest, as typed"),
    ("camera", "", "From the manifest, as typed"),
)
_TABLES = {
    "measurements": (
        _FORMAT,
        _NAME,
        *_FROM_MANIFEST,
        ("status", "", "ok, failed, or missing if the photo has gone since it was measured"),
        ("file", "", "The photo's file name"),
        ("reviewed", "", "Whether review is edited, accepted or ungradable"),
        *_REVIEW,
        *_AUTOMATIC,
        ("departure", "", "How its settings, models or version differ from the study's"),
        ("scale_source", "", "Where microns_per_pixel is from: manifest, settings, file or disc"),
        ("width_px", "px", "Width of the photo"),
        ("height_px", "px", "Height of the photo"),
    ),
    "vessels": (_FORMAT, _NAME),
    "gradings": (
        _FORMAT,
        _NAME,
        ("role", "", "first for the grading in measurements.csv, second for an independent one"),
        *_REVIEW,
        ("reason", "", "Why this grader found it ungradable"),
        *((name, _UNITS[name], f"{name} as this grader left it") for name in GRADED),
        *_AUTOMATIC,
    ),
    "columns": (
        _FORMAT,
        ("table", "", "The table's file name, without .csv"),
        ("column", "", "The column's heading"),
        ("unit", "", "Empty for text, counts and ratios"),
        ("meaning", "", "What it holds"),
    ),
}
COLUMNS = (
    *(Column(table, *definition) for table, listed in _TABLES.items() for definition in listed),
    *MEASURED,
)
MANIFEST_COLUMNS = tuple(name for name, _, _ in _FROM_MANIFEST)


def names_in(table: str) -> list[str]:
    return [column.name for column in COLUMNS if column.table == table]


def is_own_column(name: str) -> bool:
    """Case is folded, as SAS and SPSS fold it."""
    return name.casefold() in names_in("measurements")


def definitions(table: str, names: Iterable[str], from_manifest: Iterable[str]) -> list[Column]:
    """For the columns that one of a study's tables really has."""
    known = {name: Column(table, name, "", _FROM_MANIFEST[0][2]) for name in from_manifest}
    known |= {column.name: column for column in COLUMNS if column.table == table}
    earlier = "Measured only by an earlier version of napari-av, whose manual defines it"
    return [known.get(name) or Column(table, name, "", earlier) for name in names]
