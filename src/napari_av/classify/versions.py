"""The version of model files, and the centerline points that a model of each classifies.

A model keeps the meaning that it had when it was trained. Version 1 classifies every centerline
pixel, counts the vessels inside the disc in its statistics, has an unsigned angle as F15, and
scales all colors of a patch alike.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from napari_av.base.runs import run_ends
from napari_av.vessels.graph import Graph

VERSION = 2


def along_centerline(
    graph: Graph, version: int, spacing: float, classify: Callable[[NDArray[np.intp]], NDArray]
) -> NDArray[np.float64]:
    """A value for every point, interpolated between classified ones `spacing` fields apart."""
    every = np.arange(len(graph.points))
    if not len(every):
        return np.empty(0)
    stride = 1 if version == 1 else max(1, int(spacing * graph.diameter / graph.step))
    first, last = run_ends(graph.starts)[graph.section].T
    points = np.flatnonzero(((every - first) % stride == 0) | (every == last))
    return np.interp(every, points, classify(points))
