"""Each vessel's left and right wall, read from the photo to a fraction of a pixel.

A small network reads profiles across the vessels, twice. The first reading finds each section's
rough width, and what no single profile shows well: the photo's blur and its other traits. The
second is told those, and its profiles are scaled to that width, so the vessel mask has no say.
docs/walls.md gives the method and its figures.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import exp

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from napari_av.imaging.field import FieldOfView
from napari_av.imaging.networks import session
from napari_av.measure.walls_profiles import (
    HINTS,
    KIND_TRAITS,
    PHOTO_TRAITS,
    TRAITS,
    USUAL_LOG_BLUR,
    Hint,
    Rows,
    cut_profiles,
    lay_rows,
    spans_of,
)
from napari_av.vessels.centerlines import Centerlines
from napari_av.vessels.graph import ARTERY_PLANE, VEIN_PLANE, Graph

_PROFILE_REACH = 0.08  # of the field, beyond four widths
_LARGEST_SPREAD = 0.2  # of the width: beyond it, the network only repeats the rough width
_OUTLINE_SPREAD = 0.3  # of the width: how far the mask is trusted for scaling the profiles
_FAR_OFF_CENTER = 0.18  # of the width: the network has seldom seen more
_BEST_SPREAD = 0.03  # no single row may outweigh the others by claiming less
_USUAL_BLUR = 0.001  # of the field
_BLUR_REACH = 0.12  # of the field: focus changes across a photo, but slowly
_BLUR_GRID = 24
_WHOLE_PHOTO = 0.3  # the say of the whole photo in each place's blur
_SURELY_FLAT = 0.1  # mean logit; a cylinder with a broad reflex can reach -0.5, real photos -2
_FLAT_STEEPNESS = 4
_LEAST_SAY = 1e-6

Network = Callable[[dict[str, NDArray[np.float32]]], NDArray[np.float32]]


@dataclass(frozen=True, eq=False)
class Walls:
    """Per station of the centerlines, in pixels. All three are NaN where the photo shows none."""

    left: NDArray[np.float32]  # from the station along -normal
    right: NDArray[np.float32]  # along +normal
    error: NDArray[np.float32]  # standard deviation of the station's caliber
    blur: float  # of the photo, as the standard deviation of a Gaussian

    @property
    def calibers(self) -> NDArray[np.float32]:
        return self.left + self.right


@dataclass(frozen=True, eq=False)
class Reading:
    """The network's answers for each row. Lengths are pixels, and spreads are relative."""

    widths: NDArray
    centers: NDArray  # along the normal
    spreads: NDArray
    blurs: NDArray
    blur_spreads: NDArray
    flat_logits: NDArray  # above 0 for bars of even darkness, as in drawings; below for cylinders
    traits: NDArray

    @property
    def weights(self) -> NDArray:
        return 1 / (self.spreads**2 + _BEST_SPREAD**2)


def find_walls(
    photo: NDArray[np.uint8],
    field: FieldOfView,
    lines: Centerlines,
    blur: float | None = None,
    kinds: NDArray[np.int8] | None = None,
) -> Walls:
    """Measure every clear station.

    Give the photo's `blur` if `lines` are too few to show it. `kinds`, from `traced_kinds`, tell
    what reflex to expect where blur hides it.
    """
    if not lines.clear.any():
        nothing = np.full((3, len(lines.points)), np.nan, np.float32)
        return Walls(nothing[0], nothing[1], nothing[2], blur or _USUAL_BLUR * field.diameter)
    rows = lay_rows(lines, field.diameter, kinds)
    reading = read_rows(_green_around(photo, lines, field), field, rows, blur, _shipped_network)
    if blur is None:
        blur = exp(np.average(np.log(reading.blurs), weights=reading.weights * rows.clear))

    widths, centers, spreads = (
        rows.at_stations(values) for values in (reading.widths, reading.centers, reading.spreads)
    )
    shown = lines.clear & (spreads < _LARGEST_SPREAD) & (np.abs(centers) < widths / 2)
    widths = np.where(shown, widths, np.nan)
    left, right, error = np.array(
        [widths / 2 - centers, widths / 2 + centers, spreads * widths], np.float32
    )
    return Walls(left, right, error, blur)


def _green_around(
    photo: NDArray[np.uint8], lines: Centerlines, field: FieldOfView
) -> NDArray[np.uint8]:
    """The green plane, filled in only as far as profiles reach: little, for an added vessel."""
    margin = _PROFILE_REACH * field.diameter + 4 * lines.outline.max()
    left, top = np.maximum(lines.points.min(axis=0) - margin, 0).astype(int)
    right, bottom = (lines.points.max(axis=0) + margin).astype(int)
    green = np.zeros(photo.shape[:2], np.uint8)
    green[top:bottom, left:right] = cv2.extractChannel(photo[top:bottom, left:right], 1)
    return green


