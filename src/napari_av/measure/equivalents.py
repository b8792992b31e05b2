"""The central retinal artery and vein equivalents, and the vessels that go into them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import hypot, nan, sqrt

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.trees import Trees
from napari_av.base.classes import ARTERY, VEIN
from napari_av.imaging.landmarks import Disc
from napari_av.measure.caliber import Centerlines, typical_caliber
from napari_av.measure.zones import in_zone

FULL_COUNT, LEAST_COUNT = 6, 4
SHORTEST = 0.35  # disc radii in the zone; a shorter trunk leaves it to its branches
_LEAST_MEASURED = 0.15
_TWIG = 0.6  # of its trunk's caliber, at most
_KNUDTSON = {ARTERY: 0.88, VEIN: 0.95}


def knudtson(widths: Iterable[float], label: int) -> float:
    return _combine(widths, lambda narrow, wide: _KNUDTSON[label] * hypot(narrow, wide))


def parr_hubbard(microns: Iterable[float], label: int) -> float:
    """NaN for vessels of a few microns, where the formula has no root."""

    def trunk(narrow: float, wide: float) -> float:
        if label == ARTERY:
            square = 0.87 * narrow**2 + 1.01 * wide**2 - 0.22 * narrow * wide - 10.76
        else:
            square = 0.72 * narrow**2 + 0.91 * wide**2 + 450.05
        return sqrt(square) if square >= 0 else nan

    return _combine(microns, trunk)


def _combine(widths: Iterable[float], trunk: Callable[[float, float], float]) -> float:
    """Pair widest with narrowest, carry an odd middle value, and repeat until one is left."""
    left = sorted(widths)
    while len(left) > 1:
        half = len(left) // 2
        left = sorted(
            [trunk(left[i], left[-1 - i]) for i in range(half)] + left[half : len(left) - half]
        )
    return float(left[0])


@dataclass(frozen=True, eq=False)
class Counted:
    """The vessels of one class that go into its equivalent, widest first."""

    found: int
    vessels: NDArray[np.intp]  # as numbered by `Trees.vessel`; none if too few were found
    calibers: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Equivalents:
    counted: dict[int, Counted]
    stations: NDArray[np.bool_]  # the cross-sections of the counted vessels

    def knudtson(self, label: int) -> float | None:
        calibers = self.counted[label].calibers
        return knudtson(calibers, label) if len(calibers) else None

    def parr_hubbard(self, label: int, microns_per_pixel: float | None) -> float | None:
        calibers = self.counted[label].calibers
        if not (len(calibers) and microns_per_pixel):
            return None
        return parr_hubbard(calibers * microns_per_pixel, label)

    @property
    def avr(self) -> float | None:
        return ratio(self.knudtson(ARTERY), self.knudtson(VEIN))


def ratio(crae: float | None, crve: float | None) -> float | None:
    return crae / crve if crae and crve else None


def count_vessels(
    lines: Centerlines, trees: Trees, classes: NDArray, disc: Disc | None, zone: str
) -> Equivalents:
    """Take the widest vessels of each class in a zone: each once, and no branch with its trunk.

    An equivalent grows with every vessel that goes in, so both classes get the same number.
    """
    count = len(classes)
    member = np.zeros(count, bool)
    member[trees.order] = True
    inside = in_zone(lines.points, disc, zone) & member[lines.section]
    usable = inside & ~np.isnan(lines.calibers)
    vessel = trees.vessel[lines.section]
    calibers = typical_caliber(lines.calibers[usable], vessel[usable], count)
    radius = disc.diameter / 2 if disc else 0
    length, measured = (np.bincount(vessel[s], lines.steps[s], count) for s in (inside, usable))
    gauged = (measured > _LEAST_MEASURED * radius) & ~np.isnan(calibers)
    long = gauged & (length > SHORTEST * radius)
    measurable = long.copy()
    # Twigs can cut a trunk into stretches that are all short, and then the first stands for it.
    for short in np.flatnonzero(gauged & ~long & ~trees.downstream(long)):
        onward = trees.downstream(np.arange(count) == short) & (calibers > _TWIG * calibers[short])
        chain = length[short] + length[onward].sum()
        measurable[short] = chain > SHORTEST * radius and not long[onward].any()
    trunks = measurable & ~trees.downstream(measurable)

    found = {label: np.flatnonzero(trunks & (classes == label)) for label in (ARTERY, VEIN)}
    used = min([FULL_COUNT, *(len(v) for v in found.values() if len(v) >= LEAST_COUNT)])
    counted = {}
    for label, vessels in found.items():
        widest = vessels[np.argsort(-calibers[vessels], kind="stable")][
            : used * (len(vessels) >= used)
        ]
        counted[label] = Counted(len(vessels), widest, calibers[widest])
    stations = usable & np.isin(vessel, np.concatenate([c.vessels for c in counted.values()]))
    return Equivalents(counted, stations)
