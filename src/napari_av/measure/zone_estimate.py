"""A zone's equivalents, with all that could as well have come out otherwise."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from napari_av.anatomy.trees import ROOT
from napari_av.anatomy.vasculature import Choices, Vasculature
from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.runs import group_median
from napari_av.measure.equivalents import Equivalents, choose_vessels
from napari_av.measure.estimate import Estimate, Weights
from napari_av.measure.readings import GRADABLE_LENGTH, standing_trunks

_LENGTH_JITTER = 0.1  # disc radii, by which a measured stretch differs between two photos
_WEIGHTS = Weights(walls=0.6, classes=0.55, choice=0.7)
_NEGLIGIBLE = 0.005  # a probability


def estimate(equivalents: Equivalents, vasculature: Vasculature, choices: Choices) -> Estimate:
    values = _values(equivalents)

    def variance(alternatives: Iterator[tuple[float, Equivalents]]) -> NDArray[np.float64]:
        total = np.zeros(3)
        for chance, other in alternatives:
            total += chance * np.nan_to_num(np.log(_values(other) / values)) ** 2
        return total

    return Estimate(
        values=values,
        walls=_wall_variances(equivalents),
        classes=variance(_other_classes(equivalents, vasculature, choices)),
        choice=variance(_other_trunks(equivalents, vasculature, choices))
        + variance(_with_unmeasured(equivalents, vasculature, choices)),
        widths=np.array([_typical_width(equivalents, label) for label in (ARTERY, VEIN)]),
        weights=_WEIGHTS,
    )


def _values(equivalents: Equivalents) -> NDArray[np.float64]:
    return np.array([equivalents.value(ARTERY), equivalents.value(VEIN), equivalents.avr])


def _typical_width(equivalents: Equivalents, label: int) -> float:
    widths = equivalents.readings.calibers[equivalents.vessels(label)]
    return float(np.average(widths, weights=widths**2)) if len(widths) else np.nan


def _wall_variances(equivalents: Equivalents) -> NDArray[np.float64]:
    """An equivalent is nearly the root of a sum of squares, which tells each vessel's weight."""
    variances = []
    for label in (ARTERY, VEIN):
        vessels = equivalents.vessels(label)
        widths, errors = (
            equivalents.readings.calibers[vessels],
            equivalents.readings.errors[vessels],
        )
        variances.append(np.sum((widths * errors / max(np.sum(widths**2), 1e-9)) ** 2))
    return np.array([*variances, sum(variances)])


def _narrowest_counted(equivalents: Equivalents) -> float:
    """A narrower vessel changes nothing, whatever it is taken for; unless a class has room."""
    full, calibers = equivalents.count.full, equivalents.readings.calibers
    return min(
        float(calibers[found[:full]].min()) if len(found) >= full else 0.0
        for found in equivalents.found.values()
    )


def _other_classes(
    equivalents: Equivalents, vasculature: Vasculature, choices: Choices
) -> Iterator[tuple[float, Equivalents]]:
    readings = equivalents.readings
    found = np.concatenate(list(equivalents.found.values()))
    for vessel in found[readings.calibers[found] >= _narrowest_counted(equivalents)]:
        if (chance := 1 - readings.confidence[vessel]) > _NEGLIGIBLE:
            labels = vasculature.labels.copy()
            labels[vessel] = ARTERY + VEIN - labels[vessel]
            yield chance, choose_vessels(readings, labels, choices.uses, equivalents.count)


def _other_trunks(
    equivalents: Equivalents, vasculature: Vasculature, choices: Choices
) -> Iterator[tuple[float, Equivalents]]:
    """A vessel whose measured stretch is about the least that counts may fall either way."""
    readings = equivalents.readings
    chances = ndtr(-np.abs(readings.lengths - GRADABLE_LENGTH) / _LENGTH_JITTER)
    is_first = (readings.trunk == np.arange(len(vasculature))) | (readings.trunk == ROOT)
    matters = readings.calibers >= _narrowest_counted(equivalents)
    for vessel in np.flatnonzero(is_first & matters & (chances > _NEGLIGIBLE)):
        if vessel not in choices.uses and vessel not in choices.stretches:
            gradable = readings.gradable.copy()
            gradable[vessel] = not gradable[vessel]
            other = replace(readings, trunk=standing_trunks(vasculature, readings.used, gradable))
            yield (
                float(chances[vessel]),
                choose_vessels(other, vasculature.labels, choices.uses, equivalents.count),
            )


def _with_unmeasured(
    equivalents: Equivalents, vasculature: Vasculature, choices: Choices
) -> Iterator[tuple[float, Equivalents]]:
    """Vessels that pass the zone without walls are missing, by about their outline's width."""
    readings = equivalents.readings
    lost = np.flatnonzero(readings.lost)
    if len(lost):
        calibers, trunk = readings.calibers.copy(), readings.trunk.copy()
        outlines = group_median(vasculature.outline, vasculature.vessel, len(vasculature))
        calibers[lost], trunk[lost] = outlines[lost], lost
        other = replace(readings, calibers=calibers, trunk=trunk)
        yield 1.0, choose_vessels(other, vasculature.labels, choices.uses, equivalents.count)
