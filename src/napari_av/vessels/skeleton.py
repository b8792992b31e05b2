"""From a mask to its graph: thinning, pruning, and cutting at the junctions."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from napari_av.base.errors import InputError
from napari_av.base.kernels import kernel
from napari_av.base.runs import run_ends, run_starts
from napari_av.vessels.graph import FREE, Graph
from napari_av.vessels.thinning import NEIGHBORS, distance_widths, skeleton_points, spread

MAX_SECTIONS = 30_000
_PRUNING_ROUNDS = 3
_NO_PIXELS = np.empty(0, np.intp)


def build_graph(
    mask: NDArray[np.bool_],
    diameter: float,
    *,
    plane: int = 0,
    step: int = 1,
    spur: float = 0.0,
    speck: float = 0.0,
    keep: NDArray[np.bool_] | None = None,
) -> Graph:
    """Thin a mask on a grid of `step` pixels, prune it, and cut it at the junctions.

    Side branches that stick out less than `spur` pixels lose their centerline. Lone pieces with
    a centerline under `speck` pixels are left out, unless it touches the image `keep`.
    """
    pixels = np.flatnonzero(mask)
    cells, grid = _cells(mask.shape, pixels, step)
    # A line one pixel wide covers `step` pixels of a cell.
    coarse = mask if step == 1 else _counts(cells, grid) >= step
    on_grid = skeleton_points(coarse)
    neighbors = _adjacency(on_grid, grid[1])
    widths = step * distance_widths(coarse, on_grid)
    points = np.minimum(step * on_grid + step // 2, np.subtract(mask.shape[::-1], 1), dtype="i4")

    alive = np.ones(len(points), bool)
    for rounds_left in reversed(range(_PRUNING_ROUNDS + 1)):
        order, starts, joints = _trace(neighbors, alive)
        if len(joints) > MAX_SECTIONS:
            raise InputError(f"The vessel mask falls into over {MAX_SECTIONS} pieces, like noise.")
        graph = Graph(
            shape=(mask.shape[0], mask.shape[1]),
            diameter=diameter,
            step=step,
            points=points[order],
            widths=widths[order],
            starts=starts,
            joints=joints,
            planes=np.full(len(joints), plane, np.uint16),
            pixels=_NO_PIXELS,
            pixel_point=_NO_PIXELS,
        )
        spurs = _spurs(graph, spur)
        if not (rounds_left and spurs.any()):
            break
        alive[order[spurs[graph.section]]] = False

    specks = (graph.joints == FREE).all(axis=1) & (graph.lengths < speck)
    if keep is not None:
        specks[graph.section[graph.at(keep)]] = False
    return _with_cells(graph.only(~specks), pixels, cells, grid)


def with_pixels(graph: Graph, pixels: NDArray[np.intp]) -> Graph:
    """Give each of one plane's pixels its centerline point, and drop those that reach none."""
    return _with_cells(graph, pixels, *_cells(graph.shape, pixels, graph.step))


def _with_cells(
    graph: Graph, pixels: NDArray[np.intp], cells: NDArray[np.intp], grid: tuple[int, int]
) -> Graph:
    owner = spread(cells, grid, graph.points // graph.step, graph.widths / graph.step)
    reached = owner >= 0
    return replace(graph, pixels=pixels[reached], pixel_point=owner[reached].astype(np.intp))


def _cells(
    shape: tuple[int, ...], pixels: NDArray[np.intp], step: int
) -> tuple[NDArray[np.intp], tuple[int, int]]:
    """Each pixel's flat index on the coarser grid, and that grid's shape."""
    grid = -(-shape[0] // step), -(-shape[1] // step)
    if step == 1:
        return pixels, grid
    rows = pixels // shape[1]
    columns = pixels - rows * shape[1]
    return rows // step * grid[1] + columns // step, grid


def _counts(cells: NDArray[np.intp], grid: tuple[int, int]) -> NDArray[np.intp]:
    return np.bincount(cells, minlength=grid[0] * grid[1]).reshape(grid)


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
    """The points in order, the sections' starts, and their junctions.

    With `_adjacency`, this takes 22 ms on a 3744-pixel mask, and `skan.Skeleton` 100 ms.
    """
    linked = np.append(alive, False)[neighbors] & alive[:, None]
    junction = _count(linked) > 2
    to_junction = linked & junction[neighbors]
    inner, direction = np.divmod(np.flatnonzero(to_junction & junction[:, None]), len(NEIGHBORS))
    cluster = components(np.column_stack([inner, neighbors[inner, direction]]), len(alive))
    waiting = alive & ~junction
    tips = waiting & (_count(linked & ~to_junction) < 2)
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


def _count(links: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Per row of eight, which NumPy is slow to sum."""
    return np.bitwise_count(links.view(np.uint64).ravel())


@kernel()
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
