"""Growing each class's sections into trees from the disc, through crossings and short gaps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from napari_av.base.classes import ARTERY, VEIN
from napari_av.vessels.ends import Ends, section_of
from napari_av.vessels.graph import Graph

ROOT = -1
_DETOUR = 3  # a section starts a tree of its own when the way along vessels is this much longer
_BEND_COST = 0.01  # of the field, for a right angle
_SIDE_COST = 0.02  # of the field, for leaving a vessel where the mask shows no fork
_SIDE_REACH = 0.012  # of the field, beyond the two vessels' widths
_SIDE_PROBES = 4
_WORST_MISFIT = 2.6
_MISFIT_PER_GAP, _MISFIT_PER_AIM = 20, 6


@dataclass(frozen=True, eq=False)
class Trees:
    """Bridges and unlabeled sections are in no tree. All but `order` is per section."""

    order: NDArray[np.intp]  # the sections in the trees, parents first
    parent: NDArray[np.intp]
    backward: NDArray[np.bool_]  # whether its last point is the one toward the disc
    from_side: NDArray[np.bool_]  # whether it leaves its parent's side, and not its end

    def downstream(self, sections: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Mark all that descends from the marked sections."""
        below, marked, parents = [False] * len(sections), sections.tolist(), self.parent.tolist()
        for section in self.order.tolist():
            parent = parents[section]
            below[section] = parent != ROOT and (marked[parent] or below[parent])
        return np.array(below, bool)


def grow_trees(
    graph: Graph, ends: Ends, classes: NDArray[np.uint8], origin: tuple[float, float]
) -> Trees:
    """Give each section the parent of its class that is on the shortest, straightest way out."""
    member = np.isin(classes, (ARTERY, VEIN)) & ~ends.bridge
    end_class = np.where(member, classes, 0).repeat(2)
    first, second = ends.pairs.T
    alike = (end_class[first] == end_class[second]) & (end_class[first] > 0)
    joined = alike & ends.touching
    linked = joined | _bridged_gaps(graph, ends, alike, joined)
    cost = ends.gap + _BEND_COST * graph.diameter * (1 - ends.straightness) + 1e-3

    # Node e is "entering a section at end e", so a way cannot turn around in a junction.
    leaving = np.append(first[linked], second[linked])
    arriving = np.append(second[linked], first[linked])
    onward = np.tile(cost[linked], 2) + graph.lengths[section_of(leaving)]
    is_loose = end_class > 0
    is_loose[arriving] = False
    side_tails, side_heads, sideways = _side_links(graph, ends, end_class, np.flatnonzero(is_loose))
    source = len(end_class)
    entering = _DETOUR * np.hypot(*(ends.position - origin).T) + 1
    tails = np.concatenate([_other_end(leaving), side_tails, np.full(source, source)])
    heads = np.concatenate([arriving, side_heads, np.arange(source)])
    weights = np.concatenate([onward, sideways, entering])
    ways = csr_array((weights, (tails, heads)), shape=(source + 1, source + 1))
    distance, previous = dijkstra(ways, indices=source, return_predecessors=True)

    backward = distance[:-1].reshape(-1, 2).argmin(axis=1)
    entry = 2 * np.arange(len(graph)) + backward
    parent = np.where(previous[entry] == source, ROOT, section_of(previous[entry]))
    order = np.argsort(distance[entry], kind="stable")
    # A parent that is itself entered from its other end is left at its start, not at its end.
    from_side = (parent != ROOT) & (is_loose[entry] | (previous[entry] != entry[parent]))
    return Trees(order[member[order]], parent.astype(np.intp), backward.astype(bool), from_side)


def _other_end(ends: NDArray[np.intp]) -> NDArray[np.intp]:
    return ends ^ 1


def _bridged_gaps(
    graph: Graph, ends: Ends, alike: NDArray[np.bool_], joined: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Pairs across a gap, where an end that leads nowhere has the other as its best match."""
    is_open = np.ones(len(ends.node), bool)
    is_open[ends.pairs[joined]] = False
    narrow, wide = np.sort(graph.section_widths[section_of(ends.pairs)], axis=1).T
    misfit = _MISFIT_PER_GAP * ends.gap / graph.diameter + np.log(wide / narrow)
    misfit += _MISFIT_PER_AIM * (2 - ends.aim.sum(axis=1))
    possible = alike & ~ends.touching & is_open[ends.pairs].any(axis=1) & (misfit < _WORST_MISFIT)
    best = np.full(len(is_open), np.inf)
    np.minimum.at(best, ends.pairs[possible], misfit[possible, None])
    return possible & ((best[ends.pairs] == misfit[:, None]) | ~is_open[ends.pairs]).all(axis=1)


def _side_links(
    graph: Graph, ends: Ends, end_class: NDArray[np.uint8], loose: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """Ways into loose ends that point at the side of their own class: tails, heads and lengths."""
    if not len(loose):
        return loose, loose, np.empty(0)
    own = section_of(loose)
    reach = _SIDE_REACH * graph.diameter + 2 * graph.section_widths[own]
    ahead = reach[:, None] * np.arange(1, _SIDE_PROBES + 1) / _SIDE_PROBES
    probes = ends.position[loose, None] + ahead[..., None] * ends.direction[loose, None]
    distance, point = graph.point_tree.query(probes)
    met = graph.section[point]
    hit = (met != own[:, None]) & (end_class[2 * met] == end_class[loose, None])
    hit &= distance < graph.widths[point] / 2 + ahead[:, :1]
    found = hit.any(axis=1)
    loose, point = loose[found], point[np.arange(len(hit)), hit.argmax(axis=1)][found]

    trunk = graph.section[point]
    along = graph.position[point] - graph.position[graph.starts[trunk]]
    gap = np.hypot(*(graph.points[point] - ends.position[loose]).T) + _SIDE_COST * graph.diameter
    lengths = np.append(along + gap, graph.lengths[trunk] - along + gap)
    return np.append(2 * trunk, 2 * trunk + 1), np.tile(loose, 2), lengths
