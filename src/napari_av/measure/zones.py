"""The rings around the disc in which vessels are measured."""

import numpy as np
from numpy.typing import NDArray

from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Disc, Landmarks

ZONES = {"b": (2.0, 3.0), "c": (2.0, 5.0), "all": (1.0, np.inf)}
"""From and to, in disc radii from its center."""


def in_zone(points: NDArray, disc: Disc | None, zone: str) -> NDArray[np.bool_]:
    """Without a disc, all is in "all" and nothing in the rings."""
    if disc is None:
        return np.full(points.shape[:-1], zone == "all")
    radii = disc.radii(points)
    return (radii >= ZONES[zone][0]) & (radii <= ZONES[zone][1])


def visible_area(field: FieldOfView, disc: Disc | None, zone: str) -> float:
    """Square pixels of the zone inside the field of view, by exact chords of each row."""
    y = np.arange(field.top, field.bottom)
    left, right = (side - 0.5 for side in field.spans(y))
    if disc is None:
        return float((right - left).sum()) if zone == "all" else 0.0
    areas = []
    for radii in ZONES[zone]:
        half = np.sqrt(np.maximum((radii * disc.diameter / 2) ** 2 - (y - disc.y) ** 2, 0))
        areas.append(
            np.maximum(np.minimum(right, disc.x + half) - np.maximum(left, disc.x - half), 0).sum()
        )
    return float(areas[1] - areas[0])


def share_in_view(field: FieldOfView, disc: Disc, zone: str) -> float:
    inner, outer = ZONES[zone]
    return visible_area(field, disc, zone) / (np.pi * (outer**2 - inner**2) * disc.diameter**2 / 4)


def is_temporal(points: NDArray, landmarks: Landmarks) -> NDArray[np.bool_]:
    """On the fovea's side of the disc. Nothing is, where that side is unknown."""
    disc, axis = landmarks.disc, landmarks.axis
    if disc is None or axis is None:
        return np.zeros(len(points), bool)
    return (points - (disc.x, disc.y)) @ (np.cos(axis), np.sin(axis)) > 0