def traced_kinds(graph: Graph, lines: Centerlines) -> NDArray[np.int8]:
    """Per station: 1 if traced as an artery, -1 as a vein, and 0 if all were traced as one mask.

    This is not the final class, so flipping a vessel does not move its walls.
    """
    is_artery, is_vein = graph.planes == ARTERY_PLANE, graph.planes == VEIN_PLANE
    kinds = (is_artery & is_vein.any()).astype(np.int8) - is_vein
    return kinds[lines.section]


def read_rows(
    green: NDArray[np.uint8], field: FieldOfView, rows: Rows, blur: float | None, network: Network
) -> Reading:
    """Both readings. The result's `blurs` are those that the second was told."""
    hints = np.zeros((len(rows), HINTS), np.float32)
    hints[:, Hint.KIND] = rows.kinds
    rough = _read(green, rows, spans_of(rows.outline, field.diameter), hints, network)

    spans = spans_of(_section_widths(rows, rough), field.diameter)
    blurs = _local_blurs(rows, rough, field) if blur is None else np.full(len(rows), blur)
    flatness = np.average(rough.flat_logits, weights=rough.weights * rows.clear)
    hints[:, Hint.SECOND_READING] = 1
    hints[:, Hint.BLUR] = np.log(blurs / spans) - USUAL_LOG_BLUR
    hints[:, Hint.FLAT] = expit(_FLAT_STEEPNESS * (flatness - _SURELY_FLAT))
    if blur is None:
        _pool_traits(hints, rows, rough)
    shifts = _section_shifts(rows, rough)
    centered = replace(rows, points=rows.points + shifts[:, None, None] * rows.normals)
    fine = _read(green, centered, spans, hints, network)
    return replace(fine, centers=fine.centers + shifts, blurs=blurs)


def _pool_traits(hints: NDArray[np.float32], rows: Rows, rough: Reading) -> None:
    """Wide vessels show the traits best, and are found at any vessel threshold."""
    says = rough.weights * rows.clear * rough.widths**2 + _LEAST_SAY
    hints[:, Hint.POOLED] = 1
    hints[:, PHOTO_TRAITS] = np.average(rough.traits, axis=0, weights=says)
    for kind in np.unique(rows.kinds):
        own = rows.kinds == kind
        hints[own, KIND_TRAITS] = np.average(rough.traits[own], axis=0, weights=says[own])


def _read(
    green: NDArray[np.uint8], rows: Rows, spans: NDArray, hints: NDArray, network: Network
) -> Reading:
    profiles = cut_profiles(green, rows.points, rows.normals, spans)
    joined = rows.joined[:, None].astype(np.float32)
    output = network({"profiles": profiles, "hints": hints, "joined": joined})
    log_width, center, log_spread, log_blur, log_blur_spread, flat = output.T[:-TRAITS].astype(
        float
    )
    return Reading(
        np.exp(log_width) * spans,
        center * spans,
        np.exp(log_spread),
        np.exp(log_blur) * spans,
        np.exp(log_blur_spread),
        flat,
        output[:, -TRAITS:],
    )


def _shipped_network(inputs: dict[str, NDArray[np.float32]]) -> NDArray[np.float32]:
    return session("walls").run(None, inputs)[0]


def _section_widths(rows: Rows, reading: Reading) -> NDArray:
    """Per row, its section's mean width, which falls back on the outline where little is seen."""
    weights, fallback = reading.weights * rows.clear, _OUTLINE_SPREAD**-2
    excess = np.bincount(rows.section, weights * np.log(reading.widths / rows.outline))
    total = np.bincount(rows.section, weights) + fallback
    return rows.outline * np.exp(excess / total)[rows.section]


def _section_shifts(rows: Rows, reading: Reading) -> NDArray[np.float32]:
    """Per row, the way to its vessel's middle, where the mask has only one side of that vessel."""
    weights = reading.weights * rows.clear + _LEAST_SAY
    centers, widths = (
        np.bincount(rows.section, weights * values) / np.bincount(rows.section, weights)
        for values in (reading.centers, reading.widths)
    )
    is_aside = np.abs(centers) > _FAR_OFF_CENTER * widths
    return (centers * is_aside)[rows.section].astype(np.float32)


def _local_blurs(rows: Rows, reading: Reading, field: FieldOfView) -> NDArray:
    """Per row, the mean blur of the rows around it, drawn toward the whole photo's."""
    weights = rows.clear / reading.blur_spreads**2
    corner = np.array([field.x, field.y]) - field.diameter / 2
    cells = (rows.points.mean(axis=1) - corner) / field.diameter * _BLUR_GRID
    x, y = cells.astype(int).clip(0, _BLUR_GRID - 1).T

    def around(values: NDArray) -> NDArray:
        sums = np.bincount(y * _BLUR_GRID + x, values, _BLUR_GRID**2).reshape(_BLUR_GRID, -1)
        near = cv2.GaussianBlur(sums, (0, 0), _BLUR_REACH * _BLUR_GRID)
        return near[y, x] + _WHOLE_PHOTO * sums.mean()

    return np.exp(around(weights * np.log(reading.blurs)) / around(weights))
