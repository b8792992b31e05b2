"""Self-training: the teacher labels photos of other cameras, and its student learns those too."""

from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray
from scipy.special import expit

from datasets import Example, examples
from napari_av.imaging.field import find_field
from napari_av.imaging.networks import as_batch
from napari_av.vessels.maps import vessel_input
from vessel_sheets import SHEET_ZOOM, Plane, Sheet, load_sheet, save_sheet
from vessel_task import VesselTask

_VIEWS = ((1.0, 0, False), (0.8, 1, True), (1.15, 2, True))  # zoom, quarter turns, mirror
_EVERY = {"repeat": 2, "clinic": 4, "chase": 2, "drishti": 3, "ords": 4, "idrid": 15}
_SHARPENING = 1.5
_DOUBTFUL_RIM = 0.03  # of the field: left out, since the teacher can take its shadow for a vein
_LEAST_VESSEL = 0.04  # of the field: where the teacher sees less, it would teach blindness


class StudentTask(VesselTask):
    shares = (
        *(("drive", 0.23), ("hrf", 0.33), ("gave", 0.19), ("repeat", 0.09), ("clinic", 0.04)),
        *(("chase", 0.03), ("drishti", 0.02), ("ords", 0.04), ("idrid", 0.03)),
    )

    crops = ((0.6, 3, 352), (1.0, 2, 480))  # wide ones last, to teach context

    def __init__(self, data: Path, cache: Path, teacher: Path) -> None:
        super().__init__(data, cache)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cv2.getNumThreads()
        session = onnxruntime.InferenceSession(teacher, options)
        for source, every in _EVERY.items():
            chosen = list(examples(data, source))[::every]
            sheets = (_model_labelled(example, session, cache) for example in chosen)
            self.training[source] = [sheet for sheet in sheets if _shows_enough(sheet)]


def _shows_enough(sheet: Sheet) -> bool:
    sample = sheet.planes[::4, ::4] > 127
    return sample[..., Plane.VESSEL].sum() > _LEAST_VESSEL * sample[..., Plane.INSIDE].sum()


def _model_labelled(example: Example, teacher: onnxruntime.InferenceSession, cache: Path) -> Sheet:
    file = cache / f"{example.source}-{example.path.stem}-model-labelled.npy"
    if not file.exists():
        photo = example.photo()
        image, frame = vessel_input(photo, find_field(photo), SHEET_ZOOM)
        inside = frame.inside(margin=_DOUBTFUL_RIM)
        logits = sum(_view(teacher, image, *view) for view in _VIEWS) / len(_VIEWS)
        vessel, artery, overlap, centerline = cv2.split(logits)
        vessel, artery = expit(vessel) * inside, expit(_SHARPENING * artery)
        found = vessel * (vessel > 0.3)
        overlap = found * expit(overlap)
        # Where the views disagree, the class counts for little.
        alone = (found - overlap) * (2 * artery - 1) ** 2
        targets = {
            Plane.INSIDE: inside,
            Plane.VESSEL: vessel,
            Plane.ARTERY: alone * artery,
            Plane.VEIN: alone * (1 - artery),
            Plane.OVERLAP: overlap,
            Plane.CENTERLINE: expit(centerline) * inside,
            Plane.OUTLINE_TRUST: np.ones_like(vessel),
        }
        save_sheet(file, image, targets)
    return load_sheet(file)


def _view(
    teacher: onnxruntime.InferenceSession, image: NDArray, zoom: float, turns: int, mirror: bool
) -> NDArray:
    """The logits, as seen in a zoomed, turned and mirrored copy."""
    order, scale = -1 if mirror else 1, zoom / SHEET_ZOOM
    zoomed = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    seen = np.rot90(zoomed[::order], turns)
    output = teacher.run(None, {"image": as_batch(seen)})[0][0]
    logits = np.rot90(output.transpose(1, 2, 0)[: seen.shape[0], : seen.shape[1]], -turns)[::order]
    size = image.shape[1::-1]
    return cv2.resize(np.ascontiguousarray(logits), size, interpolation=cv2.INTER_CUBIC)
