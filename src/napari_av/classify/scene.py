"""All that a method may look at to tell arteries from veins."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.vessels.graph import Graph
from napari_av.vessels.maps import VesselMaps


@dataclass(frozen=True, eq=False)
class Scene:
    photo: NDArray[np.uint8]
    field: FieldOfView
    landmarks: Landmarks
    graph: Graph
    maps: Callable[[], VesselMaps]  # the network's, run only if a method asks
