"""Reference labels, as they fall on a vessel graph."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from napari_av.base.classes import ARTERY, BACKGROUND, VEIN
from napari_av.classify.scene import Scene
from napari_av.imaging.label_maps import is_centerline_only
from napari_av.imaging.landmarks import Disc
from napari_av.imaging.photos import Photo
from napari_av.measure.zones import in_zone
from napari_av.pipeline import Pipeline
from napari_av.settings import Settings
from napari_av.vessels.graph import Graph

NEAR_RADII = 6  # Kondermann's three disc diameters
MAIN_WIDTH = 0.006  # of the field


def on_reference_vessels(photo: Photo, labels: NDArray[np.uint8]) -> Pipeline:
    """A pipeline on the labeled vessels, or on those it finds if only centerlines are drawn."""
    return Pipeline(photo, None if is_centerline_only(labels) else labels > 0)


def paper_scene(pipeline: Pipeline, settings: Settings) -> Scene:
    """What a paper's method gets, whatever the settings choose: one mask at full resolution."""
    return pipeline.scene(settings.changed(classifier={"method": "ga-lda", "model": None}))


def centerline_truth(graph: Graph, labels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The reference class of each centerline point; for drawn centerlines, the nearest one's."""
    if not (len(graph) and is_centerline_only(labels)):
        return graph.at(labels)
    rows, columns = np.nonzero(labels)
    distance, nearest = KDTree(np.column_stack([columns, rows])).query(graph.points)
    close = distance <= graph.widths / 2 + 1
    return np.where(close, labels[rows[nearest], columns[nearest]], BACKGROUND).astype(np.uint8)


def is_judged(graph: Graph, disc: Disc | None, truth: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The centerline points that are learned from and scored: classed, and outside the disc."""
    return np.isin(truth, (ARTERY, VEIN)) & in_zone(graph.points, disc, "all")


def is_near(points: NDArray, disc: Disc | None) -> NDArray[np.bool_]:
    return disc.radii(points) <= NEAR_RADII if disc else np.zeros(len(points), bool)


def is_main(graph: Graph, disc: Disc | None) -> NDArray[np.bool_]:
    """The centerline points of Kondermann's "main vessels near the optic disk"."""
    return is_near(graph.points, disc) & (graph.widths >= MAIN_WIDTH * graph.diameter)
