"""All of a photo's equivalents as columns, less those that are too uncertain to be of use."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.vasculature import Choices, Vasculature
from napari_av.base.classes import ARTERY, CLASS_NAMES, VEIN
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.measure.equivalents import WHOLE_RING, Equivalents, choose_vessels
from napari_av.measure.estimate import AVR, CRAE, CRVE, Estimate
from napari_av.measure.readings import take_readings
from napari_av.measure.ring_estimate import TEMPORAL_RINGS, WHOLE_RINGS, ring_estimate
from napari_av.measure.rings import cross_rings
from napari_av.measure.scale import TrunkCalibers
from napari_av.measure.zone_estimate import estimate
from napari_av.measure.zones import in_zone, share_in_view

USELESS_ERROR = 0.08  # of the value: nearly as large as the differences between people
# Rings forgive missing vessels, so their error gets this large only where most of a tree is lost.
USELESS_RING_ERROR = 0.05
LEAST_IN_VIEW = 0.71  # of the ring, for CRAE and CRVE, which shrink with every hidden vessel
MOST_BLUR = 0.004  # of the field; beyond this the walls are guesses
_SWELLING_BLUR = 0.0022  # of the field
_FINE_AND_WIDE = (30, 95)  # percentiles of all calibers
_SWOLLEN = 0.5  # fine over wide; in focus it is about a third
_NEARBY = 0.6  # disc radii
_COLUMNS = {CRAE: ("crae", "_px"), CRVE: ("crve", "_px"), AVR: ("avr", "")}


@dataclass(frozen=True, eq=False)
class Values:
    """Arrays of CRAE, CRVE and AVR."""

    estimated: NDArray[np.float64]
    relative_errors: NDArray[np.float64]
    allowed: NDArray[np.bool_]  # by the photo, whatever their errors
    useless_error: float

    @property
    def given(self) -> NDArray[np.bool_]:
        return (
            self.allowed & ~np.isnan(self.estimated) & (self.relative_errors < self.useless_error)
        )

    @property
    def is_short(self) -> bool:
        """Of vessels."""
        return bool(np.isnan(self.estimated).any())

    @property
    def is_imprecise(self) -> bool:
        return bool((self.allowed & (self.relative_errors >= self.useless_error)).any())

    def columns(self, tag: str, which: tuple[int, ...] = (AVR, CRAE, CRVE)) -> dict[str, float]:
        values, columns = np.where(self.given, self.estimated, np.nan), {}
        for index in which:
            name, unit = _COLUMNS[index]
            columns[f"{name}{tag}{unit}"] = values[index]
            columns[f"{name}{tag}_se{unit}"] = values[index] * self.relative_errors[index]
        return columns


@dataclass(frozen=True, eq=False)
class Zone:
    """The reading centers' protocol in one ring."""

    equivalents: Equivalents
    values: Values
    in_view: float

    def columns(self, tag: str) -> dict[str, float]:
        columns = self.values.columns(tag)
        for label, plural in ((ARTERY, "arteries"), (VEIN, "veins")):
            columns[f"{plural}_found{tag}"] = len(self.equivalents.found[label])
            columns[f"{plural}_used{tag}"] = len(self.equivalents.vessels(label))
        columns[f"avr_vessels{tag}"] = len(self.equivalents.avr_vessels(ARTERY))
        return columns | {f"zone_in_view{tag}": self.in_view}

    @property
    def in_equivalents(self) -> list[int]:
        labels = np.array([ARTERY, VEIN])[self.values.given[:AVR]]
        return [int(vessel) for label in labels for vessel in self.equivalents.vessels(label)]

    @property
    def in_avr(self) -> list[int]:
        labels = (ARTERY, VEIN) if self.values.given[AVR] else ()
        return [int(vessel) for label in labels for vessel in self.equivalents.avr_vessels(label)]

    @property
    def trunks(self) -> dict[str, list[float]]:
        calibers, found = self.equivalents.readings.calibers, self.equivalents.found
        return {CLASS_NAMES[label]: calibers[vessels].tolist() for label, vessels in found.items()}


