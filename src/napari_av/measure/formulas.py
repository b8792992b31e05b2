"""The published rules that combine the calibers of branches into that of the central vessel."""

from collections.abc import Callable, Iterable
from math import hypot, nan, sqrt

import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import ARTERY, VEIN

BRANCHING_FACTORS = {ARTERY: 0.88, VEIN: 0.95}  # Knudtson et al. 2003
HUBBARD_NARROWEST = 25  # microns


def knudtson(widths: Iterable[float], label: int) -> float:
    return _combine(widths, lambda narrow, wide: BRANCHING_FACTORS[label] * hypot(narrow, wide))


def knudtson_of_rows(widths: NDArray[np.float64], label: int) -> NDArray[np.float64]:
    """`knudtson` along the last axis, for hundreds of rings at once."""
    while (count := widths.shape[-1]) > 1:
        widths, half = np.sort(widths, axis=-1), count // 2
        paired = np.hypot(widths[..., :half], widths[..., ::-1][..., :half])
        odd_one = widths[..., half : count - half]
        widths = np.concatenate([BRANCHING_FACTORS[label] * paired, odd_one], axis=-1)
    return widths[..., 0]


def parr_hubbard(microns: Iterable[float], label: int) -> float:
    """Of all vessels of `HUBBARD_NARROWEST` microns or more (Hubbard et al. 1999)."""

    def trunk(narrow: float, wide: float) -> float:
        if label == ARTERY:
            return sqrt(0.87 * narrow**2 + 1.01 * wide**2 - 0.22 * narrow * wide - 10.76)
        return sqrt(0.72 * narrow**2 + 0.91 * wide**2 + 450.05)

    return _combine((width for width in microns if width >= HUBBARD_NARROWEST), trunk)


def _combine(widths: Iterable[float], trunk: Callable[[float, float], float]) -> float:
    """Pair widest with narrowest, carry an odd middle value, and repeat until one is left."""
    left = sorted(widths)
    while len(left) > 1:
        half = len(left) // 2
        paired = [trunk(left[i], left[-1 - i]) for i in range(half)]
        left = sorted(paired + left[half : len(left) - half])
    return float(left[0]) if left else nan
