"""Smooth centerlines with evenly spaced stations, at which the walls are looked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from napari_av.base.runs import run_index, run_starts, unit
from napari_av.base.smoothing import run_curvature, run_gradient, smooth_runs
from napari_av.imaging.field import FieldOfView
from napari_av.vessels.ends import Ends
from napari_av.vessels.graph import FREE, Graph, cover_bits
from napari_av.vessels.outline import covered, outline_edges

SPACING = 0.0012  # of the field, between stations
_RIM_CLEARANCE = 0.015  # of the field
_JUNCTION_CLEARANCE, _TWIG_CLEARANCE, _TIP_CLEARANCE = 0.7, 1.2, 1.2  # widths
_CROSSING_CLEARANCE = 0.4  # widths
_REACH = 1.3  # widths to each side, within which the outline is looked for
_OUTLINE_SLACK = 0.4  # of the section's width; a cross-section that differs more is not its own
_TIP_STIFFNESS, _TIP_WAVES = 0.5, 2
_FINEST_WAVE = 0.016  # of the field


@dataclass(frozen=True, eq=False)
class Centerlines:
    """Stations along every section of the graph. All but `starts` is per station."""

    starts: NDArray[np.int64]
    points: NDArray[np.float32]  # (x, y)
    curvature: NDArray[np.float32]  # signed, per pixel
    outline: NDArray[np.float32]  # the mask's rough width, which depends on its threshold
    clear: NDArray[np.bool_]  # away from junctions, crossings and the rim

    @classmethod
    def join(cls, parts: Sequence["Centerlines"]) -> "Centerlines":
        return cls(
            starts=run_starts(np.concatenate([np.diff(part.starts) for part in parts])),
            points=np.concatenate([part.points for part in parts]),
            curvature=np.concatenate([part.curvature for part in parts]),
            outline=np.concatenate([part.outline for part in parts]),
            clear=np.concatenate([part.clear for part in parts]),
        )

    @cached_property
    def section(self) -> NDArray[np.intp]:
        return run_index(self.starts)

    @cached_property
    def normals(self) -> NDArray[np.float64]:
        return run_normals(self.points, self.starts)

    def first_sections(self, count: int) -> "Centerlines":
        own = slice(self.starts[count])
        return Centerlines(
            self.starts[: count + 1],
            self.points[own],
            self.curvature[own],
            self.outline[own],
            self.clear[own],
        )

    def stations_of(self, section: int) -> slice:
        return slice(self.starts[section], self.starts[section + 1])


def station_spacing(diameter: float) -> float:
    return max(1.0, SPACING * diameter)


def run_normals(points: NDArray[np.floating], starts: NDArray[np.int64]) -> NDArray[np.float64]:
    return unit(run_gradient(points.astype(float), starts))[:, ::-1] * (-1, 1)


def smoothing_wavelength(
    widths: NDArray[np.floating], to_tip: NDArray[np.floating], diameter: float
) -> NDArray[np.float64]:
    """In stations. The pixels' staircase needs some 50 pixels, unless the vessel is too fine.

    It is shorter near a tip, `to_tip` pixels away, to which a stiff curve would carry its bend.
    """
    pixels = np.maximum(4 * widths, np.clip(7 * widths, 24, 52))
    pixels = np.maximum(pixels, _FINEST_WAVE * diameter)
    pixels *= np.interp(to_tip / pixels, (0, _TIP_WAVES), (_TIP_STIFFNESS, 1))
    return pixels / station_spacing(diameter)


def trace_centerlines(graph: Graph, ends: Ends, field: FieldOfView | None) -> Centerlines:
    """Center each section on its plane and smooth it. Without a `field`, there is no rim."""
    counts = np.ceil((graph.lengths - 1) / station_spacing(graph.diameter)).astype(int) + 1
    starts = run_starts(counts)
    if not len(graph):
        nothing = np.empty(0, np.float32)
        return Centerlines(starts, nothing.reshape(0, 2), nothing, nothing, nothing.astype(bool))
    section = run_index(starts)
    length = graph.lengths[section] - 1
    share = (np.arange(starts[-1]) - starts[section]) / np.maximum(counts - 1, 1)[section]
    position = graph.position[graph.starts[section]] + share * length
    points = np.column_stack([np.interp(position, graph.position, axis) for axis in graph.points.T])

    to_ends = np.column_stack([share, 1 - share]) * length[:, None]
    is_tip = (graph.joints == FREE)[section]
    is_apart = to_ends >= _clearances(graph, ends).reshape(-1, 2)[section]
    clear = (is_apart | is_tip).all(axis=1)
    width = graph.section_widths[section]
    to_tip = np.where(is_tip, to_ends, np.inf).min(axis=1)
    wavelength = smoothing_wavelength(width, to_tip, graph.diameter)
    points = smooth_runs(points, starts, wavelength, np.where(clear, 1, 0.3))

    normals = run_normals(points, starts)
    left, right = own_edges(graph, section, points, normals)
    trusted = clear & ~np.isnan(left)
    points += np.where(trusted, right - left, 0)[:, None] / 2 * normals
    points = smooth_runs(points, starts, wavelength, np.where(trusted, 1, 0.03))

    clear &= is_apart.all(axis=1) & ~_at_crossings(graph, section, points, normals)
    if field is not None:
        # The rim cuts vessels off at a slant, and its darkness is no background.
        clear &= field.contains(*points.T, margin=_RIM_CLEARANCE * graph.diameter)
    return Centerlines(
        starts=starts,
        points=points.astype(np.float32),
        curvature=run_curvature(points, starts).astype(np.float32),
        outline=np.where(trusted, left + right, width).astype(np.float32),
        clear=clear,
    )


def own_edges(
    graph: Graph,
    section: NDArray[np.intp],
    points: NDArray[np.floating],
    normals: NDArray[np.floating],
) -> NDArray[np.float64]:
    """Distances (2, point) to the outline of each point's section; NaN where it has none."""
    width, bits = graph.section_widths[section], cover_bits(graph.planes[section])
    edges = outline_edges(graph.cover, bits, points, normals, _REACH * (width + 2))
    plausible = np.abs(edges.sum(axis=0) - width) < _OUTLINE_SLACK * width + 2 * graph.step
    plausible &= edges.min(axis=0) > 0
    return np.where(plausible, edges, np.nan)


