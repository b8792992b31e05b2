"""A manifest: each file's participant, eye, visit, camera and scale, and the user's own columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path

from napari_av.base.errors import InputError, reading
from napari_av.base.words import some_of
from napari_av.imaging.photos import Eye
from napari_av.settings import MOST_MICRONS_PER_PIXEL
from napari_av.workflows.manifest_cells import (
    FILE,
    file_column,
    heading_key,
    heading_row,
    read_cells,
)
from napari_av.workflows.manifest_names import match_names

_KNOWN = (FILE, "participant", "eye", "visit", "camera", "microns_per_pixel")
# With the Latin, Spanish, French and German abbreviations.
_RIGHT = ("right", "r", "od", "re", "rt", "righteye", "rechts", "ra")
_LEFT = ("left", "l", "os", "le", "lt", "lefteye", "oi", "og", "links", "la")
_EYES: dict[str, Eye] = {**dict.fromkeys(_RIGHT, "right"), **dict.fromkeys(_LEFT, "left")}
_NOT_KNOWN = (
    "",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "unknown",
    "-",
    "\N{EN DASH}",
    "?",
    ".",
)
# No photo has a thousand microns a pixel, so a comma is a decimal one.
_MICRONS = re.compile(r"\+?(\d*[.,]?\d+(?:e[-+]?\d+)?)\s*(?:[uμ]m|microns?)?(?:/px|/pixel)?")
_NAMED = 3  # examples in a remark


@dataclass(frozen=True)
class Entry:
    """One row. `file` has forward slashes, and may be an absolute path."""

    file: str
    row: int
    participant: str = ""
    eye: Eye | None = None
    visit: str = ""
    camera: str = ""
    microns_per_pixel: float | None = None
    extra: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Matching:
    entries: dict[Path, Entry]
    unlisted: list[Path]  # photos without a row
    unmatched: list[Entry]  # rows without a photo
    ambiguous: list[Entry]  # rows that fit several photos, or share theirs

    def remarks(self) -> list[str]:
        """Sentences on what does not match, which name no folder."""
        groups = {
            "Photos that the manifest lacks": [path.name for path in self.unlisted],
            "Manifest rows without a photo": [_named(entry) for entry in self.unmatched],
            "Manifest rows that need their folder and suffix to tell photos apart": [
                _named(entry) for entry in self.ambiguous
            ],
        }
        return [f"{what}: {some_of(names, _NAMED)}." for what, names in groups.items() if names]


@dataclass(frozen=True)
class Manifest:
    entries: tuple[Entry, ...]
    extra_columns: tuple[str, ...]
    folder: Path | None = None  # from which its relative paths may count

    def match(self, photos: Iterable[Path]) -> Matching:
        """Pair rows and photos by their paths alone."""
        photos = list(photos)
        names = [entry.file for entry in self.entries]
        found, doubtful = match_names(names, photos, self.folder)
        placed = doubtful.union(found.values())
        return Matching(
            entries={photo: self.entries[index] for photo, index in found.items()},
            unlisted=[photo for photo in photos if photo not in found],
            unmatched=[entry for i, entry in enumerate(self.entries) if i not in placed],
            ambiguous=[self.entries[index] for index in sorted(doubtful)],
        )


def _named(entry: Entry) -> str:
    return f"row {entry.row} ({entry.file.rpartition('/')[2] or 'no file'})"


def read_manifest(path: str | Path) -> Manifest:
    """Read a CSV file or a workbook."""
    path = Path(path)
    with reading(path, "a manifest"):
        rows = read_cells(path)
    top = heading_row(rows) or 0
    columns = _columns(rows[top], path)
    entries: list[Entry] = []
    by_file: dict[str, Entry] = {}
    for number, row in enumerate(rows[top + 1 :], top + 2):
        if not any(row) or row == rows[top]:
            continue
        entry = _entry(columns, row, number, path)
        first = by_file.setdefault(entry.file, entry) if entry.file else entry
        if first is entry:
            entries.append(entry)
        elif replace(first, row=number) != entry:
            raise InputError(f"Rows {first.row} and {number} of {path} disagree on the same file.")
    if not entries:
        raise InputError(f"{path} has no rows under its headings.")
    extra = tuple(name for name in columns if name and name not in _KNOWN)
    return Manifest(tuple(entries), extra, path.parent.resolve())


def _columns(headings: list[str], path: Path) -> list[str]:
    """Our columns under their own names, and the others as typed."""
    columns = [key if (key := heading_key(text)) in _KNOWN else text for text in headings]
    columns[file_column(headings) or 0] = FILE
    for name, count in Counter(filter(None, columns)).items():
        if count > 1:
            raise InputError(f"{path} has two columns headed `{name}`, so rename one.")
    return columns


def _entry(columns: list[str], row: list[str], number: int, path: Path) -> Entry:
    place = f"Row {number} of {path}"
    # Before the first heading, R and pandas write their row numbers.
    headed = max(index for index, name in enumerate(columns) if name) + 1
    if stray := next(filter(None, row[headed:]), None):
        raise InputError(
            f"{place} has {stray!r} in a column without a heading:"
            " give it one, or put quotes around a value that holds a comma."
        )
    cells = {name: cell for name, cell in zip_longest(columns, row, fillvalue="") if name}
    return Entry(
        file=cells[FILE].strip('"').replace("\\", "/"),  # Windows copies paths with quotes
        row=number,
        participant=cells.get("participant", ""),
        eye=_eye(cells.get("eye", ""), place),
        visit=cells.get("visit", ""),
        camera=cells.get("camera", ""),
        microns_per_pixel=_microns(cells.get("microns_per_pixel", ""), place),
        extra={name: cell for name, cell in cells.items() if name not in _KNOWN},
    )


def _eye(text: str, place: str) -> Eye | None:
    if text.casefold() in _NOT_KNOWN:
        return None
    eye = _EYES.get(re.sub(r"[\s._-]", "", text.casefold()))
    if eye is None:
        raise InputError(f"{place} gives the eye as {text!r}: write left or right, or OS or OD.")
    return eye


def _microns(text: str, place: str) -> float | None:
    if text.casefold() in _NOT_KNOWN:
        return None
    number = _MICRONS.fullmatch(unicodedata.normalize("NFKC", text).casefold())
    microns = float(number[1].replace(",", ".")) if number else 0
    if not 0 < microns <= MOST_MICRONS_PER_PIXEL:
        raise InputError(
            f"{place} gives microns_per_pixel as {text!r}:"
            " write the size of one pixel, above zero, such as 4.5, or nothing."
        )
    return microns
