"""The labeled graph as trees that grow from the disc, carried through crossings and gaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from napari_av.base.classes import ARTERY, VEIN
from napari_av.vessels.ends import Ends
from napari_av.vessels.graph import FREE, Graph

ROOT = -1
_DETOUR = 3  # a section starts a tree of its own when the way along vessels is this much longer


@dataclass(frozen=True, eq=False)
class Trees:
    """All but `crossings` are per section. Bridges and unlabeled sections are in no tree."""

    order: NDArray[np.intp]  # the sections in the trees, parents first
    parent: NDArray[np.intp]
    entry: NDArray[np.intp]  # the end toward the disc
    crossings: NDArray[np.float64]  # (x, y)

    @cached_property
    def child_counts(self) -> NDArray[np.intp]:
        return np.bincount(self.parent[self.parent != ROOT], minlength=len(self.parent))

    @cached_property
    def vessel(self) -> NDArray[np.intp]:
        """The first section of the stretch between two branchings that each section is part of."""
        vessel = list(range(len(self.parent)))
        parents, counts = self.parent.tolist(), self.child_counts.tolist()
        for section in self.order.tolist():
            if parents[section] != ROOT and counts[parents[section]] == 1:
                vessel[section] = vessel[parents[section]]
        return np.array(vessel, np.intp)

    def downstream(self, sections: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Mark all that descends from the marked sections."""
        below, marked, parents = [False] * len(sections), sections.tolist(), self.parent.tolist()
        for section in self.order.tolist():
            parent = parents[section]
            below[section] = parent != ROOT and (marked[parent] or below[parent])
        return np.array(below, bool)


def grow_trees(graph: Graph, ends: Ends, classes: NDArray, origin: tuple[float, float]) -> Trees:
    """Give each section the parent of its class that is on the shortest, straightest way out."""
    member = np.isin(classes, (ARTERY, VEIN)) & ~ends.bridge
    end_class = np.where(member, classes, 0).repeat(2)
    first, second = ends.pairs.T
    alike = (end_class[first] == end_class[second]) & (end_class[first] > 0)
    joined = alike & ends.touching
    cost = ends.gap + 0.01 * graph.diameter * (1 - ends.straightness) + 1e-3
    bridged = _bridged_gaps(graph, ends, alike, joined)

    source = len(end_class)
    every = np.arange(source)
    used = joined | bridged
    entering = _DETOUR * np.hypot(*(ends.position - origin).T) + 1
    # Node e is "entering a section at end e", so a way cannot turn around in a junction.
    length = graph.lengths.repeat(2)
    leaving, arriving = np.append(first[used], second[used]), np.append(second[used], first[used])
    weights = np.append(np.tile(cost[used], 2) + length[leaving], entering)
    tails, heads = np.append(leaving ^ 1, np.full(source, source)), np.append(arriving, every)
    ways = csr_array((weights, (tails, heads)), shape=(source + 1, source + 1))
    distance, previous = dijkstra(ways, indices=source, return_predecessors=True)

    entry = 2 * np.arange(len(graph)) + distance[:-1].reshape(-1, 2).argmin(axis=1)
    parent = np.where(previous[entry] == source, ROOT, previous[entry] // 2).astype(np.intp)
    order = np.argsort(distance[entry], kind="stable")
    crossings = _crossings(graph, ends, end_class, bridged)
    return Trees(order[member[order]], parent, entry, crossings)


def _bridged_gaps(graph: Graph, ends: Ends, alike: NDArray, joined: NDArray) -> NDArray[np.bool_]:
    """Pairs across a gap, where an end that leads nowhere has the other as its best match."""
    is_open = np.ones(len(ends.node), bool)
    is_open[ends.pairs[joined]] = False
    narrow, wide = np.sort(graph.section_widths[ends.pairs // 2], axis=1).T
    misfit = ends.gap / graph.diameter * 20 + 6 * (2 - ends.aim.sum(axis=1)) + np.log(wide / narrow)
    possible = alike & ~ends.touching & is_open[ends.pairs].any(axis=1) & (misfit < 2.6)
    best = np.full(len(is_open), np.inf)
    np.minimum.at(best, ends.pairs[possible], misfit[possible, None])
    return possible & ((best[ends.pairs] == misfit[:, None]) | ~is_open[ends.pairs]).all(axis=1)


def _crossings(graph: Graph, ends: Ends, end_class: NDArray, bridged: NDArray) -> NDArray:
    """Nodes that both classes pass, and stretches where one class hides under the other."""
    count = len(end_class)
    arms = [np.bincount(ends.node[end_class == label], minlength=count) for label in (ARTERY, VEIN)]
    crossed = np.flatnonzero(np.minimum(*arms) >= 2)
    sizes = np.bincount(ends.node, minlength=count)[crossed]
    centers = [np.bincount(ends.node, axis, count)[crossed] / sizes for axis in ends.position.T]
    lone = (graph.joints.ravel() != FREE) & (np.minimum(*arms)[ends.node] == 1)
    hidden = ends.pairs[bridged & lone[ends.pairs].all(axis=1)]
    return np.vstack([np.column_stack(centers), ends.position[hidden].mean(axis=1)])
