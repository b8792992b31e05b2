"""How the vessels of one eye changed between two photos: the same vessels, at the same places."""

from dataclasses import dataclass
from math import exp, hypot

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.vasculature import Choices
from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.errors import InputError
from napari_av.imaging.field import FieldOfView
from napari_av.measure.equivalents import Count, choose_vessels
from napari_av.measure.readings import take_readings
from napari_av.measure.zones import in_zone
from napari_av.result import Result
from napari_av.workflows.registration import Shot, Stations, Transform, register

_SAME_PLACE = 0.003  # of the field
_COUNT = Count(full=6, least=2)  # a change needs fewer vessels than an equivalent does
_LETTERS = {ARTERY: "A", VEIN: "V"}
_KINDS = {ARTERY: "arteries", VEIN: "veins"}
_BEST_ERROR = 0.03  # of a cross-section's change; none may outweigh the others by claiming less
_OUTLIER = 3.0  # errors from its vessel's median change, at which a cross-section counts half
_ALIKE_LENGTH = 0.015  # of the field, over which the errors of cross-sections are alike
# Relative errors that no length of vessel averages away.
_VESSEL_ERROR = 0.02
_CLASS_ERROR = 0.008

_USELESS_ERROR = 0.08
_SAME_FRAMING = 0.001  # of the field; an eye never holds so still between two shots
_LIKELY_COPY = "The photos are framed exactly alike, so one is probably a copy of the other."


@dataclass(frozen=True)
class Change:
    """From the first photo to the second."""

    percent: float
    error: float  # its standard error, in percentage points

    def __str__(self) -> str:
        return f"{self.percent:+.1f} ± {self.error:.1f}%"

    @classmethod
    def of(cls, ratio: float, relative_error: float) -> "Change":
        return cls(100 * (ratio - 1), 100 * ratio * relative_error)

    @property
    def ratio(self) -> float:
        return 1 + self.percent / 100

    @property
    def relative_error(self) -> float:
        return self.error / 100 / self.ratio


@dataclass(frozen=True, eq=False)
class VesselChange:
    name: str  # A1 is the widest artery that both photos show
    label: int
    points: NDArray[np.float64]  # (x, y) in the first photo: the stretch that was compared
    first_px: float
    change: Change

    @property
    def second_px(self) -> float:
        """At the first photo's scale."""
        return self.first_px * self.change.ratio


@dataclass(frozen=True, eq=False)
class Comparison:
    """A change that cannot be measured is None, and `reason` says why."""

    transform: Transform
    scale: float  # the second photo's pixels per pixel of the first, at the compared vessels
    vessels: tuple[VesselChange, ...] = ()
    crae: Change | None = None
    crve: Change | None = None
    avr: Change | None = None
    reason: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Per station of the first photo's vessels; NaN where the second does not measure it too."""

    log_ratios: NDArray[np.float64]
    errors: NDArray[np.float64]


def compare_visits(
    first: Result, first_pixels: NDArray[np.uint8], second: Result, second_pixels: NDArray[np.uint8]
) -> Comparison:
    """Register two photos of one eye, and measure each vessel's change.

    Raises
    ------
    InputError
        If they are one picture, or their vessels do not match.
    """
    if first.source.fingerprint == second.source.fingerprint:
        raise InputError("The two files are copies of one picture.")
    transform = register(
        Shot(first_pixels, first.field, first.centerlines),
        Shot(second_pixels, second.field, second.centerlines),
    )
    return measure_changes(first, second, transform)


def measure_changes(first: Result, second: Result, transform: Transform) -> Comparison:
    notes = (_LIKELY_COPY,) if _framed_alike(first.field, second.field, transform) else ()
    disc = first.landmarks.disc
    middle = np.array([[disc.x, disc.y] if disc else [first.field.x, first.field.y]] * 2)
    scale = float(transform.across(middle, np.eye(2))[1].mean())
    if disc is None:
        return Comparison(
            transform, scale, reason="The first photo has no optic disc.", notes=notes
        )
    vessels = _vessel_changes(first, _pair_stations(first, second, transform), disc.diameter / 2)
    blurs = first.walls.blur, second.walls.blur / scale

    changes, reasons = {}, []
    for label, kind in _KINDS.items():
        own = [vessel for vessel in vessels if vessel.label == label]
        if not own:
            reasons.append(f"Fewer than {_COUNT.least} {kind} can be measured in both photos.")
        elif (change := _equivalent_change(own, blurs)).relative_error > _USELESS_ERROR:
            reasons.append(f"The photos are too blurred, or too unlike in blur, for the {kind}.")
        else:
            changes[label] = change
    crae, crve, avr = changes.get(ARTERY), changes.get(VEIN), None
    if crae and crve:
        error = hypot(crae.relative_error, crve.relative_error)
        avr = Change.of(crae.ratio / crve.ratio, error)
    return Comparison(transform, scale, vessels, crae, crve, avr, " ".join(reasons), notes)


