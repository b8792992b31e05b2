"""Anatomy as a check: no width is measured where the trees show what no eye has."""

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.vasculature import Vasculature
from napari_av.base.runs import group_median, run_starts
from napari_av.imaging.landmarks import Disc
from napari_av.vessels.ends import Ends, section_of

_BLOCK = 10  # measured stations, whose median is compared with that of the blocks around
_BLOCKS_AROUND = 4
_SUDDEN = 1.6  # times the width before or after
_LEAST_SWELLING = 0.003  # of the field
_STRAIGHT_ON = 0.85  # cosine
_TANGLE = 1.3  # disc radii; within this, trunks of one class do run over each other
_CROSSING_REACH = 2.5  # widths


def check_anatomy(
    vasculature: Vasculature, ends: Ends, classes: NDArray[np.uint8], disc: Disc | None
) -> Vasculature:
    suspect = _swollen(vasculature)
    x, y = np.ascontiguousarray(vasculature.points.T)
    for place, width in _crossings_of_one_class(ends, classes, disc):
        suspect |= (x - place[0]) ** 2 + (y - place[1]) ** 2 <= (_CROSSING_REACH * width) ** 2
    return vasculature.unmeasured_at(suspect)


def _swollen(vasculature: Vasculature) -> NDArray[np.bool_]:
    """Where a vessel is suddenly far wider, as when it has merged with a neighbor or a blot."""
    measured = np.flatnonzero(~np.isnan(vasculature.calibers))
    vessel = vasculature.vessel[measured]
    counts = np.bincount(vessel, minlength=len(vasculature))
    block_counts = np.maximum(counts // _BLOCK, 1)
    rank = np.arange(len(measured)) - run_starts(counts)[vessel]
    block = run_starts(block_counts)[vessel] + rank * block_counts[vessel] // counts[vessel]
    block_vessel = np.arange(len(vasculature)).repeat(block_counts)
    total = len(block_vessel)
    widths = group_median(vasculature.calibers[measured], block, total)

    usual = np.full(total, np.inf)
    for sense in (-1, 1):
        others = np.arange(total)[:, None] + sense * np.arange(1, _BLOCKS_AROUND + 1)
        inside = np.clip(others, 0, total - 1)
        own = (others == inside) & (block_vessel[inside] == block_vessel[:, None])
        around = group_median(widths[inside[own]], np.nonzero(own)[0], total)
        usual = np.where(own.sum(axis=1) > 1, np.minimum(usual, around), usual)
    limit = np.maximum(_SUDDEN * usual, usual + _LEAST_SWELLING * vasculature.diameter)
    is_swollen = widths > limit
    # A swelling's first and last stations may be the minority of their blocks.
    near_swelling = is_swollen | np.roll(is_swollen, 1) | np.roll(is_swollen, -1)
    swollen = np.zeros(len(vasculature.points), bool)
    swollen[measured] = near_swelling[block] & (vasculature.calibers[measured] > limit[block])
    return swollen


def _crossings_of_one_class(
    ends: Ends, classes: NDArray[np.uint8], disc: Disc | None
) -> list[tuple[NDArray[np.float64], float]]:
    """The place and width of each junction that two vessels of one class run straight through."""
    pair_classes = classes[section_of(ends.pairs)]
    through = ends.touching & (ends.straightness > _STRAIGHT_ON)
    through &= ~ends.bridge[section_of(ends.pairs)].any(axis=1)
    through &= (pair_classes[:, 0] == pair_classes[:, 1]) & (pair_classes[:, 0] > 0)
    # An end that continues two others is a trunk at a narrow fork.
    through &= (np.bincount(ends.pairs[through].ravel(), minlength=len(ends.node)) == 1)[
        ends.pairs
    ].all(axis=1)
    pairs = ends.pairs[through]
    group = 4 * ends.node[pairs[:, 0]] + pair_classes[through, 0]
    found = []
    for twice in np.flatnonzero(np.bincount(group) > 1):
        arms = pairs[group == twice].ravel()
        place = ends.position[arms].mean(axis=0)
        if disc is None or disc.radii(place) > _TANGLE:
            found.append((place, float(ends.node_width[arms].max())))
    return found
