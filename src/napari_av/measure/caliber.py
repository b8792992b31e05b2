"""Smooth centerlines, and the vessel's caliber across them to a fraction of a pixel."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.runs import group_mean, group_median, run_ends, run_index, run_starts, unit
from napari_av.base.sampling import line, sample_grid
from napari_av.classify.scene import Scene
from napari_av.measure.smoothing import run_curvature, run_gradient, smooth_runs
from napari_av.vessels.ends import Ends
from napari_av.vessels.graph import FREE, Graph

SPACING = 0.0012  # of the field, between stations
_RIM_CLEARANCE = 0.015  # of the field
_HALF = 24  # samples to each side of the centerline
_REACH = 1.3  # vessel widths to each side


@dataclass(frozen=True, eq=False)
class Centerlines:
    """Evenly spaced stations along every section of the graph."""

    starts: NDArray[np.int64]
    points: NDArray[np.float32]  # (x, y)
    curvature: NDArray[np.float32]  # signed, per pixel
    calibers: NDArray[np.float32]  # NaN where the cross-section cannot be trusted

    @cached_property
    def section(self) -> NDArray[np.intp]:
        return run_index(self.starts)

    @cached_property
    def normals(self) -> NDArray[np.float64]:
        return _normals(self.points, self.starts)

    @cached_property
    def steps(self) -> NDArray[np.float64]:
        """The length of centerline that each station stands for."""
        return np.hypot(*run_gradient(self.points.astype(float), self.starts).T)

    @cached_property
    def section_calibers(self) -> NDArray[np.float64]:
        return typical_caliber(self.calibers, self.section, len(self.starts) - 1)


def typical_caliber(calibers: NDArray, groups: NDArray, count: int) -> NDArray[np.float64]:
    """Per group, the mean of the calibers near the median, which alone sticks to whole pixels."""
    median = group_median(calibers, groups, count)[groups]
    near = np.abs(calibers - median) <= np.maximum(0.1 * median, 1.05)
    return group_mean(np.where(near, calibers, np.nan), groups, count)


def trace_centerlines(
    graph: Graph,
    ends: Ends,
    scene: Scene | None = None,
    outlined: NDArray[np.bool_] | None = None,
) -> Centerlines:
    """Center and smooth each section on the mask, then measure it on the photo if there is one.

    In the `outlined` sections the mask is a second reading of the photo, and counts as much.
    """
    spacing = max(1.0, SPACING * graph.diameter)
    starts = run_starts(np.ceil((graph.lengths - 1) / spacing).astype(int) + 1)
    section = run_index(starts)
    if not len(graph):
        return Centerlines(starts, np.empty((0, 2), np.float32), *np.empty((2, 0), np.float32))
    length = graph.lengths[section] - 1
    along = (
        (np.arange(starts[-1]) - starts[section])
        * length
        / np.maximum(np.diff(starts) - 1, 1)[section]
    )
    position = graph.position[graph.starts[section]] + along
    points = np.column_stack([np.interp(position, graph.position, axis) for axis in graph.points.T])
    width = graph.section_widths[section]
    # The pixels' staircase needs smoothing over some 50 pixels, unless the vessel is too fine.
    wavelength = np.maximum(4 * width, np.clip(7 * width, 24, 52))
    wavelength = np.maximum(wavelength, 0.016 * graph.diameter) / spacing

    clearance = _clearances(graph, ends).reshape(-1, 2)[section]
    clear = (along >= clearance[:, 0]) & (length - along >= clearance[:, 1])

    own = graph.mask.view(np.uint8) * np.uint8(255)
    step = (width + 2) * _REACH / _HALF
    points = smooth_runs(points, starts, wavelength, np.where(clear, 1, 0.3))
    normals = _normals(points, starts)
    edges = _half_height(255.0 - _profiles(own, points, normals * step[:, None]), 127.5) * step
    clear &= np.abs(edges.sum(axis=0) - width) < 0.4 * width + 2
    centered = points + np.where(clear, edges[1] - edges[0], 0)[:, None] / 2 * normals
    points = smooth_runs(centered, starts, wavelength, np.where(clear, 1, 0.03))

    steps = _normals(points, starts) * step[:, None]
    outside = 255.0 - _profiles(own, points, steps)
    edges = _half_height(outside, 127.5)
    if scene is not None:
        # The rim cuts vessels off at a slant, and its darkness is no background.
        clear &= scene.field.contains(*points.T, margin=_RIM_CLEARANCE * graph.diameter)
        vessels = outside < 127.5
        green = _profiles(cv2.extractChannel(scene.photo, 1), points, steps)
        seen = _edges_in_photo(_along(green, starts), edges, vessels)
        # A wall that a neighbor or a lesion hides goes by the mask, scaled as the others are.
        ratios = np.where(clear, seen / np.maximum(edges, 1), np.nan).ravel()
        scale = np.nan_to_num(group_median(ratios, np.tile(section, 2), len(graph)), nan=1)
        seen = np.where(np.isnan(seen), edges * scale[section], seen)
        edges = seen if outlined is None else np.where(outlined[section], (seen + edges) / 2, seen)
    calibers = np.where(clear, edges.sum(axis=0) * step, np.nan)
    curvature = run_curvature(points, starts)
    return Centerlines(starts, *(a.astype(np.float32) for a in (points, curvature, calibers)))


def _clearances(graph: Graph, ends: Ends) -> NDArray[np.float64]:
    """How far from each end the vessel has its own shape. A twig hardly disturbs its trunk."""
    widths, joint = graph.section_widths.repeat(2), graph.joints.ravel()
    order = np.lexsort((-widths, joint))
    first = np.searchsorted(joint[order], joint)
    third = order[np.minimum(first + 2, len(order) - 1)]
    twig = np.where((joint[third] == joint) & (widths > 1.5 * widths[third]), widths[third], np.inf)
    at_junction = np.minimum(0.9 * ends.node_width, 1.2 * twig)
    return np.where(joint == FREE, 0.6 * ends.node_width, at_junction)


def cross_profile(
    graph: Graph, lines: Centerlines, section: int, photo: NDArray[np.uint8]
) -> tuple[NDArray, NDArray]:
    """Distances across a section in pixels, and its mean (distance, color) profile."""
    stations = slice(*lines.starts[section : section + 2])
    offsets = line(2 * _HALF + 1, _REACH * (graph.section_widths[section] + 2))
    profiles = sample_grid(photo, lines.points[stations], lines.normals[stations], offsets)
    return offsets[:, 0], profiles.mean(axis=0)


def _normals(points: NDArray, starts: NDArray) -> NDArray[np.float64]:
    return unit(run_gradient(points.astype(float), starts))[:, ::-1] * (-1, 1)


def _profiles(image: NDArray, points: NDArray, steps: NDArray) -> NDArray[np.float32]:
    """(side, station, sample) values, each side running outward from the centerline."""
    across = sample_grid(image, points, steps, line(2 * _HALF + 1, _HALF)).astype(np.float32)
    return np.array([across[:, _HALF::-1], across[:, _HALF:]])


def _along(profiles: NDArray, starts: NDArray) -> NDArray:
    """Average each profile with its neighbors on the section, against noise."""
    index, (first, last) = np.arange(starts[-1]), run_ends(starts)[run_index(starts)].T
    return profiles[:, np.clip(index + np.arange(-2, 3)[:, None], first, last)].mean(axis=1)


def _half_height(profiles: NDArray, level: NDArray | float, start: NDArray | int = 0) -> NDArray:
    """Where each profile first rises through `level` after sample `start`; NaN if it does not."""
    excess = profiles - np.asarray(level, np.float32)[..., None]
    rises = (
        (excess[..., :-1] <= 0)
        & (excess[..., 1:] > 0)
        & (np.arange(_HALF) >= np.asarray(start)[..., None])
    )
    before = rises.argmax(axis=-1)
    low, high = (np.take_along_axis(excess, before[..., None] + i, -1)[..., 0] for i in (0, 1))
    return np.where(rises.any(axis=-1), before - low / np.maximum(high - low, 1e-6), np.nan)


def _edges_in_photo(green: NDArray, guess: NDArray, vessels: NDArray) -> NDArray:
    """Find each wall halfway between its side's darkest point and that side's background.

    Searching outward from the darkest point passes over the central reflex. The background ends
    where another vessel begins, and a wall with none to speak of is not measured.
    """
    sample, wall = np.arange(_HALF + 1), np.nan_to_num(guess, nan=_HALF)[..., None]
    darkest = np.where(sample <= wall, green, np.inf).argmin(axis=-1)
    dark = np.take_along_axis(green, darkest[..., None], -1)[..., 0]
    blocked = np.logical_or.accumulate(vessels & (sample > wall + 2), axis=-1)
    beyond = (sample > 1.5 * wall.mean(axis=0)) & ~np.roll(blocked, -3, axis=-1) & ~blocked
    count = beyond.sum(axis=-1)
    background = (green * beyond).sum(axis=-1) / np.maximum(count, 1)
    edges = _half_height(green, (dark + background) / 2, darkest)
    return np.where(
        (count >= 2) & (background > dark + 0.5) & (np.abs(edges - guess) < 0.7 * guess + 1),
        edges,
        np.nan,
    )
