"""Every vessel's caliber where it crosses each of many circles around the disc."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solveh_banded

from napari_av.anatomy.trees import ROOT
from napari_av.anatomy.vasculature import Vasculature
from napari_av.base.runs import run_ends
from napari_av.imaging.landmarks import Landmarks
from napari_av.measure.readings import ALIKE_LENGTH, is_speck, station_variances
from napari_av.measure.zones import ZONES, angles_from_axis

RADII = np.linspace(*ZONES["c"], 31)  # disc radii
_TAPER = 0.1  # by how much a caliber typically changes over one disc radius
_OUTLINE_ERROR = 0.6  # of a width that only the mask gives
_NARROWEST = 0.5  # pixels


@dataclass(frozen=True, eq=False)
class RingCrossings:
    """Arrays of (ring, vessel), for those that cross any. Elsewhere their caliber is 0."""

    vessels: NDArray[np.intp]
    labels: NDArray[np.uint8]  # per vessel
    calibers: NDArray[np.float64]
    variances: NDArray[np.float64]  # of the log caliber of one cross-section there
    angles: NDArray[np.float64]  # from the fovea
    confidence: NDArray[np.float32]


def cross_rings(vasculature: Vasculature, landmarks: Landmarks) -> RingCrossings:
    """A vessel takes over from its parent at the fork, so each ring has every stream once."""
    assert landmarks.disc is not None
    radius, count = landmarks.disc.diameter / 2, len(vasculature)
    radii = landmarks.disc.radii(vasculature.points)
    # Adding a step for each vessel makes one ascending array of how far out each has come.
    step = radii.max(initial=0) + RADII[-1]
    reached = np.maximum.accumulate(radii + step * vasculature.vessel)
    first, last = run_ends(vasculature.starts).T
    begins = np.where(vasculature.parents == ROOT, radii[first], radii[vasculature.forks])
    ends = reached[last] - step * np.arange(count)
    crosses = (RADII[:, None] >= begins) & (RADII[:, None] < ends) & ~is_speck(vasculature, radius)
    for vessel, use in vasculature.choices.uses.items():
        crosses[:, vessel] &= use != "out"

    vessels = np.flatnonzero(crosses.any(axis=0))
    stations = np.minimum(np.searchsorted(reached, RADII[:, None] + step * vessels), last[vessels])
    calibers, variances = _steady_calibers(vasculature, radius)
    return RingCrossings(
        vessels=vessels,
        labels=vasculature.labels[vessels],
        calibers=calibers[stations] * crosses[:, vessels],
        variances=variances[stations],
        angles=angles_from_axis(vasculature.points[stations], landmarks),
        confidence=vasculature.confidence[stations],
    )


def _steady_calibers(
    vasculature: Vasculature, disc_radius: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Calibers smoothed along each vessel and carried across where it has no walls."""
    measured = ~np.isnan(vasculature.calibers)
    if not measured.any():
        return np.zeros(len(measured)), np.ones(len(measured))
    excess = np.median((vasculature.outline - vasculature.calibers)[measured])
    widths = np.where(measured, vasculature.calibers, vasculature.outline - excess)
    precision = 1 / np.where(measured, station_variances(vasculature), _OUTLINE_ERROR**2)
    weights = precision * np.maximum(vasculature.steps, 1) / (ALIKE_LENGTH * vasculature.diameter)

    stiffness = disc_radius / (_TAPER**2 * np.maximum(vasculature.steps, 1))
    stiffness[run_ends(vasculature.starts)[:, 1]] = 0
    bands = np.array([weights + stiffness + np.roll(stiffness, 1), -stiffness])
    values = np.column_stack([np.log(np.maximum(widths, _NARROWEST)), 1 / precision])
    smooth = solveh_banded(bands, values * weights[:, None], lower=True)
    return np.exp(smooth[:, 0]), smooth[:, 1]
