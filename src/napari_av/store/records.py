"""The JSON side of a stored result, which a study reads without touching any array."""

import hashlib
import json
import os
import sys
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Self

from pydantic import Field, field_validator

from napari_av.anatomy.corrections import Corrections
from napari_av.base.errors import reading
from napari_av.imaging.photos import Source
from napari_av.measure.scale import TrunkCalibers
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.store.documents import FileStatus, Place, Stored, file_status
from napari_av.store.protocol import Edition

Value = bool | int | float | str | None
Row = dict[str, Value]
"""One line of a table, by column. None is an empty cell."""

RATIOS = ("avr", "avr_rings", "avr_temporal")
GRADED = (
    "avr",
    "crae_px",
    "crve_px",
    "avr_rings",
    "avr_temporal",
    "crae_temporal_px",
    "crve_temporal_px",
)
"""The values that a grader vouches for. They do not depend on the scale."""
_AUTOMATIC = (*GRADED, "review_priority", "quality", "flags")


class Origin(Stored):
    """The input that a run made a result from."""

    status: FileStatus
    digest: str
    mask: str = ""  # a digest of the user's vessel mask, if any
    disc: tuple[float, float, float] | None = None  # given if the file is a label map

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(status=file_status(path) or (), digest=file_digest(path))

    def is_of(self, path: Path) -> bool:
        """Whether a file has the same bytes."""
        status = file_status(path)
        if not status or status[0] != self.status[0]:
            return False
        return status == self.status or (
            os.access(path, os.R_OK) and file_digest(path) == self.digest
        )


class Stamp(Stored):
    """What a study notes of a result."""

    revision: str = ""  # new with each save
    signature: str
    edition: Edition
    origin: Origin | None = None
    masked: bool = False
    automatic: Row = Field(default_factory=dict)  # the values before any edit


class Record(Stored):
    version: int
    source: Source
    settings: Settings
    corrections: Corrections
    measurements: Row
    calibers: TrunkCalibers | None = None
    arrays: str
    relative_photo: str | None = None
    study: Stamp

    # A study keeps 10,000 records at hand, so they share what they have in common.
    @field_validator("settings", mode="before")
    @classmethod
    def _share_settings(cls, values: object) -> Settings:
        return _settings(json.dumps(values))

    @field_validator("measurements")
    @classmethod
    def _share_columns(cls, row: Row) -> Row:
        return dict(zip(map(sys.intern, row), row.values(), strict=True))

    def photo(self, folder: Path) -> Path | None:
        """Where the photo is now, or failing that where it was."""
        if self.source.path is None:
            return None
        return Place(absolute=str(self.source.path), relative=self.relative_photo).find(folder)


@lru_cache(maxsize=64)
def _settings(text: str) -> Settings:
    return Settings.model_validate(json.loads(text))


def automatic_values(measurements: Mapping[str, Value]) -> Row:
    return {column: measurements.get(column) for column in _AUTOMATIC}


def is_masked(result: Result) -> bool:
    """Whether a photo's vessels are from the user's mask. A label map has no photo."""
    return result.given is not None and result.quality is not None


def signature_of(result: Result) -> str:
    """A digest of what a grader sees and accepts: the labels, and the values in pixels."""
    labels = hashlib.sha256(result.labels.data).hexdigest()[:24]
    return sign(labels, result.measurements)


def sign(labels_digest: str, measurements: Mapping[str, Value]) -> str:
    values = [measurements.get(column) for column in GRADED]
    rounded = [f"{value:.5g}" if isinstance(value, float) else "" for value in values]
    return hashlib.sha256(" ".join([labels_digest, *rounded]).encode()).hexdigest()[:24]


def arrays_name(content: bytes) -> str:
    return f"arrays-{hashlib.sha256(content).hexdigest()[:12]}.npz"


def file_digest(path: Path) -> str:
    with reading(path, "a file"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
