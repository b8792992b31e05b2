"""The shape of the trees, by class and region."""

from typing import get_args

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.trees import ROOT
from napari_av.anatomy.vasculature import Vasculature
from napari_av.base.classes import ARTERY, CLASS_NAMES, VEIN
from napari_av.base.runs import group_mean
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.measure.fractal import fractal_dimension
from napari_av.measure.tortuosity import MEASURES, tortuosity
from napari_av.measure.zones import HALVES, Region, angles_from_axis, in_region, visible_area

_SHORTEST = 0.025  # of the field; shorter stretches are too straight to tell of tortuosity
_SHORTEST_IN_DISCS = 0.4
_FULL_WEIGHT = 0.05  # of the field; a longer stretch counts no more, or one arcade would decide
_WIDTH_POWER = 3  # a stretch counts as its flow does, since wide ones are found every time
_HALVES_MEASURES = ("curvature_per_px",)  # the others do not repeat well in half a retina
_STRAIGHT = {"arc_chord": 1.0}  # what a straight vessel has, where that is not 0
_LEAST_EXCESS = 1e-9
_ARCADE_RADII, _ARCADE_REACH = (2, 4), 110  # disc radii, and degrees from the fovea
_ARCADE_WEIGHT = 4  # the power of the width, which makes the main vessels decide
_ROOT_RADII, _JOINT_POINTS = 1.5, 20
_FRACTAL_STRIDE = 3  # stations, far less than the finest box


def shape_columns(
    vasculature: Vasculature, landmarks: Landmarks, field: FieldOfView
) -> dict[str, float]:
    """What cannot be measured is NaN."""
    points, labels = vasculature.points, vasculature.labels[vasculature.vessel]
    areas = vasculature.outline * vasculature.steps
    branches = np.flatnonzero(vasculature.parents != ROOT)
    row: dict[str, float] = {}
    for region in get_args(Region):
        inside, area = in_region(points, landmarks, region), visible_area(field, landmarks, region)
        is_zone = region not in HALVES
        winding = _typical_tortuosity(vasculature, inside, landmarks)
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

    row["vessel_all_fractal_dimension"] = _dimension(vasculature, labels > 0, landmarks)
    for label in (ARTERY, VEIN):
        own, name = labels == label, CLASS_NAMES[label]
        row[f"{name}_all_fractal_dimension"] = _dimension(vasculature, own, landmarks)
        row[f"{name}_arcade_angle_deg"] = _arcade_angle(vasculature, own, landmarks)
    return row


def _dimension(vasculature: Vasculature, own: NDArray[np.bool_], landmarks: Landmarks) -> float:
    """The trunks are joined in the disc, since box counting takes loose lines for less than 1."""
    points = vasculature.points[own][::_FRACTAL_STRIDE]
    if disc := landmarks.disc:
        firsts = vasculature.starts[:-1][vasculature.parents == ROOT]
        roots = vasculature.points[firsts[own[firsts]]]
        joints = np.linspace(
            roots[disc.radii(roots) < _ROOT_RADII], (disc.x, disc.y), _JOINT_POINTS
        )
        points = np.vstack([points, joints.reshape(-1, 2)])
    return fractal_dimension(points, vasculature.diameter)


def _typical_tortuosity(
    vasculature: Vasculature, inside: NDArray[np.bool_], landmarks: Landmarks
) -> dict[int, dict[str, float]]:
    """Per class, a mean over the stretches inside, in which wide and long ones count most."""
    stations = np.flatnonzero(inside)
    vessel = vasculature.vessel[stations]
    breaks = (np.diff(stations, prepend=-2) != 1) | (np.diff(vessel, prepend=-1) != 0)
    starts = np.append(np.flatnonzero(breaks), len(stations))
    winding = tortuosity(vasculature.points[stations], vasculature.curvature[stations], starts)
    shortest = _SHORTEST * vasculature.diameter
    if landmarks.disc:
        shortest = min(shortest, _SHORTEST_IN_DISCS * landmarks.disc.diameter)
    widths = group_mean(vasculature.outline[stations], np.cumsum(breaks) - 1, len(starts) - 1)

    typical = {}
    for label in (ARTERY, VEIN):
        own = vasculature.labels[vessel[starts[:-1]]] == label
        own &= (winding["length_px"] >= shortest) & np.isfinite(winding["arc_chord"])
        lengths = np.minimum(winding["length_px"][own], _FULL_WEIGHT * vasculature.diameter)
        weights = lengths * widths[own] ** _WIDTH_POWER
        typical[label] = {name: _mean(name, winding[name][own], weights) for name in MEASURES}
    return typical


def _mean(measure: str, values: NDArray[np.float64], weights: NDArray[np.float64]) -> float:
    """Geometric, so that one kink cannot sway it. Grisan's density is often 0, so takes roots."""
    if not len(values):
        return np.nan
    if measure == "grisan_density_per_px":
        return float(np.average(np.sqrt(np.maximum(values, 0)), weights=weights) ** 2)
    straight = _STRAIGHT.get(measure, 0)
    logs = np.log(np.maximum(values - straight, _LEAST_EXCESS))
    return straight + float(np.exp(np.average(logs, weights=weights)))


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
