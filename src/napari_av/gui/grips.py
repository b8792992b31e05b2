"""Dragging a wall or an end of the measured stretch, on the photo or on the straightened vessel."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.corrections import Correction
from napari_av.gui.strip import Strip
from napari_av.result import Result
from napari_av.workflows import edits

SLACK = 7  # screen pixels within which the pointer takes hold


@dataclass(frozen=True, eq=False)
class WallGrip:
    strip: Strip
    side: int  # -1 is left, +1 right
    station: int
    held_at: float  # across the vessel
    shift: float = 0.0

    @property
    def moves(self) -> NDArray[np.bool_]:
        """The stations whose wall follows."""
        strip = self.strip
        return strip.measured if strip.measured[self.station] else np.isfinite(strip.left)

    def moved(self, _station: int, across: float) -> "WallGrip":
        return replace(self, shift=across - self.held_at)

    def correction(self, result: Result) -> Correction:
        wall = float(self.strip.offsets(self.side)[self.station])
        grabbed, dropped = (self.strip.place(self.station, wall + s) for s in (0, self.shift))
        return edits.move_wall(result, self.strip.vessel, _xy(grabbed), _xy(dropped))


@dataclass(frozen=True, eq=False)
class EndGrip:
    strip: Strip
    other: int  # the station of the end that stays
    station: int

    def moved(self, station: int, _across: float) -> "EndGrip":
        return replace(self, station=station)

    def correction(self, result: Result) -> Correction:
        start, stop = self.strip.points[sorted((self.station, self.other))]
        return edits.set_stretch(result, self.strip.vessel, _xy(start), _xy(stop))


Grip = WallGrip | EndGrip


def grip_at(
    strip: Strip, station: int, across: float, zoom_along: float, zoom_across: float
) -> Grip | None:
    """What the pointer would take hold of there. The zooms are screen pixels per photo pixel."""
    for end, other in zip(strip.ends, reversed(strip.ends), strict=True):
        is_level = abs(strip.along[station] - strip.along[end]) * zoom_along <= SLACK
        if is_level and abs(across) <= strip.reach:
            return EndGrip(strip, other, end)
    side = 1 if across > (strip.right[station] - strip.left[station]) / 2 else -1
    # The middle of the vessel stays free for clicking and panning.
    slack = min(SLACK / zoom_across, (strip.left[station] + strip.right[station]) / 3)
    if abs(across - strip.offsets(side)[station]) <= slack:
        return WallGrip(strip, side, station, across)
    return None


def ends_of(strip: Strip, grip: Grip | None) -> list[int]:
    """The stations at which the measured stretch ends, or would if the grip were let go."""
    if isinstance(grip, EndGrip) and grip.strip is strip:
        return [grip.other, grip.station]
    return strip.ends


def _xy(place: NDArray[np.float64]) -> tuple[float, float]:
    return float(place[0]), float(place[1])
