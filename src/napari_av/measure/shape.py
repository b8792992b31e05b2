"""The shape of the trees, by class and zone."""

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.vasculature import GAP, Vasculature
from napari_av.base.classes import ARTERY, CLASS_NAMES, VEIN
from napari_av.base.smoothing import run_curvature, smooth_runs
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Disc
from napari_av.measure.tortuosity import MEASURES, tortuosity
from napari_av.measure.zones import ZONES, in_zone
from napari_av.vessels.centerlines import smoothing_wavelength

_SHORTEST = 0.04  # of the field; shorter stretches are too straight to say much about tortuosity
_GAP_WEIGHT = 0.03


def smooth_courses(vasculature: Vasculature) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each station's place and curvature, on a course that is smooth through the junctions."""
    weights = np.where(vasculature.section == GAP, _GAP_WEIGHT, 1)
    wavelength = smoothing_wavelength(vasculature.outline.astype(float), vasculature.diameter)
    points = smooth_runs(vasculature.points, vasculature.starts, wavelength, weights)
    return points, run_curvature(points, vasculature.starts)


def shape_columns(
    vasculature: Vasculature,
    courses: tuple[NDArray[np.float64], NDArray[np.float64]],
    disc: Disc | None,
    field: FieldOfView,
) -> dict[str, float]:
    points, curvature = courses
    row = {}
    for zone in ZONES:
        tag = zone if zone == "all" else f"zone_{zone}"
        inside = np.flatnonzero(in_zone(points, disc, zone))
        vessel = vasculature.vessel[inside]
        breaks = (np.diff(inside, prepend=-2) != 1) | (np.diff(vessel, prepend=-1) != 0)
        starts = np.append(np.flatnonzero(breaks), len(inside))
        winding = tortuosity(points[inside], curvature[inside], starts)
        long = winding["length_px"] >= _SHORTEST * vasculature.diameter
        for label in (ARTERY, VEIN):
            own = long & (vasculature.labels[vessel[starts[:-1]]] == label)
            for name in MEASURES:
                value = np.median(winding[name][own]) if own.any() else np.nan
                row[f"{CLASS_NAMES[label]}_{tag}_{name}"] = float(value)
    return row
