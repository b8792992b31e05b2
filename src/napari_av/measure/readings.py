"""Each vessel's caliber in a zone, and which vessels stand for the blood that passes it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.trees import ROOT
from napari_av.anatomy.vasculature import Choices, Vasculature
from napari_av.base.runs import group_mean, group_median

GRADABLE_LENGTH = 0.15  # disc radii of measured vessel in the zone: about its own width
_PASSING = 0.25  # disc radii in the zone
_SMALLEST_TREE = 0.8  # disc radii of centerline; a smaller one is a speck
_WORST_ERROR = 0.25  # of the caliber
_NEAR_MEDIAN, _NEAR_MEDIAN_PIXELS = 0.2, 1.05
ALIKE_LENGTH = 0.015  # of the field, over which the walls' errors are alike
LASTING_SHARE = 0.35  # of a cross-section's error, which no length of vessel averages out
_LEAST_ERROR = 0.03  # of the caliber


@dataclass(frozen=True, eq=False)
class Readings:
    """Per vessel, and NaN for one without a cross-section in the zone. `used` is per station."""

    used: NDArray[np.bool_]
    calibers: NDArray[np.float64]
    errors: NDArray[np.float64]
    spreads: NDArray[np.float64]
    counts: NDArray[np.intp]
    lengths: NDArray[np.float64]  # measured, in disc radii
    confidence: NDArray[np.float64]
    gradable: NDArray[np.bool_]
    trunk: NDArray[np.intp]  # the gradable vessel that stands for this one: itself, or ROOT if none
    lost: NDArray[np.bool_]  # it passes the zone, and nothing stands for it


def take_readings(
    vasculature: Vasculature,
    inside: NDArray[np.bool_],
    disc_radius: float,
    choices: Choices,
    nearby: NDArray[np.bool_] | None = None,
) -> Readings:
    """A trunk is measured wherever it is gradable, and its branches only where it is not.

    A vessel that passes the zone with neither is measured on its `nearby` stations, since leaving
    out a main vessel would do far more harm.
    """
    inside = _as_chosen(vasculature, inside, choices)
    readings = _read(vasculature, inside, disc_radius, choices)
    if nearby is None or not readings.lost.any():
        return readings
    widened = inside | (nearby & readings.lost[vasculature.vessel])
    return _read(vasculature, widened, disc_radius, choices)


def _read(
    vasculature: Vasculature, inside: NDArray[np.bool_], disc_radius: float, choices: Choices
) -> Readings:
    count, vessel = len(vasculature), vasculature.vessel
    used = inside & ~np.isnan(vasculature.calibers)
    own, widths = vessel[used], vasculature.calibers[used].astype(float)
    calibers, variances = typical_calibers(widths, station_variances(vasculature)[used], own, count)
    measured = np.bincount(own, vasculature.steps[used], count).astype(float)
    errors = calibers * np.sqrt(averaged_variances(variances, measured, vasculature.diameter))

    gradable = (measured >= GRADABLE_LENGTH * disc_radius) & (errors <= _WORST_ERROR * calibers)
    gradable &= ~is_speck(vasculature, disc_radius)
    insisted = [v for v, use in choices.uses.items() if use in ("in", "trunk")]
    split_up = [v for v, use in choices.uses.items() if use == "branches"]
    branches = np.flatnonzero(np.isin(vasculature.parents, split_up)).tolist()
    for index in (*insisted, *branches, *choices.stretches):
        gradable[index] = measured[index] > 0
    trunk = standing_trunks(vasculature, used, gradable)
    return Readings(
        used=used,
        calibers=calibers,
        errors=errors,
        spreads=np.sqrt(group_mean((widths - calibers[own]) ** 2, own, count)),
        counts=np.bincount(own, minlength=count),
        lengths=measured / disc_radius,
        confidence=group_mean(vasculature.confidence[inside], vessel[inside], count),
        gradable=gradable,
        trunk=trunk,
        lost=(trunk == ROOT)
        & _needs_a_reading(vasculature, inside, gradable, disc_radius, choices),
    )


def _needs_a_reading(
    vasculature: Vasculature,
    inside: NDArray[np.bool_],
    gradable: NDArray[np.bool_],
    disc_radius: float,
    choices: Choices,
) -> NDArray[np.bool_]:
    """Vessels that pass the zone, and for which neither branches nor a grader stand."""
    parents = vasculature.parents
    within = np.bincount(vasculature.vessel[inside], vasculature.steps[inside], len(vasculature))
    needs = (within > _PASSING * disc_radius) & ~is_speck(vasculature, disc_radius)
    leaves_at_the_end = (parents != ROOT) & (
        vasculature.forks == vasculature.starts[parents + 1] - 1
    )
    needs[parents[leaves_at_the_end & gradable]] = False
    needs[list(choices.stretches)] = False
    needs[[vessel for vessel, use in choices.uses.items() if use == "branches"]] = False
    return needs


def is_speck(vasculature: Vasculature, disc_radius: float) -> NDArray[np.bool_]:
    tree_lengths = np.bincount(vasculature.roots, vasculature.lengths, len(vasculature))
    return tree_lengths[vasculature.roots] < _SMALLEST_TREE * disc_radius


def station_variances(vasculature: Vasculature) -> NDArray[np.float64]:
    """Of each cross-section's log caliber. A few claim too little, so there is a floor."""
    relative = np.nan_to_num(vasculature.errors / vasculature.calibers).astype(float)
    return relative**2 + _LEAST_ERROR**2


