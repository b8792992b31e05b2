"""What the wall network sees: rows of green light across a vessel, scaled to its rough width."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from napari_av.base.runs import group_median, run_ends, run_index, run_starts
from napari_av.base.sampling import line, sample_grid
from napari_av.vessels.centerlines import Centerlines, station_spacing

SAMPLES = 64  # across a row
ROW_LENGTH = 0.0048  # of the field: the stretch of vessel that one row averages
_SAMPLES_PER_SPAN = 18
_BLUR_ROOM = 0.003  # of the field, so that a fine vessel's blurred image still fits in its row
USUAL_LOG_BLUR = -2  # in spans
TRAITS = 4  # numbers that a row tells of the whole photo, such as how strong its reflexes are
CONSTANTS = {
    "samples": SAMPLES,
    "row_length": ROW_LENGTH,
    "samples_per_span": _SAMPLES_PER_SPAN,
    "blur_room": _BLUR_ROOM,
    "traits": TRAITS,
}
"""To change one of them, train the network again."""


class Hint(IntEnum):
    """What the network is told of each row. All but `KIND` is 0 in the first reading."""

    SECOND_READING = 0
    BLUR = 1  # its log in spans, less `USUAL_LOG_BLUR`
    FLAT = 2  # 1 if the photo's vessels are bars of even darkness
    KIND = 3  # 1 for an artery, -1 for a vein, 0 if unknown
    POOLED = 4  # 1 if the photo's traits are given


KIND_TRAITS = slice(len(Hint), len(Hint) + TRAITS)  # their mean over the rows of the same kind
PHOTO_TRAITS = slice(KIND_TRAITS.stop, KIND_TRAITS.stop + TRAITS)  # and over all rows
HINTS = PHOTO_TRAITS.stop


@dataclass(frozen=True, eq=False)
class Rows:
    """Short stretches that cover the centerlines, in their order."""

    points: NDArray[np.float32]  # (row, station, xy)
    normals: NDArray[np.float32]
    section: NDArray[np.intp]
    outline: NDArray[np.float64]  # the section's width in the vessel mask
    clear: NDArray[np.float64]  # the share of the row's stations that are
    kinds: NDArray[np.float64]
    station_rows: NDArray[np.float64]  # where each station lies, as a fractional row

    def __len__(self) -> int:
        return len(self.section)

    @property
    def joined(self) -> NDArray[np.bool_]:
        """Whether the next row goes on along the same section."""
        return np.diff(self.section, append=-1) == 0

    def at_stations(self, values: NDArray) -> NDArray[np.float64]:
        return np.interp(self.station_rows, np.arange(len(self)), values)


def lay_rows(lines: Centerlines, field_diameter: float, kinds: NDArray | None = None) -> Rows:
    """Spread rows evenly over each section, alike whichever end it starts from."""
    station_section, lengths = run_index(lines.starts), np.diff(lines.starts)
    size = max(1, round(ROW_LENGTH * field_diameter / station_spacing(field_diameter)))
    counts = np.ceil(lengths / size).astype(int)
    starts = run_starts(counts)
    section, pitch = run_index(starts), lengths / counts

    middles = (np.arange(len(section)) - starts[section] + 0.5) * pitch[section]
    stations = (lines.starts[section] + np.round(middles - size / 2).astype(int))[:, None]
    first, last = run_ends(lines.starts)[section].T
    stations = np.clip(stations + np.arange(size), first[:, None], last[:, None])

    along = np.arange(len(station_section)) - lines.starts[station_section] + 0.5
    within = np.clip(along / pitch[station_section] - 0.5, 0, counts[station_section] - 1)
    outline = group_median(lines.outline.astype(float), station_section, len(lengths))
    return Rows(
        lines.points[stations].astype(np.float32),
        lines.normals[stations].astype(np.float32),
        section,
        np.maximum(outline, 1)[section],
        lines.clear[stations].mean(axis=1),
        np.zeros(len(section)) if kinds is None else kinds[stations].mean(axis=1, dtype=float),
        starts[station_section] + within,
    )


def spans_of(widths: NDArray, field_diameter: float) -> NDArray:
    """The length in pixels that the network counts in, for vessels of about these widths."""
    return widths + _BLUR_ROOM * field_diameter


def cut_profiles(
    green: NDArray[np.uint8], points: NDArray, normals: NDArray, spans: NDArray
) -> NDArray[np.float32]:
    """(row, sample) profiles, each the mean over its stations.

    `points` and `normals` are (row, station, xy), and `spans` has one value a row.
    """
    steps = normals * (spans / _SAMPLES_PER_SPAN)[:, None, None]
    offsets = line(SAMPLES, (SAMPLES - 1) / 2)
    samples = sample_grid(green, points.reshape(-1, 2), steps.reshape(-1, 2), offsets)
    return samples.reshape(*points.shape[:2], SAMPLES).mean(axis=1, dtype=np.float32)
