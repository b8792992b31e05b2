"""Where a mask's outline lies to each side of a centerline, to a fraction of a pixel."""

import numpy as np
from numpy.typing import NDArray

from napari_av.base.kernels import kernel

_SAMPLES = 24  # to each side


def outline_edges(
    cover: NDArray[np.uint8],
    bits: NDArray[np.uint8],
    points: NDArray[np.floating],
    normals: NDArray[np.floating],
    reach: NDArray[np.floating],
) -> NDArray[np.float64]:
    """Distances (2, point) against and along the normal to where the point's `bits` end.

    NaN where they do not end within `reach` pixels.
    """
    edges = np.full((2, len(points)), np.nan)
    _march(cover, bits, points.astype(float), normals * (reach / _SAMPLES)[:, None], edges)
    return edges * reach / _SAMPLES


def covered(
    cover: NDArray[np.uint8], bits: NDArray[np.uint8], points: NDArray[np.floating]
) -> NDArray[np.bool_]:
    """Whether the pixel nearest to each (x, y) point has any of that point's `bits`."""
    columns, rows = np.clip(np.rint(points), 0, np.subtract(cover.shape[::-1], 1)).astype(int).T
    return cover[rows, columns] & bits > 0


@kernel()
def _march(cover: NDArray, bits: NDArray, points: NDArray, steps: NDArray, edges: NDArray) -> None:
    height, width = cover.shape
    for i in range(len(points)):
        for side in range(2):
            before = 0.0
            for sample in range(_SAMPLES + 1):
                signed = (2 * side - 1) * sample
                x = min(max(points[i, 0] + signed * steps[i, 0], 0.0), width - 1.0)
                y = min(max(points[i, 1] + signed * steps[i, 1], 0.0), height - 1.0)
                share = 0.0
                for row in range(int(y), min(int(y) + 2, height)):
                    for column in range(int(x), min(int(x) + 2, width)):
                        if cover[row, column] & bits[i]:
                            share += (1 - abs(x - column)) * (1 - abs(y - row))
                if before >= 0.5 > share:
                    edges[side, i] = sample - (0.5 - share) / (before - share)
                    break
                before = share