def averaged_variances(
    variances: NDArray[np.float64], lengths: NDArray[np.floating], diameter: float
) -> NDArray[np.float64]:
    """What is left of a cross-section's variance in the mean over these lengths of vessel."""
    independent = np.maximum(lengths / (ALIKE_LENGTH * diameter), 1)
    return variances * (LASTING_SHARE**2 + (1 - LASTING_SHARE**2) / independent)


def typical_calibers(
    widths: NDArray[np.floating],
    variances: NDArray[np.float64],
    groups: NDArray[np.intp],
    count: int,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Per group, the weighted mean of the widths near their median, and their typical variance."""
    median = group_median(widths, groups, count)[groups]
    near = np.abs(widths - median) <= np.maximum(_NEAR_MEDIAN * median, _NEAR_MEDIAN_PIXELS)
    # Two unlike cross-sections may both be far from their median.
    weights = np.where(near, 1, 1e-6) / variances
    weights[np.isnan(widths)] = np.nan
    mean_weight = group_mean(weights, groups, count)
    return group_mean(weights * widths, groups, count) / mean_weight, 1 / mean_weight


def standing_trunks(
    vasculature: Vasculature, used: NDArray[np.bool_], gradable: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """The first gradable vessel on the way from the disc whose cross-sections carry each one."""
    first_used = np.full(len(vasculature), len(used))
    np.minimum.at(first_used, vasculature.vessel[used], np.flatnonzero(used))
    leaves_later = (vasculature.forks >= first_used[vasculature.parents]).tolist()
    trunks = [ROOT] * len(vasculature)
    for vessel, parent in enumerate(vasculature.parents.tolist()):
        above = ROOT if parent == ROOT else trunks[parent]
        # A twig that has left its trunk before the zone is a vessel of its own there.
        if above != ROOT and (above != parent or leaves_later[vessel]):
            trunks[vessel] = above
        elif gradable[vessel]:
            trunks[vessel] = vessel
    return np.array(trunks, np.intp)


def _as_chosen(
    vasculature: Vasculature, inside: NDArray[np.bool_], choices: Choices
) -> NDArray[np.bool_]:
    inside = inside.copy()
    for vessel, stretch in choices.stretches.items():
        inside[vasculature[vessel].stations] = False
        inside[stretch] = True
    for vessel in (vessel for vessel, use in choices.uses.items() if use == "branches"):
        stations = vasculature[vessel].stations
        first_inside = stations.start + inside[stations].argmax()
        forks = vasculature.forks[vasculature.parents == vessel]
        fork = forks[forks >= first_inside].min(initial=stations.stop - 1)
        inside[stations.start : fork + 1] = False
    return inside
