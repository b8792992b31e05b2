"""What a method says about each centerline pixel, and the vote of each section."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from napari_av.base.runs import group_mean
from napari_av.classify.scene import Scene
from napari_av.vessels.graph import Graph
from napari_av.vessels.maps import SURE_LOGIT, LogitMap


@dataclass(frozen=True, eq=False)
class Evidence:
    artery: NDArray[np.float32]  # probability per centerline point
    dissent: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    """Flat indices of pixels that surely are of the other class than their section's vote.

    Where an artery and a vein touch, the mask has one centerline for both.
    """


class Model(Protocol):
    @property
    def method(self) -> str: ...

    def evidence(self, scene: Scene) -> Evidence: ...


def vote(graph: Graph, artery: NDArray) -> NDArray[np.float64]:
    """Each section's mean probability.

    This is Huang's vote, and also Kondermann's: a pixel's confidence is its distance from 0.5.
    """
    return group_mean(artery, graph.section, len(graph))


def with_dissent(graph: Graph, artery: NDArray, leaning: NDArray) -> Evidence:
    """Add the dissent, from a `leaning` per vessel pixel: 1 surely artery, -1 surely vein."""
    voted = np.where(vote(graph, artery) > 0.5, 1, -1).astype(np.int8)[graph.section]
    return Evidence(artery.astype(np.float32), graph.pixels[leaning == -voted[graph.pixel_point]])


@dataclass(frozen=True, eq=False)
class NetworkModel:
    """The network's log odds. A taught model scales them and adds its own per centerline point."""

    weight: float = 1.0
    added: NDArray | float = 0.0
    method = "network"

    def evidence(self, scene: Scene) -> Evidence:
        graph = scene.graph
        levels = scene.artery_map().levels(graph.mask.shape)
        on_centerline = self.weight * LogitMap.logit(graph.at(levels)) + self.added
        logits = self.weight * LogitMap.logit(levels.ravel()[graph.pixels])
        logits += np.take(self.added, graph.pixel_point) if np.ndim(self.added) else self.added
        leaning = (logits > SURE_LOGIT).view(np.int8) - (logits < -SURE_LOGIT).view(np.int8)
        return with_dissent(graph, expit(on_centerline), leaning)
