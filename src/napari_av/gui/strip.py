"""The selected vessel, straightened: its stations run from left to right, away from the disc."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import CLASS_NAMES
from napari_av.gui.marks import width_text
from napari_av.gui.selection import Selection
from napari_av.measure.zones import ZONES, in_zone
from napari_av.result import Result

_MARGIN = 0.2  # disc radii beyond zone B, which leave room to drag the ends
_REACH = (1.5, 3.5)  # calibers to either side, at least and at most
_SHAPE = 0.18  # the reach, in lengths, at which the picture is hardly distorted
_LEAST_REACH = 0.008  # of the field
_PICTURE = (480, 128)  # columns and rows


@dataclass(frozen=True, eq=False)
class Strip:
    """The arrays are per station. Across the vessel, the left wall lies at minus `left`."""

    vessel: int
    label: int
    caption: str
    along: NDArray[np.float64]
    points: NDArray[np.float64]
    normals: NDArray[np.float64]
    left: NDArray[np.float32]
    right: NDArray[np.float32]
    measured: NDArray[np.bool_]  # went into the vessel's caliber; none, if it is not counted
    ends: list[int]  # of the stretch that is measured, or would be; none outside zone B
    caliber: float | None
    usual: float  # its width, or 0 without walls
    reach: float
    picture: NDArray[np.uint8] | None  # from -reach at its top to +reach

    def station_near(self, place: NDArray) -> int:
        return int(np.argmin(np.hypot(*(self.points - place).T)))

    def across(self, station: int, place: NDArray) -> float:
        return float((place - self.points[station]) @ self.normals[station])

    def place(self, station: int, across: float) -> NDArray[np.float64]:
        return self.points[station] + across * self.normals[station]

    def offsets(self, side: int) -> NDArray[np.float32]:
        """Where the left (-1) or the right (+1) wall lies across the vessel."""
        return self.right if side > 0 else -self.left

    def wall(self, side: int, shift: float = 0.0) -> NDArray[np.float64]:
        return self.points + (self.offsets(side) + shift)[:, None] * self.normals


def straighten(
    result: Result, selection: Selection, photo: NDArray[np.uint8] | None
) -> Strip | None:
    """The vessel's way through zone B, or if the selection lies elsewhere, its section there."""
    if (index := selection.vessel(result)) is None:
        return None
    vessels = result.vasculature
    own = np.r_[vessels[index].stations]
    counted = next((counted for counted in result.counted if counted.vessel == index), None)
    measured = np.isin(own, counted.stations if counted else [])
    stretch = measured if counted else in_zone(vessels.points[own], result.landmarks.disc, "b")
    if chosen := vessels.choices.stretches.get(index):
        stretch = (own >= chosen.start) & (own < chosen.stop)
    shown = measured | stretch | _near_zone_b(result, vessels.points[own])
    selected = vessels.section[own] == selection.section(result)
    if not (shown.any() and (selection.whole or (shown & selected).any())):
        shown = selected
    if np.count_nonzero(shown) < 2:
        return None

    first, last = np.flatnonzero(shown)[[0, -1]]
    stations, measured, stretch = (values[first : last + 1] for values in (own, measured, stretch))
    along = vessels.position[stations] - vessels.position[stations[0]]
    points, normals = vessels.points[stations], vessels.normals[stations]
    calibers = vessels.calibers[stations]
    usual = float(np.nanmedian(calibers)) if np.isfinite(calibers).any() else 0.0
    reach = float(np.clip(_SHAPE * along[-1], *np.multiply(_REACH, usual)))
    reach = max(reach, _LEAST_REACH * result.field.diameter)

    label = int(vessels.labels[index])
    caption = f"{CLASS_NAMES[label].capitalize()}, not counted"
    if counted:
        error = width_text(result, counted.error)
        caption = f"{counted.name}: {width_text(result, counted.caliber, unit=False)} ± {error}"
    elif usual:
        caption += f": {width_text(result, usual)}"
    return Strip(
        index,
        label,
        caption,
        along,
        points,
        normals,
        vessels.left[stations],
        vessels.right[stations],
        measured,
        np.flatnonzero(stretch)[[0, -1]].tolist() if stretch.any() else [],
        counted.caliber if counted else None,
        usual,
        reach,
        None if photo is None else _resample(photo, along, points, normals, reach),
    )


def _near_zone_b(result: Result, points: NDArray) -> NDArray[np.bool_]:
    if (disc := result.landmarks.disc) is None:
        return np.zeros(len(points), bool)
    radii, (inner, outer) = disc.radii(points), ZONES["b"]
    return (radii >= inner - _MARGIN) & (radii <= outer + _MARGIN)


def _resample(
    photo: NDArray[np.uint8], along: NDArray, points: NDArray, normals: NDArray, reach: float
) -> NDArray[np.uint8]:
    columns, rows = ((np.arange(count) + 0.5) / count for count in _PICTURE)
    centers, directions = (
        np.column_stack([np.interp(columns * along[-1], along, axis) for axis in values.T])
        for values in (points, normals)
    )
    across = (2 * rows - 1) * reach
    places = centers + across[:, None, None] * directions
    return cv2.remap(photo, places.astype(np.float32), None, cv2.INTER_CUBIC)
