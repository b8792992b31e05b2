"""Reference labels, as they fall on a vessel graph."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from napari_av.base.classes import BACKGROUND
from napari_av.imaging.label_maps import is_centerline_only
from napari_av.imaging.photos import Photo
from napari_av.pipeline import Pipeline
from napari_av.vessels.graph import Graph


def on_reference_vessels(photo: Photo, labels: NDArray[np.uint8]) -> Pipeline:
    """A pipeline on the labeled vessels, or on those it finds if only centerlines are drawn."""
    return Pipeline(photo, None if is_centerline_only(labels) else labels > 0)


def centerline_truth(graph: Graph, labels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The reference class of each centerline point; for drawn centerlines, the nearest one's."""
    if not (len(graph) and is_centerline_only(labels)):
        return graph.at(labels)
    rows, columns = np.nonzero(labels)
    distance, nearest = KDTree(np.column_stack([columns, rows])).query(graph.points)
    close = distance <= graph.widths / 2 + 1
    return np.where(close, labels[rows[nearest], columns[nearest]], BACKGROUND).astype(np.uint8)
