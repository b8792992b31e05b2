"""Each vessel's left and right wall, read from the photo to a fraction of a pixel."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.runs import run_ends, run_index
from napari_av.base.sampling import line, sample_grid
from napari_av.imaging.field import FieldOfView

if TYPE_CHECKING:
    from napari_av.measure.centerlines import Centerlines

_HALF = 24  # samples to each side of the centerline
_REACH = 1.3  # vessel widths to each side


@dataclass(frozen=True, eq=False)
class Walls:
    """Per station of the centerlines, in pixels. All three are NaN where the photo shows none."""

    left: NDArray[np.float32]  # from the station along -normal
    right: NDArray[np.float32]  # along +normal
    error: NDArray[np.float32]  # standard deviation of the station's caliber
    blur: float  # of the photo, as the standard deviation of a Gaussian

    @property
    def calibers(self) -> NDArray[np.float32]:
        return self.left + self.right


def find_walls(
    photo: NDArray[np.uint8], field: FieldOfView, lines: "Centerlines", blur: float | None = None
) -> Walls:
    """Find each wall halfway between its side's darkest point and that side's background."""
    if not len(lines.points):
        return Walls(*np.empty((3, 0), np.float32), blur or 0.0)
    step = (lines.outline + 2) * _REACH / _HALF
    green = cv2.extractChannel(photo, 1)
    across = sample_grid(green, lines.points, lines.normals * step[:, None], line(49, _HALF))
    first, last = run_ends(lines.starts)[run_index(lines.starts)].T
    near = np.clip(np.arange(len(across)) + np.arange(-2, 3)[:, None], first, last)
    across = across[near].mean(axis=0)
    sides = np.array([across[:, _HALF::-1], across[:, _HALF:]])
    sample, guess = np.arange(_HALF + 1), (lines.outline / 2 / step)[:, None]
    darkest = np.where(sample <= guess, sides, np.inf).argmin(axis=-1)[..., None]
    dark = np.take_along_axis(sides, darkest, -1)
    background = np.where(sample > guess, sides, 0).max(axis=-1, keepdims=True)
    excess = sides - (dark + background) / 2
    rises = (excess[..., :-1] <= 0) & (excess[..., 1:] > 0) & (sample[:-1] >= darkest)
    before = rises.argmax(axis=-1)[..., None]
    low, high = (np.take_along_axis(excess, before + i, -1) for i in (0, 1))
    edges = (before - low / np.maximum(high - low, 1e-6))[..., 0] * step
    seen = lines.clear & rises.any(axis=-1).all(axis=0)
    left, right = np.where(seen, edges, np.nan).astype(np.float32)
    return Walls(left, right, 0.3 + 0.05 * (left + right), blur or 0.001 * field.diameter)