def _clearances(graph: Graph, ends: Ends) -> NDArray[np.float64]:
    """How far from each end the vessel has its own shape. A twig hardly disturbs its trunk."""
    widths, joint = graph.section_widths.repeat(2), graph.joints.ravel()
    order = np.lexsort((-widths, joint))
    first = np.searchsorted(joint[order], joint)
    third = order[np.minimum(first + 2, len(order) - 1)]
    has_twig = (joint[third] == joint) & (widths > 1.5 * widths[third])
    twig = np.where(has_twig, widths[third], np.inf)
    at_junction = np.minimum(_JUNCTION_CLEARANCE * ends.node_width, _TWIG_CLEARANCE * twig)
    return np.where(joint == FREE, _TIP_CLEARANCE * ends.node_width, at_junction)


def _at_crossings(
    graph: Graph,
    section: NDArray[np.intp],
    points: NDArray[np.float64],
    normals: NDArray[np.float64],
) -> NDArray[np.bool_]:
    """Where another plane lies on the centerline or on both sides. A mere neighbor has one."""
    others, width = ~cover_bits(graph.planes[section]), graph.section_widths[section]
    beside = normals * (width / 2 + 1.5 * graph.step)[:, None]
    crossed = covered(graph.cover, others, points - beside)
    crossed &= covered(graph.cover, others, points + beside)
    crossed |= covered(graph.cover, others, points)

    index = np.arange(len(points))
    reach = np.rint(_CROSSING_CLEARANCE * width / station_spacing(graph.diameter)).astype(int)
    first = np.maximum(index - reach, np.searchsorted(section, section))
    stop = np.minimum(index + reach + 1, np.searchsorted(section, section, side="right"))
    so_far = run_starts(crossed)
    return so_far[stop] > so_far[first]
