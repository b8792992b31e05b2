"""Which sections of a graph lie under a user's relabeling, brush and drawn vessels."""

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.corrections import (
    ANCHOR_SPACING,
    Corrections,
    Paint,
    Relabel,
    Split,
    drawn_by,
)
from napari_av.base.classes import BACKGROUND
from napari_av.base.runs import unit
from napari_av.classify.decision import UNSET, Constraints
from napari_av.vessels.graph import FIRST_DRAWN_PLANE, Graph

_MOST = 0.5  # of a section
_ALONG = 0.6  # the least cosine between a stroke and a vessel that it follows
_STRAY_SHARE, _STRAY_ANCHORS = 0.3, 5  # of a stroke, which may stray onto a neighbor
_CANDIDATES = 8


def constrain(graph: Graph, label_edits: Corrections) -> Constraints:
    """Find the sections under each edit. Later edits win."""
    sections = np.full(len(graph), UNSET, np.uint8)
    points = np.full(len(graph.points), UNSET, np.uint8)
    relabeled_at = np.full(len(points) + 1, -1)
    painted, next_plane = [], FIRST_DRAWN_PLANE

    def assign(under: NDArray[np.bool_], label: int, *, whole: bool) -> None:
        share = np.bincount(graph.section[under], minlength=len(graph)) / np.diff(graph.starts)
        sections[share > 0 if whole else share >= _MOST] = label
        points[under | (share >= _MOST)[graph.section]] = label

    for time, edit in enumerate(label_edits):
        # A vessel that was drawn later was not there to be meant.
        existing = graph.planes[graph.section] < next_plane
        relabel = edit.merged if isinstance(edit, Split) else edit
        if isinstance(relabel, Relabel) and len(graph):
            under = _under_strokes(graph, relabel, existing, (points == BACKGROUND))
            relabeled_at[1:][under] = time
            # A class holds for all of a section, but a removal must not take a true vessel along.
            assign(under, relabel.label, whole=relabel.label != BACKGROUND)
        elif isinstance(edit, Paint):
            painted.append((time, edit.pixels(graph.shape), edit.label))
            if edit.label != BACKGROUND:
                under = along_paint(graph, painted[-1][1]) & existing
                assign(under, edit.label, whole=False)
        for vessel in drawn_by(edit):
            assign(graph.planes[graph.section] == next_plane, vessel.label, whole=True)
            next_plane += 1
    pixels = [
        (flat[relabeled_at[graph.owner.ravel()[flat]] < time], int(label))
        for time, flat, label in painted
    ]
    return Constraints(sections, points, pixels)


def along_paint(graph: Graph, pixels: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The centerline points under a brush stroke."""
    return np.isin(graph.points @ (1, graph.shape[1]), pixels, kind="sort")


def _under_strokes(
    graph: Graph, edit: Relabel, existing: NDArray[np.bool_], removed: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    under = np.zeros(len(graph.points), bool)
    spacing = ANCHOR_SPACING * graph.diameter
    reach = int(spacing / graph.step) + 1
    for stroke in edit.strokes:
        nearest = _nearest_along(graph, np.array(stroke, float), existing, removed)
        for section in np.unique(graph.section[nearest]):
            hits = nearest[graph.section[nearest] == section]
            most_of_section = len(hits) * spacing >= _MOST * graph.lengths[section]
            enough = max(2, min(_STRAY_SHARE * len(stroke), _STRAY_ANCHORS))
            if most_of_section or len(hits) >= enough:
                run = graph.points_of(section)
                first, stop = hits.min() - reach, hits.max() + reach + 1
                under[max(first, run.start) : min(stop, run.stop)] = True
    return under


def _nearest_along(
    graph: Graph,
    anchors: NDArray[np.float64],
    existing: NDArray[np.bool_],
    removed: NDArray[np.bool_],
) -> NDArray[np.intp]:
    """The point under each anchor that has one, passing over vessels that only cross the stroke."""
    count = min(_CANDIDATES, len(graph.points))
    distance, near = graph.point_tree.query(anchors, range(1, count + 1))
    reach = np.maximum(graph.widths[near] / 2, ANCHOR_SPACING * graph.diameter)
    fits = (distance <= reach) & existing[near]
    if len(anchors) > 1:
        heading = unit(np.gradient(anchors, axis=0))[:, None]
        fits &= np.abs((graph.tangents[near] * heading).sum(axis=2)) > _ALONG
    # Where a removed vessel and another lie together, the other is meant.
    best = np.where(fits, distance + removed[near] * graph.step * 2, np.inf).argmin(axis=1)
    return near[np.arange(len(anchors)), best][fits.any(axis=1)]
