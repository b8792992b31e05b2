"""The two ends of every section, and the pairs of ends that may belong to one vessel.

End 2s is the first point of section s and end 2s + 1 its last.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from napari_av.base.runs import run_ends, unit
from napari_av.vessels.graph import FREE, Graph
from napari_av.vessels.skeleton import components

_GAP = 0.06  # of the field: the longest break or shared stretch that a vessel is followed over
_CANDIDATES = 12


@dataclass(frozen=True, eq=False)
class Ends:
    position: NDArray[np.float64]
    direction: NDArray[np.float64]  # pointing out of the section
    node: NDArray[np.intp]  # junctions joined by a bridge share a node; a free end has its own
    node_width: NDArray[np.float64]  # per end, the widest vessel at its junction
    bridge: NDArray[np.bool_]  # per section: a stub between the two halves of a crossing
    pairs: NDArray[np.intp]  # ends that share a node, or face each other across a gap
    aim: NDArray[np.float64]  # per pair, the cosine at which each end points at the other
    gap: NDArray[np.float64]  # per pair

    @property
    def straightness(self) -> NDArray[np.float64]:
        """Per pair, 1 where one end continues the other, and -1 where it doubles back."""
        return -self.direction[self.pairs].prod(axis=1).sum(axis=1)

    @property
    def touching(self) -> NDArray[np.bool_]:
        return self.node[self.pairs[:, 0]] == self.node[self.pairs[:, 1]]


def find_ends(graph: Graph) -> Ends:
    tips = run_ends(graph.starts).ravel()
    position = graph.points[tips].astype(float)
    joint = graph.joints.ravel().astype(np.intp)
    free = joint == FREE
    joint[free] = joint.max(initial=-1) + 1 + np.arange(free.sum())
    widest = np.zeros(len(joint))
    np.maximum.at(widest, joint, graph.widths[tips])
    node_width = np.where(free, graph.section_widths.repeat(2), widest[joint])

    limit = 1.3 * node_width.reshape(-1, 2).max(axis=1) + 0.002 * graph.diameter
    bridge = (graph.joints != FREE).all(axis=1) & (graph.lengths < limit)
    node = components(joint.reshape(-1, 2)[bridge], len(joint))[joint].astype(np.intp)

    # The skeleton bends toward a junction or a slanted tip, so directions come from beyond that.
    length, inward = graph.lengths.repeat(2) - 1, np.tile([1, -1], len(graph))
    near = np.minimum(np.where(free, 1.5, 0.6) * node_width, length / 3)
    reach = np.maximum(2 * graph.section_widths.repeat(2), 0.014 * graph.diameter)
    inner, outer = (
        graph.points[np.searchsorted(graph.position, graph.position[tips] + inward * depth - 1e-6)]
        for depth in (near, np.minimum(near + reach, length))
    )
    direction = unit(inner - outer)

    pairs = _nearby(position, _GAP * graph.diameter)
    first, second = pairs.T
    line = unit((inner[second] - inner[first]).astype(float))
    aim = np.column_stack([(direction[first] * line).sum(1), -(direction[second] * line).sum(1)])
    facing = (aim.min(axis=1) > 0.75) & ~bridge[section_of(pairs)].any(axis=1)
    kept = (section_of(first) != section_of(second)) & (facing | (node[first] == node[second]))
    gap = np.hypot(*(position[second] - position[first]).T)
    return Ends(position, direction, node, node_width, bridge, pairs[kept], aim[kept], gap[kept])


def _nearby(position: NDArray, reach: float) -> NDArray[np.intp]:
    """Each end with its nearest few others, which keeps a dense tangle linear in cost."""
    count = len(position)
    others = KDTree(position).query(position, _CANDIDATES, distance_upper_bound=reach)[1]
    pairs = np.column_stack([np.arange(count).repeat(_CANDIDATES), others.ravel()])
    pairs = np.sort(pairs[pairs[:, 1] < count], axis=1)
    return np.column_stack(np.divmod(np.unique(pairs @ (count, 1)), max(count, 1)))


def section_of(ends: NDArray[np.integer]) -> NDArray[np.intp]:
    return np.asarray(ends // 2, np.intp)
