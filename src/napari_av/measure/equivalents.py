"""The central retinal artery and vein equivalents, and the vessels that go into them."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.corrections import Use
from napari_av.anatomy.vasculature import Vasculature
from napari_av.base.classes import ARTERY, VEIN
from napari_av.measure.formulas import knudtson
from napari_av.measure.readings import Readings


@dataclass(frozen=True)
class Count:
    """How many vessels of a class go into an equivalent."""

    full: int
    least: int

    def of(self, found: int) -> int:
        return min(found, self.full) if found >= self.least else 0


WHOLE_RING = Count(full=6, least=4)


@dataclass(frozen=True, eq=False)
class Equivalents:
    """What cannot be computed is NaN."""

    readings: Readings
    count: Count
    found: dict[int, NDArray[np.intp]]  # per class: those that a grader brought in, then by width

    def vessels(self, label: int) -> NDArray[np.intp]:
        """Those in the class's equivalent, which does not depend on the other class."""
        return self._widest_first(self.found[label][: self.count.of(len(self.found[label]))])

    def avr_vessels(self, label: int) -> NDArray[np.intp]:
        """An equivalent grows with each vessel, so the AVR takes as many of both classes."""
        common = self.count.of(min(len(vessels) for vessels in self.found.values()))
        return self._widest_first(self.found[label][:common])

    def value(self, label: int) -> float:
        return knudtson(self.readings.calibers[self.vessels(label)].tolist(), label)

    @property
    def avr(self) -> float:
        crae, crve = (
            knudtson(self.readings.calibers[self.avr_vessels(label)].tolist(), label)
            for label in (ARTERY, VEIN)
        )
        return crae / crve if crve else nan

    def _widest_first(self, vessels: NDArray[np.intp]) -> NDArray[np.intp]:
        return vessels[np.argsort(-self.readings.calibers[vessels], kind="stable")]


def choose_vessels(
    readings: Readings, labels: NDArray[np.uint8], uses: Mapping[int, Use], count: Count
) -> Equivalents:
    trunks = np.flatnonzero(readings.trunk == np.arange(len(labels))).tolist()
    ranked = sorted(
        (vessel for vessel in trunks if uses.get(vessel) != "out"),
        key=lambda vessel: (uses.get(vessel) != "in", -readings.calibers[vessel]),
    )
    vessels = np.array(ranked, np.intp)
    found = {label: vessels[labels[vessels] == label] for label in (ARTERY, VEIN)}
    return Equivalents(readings, count, found)


@dataclass(frozen=True, eq=False)
class Counted:
    """A vessel that goes into zone B's equivalents."""

    name: str  # A1 is the widest artery
    vessel: int  # its index in the vasculature
    label: int
    caliber: float
    error: float
    stations: NDArray[np.intp]  # its measured stretch, in the vasculature's arrays


def counted_vessels(equivalents: Equivalents, vasculature: Vasculature) -> tuple[Counted, ...]:
    """Also where they are too few for an equivalent, so that a grader sees which are missing."""
    readings, counted = equivalents.readings, []
    for label, letter in ((ARTERY, "A"), (VEIN, "V")):
        vessels = equivalents.found[label][: equivalents.count.full].tolist()
        vessels.sort(key=lambda vessel: -readings.calibers[vessel])
        counted += [
            Counted(
                name=f"{letter}{rank}",
                vessel=vessel,
                label=label,
                caliber=float(readings.calibers[vessel]),
                error=float(readings.errors[vessel]),
                stations=np.flatnonzero(readings.used & (vasculature.vessel == vessel)),
            )
            for rank, vessel in enumerate(vessels, 1)
        ]
    return tuple(counted)
