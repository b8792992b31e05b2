"""The rings around the disc, and the halves of the retina, in which vessels are measured."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Disc, Landmarks

ZONES = {"b": (2.0, 3.0), "c": (2.0, 5.0), "all": (1.0, np.inf)}
"""From and to, in disc radii from its center."""
Region = Literal["zone_b", "zone_c", "all", "superior", "inferior"]
HALVES = "superior", "inferior"

_RING_SAMPLES = 360, 6  # around and across
_FIELD_SAMPLES = 120  # across


def in_zone(
    points: NDArray[np.number], disc: Disc | None, zone: str, *, margin: float = 0
) -> NDArray[np.bool_]:
    """Without a disc, all is in "all" and nothing in the rings. `margin` is in disc radii."""
    if disc is None:
        return np.full(points.shape[:-1], zone == "all")
    radii = disc.radii(points)
    return (radii >= ZONES[zone][0] - margin) & (radii <= ZONES[zone][1] + margin)


def in_region(
    points: NDArray[np.number], landmarks: Landmarks, region: Region
) -> NDArray[np.bool_]:
    if region not in HALVES:
        return in_zone(points, landmarks.disc, region.removeprefix("zone_"))
    angles = angles_from_axis(points, landmarks)
    on_its_side = angles > 0 if region == "superior" else angles <= 0
    return on_its_side & in_zone(points, landmarks.disc, "all")


def angles_from_axis(points: NDArray[np.number], landmarks: Landmarks) -> NDArray[np.float64]:
    """Degrees at the disc: 0 toward the fovea, and positive above. NaN without an axis."""
    disc, axis = landmarks.disc, landmarks.axis
    if disc is None or axis is None:
        return np.full(points.shape[:-1], np.nan)
    toward = np.array([np.cos(axis), np.sin(axis)])
    up = np.array([toward[1], -toward[0]]) * np.copysign(1, toward[0])
    offsets = points - np.array([disc.x, disc.y])
    return np.degrees(np.arctan2(offsets @ up, offsets @ toward))


def ring_samples(disc: Disc, inner: float, outer: float) -> NDArray[np.float64]:
    """(x, y) points that each stand for the same area of a ring."""
    around, across = _RING_SAMPLES
    squares = np.interp((np.arange(across) + 0.5) / across, (0, 1), (inner**2, outer**2))
    angles = 2 * np.pi * (np.arange(around) + 0.5) / around
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    offsets = np.sqrt(squares)[:, None, None] * directions * disc.diameter / 2
    return offsets.reshape(-1, 2) + np.array([disc.x, disc.y])


def share_in_view(field: FieldOfView, disc: Disc, zone: str, toward: float | None = None) -> float:
    """Of the ring, or of its half that faces the direction `toward`."""
    points = ring_samples(disc, *ZONES[zone])
    if toward is not None:
        points = points[(points - (disc.x, disc.y)) @ (np.cos(toward), np.sin(toward)) > 0]
    return float(field.contains(*points.T).mean())


def visible_area(field: FieldOfView, landmarks: Landmarks, region: Region) -> float:
    """Square pixels of the region inside the field of view."""
    disc, zone = landmarks.disc, region.removeprefix("zone_")
    if zone != region:
        if disc is None:
            return 0.0
        inner, outer = ZONES[zone]
        ring = np.pi * (outer**2 - inner**2) * disc.diameter**2 / 4
        return ring * share_in_view(field, disc, zone)
    corner = np.array([field.left, field.top]) - 0.5
    cell = np.array([field.right - field.left, field.bottom - field.top]) / _FIELD_SAMPLES
    points = corner + cell * (np.indices((_FIELD_SAMPLES,) * 2).reshape(2, -1).T + 0.5)
    seen = field.contains(*points.T) & in_region(points, landmarks, region)
    return float(seen.sum() * cell.prod())
