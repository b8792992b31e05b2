"""One result's folder: its record, its review, and saving both so that a kill loses nothing."""

import json
import shutil
import uuid
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from napari_av.base.archive import encode_arrays, read_arrays
from napari_av.base.atomic import write_atomically
from napari_av.base.errors import InputError, NewerFormat, reading
from napari_av.base.parallel import side_by_side
from napari_av.imaging.label_maps import encode_labels
from napari_av.measure.scale import plain
from napari_av.result import Result
from napari_av.store import format_1, layout
from napari_av.store.contents import arrays_of, assemble, describe
from napari_av.store.csv_files import encode_csv
from napari_av.store.documents import Json, Place, read_json, write_json
from napari_av.store.locks import holding, result_lock
from napari_av.store.own_files import OwnFiles, keep_beside
from napari_av.store.records import Origin, Record, Row, Stamp, Value, arrays_name, signature_of
from napari_av.store.review import Review, read_review

SHOWN_FILES = (layout.LABELS, layout.SECTIONS, layout.THUMBNAIL)
_WHAT = "a saved result"
_VESSELS = "zone_vessels"


@dataclass(frozen=True)
class Encoded:
    """A result as it will be written. Encoding takes longer than writing, and needs no lock."""

    description: Json
    arrays: bytes
    files: dict[str, bytes]
    signature: str

    @classmethod
    def of(cls, result: Result, thumbnail: bytes | None = None) -> Self:
        labels, signature, arrays, sections = side_by_side(
            lambda: encode_labels(result.labels),
            lambda: signature_of(result).encode(),
            lambda: encode_arrays(arrays_of(result)),
            lambda: _encode_sections(result),
        )
        files = {layout.LABELS: labels, layout.SECTIONS: sections}
        if thumbnail:
            files[layout.THUMBNAIL] = thumbnail
        vessels = {name: _plain(column) for name, column in result.vessel_columns.items()}
        # As text, which halves the time to read the many records whose vessels are not wanted.
        description = describe(result) | {_VESSELS: json.dumps(vessels)}
        return cls(description, arrays, files, signature.decode())


def _encode_sections(result: Result) -> bytes:
    sections = result.section_columns
    rows = zip(*(column.tolist() for column in sections.values()), strict=True)
    return encode_csv(sections, rows)


def _plain(column: NDArray[Any]) -> list[Value]:
    return [plain(value) if isinstance(value, float) else value for value in column.tolist()]