def _framed_alike(first: FieldOfView, second: FieldOfView, transform: Transform) -> bool:
    """Saving a picture again, resizing it or turning it keeps the retina where it is in the rim."""
    center = transform(np.array([first.x, first.y]))
    return bool(np.hypot(*(center - (second.x, second.y))) < _SAME_FRAMING * second.diameter)


def _pair_stations(first: Result, second: Result, transform: Transform) -> _Pairs:
    """Both photos' walls are free of blur already, so only their scales need evening out."""
    one, other = first.vasculature, second.vasculature
    reach = _SAME_PLACE * second.field.diameter
    stations = Stations(other.station_tree, other.normals)
    partners, same = stations.nearest(transform, one.points, one.normals, reach)
    same &= one.labels[one.vessel] == other.labels[other.vessel[partners]]
    left_out = [vessel for vessel, use in other.choices.uses.items() if use == "out"]
    same &= ~np.isin(other.vessel[partners], left_out)

    _, scales = transform.across(one.points, one.normals)
    ratios = np.where(same, other.calibers[partners] / scales / one.calibers, np.nan)
    errors = np.hypot(one.errors / one.calibers, (other.errors / other.calibers)[partners])
    return _Pairs(np.log(ratios), np.hypot(errors, _BEST_ERROR))


def _vessel_changes(first: Result, pairs: _Pairs, disc_radius: float) -> tuple[VesselChange, ...]:
    """The six widest trunks of each class, chosen among the places that both photos show."""
    tree = first.vasculature
    shared = in_zone(tree.points, first.landmarks.disc, "c") & np.isfinite(pairs.log_ratios)
    readings = take_readings(tree, shared, disc_radius, Choices(uses=tree.choices.uses))
    chosen = choose_vessels(readings, tree.labels, tree.choices.uses, _COUNT)
    changes = []
    for label, letter in _LETTERS.items():
        for rank, trunk in enumerate(chosen.vessels(label).tolist(), 1):
            own = readings.used & (tree.vessel == trunk)
            share = np.minimum(tree.steps[own] / (_ALIKE_LENGTH * tree.diameter), 1)
            change = _mean_change(pairs.log_ratios[own], pairs.errors[own], share)
            caliber = float(readings.calibers[trunk])
            changes.append(
                VesselChange(f"{letter}{rank}", label, tree.points[own], caliber, change)
            )
    return tuple(changes)


def _mean_change(log_ratios: NDArray, errors: NDArray, shares: NDArray) -> Change:
    """`shares` tells how much of an independent measurement each cross-section is."""
    surprises = (log_ratios - np.median(log_ratios)) / errors
    weights = shares / errors**2 / (1 + (surprises / _OUTLIER) ** 2)
    error = np.sqrt(1 / weights.sum() + _VESSEL_ERROR**2)
    return Change.of(exp(np.average(log_ratios, weights=weights)), float(error))


def _equivalent_change(vessels: list[VesselChange], blurs: tuple[float, float]) -> Change:
    """A vessel counts by its squared caliber, as it does in an equivalent, and by its precision."""
    squares = np.array([vessel.first_px**2 for vessel in vessels])
    errors = np.array([vessel.change.relative_error for vessel in vessels])
    weights = squares / errors**2
    weights /= weights.sum()
    ratio = exp(weights @ np.log([vessel.change.ratio for vessel in vessels]))
    # Gross defocus can pass for width, so the narrower reading tells how much blur matters.
    typical_square = weights @ squares * min(1, ratio) ** 2
    of_blur = (blurs[1] ** 2 - blurs[0] ** 2) / typical_square
    of_vessels = np.linalg.norm(weights * errors)
    return Change.of(ratio, hypot(of_vessels, of_blur, _CLASS_ERROR))
