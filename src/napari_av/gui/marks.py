"""The lines and captions of the measuring view, as plain arrays in the photo's (x, y) pixels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import ARTERY, VEIN
from napari_av.imaging.landmarks import Disc
from napari_av.measure.zones import ZONES, in_zone
from napari_av.result import Result

Line = NDArray[np.float64]
"""Shaped (n, 2)."""

_RING_POINTS = 720


@dataclass(frozen=True, eq=False)
class Tag:
    """A counted vessel's name and width, beyond the outer end of its measured stretch."""

    text: str
    vessel: int
    label: int
    end: NDArray[np.float64]
    outward: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Marks:
    disc: Disc | None
    fovea: tuple[float, float] | None
    zone_b: list[Line]
    zone_c: list[Line]
    counted_walls: dict[int, list[Line]]  # per class
    other_walls: dict[int, list[Line]]  # the rest of zones B and C, which the ring AVR reads too
    tags: list[Tag]


def marks_of(result: Result) -> Marks:
    vessels, disc = result.vasculature, result.landmarks.disc
    counted = np.zeros(len(vessels.points), bool)
    for vessel in result.counted:
        counted[vessel.stations] = True
    others = in_zone(vessels.points, disc, "c") & ~counted
    return Marks(
        disc,
        result.landmarks.fovea,
        [line for radii in ZONES["b"] for line in _ring(result, radii)],
        _ring(result, ZONES["c"][1]),
        _walls(result, counted),
        _walls(result, others),
        _tags(result),
    )


def width_text(result: Result, pixels: float, *, unit: bool = True) -> str:
    """A width in microns where the scale is known, and otherwise in pixels."""
    if scale := result.microns_per_pixel:
        return f"{pixels * scale:.0f}" + " µm" * unit
    return f"{pixels:.1f}" + " px" * unit


def runs(chosen: NDArray[np.bool_], groups: NDArray | None = None) -> list[NDArray[np.intp]]:
    """The indices of each unbroken run of two or more chosen stations of one group."""
    stations = np.flatnonzero(chosen)
    breaks = np.diff(stations) > 1
    if groups is not None:
        breaks |= np.diff(groups[stations]) != 0
    return [run for run in np.split(stations, np.flatnonzero(breaks) + 1) if len(run) > 1]


def _ring(result: Result, radii: float) -> list[Line]:
    if (disc := result.landmarks.disc) is None:
        return []
    angles = np.linspace(0, 2 * np.pi, _RING_POINTS + 1)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    ring = (disc.x, disc.y) + radii * disc.diameter / 2 * circle
    return [ring[run] for run in runs(result.field.contains(*ring.T))]


def _walls(result: Result, chosen: NDArray[np.bool_]) -> dict[int, list[Line]]:
    vessels = result.vasculature
    chosen = chosen & np.isfinite(vessels.calibers)
    labels, sides = vessels.labels[vessels.vessel], (vessels.left_wall, vessels.right_wall)
    return {
        label: [
            wall[run] for run in runs(chosen & (labels == label), vessels.vessel) for wall in sides
        ]
        for label in (ARTERY, VEIN)
    }


def _tags(result: Result) -> list[Tag]:
    if (disc := result.landmarks.disc) is None:
        return []
    tags = []
    for counted in result.counted:
        end = result.vasculature.points[counted.stations[-1]].astype(np.float64)
        away = end - (disc.x, disc.y)
        text = f"{counted.name} {width_text(result, counted.caliber, unit=False)}"
        tags.append(Tag(text, counted.vessel, counted.label, end, away))
    return tags
