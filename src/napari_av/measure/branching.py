"""The geometry of forks, and how the vessels fill the retina."""

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.trees import ROOT, Trees
from napari_av.base.runs import run_ends, unit
from napari_av.measure.caliber import Centerlines, typical_caliber
from napari_av.vessels.graph import Graph

_BOX_SIDES = 1 / np.array([12, 17, 24, 34, 48, 68, 96])  # of the field
_EXPONENTS = np.linspace(0.5, 10, 381)


def forks(graph: Graph, lines: Centerlines, trees: Trees) -> dict[str, NDArray]:
    """Each two-way branching: its parent section, place, angle, and junction exponent."""
    children = trees.order[trees.parent[trees.order] != ROOT]
    children = children[trees.child_counts[trees.parent[children]] == 2]
    children = children[np.argsort(trees.parent[children], kind="stable")].reshape(-1, 2)
    parent = trees.parent[children[:, 0]]

    # Directions come from where the two branches have parted.
    tip = run_ends(lines.starts).ravel()[trees.entry[children]]
    inward, size = 1 - 2 * (trees.entry[children] % 2), np.diff(lines.starts)[children] - 1
    width = graph.section_widths[parent, None] / np.maximum(lines.steps[tip], 0.5)
    near = np.minimum(1.5 * width, size / 2).astype(int)
    far = np.minimum(near + 3 * width + 5, size).astype(int)
    directions = unit(lines.points[tip + inward * far] - lines.points[tip + inward * near])
    angle = np.degrees(np.arccos(np.clip(directions.prod(axis=1).sum(axis=1), -1, 1)))

    calibers = typical_caliber(lines.calibers, trees.vessel[lines.section], len(graph))[
        trees.vessel
    ]
    return {
        "parent": parent,
        "position": lines.points[tip].mean(axis=1),
        "angle": np.where((far > near).all(axis=1), angle, np.nan),
        "exponent": junction_exponent(calibers[children] / calibers[parent, None]),
    }


def junction_exponent(ratios: NDArray) -> NDArray[np.float64]:
    """The x at which each two branch-to-trunk ratios, raised to x, sum to 1; NaN outside 0.5-10."""
    sums = (ratios[..., None] ** _EXPONENTS).sum(axis=1)
    solvable = (sums[:, 0] > 1) & (sums[:, -1] < 1)
    return np.where(solvable, _EXPONENTS[np.abs(np.nan_to_num(sums) - 1).argmin(axis=1)], np.nan)


def fractal_dimension(points: NDArray, diameter: float) -> float | None:
    """The box-counting dimension of centerline points, averaged over two placings of the grid."""
    if len(points) < 20:
        return None
    counts = [
        np.mean(
            [len(np.unique(np.floor(points / side + shift) @ (1, 1 << 20))) for shift in (0, 0.5)]
        )
        for side in _BOX_SIDES * diameter
    ]
    return float(-np.polyfit(np.log(_BOX_SIDES), np.log(counts), 1)[0])
