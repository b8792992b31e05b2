"""The rows of a study's table, as the records that the report reads."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from math import isfinite
from typing import Any

from napari_av.measure.flags import split_codes

Row = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Measure:
    title: str
    column: str
    unit: str = ""

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


RATIOS = (
    Measure("AVR", "avr"),
    Measure("AVR over rings", "avr_rings"),
    Measure("Temporal AVR", "avr_temporal"),
)
PIXELS = (
    Measure("CRAE", "crae_px", "px"),
    Measure("CRVE", "crve_px", "px"),
    Measure("Temporal CRAE", "crae_temporal_px", "px"),
    Measure("Temporal CRVE", "crve_temporal_px", "px"),
)
MICRONS = tuple(Measure(caliber.title, caliber.column, "µm") for caliber in PIXELS)
Values = dict[Measure, float]
ALARMS = {
    "eye_conflict": "the manifest gives the other eye",
    "not_in_manifest": "the manifest lacks the photo",
    "photo_missing": "the photo is no longer where it was",
    "unbelievable_scale": "the scale is not believable",
    "colors_swapped": "red and blue may be swapped",
}
"""The flags that point to a mistake in the inputs."""


class Outcome(StrEnum):
    MEASURED = "measured"
    WITHHELD = "withheld"
    UNGRADABLE = "ungradable"
    FAILED = "failed"


@dataclass(frozen=True, eq=False)
class PhotoRow:
    name: str
    file: str
    outcome: Outcome
    reason: str
    review: str
    departure: str
    flags: tuple[str, ...]
    participant: str
    eye: str
    visit: str
    camera: str
    size: str
    quality: float | None
    quality_causes: str
    priority: float
    microns_per_pixel: float | None
    scale_source: str
    values: Values
    automatic: Values
    error: float | None  # of the first ratio that it has

    @property
    def ratio(self) -> Measure | None:
        return next((ratio for ratio in RATIOS if ratio in self.values), None)

    @property
    def identity(self) -> str:
        visit = self.visit and f"visit {self.visit}"
        return ", ".join(filter(None, (self.participant, self.eye, visit)))

    @property
    def remarks(self) -> str:
        reason = "" if self.outcome == Outcome.MEASURED else self.reason.rstrip(".")
        alarms = (ALARMS[flag] for flag in self.flags if flag in ALARMS)
        remarks = (self.review, reason, self.quality_causes, *alarms, self.departure)
        return " · ".join(dict.fromkeys(filter(None, remarks)))

    @property
    def optics(self) -> str:
        """Pixels compare only between photos that have this in common."""
        return ", ".join(filter(None, (self.camera, self.size))) or "unknown camera"


def read_values(row: Row, microns_per_pixel: float | None, prefix: str = "") -> Values:
    values = {}
    for measure in (*RATIOS, *PIXELS):
        if (value := _number(row, prefix + measure.column)) is not None:
            values[measure] = value
    if microns_per_pixel:
        for pixels, microns in zip(PIXELS, MICRONS, strict=True):
            if pixels in values:
                values[microns] = values[pixels] * microns_per_pixel
    return values


def read_row(row: Row) -> PhotoRow:
    scale = _number(row, "microns_per_pixel")
    values = read_values(row, scale)
    ratio = next((ratio for ratio in RATIOS if ratio in values), None)
    return PhotoRow(
        name=row["name"],
        file=_text(row, "file"),
        outcome=_outcome(row, has_ratio=ratio is not None),
        reason=_text(row, "reason"),
        review=_text(row, "review"),
        departure=_text(row, "departure"),
        flags=tuple(split_codes(row.get("flags"))),
        participant=_text(row, "participant"),
        eye=_text(row, "eye"),
        visit=_text(row, "visit"),
        camera=_text(row, "camera"),
        size=f"{row['width_px']} \N{MULTIPLICATION SIGN} {row['height_px']}"
        if row.get("width_px")
        else "",
        quality=_number(row, "quality"),
        quality_causes=_text(row, "quality_causes"),
        priority=_number(row, "review_priority") or 0,
        microns_per_pixel=scale,
        scale_source=_text(row, "scale_source"),
        values=values,
        automatic=read_values(row, scale, "auto_"),
        error=_number(row, f"{ratio.column}_se") if ratio else None,
    )


def by_optics(photos: Iterable[PhotoRow]) -> dict[str, list[PhotoRow]]:
    """The largest group first."""
    groups = defaultdict(list)
    for photo in photos:
        groups[photo.optics].append(photo)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _outcome(row: Row, *, has_ratio: bool) -> Outcome:
    if row["status"] == "failed":
        return Outcome.FAILED
    if has_ratio:
        return Outcome.MEASURED
    is_ungradable = row.get("review") == "ungradable" or row.get("quality_causes")
    return Outcome.UNGRADABLE if is_ungradable else Outcome.WITHHELD


def _text(row: Row, column: str) -> str:
    value = row.get(column)
    return "" if value is None else str(value)


def _number(row: Row, column: str) -> float | None:
    value = row.get(column)
    return value if isinstance(value, int | float) and isfinite(value) else None
