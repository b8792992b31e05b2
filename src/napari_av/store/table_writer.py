"""A study's tables as CSV. Each photo's lines are kept, so that one edit in 10,000 costs little."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from napari_av.measure.columns import Column
from napari_av.store import layout
from napari_av.store.columns import names_in
from napari_av.store.csv_files import encode_csv, encode_lines
from napari_av.store.documents import Stored, read_json, write_json
from napari_av.store.entries import Entry
from napari_av.store.records import Row
from napari_av.store.rows import Listed
from napari_av.store.state import StudyState
from napari_av.store.tables import (
    column_rows,
    grading_rows,
    lists_vessels,
    measurement_columns,
    vessel_rows,
)


class TableWriter:
    """For a caller who holds the study's lock for publishing."""

    def __init__(self, study: Path, other_columns: Iterable[Column]) -> None:
        self._other_columns = tuple(other_columns)
        self._vessels = _VesselTable(study)
        self._columns: list[str] = []
        self._lines: dict[object, tuple[Row, bytes]] = {}

    def encode(self, listed: Listed, state: StudyState) -> Iterator[tuple[str, bytes]]:
        """Each file's name and content, the most awaited first."""
        yield layout.TABLE, self._measurements(listed, state)
        yield layout.GRADINGS, _table("gradings", grading_rows(listed, state))
        yield layout.COLUMNS, _table("columns", column_rows(listed, state, self._other_columns))
        yield layout.VESSELS, self._vessels.encode(listed)

    def _measurements(self, listed: Listed, state: StudyState) -> bytes:
        columns = measurement_columns(listed, state)
        known = self._lines if columns == self._columns else {}
        lines: dict[object, tuple[Row, bytes]] = {}
        for _, row in listed:
            earlier = known.get(row["name"])
            line = earlier[1] if earlier and earlier[0] is row else _lines(columns, [row])
            lines[row["name"]] = row, line
        self._columns, self._lines = columns, lines
        return b"".join([encode_csv(columns, ()), *(line for _, line in lines.values())])


class _Index(Stored):
    checksum: int  # of the file that it is of
    lengths: dict[str, int]  # of each photo's lines, in their order, by what they follow from


class _VesselTable:
    """At some 70 rows a photo, it pays to copy unchanged photos' lines from the last file."""

    def __init__(self, study: Path) -> None:
        self._study, self._columns = study, names_in("vessels")
        self._heading = encode_csv(self._columns, ())

    def encode(self, listed: Listed) -> bytes:
        earlier = self._earlier()
        lines: dict[str, bytes | memoryview] = {}
        for entry, row in listed:
            if entry and lists_vessels(row):
                key = _key(entry, row)
                lines[key] = earlier.get(key) or _lines(self._columns, vessel_rows(entry, row))
        content = b"".join([self._heading, *lines.values()])
        lengths = {key: len(part) for key, part in lines.items()}
        index = _Index(checksum=zlib.crc32(content), lengths=lengths)
        write_json(self._study / layout.VESSEL_INDEX, index.as_json())
        return content

    def _earlier(self) -> dict[str, memoryview]:
        found = {}
        with suppress(OSError, ValueError):  # then all lines are made anew
            index = _Index.model_validate(read_json(self._study / layout.VESSEL_INDEX, "an index"))
            content = (self._study / layout.VESSELS).read_bytes()
            if content.startswith(self._heading) and zlib.crc32(content) == index.checksum:
                rest = memoryview(content)[len(self._heading) :]
                for key, length in index.lengths.items():
                    found[key], rest = rest[:length], rest[length:]
        return found


def _key(entry: Entry, row: Row) -> str:
    revision = entry.record.study.revision if entry.record else None
    return ascii((entry.name, revision, row.get("microns_per_pixel")))


def _lines(columns: list[str], rows: list[Row]) -> bytes:
    return encode_lines(map(row.get, columns) for row in rows)


def _table(name: str, rows: list[Row]) -> bytes:
    columns = names_in(name)
    return encode_csv(columns, (map(row.get, columns) for row in rows))
