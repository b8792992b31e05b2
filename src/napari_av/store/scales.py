"""Which scale each photo of a study has, and where it came from."""

from collections import defaultdict
from statistics import fmean
from typing import Literal, NamedTuple

from napari_av.measure.scale import with_scale
from napari_av.store.entries import Entry
from napari_av.store.records import RATIOS, Record, Row
from napari_av.store.state import Details, StudyState

Camera = tuple[str, tuple[int, int]]
"""Its name in the manifest, if any, and the size of its pictures."""


class Scale(NamedTuple):
    microns_per_pixel: float
    source: Literal["manifest", "settings", "file", "disc"]


def scale_of(
    entry: Entry, details: Details | None, from_discs: dict[Camera, float]
) -> Scale | None:
    record = entry.record
    if record is None:
        return None
    if details and details.microns_per_pixel:
        return Scale(details.microns_per_pixel, "manifest")
    if record.settings.scale.microns_per_pixel:
        return Scale(record.settings.scale.microns_per_pixel, "settings")
    # The row has no scale if the file's was not believable.
    if record.source.microns_per_pixel and record.measurements.get("microns_per_pixel"):
        return Scale(record.source.microns_per_pixel, "file")
    if microns := from_discs.get(_camera(record, details)):
        return Scale(microns, "disc")
    return None


def disc_scales(entries: list[Entry], state: StudyState) -> dict[Camera, float]:
    """The scale that gives each camera's mean disc the protocol's size, if that was asked for."""
    if not (state.protocol and state.protocol.disc_microns):
        return {}
    details = state.roster.details if state.roster else {}
    diameters = defaultdict(list)
    for entry in entries:
        if entry.record and not _is_ungradable(entry, entry.record.measurements):
            diameter = entry.record.measurements.get("disc_diameter_px")
            if isinstance(diameter, float):
                diameters[_camera(entry.record, details.get(entry.name))].append(diameter)
    microns = state.protocol.disc_microns
    return {camera: float(f"{microns / fmean(found):.4g}") for camera, found in diameters.items()}


def _is_ungradable(entry: Entry, measured: Row) -> bool:
    """By a grader's word, or for its quality. Then its disc is as doubtful as its vessels."""
    is_too_poor = measured.get("quality_causes") and not any(map(measured.get, RATIOS))
    return entry.state == "ungradable" or bool(is_too_poor)


def _camera(record: Record, details: Details | None) -> Camera:
    return details.camera if details else "", record.source.shape


def scaled(record: Record, scale: Scale | None) -> Row:
    row: Row = dict(record.measurements)
    if scale and scale.microns_per_pixel != row.get("microns_per_pixel"):
        row = with_scale(row, record.calibers, scale.microns_per_pixel)
    return row | {"scale_source": scale.source if scale and row.get("microns_per_pixel") else None}
