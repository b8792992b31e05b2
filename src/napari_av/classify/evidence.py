"""What a method says about each centerline pixel, and the vote of each section."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from napari_av.base.runs import group_mean
from napari_av.base.sampling import line, sample_grid
from napari_av.classify.scene import Scene
from napari_av.vessels.graph import ARTERY_PLANE, VEIN_PLANE, Graph, cover_bits
from napari_av.vessels.maps import LogitMap, VesselMaps


@dataclass(frozen=True, eq=False)
class Evidence:
    artery: NDArray[np.float32]  # probability per centerline point
    raised: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    """Which of the graph's pixels show on top at a crossing, though a later plane is there too."""


class Model(Protocol):
    @property
    def method(self) -> str: ...

    def evidence(self, scene: Scene) -> Evidence: ...


def vote(graph: Graph, artery: NDArray) -> NDArray[np.float64]:
    """Each section's mean probability.

    This is Huang's vote, and also Kondermann's: a pixel's confidence is its distance from 0.5.
    """
    return group_mean(artery, graph.section, len(graph))


def tree_evidence(graph: Graph, maps: VesselMaps) -> Evidence:
    """The network's evidence on a graph with a plane for each tree.

    At a crossing the network's class is that of the upper vessel, so there the plane counts.
    """
    overlap, alone = (expit(_at(logits, graph.points)) for logits in (maps.overlap, maps.artery))
    in_artery_plane = graph.planes[graph.section] == ARTERY_PLANE
    artery = overlap * in_artery_plane + (1 - overlap) * alone

    arteries = graph.plane_pixels(ARTERY_PLANE)
    shared = np.flatnonzero(graph.cover.ravel()[arteries] & cover_bits(VEIN_PLANE))
    rows, columns = np.divmod(arteries[shared], graph.shape[1])
    on_top = _at(maps.artery, np.column_stack([columns, rows])) > 0
    return Evidence(artery.astype(np.float32), shared[on_top])


def plane_evidence(graph: Graph) -> Evidence:
    """A label map's evidence: each plane is what it was drawn as."""
    shares = np.select([graph.planes == ARTERY_PLANE, graph.planes == VEIN_PLANE], [1, 0], 0.5)
    return Evidence(shares[graph.section].astype(np.float32))


def _at(logits: LogitMap, points: NDArray[np.integer]) -> NDArray[np.float32]:
    in_frame = logits.frame.from_photo(points)
    return sample_grid(logits.logits, in_frame, np.zeros_like(in_frame), line(1, 0))[:, 0]


@dataclass(frozen=True, eq=False)
class NetworkModel:
    """The network's log odds. A taught model scales them and adds its own per centerline point."""

    weight: float = 1.0
    added: NDArray | float = 0.0
    method = "network"

    def evidence(self, scene: Scene) -> Evidence:
        logits = self.weight * _at(scene.maps().artery, scene.graph.points) + self.added
        return Evidence(expit(logits).astype(np.float32))
