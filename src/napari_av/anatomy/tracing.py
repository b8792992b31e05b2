"""From trees of sections to vessels."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.trees import ROOT, Trees
from napari_av.anatomy.vasculature import GAP, Vasculature
from napari_av.base.runs import group_median, run_ends, run_index, run_starts
from napari_av.base.smoothing import run_curvature, smooth_runs
from napari_av.classify.decision import Decision
from napari_av.vessels.centerlines import (
    Centerlines,
    run_normals,
    smoothing_wavelength,
    station_spacing,
)
from napari_av.vessels.graph import FIRST_DRAWN_PLANE, Graph

TWIG = 0.6  # of the branch that goes on, at most
_STUB = 0.025  # of the field; a branch with less than this beyond it is a twig, however wide
_UNCLEAR_WEIGHT = 0.01
_LEAST_MEASURED = 4  # stations, for a section's caliber to be its walls' and not its outline's


class StationWalls(Protocol):
    """Per station of the centerlines."""

    @property
    def left(self) -> NDArray[np.float32]: ...
    @property
    def right(self) -> NDArray[np.float32]: ...
    @property
    def error(self) -> NDArray[np.float32]: ...


def chain_sections(
    graph: Graph, lines: Centerlines, walls: StationWalls, trees: Trees
) -> NDArray[np.intp]:
    """The first section of each section's vessel. A twig does not end its trunk.

    What a grader has drawn is a vessel of its own, so that it is measured where it was meant.
    """
    calibers, parents = _section_calibers(graph, lines, walls).tolist(), trees.parent.tolist()
    beyond, drawn = graph.lengths.tolist(), (graph.planes >= FIRST_DRAWN_PLANE).tolist()
    children: dict[int, list[int]] = {}
    for section in trees.order[::-1].tolist():
        if parents[section] != ROOT:
            beyond[parents[section]] += beyond[section]
            if not (trees.from_side[section] or drawn[section] or drawn[parents[section]]):
                children.setdefault(parents[section], []).append(section)

    first = list(range(len(graph)))
    for section in trees.order.tolist():
        branches = children.get(section, [])
        real = [child for child in branches if beyond[child] >= _STUB * graph.diameter]
        widest, *others = sorted(real or branches or [section], key=lambda s: -calibers[s])
        if not real or all(calibers[other] <= TWIG * calibers[widest] for other in others):
            first[widest] = first[section]
    return np.array(first, np.intp)


def _section_calibers(graph: Graph, lines: Centerlines, walls: StationWalls) -> NDArray[np.float64]:
    calibers = walls.left + walls.right
    measured = ~np.isnan(calibers)
    if not measured.any():
        return graph.section_widths
    excess = np.median((lines.outline - calibers)[measured])
    enough = np.bincount(lines.section[measured], minlength=len(graph)) >= _LEAST_MEASURED
    by_outline = group_median(lines.outline, lines.section, len(graph)) - excess
    return np.where(enough, group_median(calibers, lines.section, len(graph)), by_outline)


def assemble_vessels(
    lines: Centerlines,
    walls: StationWalls,
    decision: Decision,
    trees: Trees,
    first_sections: NDArray[np.intp],
    diameter: float,
) -> Vasculature:
    """Lay each vessel's sections end to end, and fill the gaps between them with stations."""
    heads = trees.order[first_sections[trees.order] == trees.order]
    section_vessel = np.full(len(first_sections), ROOT)
    section_vessel[heads] = np.arange(len(heads))
    section_vessel[trees.order] = section_vessel[first_sections[trees.order]]
    sections = trees.order[np.argsort(section_vessel[trees.order], kind="stable")]
    source = _stations_in_order(lines, trees, sections)
    vessel = section_vessel[lines.section[source]]

    # Each of those stations is followed by enough new ones to reach the next of its vessel.
    ahead = np.diff(lines.points[source], axis=0, append=lines.points[source[-1:]])
    at_gap = np.diff(lines.section[source], append=GAP) != 0
    at_gap &= np.diff(vessel, append=ROOT) == 0
    needed = np.rint(np.hypot(*ahead.T) / station_spacing(diameter)).astype(int)
    repeats = np.where(at_gap, np.maximum(needed, 1), 1)
    before = run_index(run_starts(repeats))
    share = (np.arange(len(before)) - run_starts(repeats)[before]) / repeats[before]
    source, is_own = source[before], share == 0
    starts = run_starts(np.bincount(vessel[before], minlength=len(heads)))
    rough = lines.points[source] + share[:, None] * ahead[before]
    # Near junctions, crossings and gaps the skeleton strays, so the rest of the vessel leads.
    weights = np.where(is_own & lines.clear[source], 1, _UNCLEAR_WEIGHT)
    to_tip = np.abs(run_ends(starts)[vessel[before]] - np.arange(len(before))[:, None]).min(axis=1)
    widths = lines.outline[source].astype(float)
    wavelength = smoothing_wavelength(widths, to_tip * station_spacing(diameter), diameter)
    points = smooth_runs(rough, starts, wavelength, weights)
    normals = run_normals(points, starts)

    turned = trees.backward[lines.section[source]]
    shift = np.where(is_own, ((points - rough) * normals).sum(axis=1), np.nan).astype(np.float32)
    left = np.where(turned, walls.right[source], walls.left[source]) + shift
    right = np.where(turned, walls.left[source], walls.right[source]) - shift
    parents = np.where(trees.parent[heads] == ROOT, ROOT, section_vessel[trees.parent[heads]])
    return Vasculature(
        diameter=diameter,
        trees=trees,
        section_vessel=section_vessel,
        starts=starts,
        labels=decision.classes[heads],
        parents=parents,
        forks=_forks(points, starts, parents),
        section=np.where(is_own, lines.section[source], GAP),
        points=points,
        normals=normals,
        curvature=run_curvature(points, starts),
        outline=lines.outline[source],
        left=left,
        right=right,
        errors=np.where(is_own, walls.error[source], np.float32("nan")),
        confidence=decision.confidence[lines.section[source]],
        suspect=np.zeros(len(points), bool),
    )


def _stations_in_order(
    lines: Centerlines, trees: Trees, sections: NDArray[np.intp]
) -> NDArray[np.intp]:
    """The stations of these sections, each from its end toward the disc."""
    starts = run_starts(np.diff(lines.starts)[sections])
    run = run_index(starts)
    first, last = run_ends(lines.starts)[sections[run]].T
    along = np.arange(starts[-1]) - starts[run]
    return np.where(trees.backward[sections[run]], last - along, first + along)


def _forks(
    points: NDArray[np.float64], starts: NDArray[np.int64], parents: NDArray[np.intp]
) -> NDArray[np.intp]:
    forks = np.full(len(parents), ROOT)
    for vessel in np.flatnonzero(parents != ROOT).tolist():
        first, stop = starts[parents[vessel] : parents[vessel] + 2]
        offsets = points[first:stop] - points[starts[vessel]]
        forks[vessel] = first + (offsets**2).sum(axis=1).argmin()
    return forks
