"""Stages of the pipeline as lazy pyramids, for looking at."""

import threading
from collections.abc import Callable

import cv2
import dask.array as da
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from napari_av.classify.huang.channels import Channels
from napari_av.classify.huang.table import feature_table
from napari_av.classify.scene import Scene
from napari_av.classify.tiling import Window, pyramid
from napari_av.settings import FeatureSettings
from napari_av.vessels.graph import Graph
from napari_av.vessels.maps import LogitMap


def point_map(graph: Graph, values: Callable[[], NDArray]) -> list[da.Array]:
    """Each centerline point's value over its share of the vessel, and NaN elsewhere."""

    def draw(window: Window) -> NDArray:
        return np.append(np.float32("nan"), values())[graph.owner[window.slices]]

    return pyramid(draw, graph.shape)


class FeatureMap:
    """A heatmap of one feature. Its column is computed when a tile or limit is first needed."""

    def __init__(
        self, scene: Scene, channels: Channels, zones: FeatureSettings, feature: int
    ) -> None:
        self._inputs = scene, channels.settings, zones
        self._channels, self._feature = channels, feature
        self._values: NDArray | None = None
        self._lock = threading.Lock()
        self.pyramid = point_map(scene.graph, self.values)

    def values(self) -> NDArray[np.float32]:
        with self._lock:
            if self._values is None:
                table = feature_table(
                    *self._inputs, features=[self._feature], channels=self._channels
                )
                self._values = table.compute(scheduler="threads")[:, 0]
            return self._values

    def limits(self) -> tuple[float, float]:
        """The range of all but the outliers; never empty, though a feature may be constant."""
        low, high = np.percentile(self.values(), (1, 99)) if len(self.values()) else (0, 1)
        margin = 0.05 * (high - low < 1e-4)
        return float(low - margin), float(high + margin)


def section_map(graph: Graph) -> list[da.Array]:
    """Each section's id on its centerline, drawn anew per level so that no zoom loses it."""

    def draw(window: Window) -> NDArray:
        x, y = window.coordinates
        cells = (graph.points - window.origin) // window.step
        seen = ((cells >= 0) & (cells < (len(x), len(y)))).all(axis=1)
        ids = np.zeros((len(y), len(x)), np.uint16)
        ids[cells[seen, 1], cells[seen, 0]] = graph.section[seen] + 1
        pen = max(min(window.step, 2), graph.step // window.step)
        return cv2.dilate(ids, np.ones((pen, pen), np.uint8))

    return pyramid(draw, graph.shape, dtype=np.uint16)


def probability_map(logits: LogitMap, shape: tuple[int, ...]) -> list[da.Array]:
    def draw(window: Window) -> NDArray:
        points = logits.frame.from_photo(np.dstack(np.meshgrid(*window.coordinates)))
        probability = expit(logits.logits)
        return cv2.remap(probability, points.astype(np.float32), None, cv2.INTER_LINEAR)

    return pyramid(draw, shape)
