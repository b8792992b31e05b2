"""One tree as an image, whole also where the other lies on top of it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.vasculature import GAP, Vasculature
from napari_av.classify.decision import Decision
from napari_av.vessels.graph import Graph


def tree_mask(
    graph: Graph,
    decision: Decision,
    vasculature: Vasculature,
    labels: NDArray[np.uint8],
    label: int,
) -> NDArray[np.bool_]:
    mask = graph.image_of(graph.pixels[decision.point_classes[graph.pixel_point] == label])
    # A tree that was not seen under the other is carried across where it has no walls.
    with_gaps = np.isin(vasculature.vessel, vasculature.vessel[vasculature.section == GAP])
    bridging = with_gaps & np.isnan(vasculature.calibers)
    bridging &= vasculature.labels[vasculature.vessel] == label
    places, widths = vasculature.points[bridging], vasculature.outline[bridging]
    for place, width in zip(np.rint(places).astype(int).tolist(), widths.tolist(), strict=True):
        cv2.circle(mask.view(np.uint8), place, round(width / 2), (1,), cv2.FILLED)
    return (mask & (labels > 0)) | (labels == label)
