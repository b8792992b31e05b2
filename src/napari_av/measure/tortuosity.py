"""How much vessels wind, from their ordered, smoothed centerlines."""

import numpy as np
from numpy.typing import NDArray

from napari_av.base.runs import path_positions, run_ends, run_index

MEASURES = ("arc_chord", "curvature_per_px", "squared_curvature_per_px2", "grisan_density_per_px")
_LEAST_TURN = 0.1  # radians; a lesser bend is noise, and no turn of its own


def tortuosity(points: NDArray, curvature: NDArray, starts: NDArray) -> dict[str, NDArray]:
    """The `MEASURES` of each run of ordered points, and its length. NaN for a single point."""
    run, count = run_index(starts), len(starts) - 1
    position = path_positions(points, starts)

    def arc_and_chord(first: NDArray, last: NDArray) -> tuple[NDArray, NDArray]:
        chord = np.hypot(*(points[last] - points[first]).T)
        return position[last] - position[first], np.where(chord > 0, chord, np.nan)

    arc, chord = arc_and_chord(*run_ends(starts).T)
    steps = np.diff(position, prepend=0)
    steps[starts[:-1]] = 0
    # A step across a junction is longer than the rest, and its curvature is unknown.
    weights = np.minimum(steps, 2 * np.median(steps)) if len(steps) else steps
    total = np.bincount(run, weights, count).astype(float)
    total[total == 0] = np.nan

    first = _turn_starts(curvature * weights, run)
    last = np.minimum(np.append(first, len(points))[1:], starts[run[first] + 1] - 1)
    turn_arc, turn_chord = arc_and_chord(first, last)
    turns = np.maximum(np.bincount(run[first], minlength=count), 1)
    excess = np.bincount(run[first], np.nan_to_num(turn_arc / turn_chord - 1), count)
    values = (
        arc / chord,
        np.bincount(run, weights * np.abs(curvature), count) / total,
        np.bincount(run, weights * curvature**2, count) / total,
        (turns - 1) / turns * excess / np.where(arc > 0, arc, np.nan),
    )
    return dict(zip(MEASURES, values, strict=True)) | {"length_px": arc}


def _turn_starts(bend: NDArray, run: NDArray) -> NDArray[np.intp]:
    """Where each stretch of one curvature sign begins, minor ones joining the one before."""
    new_run = np.diff(run, prepend=-1) != 0
    changes = np.flatnonzero(new_run | np.diff(bend > 0, prepend=False))
    turned = np.add.reduceat(bend, changes) if len(changes) else bend
    major, sign = (part[np.abs(turned) > _LEAST_TURN] for part in (changes, np.sign(turned)))
    reverses = (np.diff(sign) != 0) & (np.diff(run[major]) == 0)
    return np.union1d(np.flatnonzero(new_run), major[1:][reverses])