@dataclass(frozen=True, eq=False)
class Calibers:
    zone_b: Zone
    zone_c: Zone
    rings: Values
    temporal: Values
    is_too_blurred: bool

    @property
    def columns(self) -> dict[str, float]:
        return {
            **self.zone_b.columns(""),
            **self.rings.columns("_rings", (AVR,)),
            **self.temporal.columns("_temporal"),
            **self.zone_c.columns("_zone_c"),
        }

    @property
    def members(self) -> dict[str, list[int]]:
        """The vessels behind each value, by their column in vessels.csv."""
        return {
            "in_equivalent": self.zone_b.in_equivalents,
            "in_avr": self.zone_b.in_avr,
            "in_zone_c_equivalent": self.zone_c.in_equivalents,
        }

    @property
    def trunks(self) -> TrunkCalibers:
        return {"": self.zone_b.trunks, "_zone_c": self.zone_c.trunks}

    @property
    def is_imprecise(self) -> bool:
        zones = self.zone_b.values, self.zone_c.values, self.rings, self.temporal
        return any(values.is_imprecise for values in zones)

    @property
    def best_error(self) -> float:
        """The relative error of the most precise AVR; infinite if there is none."""
        kinds = self.zone_b.values, self.rings, self.temporal
        return min((v.relative_errors[AVR] for v in kinds if v.given[AVR]), default=np.inf)


def _is_too_blurred(blur: float, calibers: NDArray[np.float32]) -> bool:
    """Defocus spreads a fine vessel into what looks just like a wide one, so none seems fine."""
    measured = calibers[~np.isnan(calibers)]
    if blur < _SWELLING_BLUR or not len(measured):
        return blur > MOST_BLUR
    fine, wide = np.percentile(measured, _FINE_AND_WIDE)
    return bool(blur > MOST_BLUR or fine > _SWOLLEN * wide)


def measure_calibers(
    vasculature: Vasculature,
    landmarks: Landmarks,
    field: FieldOfView,
    blur: float,
    *,
    faded: float,
    measurable: bool,
) -> Calibers:
    disc, points = landmarks.disc, vasculature.points
    radius, choices = (disc.diameter / 2, vasculature.choices) if disc else (1, Choices())
    is_too_blurred = _is_too_blurred(blur / field.diameter, vasculature.calibers)

    # Zone C's trunks are measured from its inner edge on, so there too it is zone B that counts.
    in_view = share_in_view(field, disc, "b") if disc else np.nan

    def judged(estimated: Estimate, seen: float, useless_error: float) -> Values:
        if not blur:  # a label map is what its maker says it is, so its values always stand
            useless_error = np.inf
        whole = seen >= LEAST_IN_VIEW
        allowed = np.array([whole, whole, True]) & (measurable and not is_too_blurred)
        return Values(
            estimated.values,
            estimated.relative_errors(blur, 1 - seen, faded),
            allowed,
            useless_error,
        )

    def by_protocol(zone: str, own: Choices) -> Zone:
        inside, nearby = (in_zone(points, disc, zone, margin=margin) for margin in (0, _NEARBY))
        readings = take_readings(vasculature, inside, radius, own, nearby)
        equivalents = choose_vessels(readings, vasculature.labels, own.uses, WHOLE_RING)
        values = judged(estimate(equivalents, vasculature, own), in_view, USELESS_ERROR)
        return Zone(equivalents, values, share_in_view(field, disc, zone) if disc else np.nan)

    # Trunks and stretches are chosen for zone B, but a vessel that is left out is left out of all.
    left_out = Choices({vessel: use for vessel, use in choices.uses.items() if use == "out"})
    zone_b, zone_c = by_protocol("b", choices), by_protocol("c", left_out)
    rings = temporal = Estimate.empty()
    if disc and len(vasculature):
        crossings = cross_rings(vasculature, landmarks)
        rings = ring_estimate(crossings, WHOLE_RINGS, radius, field.diameter)
        temporal = ring_estimate(crossings, TEMPORAL_RINGS, radius, field.diameter)
    temporal_in_view = share_in_view(field, disc, "c", toward=landmarks.axis) if disc else np.nan
    return Calibers(
        zone_b=zone_b,
        zone_c=zone_c,
        rings=judged(rings, zone_c.in_view, USELESS_RING_ERROR),
        temporal=judged(temporal, temporal_in_view, USELESS_RING_ERROR),
        is_too_blurred=is_too_blurred,
    )
