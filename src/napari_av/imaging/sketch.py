"""The two trees as the vessel network sees them, which the landmarks are read from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from napari_av.imaging.frame import Frame


@dataclass(frozen=True, eq=False)
class Sketch:
    """Probabilities, as (row, column) images in `frame`. Both are high at a crossing."""

    artery: NDArray[np.float32]
    vein: NDArray[np.float32]
    frame: Frame
