"""The shape of the trees, by class and region."""

from typing import get_args

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.trees import ROOT
from napari_av.anatomy.vasculature import GAP, Vasculature
from napari_av.base.classes import ARTERY, CLASS_NAMES, VEIN
from napari_av.base.runs import group_mean
from napari_av.base.smoothing import run_curvature, smooth_runs
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.measure.fractal import fractal_dimension
from napari_av.measure.tortuosity import MEASURES, tortuosity
from napari_av.measure.zones import HALVES, Region, angles_from_axis, in_region, visible_area
from napari_av.vessels.centerlines import smoothing_wavelength

Courses = tuple[NDArray[np.float64], NDArray[np.float64]]
"""Each station's place and curvature, on a course that is smooth through the junctions."""

_SHORTEST = 0.04  # of the field; shorter stretches are too straight to say much about tortuosity
_SHORTEST_IN_DISCS = 0.4
_GAP_WEIGHT = 0.03
_HALVES_MEASURES = ("curvature_per_px",)  # the others do not repeat well in half a retina
_STRAIGHT = {"arc_chord": 1.0}  # what a straight vessel has, where that is not 0
_LEAST_EXCESS = 1e-9
_ARCADE_RADII, _ARCADE_REACH = (2, 4), 110  # disc radii, and degrees from the fovea
_ARCADE_WEIGHT = 4  # the power of the width, which makes the main vessels decide
_FRACTAL_STRIDE = 3  # stations, far less than the finest box


def smooth_courses(vasculature: Vasculature) -> Courses:
    weights = np.where(vasculature.section == GAP, _GAP_WEIGHT, 1)
    wavelength = smoothing_wavelength(vasculature.outline.astype(float), vasculature.diameter)
    points = smooth_runs(vasculature.points, vasculature.starts, wavelength, weights)
    return points, run_curvature(points, vasculature.starts)


def shape_columns(
    vasculature: Vasculature, courses: Courses, landmarks: Landmarks, field: FieldOfView
) -> dict[str, float]:
    """What cannot be measured is NaN."""
    points, labels = vasculature.points, vasculature.labels[vasculature.vessel]
    areas = vasculature.outline * vasculature.steps
    branches = np.flatnonzero(vasculature.parents != ROOT)
    row: dict[str, float] = {}
    for region in get_args(Region):
        inside, area = in_region(points, landmarks, region), visible_area(field, landmarks, region)
        is_zone = region not in HALVES
        winding = _typical_tortuosity(vasculature, courses, inside, landmarks)
        for label in (ARTERY, VEIN):
            own, name = inside & (labels == label), f"{CLASS_NAMES[label]}_{region}"
            for measure in MEASURES if is_zone else _HALVES_MEASURES:
                row[f"{name}_{measure}"] = winding[label][measure]
            row[f"{name}_density"] = areas[own].sum() / area if area else np.nan
            if is_zone:
                forks = int(own[vasculature.forks[branches]].sum())
                row[f"{name}_branchings"] = forks if area else np.nan
        if is_zone:
            crossings = int(in_region(vasculature.crossings, landmarks, region).sum())
            row[f"crossings_{region}"] = crossings if area else np.nan

    sampled = np.arange(len(points)) % _FRACTAL_STRIDE == 0
    row["vessel_all_fractal_dimension"] = fractal_dimension(points[sampled], field.diameter)
    for label in (ARTERY, VEIN):
        own, name = labels == label, CLASS_NAMES[label]
        dimension = fractal_dimension(points[own & sampled], field.diameter)
        row[f"{name}_all_fractal_dimension"] = dimension
        row[f"{name}_arcade_angle_deg"] = _arcade_angle(vasculature, own, landmarks)
    return row


def _typical_tortuosity(
    vasculature: Vasculature, courses: Courses, inside: NDArray[np.bool_], landmarks: Landmarks
) -> dict[int, dict[str, float]]:
    """Per class, a mean over the stretches inside, in which wide and long ones count most."""
    stations = np.flatnonzero(inside)
    vessel = vasculature.vessel[stations]
    breaks = (np.diff(stations, prepend=-2) != 1) | (np.diff(vessel, prepend=-1) != 0)
    starts = np.append(np.flatnonzero(breaks), len(stations))
    winding = tortuosity(courses[0][stations], courses[1][stations], starts)
    shortest = _SHORTEST * vasculature.diameter
    if landmarks.disc:
        shortest = min(shortest, _SHORTEST_IN_DISCS * landmarks.disc.diameter)
    widths = group_mean(vasculature.outline[stations], np.cumsum(breaks) - 1, len(starts) - 1)

    typical = {}
    for label in (ARTERY, VEIN):
        own = vasculature.labels[vessel[starts[:-1]]] == label
        own &= (winding["length_px"] >= shortest) & np.isfinite(winding["arc_chord"])
        lengths = winding["length_px"][own]
        typical[label] = {
            name: _mean(name, winding[name][own], lengths, widths[own]) for name in MEASURES
        }
    return typical


def _mean(
    measure: str,
    values: NDArray[np.float64],
    lengths: NDArray[np.float64],
    widths: NDArray[np.float64],
) -> float:
    """Geometric, so that one kink cannot sway it; but Grisan's density is often exactly 0."""
    if not len(values):
        return np.nan
    if measure == "grisan_density_per_px":
        return float(np.average(values, weights=lengths * widths))
    straight = _STRAIGHT.get(measure, 0)
    logs = np.log(np.maximum(values - straight, _LEAST_EXCESS))
    return straight + float(np.exp(np.average(logs, weights=lengths * widths**2)))


def _arcade_angle(vasculature: Vasculature, own: NDArray[np.bool_], landmarks: Landmarks) -> float:
    """At the disc, between the upper and the lower temporal arcade."""
    if landmarks.disc is None:
        return np.nan
    angles = angles_from_axis(vasculature.points, landmarks)
    radii = landmarks.disc.radii(vasculature.points)
    near = own & (radii > _ARCADE_RADII[0]) & (radii < _ARCADE_RADII[1])
    widths = group_mean(vasculature.outline, vasculature.vessel, len(vasculature))
    total = 0.0
    for side in (angles, -angles):
        arcade = near & (side > 0) & (side < _ARCADE_REACH)
        if not arcade.any():
            return np.nan
        weights = widths[vasculature.vessel[arcade]] ** _ARCADE_WEIGHT
        total += float(np.average(side[arcade], weights=weights))
    return total
