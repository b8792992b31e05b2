"""Parting two vessels that the mask shows as one line in and out of the disc."""

from dataclasses import replace

import numpy as np

from napari_av.imaging.landmarks import Disc
from napari_av.vessels.graph import Graph

_NEAR = 2.0  # disc radii from its center
_RISE = 0.3  # disc radii, by which both ends lie further out


def cut_at_disc(graph: Graph, disc: Disc | None) -> Graph:
    """Cut each section that comes in and goes out again where it is nearest to the disc."""
    if disc is None or not len(graph):
        return graph
    radii = disc.radii(graph.points)
    nearest = np.minimum.reduceat(radii, graph.starts[:-1])
    nearer_end = np.minimum(radii[graph.starts[:-1]], radii[graph.starts[1:] - 1])
    turning = np.flatnonzero((nearest < _NEAR) & (nearer_end > nearest + _RISE))
    cuts = [graph.starts[s] + radii[graph.points_of(s)].argmin() for s in turning.tolist()]

    halves = np.insert(graph.joints, turning, graph.joints[turning], axis=0)
    first_halves = turning + np.arange(len(turning))
    junctions = graph.joints.max() + 1 + np.arange(len(turning))
    halves[first_halves, 1] = halves[first_halves + 1, 0] = junctions
    return replace(
        graph,
        starts=np.insert(graph.starts, turning + 1, cuts),
        joints=halves,
        planes=np.insert(graph.planes, turning, graph.planes[turning]),
    )
