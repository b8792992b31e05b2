"""The vessel graph: ordered sections of centerline between junctions."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from napari_av.base.errors import InputError
from napari_av.base.runs import group_median, path_positions, run_ends, run_index, run_starts, unit
from napari_av.vessels.thinning import NEIGHBORS, distance_widths, skeleton_points, spread

FREE = -1
MAX_SECTIONS = 30_000


@dataclass(frozen=True, eq=False)
class Graph:
    """Sections are numbered from 0 here; users see ids from 1."""

    mask: NDArray[np.bool_]
    diameter: float  # of the field of view, the yardstick for every size
    points: NDArray[np.int32]  # (x, y) of the centerline pixels, in order, section after section
    widths: NDArray[np.float32]  # per point
    starts: NDArray[np.int64]  # section s is points[starts[s]:starts[s + 1]]
    joints: NDArray[np.int32]  # per section, the junction at its first and last point, or FREE

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def section(self) -> NDArray[np.intp]:
        """The section of each point."""
        return run_index(self.starts)

    @cached_property
    def position(self) -> NDArray[np.float64]:
        return path_positions(self.points, self.starts)

    @cached_property
    def lengths(self) -> NDArray[np.float64]:
        return np.diff(self.position[run_ends(self.starts)])[:, 0] + 1

    @cached_property
    def section_widths(self) -> NDArray[np.float64]:
        return group_median(self.widths, self.section, len(self))

    @cached_property
    def owner(self) -> NDArray[np.int32]:
        """An image of 1 + the centerline point that each vessel pixel belongs to."""
        return spread(self.mask, self.points, self.widths)

    @cached_property
    def pixels(self) -> NDArray[np.intp]:
        """Flat indices of the vessel pixels."""
        pixels = np.flatnonzero(self.mask)
        return pixels[self.owner.ravel()[pixels] > 0]

    @cached_property
    def pixel_point(self) -> NDArray[np.int32]:
        """The centerline point of each of `pixels`."""
        return self.owner.ravel()[self.pixels] - 1

    @cached_property
    def point_tree(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False)

    def at(self, image: NDArray) -> NDArray:
        """An image's values on the centerline."""
        return image[self.points[:, 1], self.points[:, 0]]

    def points_of(self, section: int) -> slice:
        return slice(self.starts[section], self.starts[section + 1])

    def middle(self, section: int) -> tuple[float, float]:
        x, y = self.points[self.starts[section : section + 2].sum() // 2]
        return float(x), float(y)

    def section_near(self, x: float, y: float) -> int | None:
        point = self.point_near(x, y)
        return None if point is None else int(self.section[point])

    def point_near(self, x: float, y: float, *, reach: float = 0.008) -> int | None:
        """The point that owns a pixel, or else the nearest within `reach` field diameters."""
        row, column = round(y), round(x)
        height, width = self.mask.shape
        if 0 <= row < height and 0 <= column < width and self.owner[row, column]:
            return int(self.owner[row, column]) - 1
        gaps = np.hypot(self.points[:, 0] - x, self.points[:, 1] - y) - self.widths / 2
        return int(gaps.argmin()) if len(gaps) and gaps.min() < reach * self.diameter else None

    def tangents(self) -> NDArray[np.float64]:
        """Each point's direction, from the points about a width before and after it."""
        reach = np.maximum(self.widths, max(3, 0.004 * self.diameter)).astype(int)
        index = np.arange(len(self.points))
        first, last = run_ends(self.starts)[self.section].T
        chord = (
            self.points[np.minimum(index + reach, last)]
            - self.points[np.maximum(index - reach, first)]
        )
        chord[~chord.any(axis=1)] = 1, 0
        return unit(chord)


def build_graph(
    mask: NDArray[np.bool_],
    diameter: float,
    *,
    spur: float = 0.0,
    speck: float = 0.0,
    keep: NDArray | None = None,
) -> Graph:
    """Thin a mask, prune it, and cut it at the junctions.

    Side branches that stick out less than `spur` pixels lose their centerline. Lone pieces with
    a centerline under `speck` pixels leave the mask too, unless it touches the image `keep`.
    """
    points = skeleton_points(mask)
    neighbors = _adjacency(points, mask.shape[1])
    widths = distance_widths(mask, points)
    alive = np.ones(len(points), bool)
    for rounds_left in reversed(range(4)):
        order, starts, joints = _trace(neighbors, alive)
        if len(joints) > MAX_SECTIONS:
            raise InputError(f"The vessel mask falls into over {MAX_SECTIONS} pieces, like noise.")
        graph = Graph(mask, diameter, points[order], widths[order], starts, joints)
        spurs = _spurs(graph, spur)
        if not (rounds_left and spurs.any()):
            break
        alive[order[spurs[graph.section]]] = False
    specks = (graph.joints == FREE).all(axis=1) & (graph.lengths < speck)
    if keep is not None:
        specks[graph.section[graph.at(keep)]] = False
    return _without(graph, specks)


def components(pairs: NDArray, count: int) -> NDArray[np.int32]:
    """Number the groups that `pairs` join `count` things into."""
    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def _adjacency(points: NDArray, width: int) -> NDArray[np.intp]:
    """Each point's 8 neighbors or -1, less the diagonals that would close a triangle."""
    flat = points @ np.array([1, width + 2])
    wanted = flat + (NEIGHBORS @ (1, width + 2))[:, None]
    found = np.minimum(np.searchsorted(flat, wanted), len(flat) - 1)
    present = flat[found] == wanted
    present[1::2] &= ~present[::2] & ~np.roll(present[::2], -1, axis=0)
    return np.ascontiguousarray(np.where(present, found, -1).T)


def _trace(neighbors: NDArray, alive: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    linked = np.append(alive, False)[neighbors] & alive[:, None]
    junction = linked.sum(axis=1) > 2
    to_junction = linked & junction[neighbors]
    inner, direction = np.nonzero(to_junction & junction[:, None])
    cluster = components(np.column_stack([inner, neighbors[inner, direction]]), len(alive))
    waiting = alive & ~junction
    tips = waiting & ((linked & ~to_junction).sum(axis=1) < 2)
    order, counts = np.empty(waiting.sum(), np.intp), np.zeros(len(alive), np.intp)
    # What is left after all the tips are closed loops.
    _walk(
        neighbors, waiting, np.append(np.flatnonzero(tips), np.flatnonzero(waiting)), order, counts
    )
    starts = run_starts(counts[counts > 0])
    tip = order[run_ends(starts)]
    touched = np.sort(np.where(to_junction[tip], cluster[neighbors[tip]], FREE), axis=2)
    joints = touched[..., -1]
    single = np.diff(starts) == 1
    joints[single, 1] = touched[single, 1, -2]
    joints[joints != FREE] = np.unique(joints[joints != FREE], return_inverse=True)[1]
    return order, starts, joints.astype(np.int32)


@njit(cache=True, nogil=True)
def _walk(
    neighbors: NDArray, waiting: NDArray, seeds: NDArray, order: NDArray, counts: NDArray
) -> None:
    done, section = 0, -1
    for seed in seeds:
        point = seed
        section += waiting[point]
        while waiting[point]:
            waiting[point] = False
            order[done] = point
            done += 1
            counts[section] += 1
            for neighbor in neighbors[point]:
                if neighbor >= 0 and waiting[neighbor]:
                    point = neighbor
                    break


def _spurs(graph: Graph, spur: float) -> NDArray[np.bool_]:
    """The shortest spur of each junction: the other arm of a forked tip is the vessel's end."""
    radius = graph.widths[run_ends(graph.starts)].max(axis=1) / 2
    dangling = (graph.joints == FREE).sum(axis=1) == 1
    short = np.flatnonzero(dangling & (graph.lengths < spur + 1.5 * radius) & (spur > 0))
    short = short[np.argsort(graph.lengths[short], kind="stable")]
    spurs = np.zeros(len(graph), bool)
    spurs[short[np.unique(graph.joints[short].max(axis=1), return_index=True)[1]]] = True
    return spurs


def _without(graph: Graph, lone: NDArray[np.bool_]) -> Graph:
    if not lone.any():
        return graph
    dropped = lone[graph.section]
    mask, scratch = graph.mask.copy(), np.zeros(np.add(graph.mask.shape, 2), np.uint8)
    for x, y in graph.points[graph.starts[:-1][lone]].tolist():
        cv2.floodFill(mask.view(np.uint8), scratch, (x, y), 0, flags=8)
    return Graph(
        mask,
        graph.diameter,
        graph.points[~dropped],
        graph.widths[~dropped],
        run_starts(np.diff(graph.starts)[~lone]),
        graph.joints[~lone],
    )
