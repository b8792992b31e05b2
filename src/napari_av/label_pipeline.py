"""The pipeline's last stages, for a user's own label map that comes without a photo."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import ARTERY, UNCERTAIN, VEIN
from napari_av.base.errors import InputError
from napari_av.classify.decision import Decision
from napari_av.classify.evidence import vote, with_dissent
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.images import located
from napari_av.imaging.label_maps import is_centerline_only, read_labels
from napari_av.imaging.landmarks import Disc, Landmarks
from napari_av.imaging.photos import Source, fingerprint
from napari_av.imaging.quality import LEAST_FIELD
from napari_av.measure.caliber import trace_centerlines
from napari_av.pipeline import trace_vessels, versions
from napari_av.result import Provenance, Result
from napari_av.settings import Settings
from napari_av.vessels.contacts import part_neighbors
from napari_av.vessels.ends import find_ends

_ARTERY_SHARE = np.array([0.5, 1, 0, 0.5], np.float32)
_LEANING = np.array([0, 1, -1, 0], np.int8)


def measure_labels(
    labels: Any, disc: tuple[float, float, float], settings: Settings | None = None
) -> Result:
    """Measure a label map, given as a path or an array, around a disc at (x, y, diameter)."""
    settings = settings or Settings()
    given = read_labels(labels)
    if is_centerline_only(given):
        raise InputError("The label map has centerlines only, and calibers need the full width.")
    height, width = given.shape
    x, y, diameter = disc
    if not (
        0 < diameter < max(given.shape)
        and -diameter <= x <= width + diameter
        and -diameter <= y <= height + diameter
    ):
        raise InputError(
            f"A disc at {x:g}, {y:g} with diameter {diameter:g}"
            f" does not fit a map of {width} x {height} pixels."
        )
    field = _labeled_field(given)
    mask = given > 0
    part_neighbors(
        mask, (128 + 127 * _LEANING.astype(int)).astype(np.uint8)[given], 0, field.diameter
    )
    graph = trace_vessels(mask, field.diameter, settings, (), automatic=False)
    evidence = with_dissent(
        graph, _ARTERY_SHARE[graph.at(given)], _LEANING[given.ravel()[graph.pixels]]
    )
    votes = vote(graph, evidence.artery)
    classes = np.select([votes > 0.5, votes < 0.5], [ARTERY, VEIN], UNCERTAIN).astype(np.uint8)
    decision = Decision(
        classes,
        np.where(votes == 0.5, 0.5, 1).astype(np.float32),
        np.zeros(len(graph), bool),
        classes[graph.section],
    )
    shown = given.copy()
    unsure = given.ravel()[graph.pixels] == UNCERTAIN
    shown.ravel()[graph.pixels[unsure]] = decision.point_classes[graph.pixel_point[unsure]]
    ends = find_ends(graph)
    path = located(Path(labels)) if isinstance(labels, str | Path) else None
    return Result(
        Source((height, width), fingerprint(given), path),
        settings,
        (),
        Provenance("labels", "", versions()),
        field,
        Landmarks(Disc(float(x), float(y), float(diameter))),
        None,
        given,
        graph,
        ends,
        evidence,
        trace_centerlines(graph, ends),
        decision,
        shown,
    )


def _labeled_field(labels: NDArray[np.uint8]) -> FieldOfView:
    """The smallest circle around all vessels stands in for the field of view."""
    height, width = labels.shape
    (x, y), radius = (width / 2, height / 2), float(np.hypot(width, height)) / 2
    if labels.any():
        (x, y), radius = cv2.minEnclosingCircle(cv2.convexHull(cv2.findNonZero(labels)))
    return FieldOfView(x, y, max(2 * radius, LEAST_FIELD), 0, 0, width, height)
