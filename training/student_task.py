"""Self-training: the teacher labels photos of other cameras, and its student learns those too."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import nn

from augment import burn_red
from datasets import Example, examples
from napari_av.imaging.field import find_field
from napari_av.imaging.illumination import RIM
from napari_av.vessels.maps import vessel_input
from vessel_task import VesselTask, predict

_VIEWS = (
    (1.0, 0, False),
    (0.75, 1, True),
    (0.87, 2, True),
    (1.15, 3, False),
)  # zoom, turns, mirror
_EVERY = {"chase": 1, "drishti": 1, "ords": 1, "idrid": 3}
_SHARPENING = 1.5


class StudentTask(VesselTask):
    shares = (
        *(("drive", 0.21), ("hrf", 0.24), ("gave", 0.19)),
        *(("chase", 0.05), ("drishti", 0.09), ("ords", 0.15), ("idrid", 0.07)),
    )
    crops = ((1.0, 3, 384),)

    def __init__(self, data: Path, cache: Path, teacher: nn.Module) -> None:
        super().__init__(data, cache)
        for source, every in _EVERY.items():
            chosen = list(examples(data, source))[::every]
            self.training[source] = [[_model_labelled(e, teacher, cache)] for e in chosen]

    def _crop(self, rng: np.random.Generator, size: int) -> NDArray:
        crop = super()._crop(rng, size)
        if rng.random() < 0.08:
            crop[..., :3] = burn_red(rng, crop[..., :3])
        return crop


def _model_labelled(example: Example, teacher: nn.Module, cache: Path) -> NDArray:
    file = cache / f"{example.source}-{example.path.stem}-model-labelled.npy"
    if not file.exists():
        photo = example.photo()
        image, frame = vessel_input(photo, find_field(photo))
        inside = frame.inside(margin=RIM)
        vessel, artery = np.mean([_view(teacher, image, *view) for view in _VIEWS], axis=0).T
        vessel, artery = expit(vessel.T) * inside, expit(_SHARPENING * artery.T)
        if example.source == "chase":
            vessel = frame.shrink(np.uint8(255) * (example.labels() > 0)) / 255
        # Where the views disagree, the class counts for little.
        known = vessel * (vessel > 0.3) * (2 * artery - 1) ** 2
        # The teacher's probabilities already favor centerlines, so these get no weight again.
        planes = [image, vessel, known * artery, known * (1 - artery), 0 * vessel, inside]
        np.save(file, np.dstack(planes).astype(np.float16))
    return np.load(file)


@torch.no_grad()
def _view(teacher: nn.Module, image: NDArray, zoom: float, turns: int, mirror: bool) -> NDArray:
    """The two logits, as seen in a zoomed, turned and mirrored copy."""
    order = -1 if mirror else 1
    zoomed = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    logits = predict(teacher, np.rot90(zoomed[::order], turns))
    return cv2.resize(np.ascontiguousarray(np.rot90(logits, -turns)[::order]), image.shape[1::-1])
