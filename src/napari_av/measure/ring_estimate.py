"""Equivalents averaged over many rings, which no single fork or missed stretch can make jump."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.runs import group_mean
from napari_av.measure.equivalents import Count
from napari_av.measure.estimate import Estimate, Weights
from napari_av.measure.formulas import knudtson_of_rows
from napari_av.measure.readings import averaged_variances
from napari_av.measure.rings import RADII, RingCrossings


@dataclass(frozen=True)
class Sweep:
    """Which part of each ring counts, and how many vessels of it."""

    count: Count
    reaches: tuple[float, ...] | None  # degrees to both sides of the fovea, which are averaged over


# The fifth and sixth vessel are often too thin for the camera, and add more noise than signal.
WHOLE_RINGS = Sweep(Count(full=4, least=3), None)
# The arcades leave the disc at up to about 100 degrees, so a border at 90 would cut them at random.
TEMPORAL_RINGS = Sweep(Count(full=4, least=2), tuple(range(90, 121, 5)))

_LEAST_RINGS = 0.4  # the share that must have enough vessels
_INDEPENDENT_RINGS = 6
_WEIGHTS = Weights(walls=0.75, classes=0.18, choice=0.35)


@dataclass(frozen=True, eq=False)
class _Tree:
    """One class on every cut that has enough vessels: a ring, up to one reach."""

    logs: NDArray[np.float64]  # of the equivalent, per cut
    shares: NDArray[np.float64]  # per vessel, its mean share in the equivalent
    swings: NDArray[np.float64]  # per vessel, the change in `logs` if it had the other class


def ring_estimate(
    crossings: RingCrossings, sweep: Sweep, disc_radius: float, diameter: float
) -> Estimate:
    calibers, ring = crossings.calibers, np.arange(len(RADII))
    if sweep.reaches:
        calibers = np.vstack([calibers * (np.abs(crossings.angles) < r) for r in sweep.reaches])
        ring = np.tile(ring, len(sweep.reaches))
    classes = [crossings.labels == label for label in (ARTERY, VEIN)]
    enough = np.all([(calibers[:, own] > 0).sum(axis=1) >= sweep.count.least for own in classes], 0)
    if enough.mean() < _LEAST_RINGS:
        return Estimate.empty()
    calibers, ring = calibers[enough], ring[enough]
    artery, vein = (
        _tree(calibers, own, label, sweep.count.full)
        for own, label in zip(classes, (ARTERY, VEIN), strict=True)
    )

    crossed = crossings.calibers > 0
    rings_crossed = np.maximum(crossed.sum(axis=0), 1)

    def along(values: NDArray[np.floating]) -> NDArray[np.float64]:
        return (values * crossed).sum(axis=0) / rings_crossed

    lengths = rings_crossed * (RADII[1] - RADII[0]) * disc_radius
    variances = averaged_variances(along(crossings.variances), lengths, diameter)
    walls = [tree.shares**2 @ variances for tree in (artery, vein)]
    swings = np.array([artery.swings, vein.swings, artery.swings - vein.swings])
    logs = np.array([artery.logs, vein.logs, artery.logs - vein.logs])
    return Estimate(
        values=np.exp(logs.mean(axis=1)),
        walls=np.array([*walls, sum(walls)]),
        classes=swings**2 @ (1 - along(crossings.confidence)),
        choice=_scatter(logs, ring) / (_INDEPENDENT_RINGS * enough.mean()),
        widths=np.array([tree.shares @ along(crossings.calibers) for tree in (artery, vein)]),
        weights=_WEIGHTS,
    )


def _tree(calibers: NDArray[np.float64], own: NDArray[np.bool_], label: int, count: int) -> _Tree:
    """Missing vessels count as of no width, which keeps the rule's pairing the same on each cut."""
    ranked = -np.sort(-np.pad(calibers[:, own], ((0, 0), (0, count + 1))), axis=1)
    last, next_in_line = ranked[:, count - 1 : count], ranked[:, count : count + 1]
    total = (ranked[:, :count] ** 2).sum(axis=1, keepdims=True)
    counted = own & (calibers >= last)
    # An equivalent is nearly the root of a sum of squares.
    if_left = np.where(counted, next_in_line**2 - calibers**2, 0)
    if_joined = np.maximum(calibers**2 - last**2, 0) * ~own
    return _Tree(
        logs=np.log(knudtson_of_rows(ranked[:, :count], label)),
        shares=(counted * calibers**2 / total).mean(axis=0),
        swings=np.log1p((if_left + if_joined) / total).mean(axis=0) / 2,
    )


def _scatter(logs: NDArray[np.float64], ring: NDArray[np.intp]) -> NDArray[np.float64]:
    """The rings' variance about a steady taper, which vessels that come and go add to."""
    rings, cut_ring = np.unique(ring, return_inverse=True)
    means = np.column_stack([group_mean(values, cut_ring, len(rings)) for values in logs])
    design = np.column_stack([np.ones(len(rings)), RADII[rings]])
    return (means - design @ np.linalg.lstsq(design, means, rcond=None)[0]).var(axis=0)
