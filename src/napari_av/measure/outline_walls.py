"""The walls of a label map, which has no photo: its outlines."""

import numpy as np

from napari_av.measure.walls import Walls
from napari_av.vessels.centerlines import Centerlines, own_edges
from napari_av.vessels.graph import Graph

_PIXEL_ERROR = 0.4  # of a width between two outlines that are each rounded to whole pixels


def outline_walls(graph: Graph, lines: Centerlines) -> Walls:
    edges = own_edges(graph, lines.section, lines.points, lines.normals)
    left, right = np.where(lines.clear, edges, np.nan).astype(np.float32)
    return Walls(left, right, np.where(np.isnan(left), left, np.float32(_PIXEL_ERROR)), 0.0)
