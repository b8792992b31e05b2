"""A `Result` as JSON values and named arrays, and back."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from napari_av.anatomy.corrections import Corrections
from napari_av.classify.decision import Decision
from napari_av.classify.evidence import Evidence
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.imaging.photos import Source
from napari_av.imaging.quality import Quality
from napari_av.measure.caliber import Centerlines
from napari_av.result import Provenance, Result
from napari_av.settings import Settings
from napari_av.vessels.ends import find_ends
from napari_av.vessels.graph import Graph


class _Description(BaseModel):
    """The fields of a `Result` that are stored as JSON."""

    source: Source
    settings: Settings
    corrections: Corrections
    provenance: Provenance
    field: FieldOfView
    landmarks: Landmarks
    quality: Quality | None


def describe(result: Result) -> dict[str, Any]:
    description = _Description(
        **{name: getattr(result, name) for name in _Description.model_fields}
    )
    return description.model_dump(mode="json") | {"measurements": result.measurements}


def arrays_of(result: Result) -> dict[str, NDArray]:
    graph, lines, decision = result.graph, result.centerlines, result.decision
    beside = np.flatnonzero((result.labels > 0) & ~graph.mask)  # where neighbors were parted
    arrays = {
        "mask": np.packbits(graph.mask),
        "labels": result.labels[graph.mask],
        "beside": beside,
        "beside_labels": result.labels.ravel()[beside],
        "point_steps": np.diff(graph.points, axis=0, prepend=np.zeros((1, 2), np.int32)),
        "widths": graph.widths,
        "starts": graph.starts,
        "joints": graph.joints,
        "artery": result.evidence.artery,
        "dissent_steps": np.diff(result.evidence.dissent, prepend=0),
        "station_starts": lines.starts,
        "stations": lines.points,
        "curvature": lines.curvature,
        "calibers": lines.calibers,
        **vars(decision),
    }
    if result.given is not None:
        arrays |= {
            "given_mask": np.packbits(result.given > 0),
            "given": result.given[result.given > 0],
        }
    return arrays


def assemble(
    record: dict[str, Any], arrays: dict[str, NDArray], folder: Path, photo: Path | None
) -> Result:
    stored = _Description.model_validate(record)
    stored.source = replace(stored.source, path=photo)
    shape = stored.source.shape
    mask, labels = _unpack(arrays["mask"], arrays["labels"], shape)
    labels.ravel()[arrays["beside"]] = arrays["beside_labels"]
    points = np.cumsum(arrays["point_steps"], axis=0, dtype=np.int32)
    if (points < 0).any() or not mask[points[:, 1], points[:, 0]].all():
        raise ValueError("its centerlines do not fit its mask")
    graph = Graph(
        mask,
        stored.field.diameter,
        points,
        arrays["widths"],
        arrays["starts"],
        arrays["joints"],
    )
    return Result(
        **dict(stored),
        given=_unpack(arrays["given_mask"], arrays["given"], shape)[1]
        if "given" in arrays
        else None,
        graph=graph,
        ends=find_ends(graph),
        evidence=Evidence(arrays["artery"], np.cumsum(arrays["dissent_steps"])),
        centerlines=Centerlines(
            *(arrays[k] for k in ("station_starts", "stations", "curvature", "calibers"))
        ),
        decision=Decision(
            *(arrays[k] for k in ("classes", "confidence", "corrected", "point_classes"))
        ),
        labels=labels,
        stored_measurements=record["measurements"],
    )


def _unpack(bits: NDArray, values: NDArray, shape: tuple[int, int]) -> tuple[NDArray, NDArray]:
    if len(bits) != -(-shape[0] * shape[1] // 8):
        raise ValueError("its arrays are not of its photo's size")
    mask = np.unpackbits(bits, count=shape[0] * shape[1]).reshape(shape).view(bool)
    image = np.zeros(shape, np.uint8)
    image[mask] = values
    return mask, image
