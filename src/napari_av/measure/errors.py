"""The standard errors of the equivalents, from all that could as well have come out otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from napari_av.anatomy.vasculature import Choices, Vasculature
from napari_av.base.classes import ARTERY, VEIN
from napari_av.measure.equivalents import Equivalents, choose_vessels
from napari_av.measure.readings import GRADABLE_LENGTH, standing_trunks

_LENGTH_JITTER = 0.1  # disc radii, by which a measured stretch differs between two photos
_NEGLIGIBLE = 0.005  # a probability


@dataclass(frozen=True)
class Estimate:
    """CRAE, CRVE and AVR in this order, with the variances of their logarithms by cause."""

    values: NDArray[np.float64]
    walls: NDArray[np.float64]
    classes: NDArray[np.float64]
    choice: NDArray[np.float64]
    hidden: NDArray[np.float64]

    @property
    def relative_errors(self) -> NDArray[np.float64]:
        return np.sqrt(self.walls + self.classes + self.choice + self.hidden)


def estimate(
    equivalents: Equivalents, vasculature: Vasculature, choices: Choices, hidden_share: float
) -> Estimate:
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
        choice=variance(_other_trunks(equivalents, vasculature, choices)),
        hidden=(hidden_share * np.array([0.2, 0.2, 0.1])) ** 2,
    )


def _values(equivalents: Equivalents) -> NDArray[np.float64]:
    return np.array([equivalents.value(ARTERY), equivalents.value(VEIN), equivalents.avr])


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


def _other_classes(
    equivalents: Equivalents, vasculature: Vasculature, choices: Choices
) -> Iterator[tuple[float, Equivalents]]:
    readings = equivalents.readings
    for vessel in np.concatenate(list(equivalents.found.values())):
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
    is_first = np.isin(readings.trunk - np.arange(len(vasculature)), 0) | (readings.trunk < 0)
    for vessel in np.flatnonzero(is_first & (readings.counts > 0) & (chances > _NEGLIGIBLE)):
        if vessel not in choices.uses and vessel not in choices.stretches:
            gradable = readings.gradable.copy()
            gradable[vessel] = not gradable[vessel]
            other = replace(readings, trunk=standing_trunks(vasculature, readings.used, gradable))
            yield (
                chances[vessel],
                choose_vessels(other, vasculature.labels, choices.uses, equivalents.count),
            )