@dataclass(frozen=True)
class ResultFolder:
    """Reading needs no lock. Whoever writes holds `locked()`."""

    path: Path
    lock: Path

    @classmethod
    def at(cls, path: Path) -> Self:
        path = path.resolve()
        return cls(path, result_lock(path, layout.study_around(path)))

    def locked(self) -> AbstractContextManager[None]:
        return holding(self.lock)

    @property
    def grading(self) -> Path:
        return self.path / layout.GRADING

    @property
    def accepted(self) -> "ResultFolder":
        """Where the accepted result is kept once another has taken its place."""
        return ResultFolder(self.grading / layout.ACCEPTED, self.lock)

    def of_second_grader(self, grader: str) -> "ResultFolder":
        return ResultFolder(self.grading / layout.second_graders_name(grader), self.lock)

    def of_second_graders(self) -> list["ResultFolder"]:
        paths = sorted(self.grading.glob(f"{layout.SECOND_GRADER}*"))
        return [ResultFolder(path, self.lock) for path in paths]

    def record(self) -> Record | None:
        return self._read()[1] if layout.is_result(self.path) else None

    def _read(self) -> tuple[Json, Record]:
        path = self.path / layout.RECORD
        values = read_json(path, _WHAT)
        with reading(path, _WHAT):
            migrated = {"study": format_1.stamp(values)} if values["version"] == 1 else {}
            return values, Record.model_validate(values | migrated)

    def vessels(self) -> list[Row]:
        """Its rows of `vessels.csv`. They are no part of a `Record`, of which 10,000 are kept."""
        path = self.path / layout.RECORD
        with reading(path, _WHAT):
            columns = json.loads(read_json(path, _WHAT).get(_VESSELS, "{}"))
            rows = zip(*columns.values(), strict=True)
            return [dict(zip(columns, row, strict=True)) for row in rows]

    def review(self, record: Record | None) -> Review | None:
        """None only if there is no record either."""
        if (self.grading / layout.REVIEW).exists():
            return read_review(self.grading / layout.REVIEW)
        if record is None:
            return format_1.pending_review(self.path)
        if record.version == 1:
            return format_1.review(self.path, record)
        return Review(fingerprint=record.source.fingerprint, corrections=record.corrections)

    def write_review(self, review: Review) -> None:
        write_json(self.grading / layout.REVIEW, review.as_json())
        (self.path / layout.PENDING).unlink(missing_ok=True)

    def load(self) -> tuple[Result, Record]:
        if not layout.is_result(self.path):
            raise InputError(f"{self.path} is not a saved result: it has no {layout.RECORD}.")
        values, record = self._read()
        try:
            with reading(self.path, _WHAT):
                arrays = read_arrays(self.path / Path(record.arrays).name)
                return assemble(values, arrays, self.path, record.photo(self.path)), record
        except InputError:
            if self.record() == record:
                raise
            return self.load()  # it was saved anew while this was reading

    def is_whole(self, record: Record) -> bool:
        try:
            arrays = (self.path / Path(record.arrays).name).read_bytes()
        except OSError:
            return False
        shown = (self.path / name for name in (layout.LABELS, layout.SECTIONS))
        return arrays_name(arrays) == record.arrays and all(map(Path.is_file, shown))

    def commit(
        self, encoded: Encoded, stamp: Stamp, review: Review, photo: Path | None
    ) -> list[Path]:
        """Save a result, its record last. Returns where files that were not ours are kept."""
        kept: list[Path] = []
        try:
            old = self.record()
        except NewerFormat:
            raise
        except InputError:
            old, kept = None, [keep_beside(self.path / layout.RECORD)]
        if review.has_work:
            self.write_review(review)
        is_another = old is None or old.study.signature != encoded.signature
        if old and is_another and review.accepts(old.study.signature):
            self._keep_accepted(old)

        files = OwnFiles(self.path)
        if old and old.version == 1:
            files.adopt(format_1.untouched_files(self.path, old))
        kept += files.write(encoded.files)
        if is_another and layout.THUMBNAIL not in encoded.files:
            files.remove(layout.THUMBNAIL)
        arrays = arrays_name(encoded.arrays)
        write_atomically(self.path / arrays, encoded.arrays)
        stamp = stamp.but(revision=uuid.uuid4().hex)
        values = encoded.description | {"arrays": arrays, "study": stamp.as_json()}
        write_json(self.path / layout.RECORD, self._with_photo(values, photo))

        for stale in [*self.path.glob(layout.ARRAYS), *self.path.glob(".*.partial")]:
            if stale.name != arrays:
                stale.unlink(missing_ok=True)
        return kept

    def _keep_accepted(self, record: Record) -> None:
        self.forget_accepted()
        self.accepted.path.mkdir(parents=True)
        for name in (*SHOWN_FILES, record.arrays, layout.RECORD):
            if (self.path / name).exists():
                write_atomically(self.accepted.path / name, (self.path / name).read_bytes())
        self.accepted.note_photo(record.photo(self.path))

    def forget_accepted(self) -> None:
        if self.accepted.path.exists():
            shutil.rmtree(self.accepted.path)

    def note_photo(self, photo: Path | None, origin: Origin | None = None) -> None:
        """Record where the photo is now, also in the graders' results."""
        if not layout.is_result(self.path):
            return
        values, record = self._read()
        if origin and record.version > 1:
            # A second grader's result may be of another mask until it is computed again.
            noted = record.study.origin or origin
            origin = noted.but(status=origin.status, digest=origin.digest)
            values["study"] = record.study.but(origin=origin).as_json()
        write_json(self.path / layout.RECORD, self._with_photo(values, photo))
        for inner in (self.accepted, *self.of_second_graders()):
            try:
                inner.note_photo(photo, origin)
            except InputError:
                continue  # it is damaged, which the next run reports

    def _with_photo(self, values: Json, photo: Path | None) -> Json:
        return values | {
            "source": values["source"] | {"path": str(photo) if photo else None},
            "relative_photo": Place.of(photo, self.path).relative if photo else None,
        }
