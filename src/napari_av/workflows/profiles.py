"""A section's colors across its width, for a grader to judge the walls by."""

import numpy as np
from numpy.typing import NDArray

from napari_av.base.sampling import line, sample_grid
from napari_av.result import Result

_SAMPLES = 49
_REACH = 1.3  # vessel widths to each side


def cross_profile(
    result: Result, section: int, photo: NDArray[np.uint8]
) -> tuple[NDArray[np.float64], NDArray[np.float64], tuple[float, float]]:
    """Distances across in pixels, the mean (distance, color) profile, and where the walls are.

    The left wall is at a negative distance. Both are NaN if the section has none.
    """
    vasculature = result.vasculature
    measured = (vasculature.section == section) & ~np.isnan(vasculature.calibers)
    if measured.any():
        points, normals = vasculature.points[measured], vasculature.normals[measured]
        walls = -float(vasculature.left[measured].mean()), float(vasculature.right[measured].mean())
    else:
        stations = result.centerlines.stations_of(section)
        points = result.centerlines.points[stations].astype(float)
        normals, walls = result.centerlines.normals[stations], (np.nan, np.nan)
    offsets = line(_SAMPLES, _REACH * (result.graph.section_widths[section] + 2))
    return offsets[:, 0], sample_grid(photo, points, normals, offsets).mean(axis=0), walls
