"""The equivalents of each zone as columns, less those that are too uncertain to be of use."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.vasculature import Choices, Vasculature
from napari_av.base.classes import ARTERY, CLASS_NAMES, VEIN
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.imaging.quality import Quality
from napari_av.measure.equivalents import WHOLE_RING, Count, Equivalents, choose_vessels
from napari_av.measure.errors import Estimate, estimate
from napari_av.measure.readings import take_readings
from napari_av.measure.scale import TrunkCalibers
from napari_av.measure.zones import angles_from_axis, in_zone, share_in_view

TEMPORAL_HALF = Count(full=3, least=2)
USELESS_ERROR = 0.12  # of the value: as large as the differences between people


@dataclass(frozen=True, eq=False)
class ZoneCalibers:
    equivalents: Equivalents
    estimate: Estimate
    given: NDArray[np.bool_]  # which of CRAE, CRVE and AVR

    @property
    def is_short(self) -> bool:
        return bool(np.isnan(self.estimate.values).any())

    def columns(self, tag: str) -> dict[str, float]:
        values = np.where(self.given, self.estimate.values, np.nan)
        errors = values * self.estimate.relative_errors
        columns: dict[str, float] = {}
        for index, (name, unit) in enumerate((("crae", "_px"), ("crve", "_px"), ("avr", ""))):
            columns[f"{name}{tag}{unit}"] = values[index]
            columns[f"{name}{tag}_se{unit}"] = errors[index]
        for label, plural in ((ARTERY, "arteries"), (VEIN, "veins")):
            columns[f"{plural}_found{tag}"] = len(self.equivalents.found[label])
            columns[f"{plural}_used{tag}"] = len(self.equivalents.vessels(label))
        columns[f"avr_vessels{tag}"] = len(self.equivalents.avr_vessels(ARTERY))
        return columns

    @property
    def in_equivalents(self) -> NDArray[np.intp]:
        arteries, veins = (self.equivalents.vessels(label) for label in (ARTERY, VEIN))
        return np.append(
            arteries[: len(arteries) * self.given[0]], veins[: len(veins) * self.given[1]]
        )

    @property
    def in_avr(self) -> NDArray[np.intp]:
        vessels = np.concatenate([self.equivalents.avr_vessels(label) for label in (ARTERY, VEIN)])
        return vessels[: len(vessels) * self.given[2]]

    @property
    def trunks(self) -> dict[str, list[float]]:
        calibers = self.equivalents.readings.calibers
        found = self.equivalents.found
        return {CLASS_NAMES[label]: calibers[vessels].tolist() for label, vessels in found.items()}


@dataclass(frozen=True, eq=False)
class Calibers:
    zone_b: ZoneCalibers
    zone_c: ZoneCalibers
    temporal: ZoneCalibers
    columns: dict[str, float]

    @property
    def members(self) -> dict[str, NDArray[np.intp]]:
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
    def withheld(self) -> bool:
        zones = self.zone_b, self.zone_c, self.temporal
        return any((~zone.given & ~np.isnan(zone.estimate.values)).any() for zone in zones)

    @property
    def best_error(self) -> float:
        """The relative error of the most precise AVR; infinite if there is none."""
        zones = self.zone_b, self.temporal
        return min((z.estimate.relative_errors[2] for z in zones if z.given[2]), default=np.inf)


def measure_calibers(
    vasculature: Vasculature, landmarks: Landmarks, field: FieldOfView, quality: Quality | None
) -> Calibers:
    disc, points, choices = landmarks.disc, vasculature.points, vasculature.choices
    measurable = quality is None or quality.measurable

    def gauge(inside: NDArray[np.bool_], count: Count, seen: float, own: Choices) -> ZoneCalibers:
        readings = take_readings(vasculature, inside, disc.diameter / 2 if disc else 1, own)
        equivalents = choose_vessels(readings, vasculature.labels, own.uses, count)
        estimated = estimate(equivalents, vasculature, own, 1 - seen)
        given = ~np.isnan(estimated.values) & (estimated.relative_errors < USELESS_ERROR)
        return ZoneCalibers(equivalents, estimated, given & measurable)

    in_view = {z: min(share_in_view(field, disc, z), 1.0) if disc else np.nan for z in "bc"}
    # A stretch is chosen for zone B, but a vessel that is left out is left out of all.
    left_out = Choices({vessel: use for vessel, use in choices.uses.items() if use == "out"})
    in_b = in_zone(points, disc, "b")
    zone_b = gauge(in_b, WHOLE_RING, in_view["b"], choices if disc else Choices())
    zone_c = gauge(in_zone(points, disc, "c"), WHOLE_RING, in_view["c"], left_out)
    temporal = gauge(in_b & (np.abs(angles_from_axis(points, landmarks)) < 90), TEMPORAL_HALF, 1, left_out)
    columns = zone_b.columns("") | {"zone_in_view": in_view["b"]}
    columns |= temporal.columns("_temporal")
    columns |= zone_c.columns("_zone_c") | {"zone_in_view_zone_c": in_view["c"]}
    return Calibers(zone_b, zone_c, temporal, columns)
