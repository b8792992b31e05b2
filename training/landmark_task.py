"""Data, loss and validation of the disc and fovea network."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from augment import add_lesions, change_camera, random_view
from datasets import Example, examples
from loop import to_tensor
from napari_av.imaging.field import FieldOfView, find_field
from napari_av.imaging.frame import Frame
from napari_av.imaging.illumination import log_contrast
from napari_av.imaging.landmarks import (
    LANDMARK_DIAMETER,
    LANDMARK_SIGMA,
    LANDMARK_STRIDE,
    landmark_input,
    read_peak,
)

_SHARES = {"idrid": 0.42, "drive": 0.16, "hrf": 0.16, "drishti": 0.1, "ords": 0.16}
_STORED_DIAMETER = 384
_SIZE = LANDMARK_DIAMETER


def _prepare(example: Example) -> tuple[NDArray, NDArray, NDArray]:
    """A small copy of the photo, its field, and its landmarks."""
    photo = example.photo()
    frame = Frame(find_field(photo), _STORED_DIAMETER)
    marks = example.landmarks()
    marks[:2], marks[3:] = frame.from_photo(marks[:2]), frame.from_photo(marks[3:])
    marks[2] /= frame.pixel
    return frame.shrink(photo), frame.inside().astype(np.float32), marks


class LandmarkTask:
    def __init__(self, data: Path, cache: Path) -> None:
        self.training: dict[str, list[tuple]] = {source: [] for source in _SHARES}
        self.validation: dict[str, list[tuple]] = {source: [] for source in _SHARES}
        for example in examples(data, *_SHARES):
            group = self.validation if example.validation else self.training
            group[example.source].append(_prepare(example))

    def batch(self, rng: np.random.Generator, done: float) -> list[NDArray]:
        return [np.stack(part) for part in zip(*(self._view(rng) for _ in range(8)), strict=True)]

    def _view(self, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        """A whole field, or a narrower one cut from it, which may well miss the disc."""
        source = rng.choice(list(_SHARES), p=list(_SHARES.values()))
        photo, inside, marks = self.training[source][rng.integers(len(self.training[source]))]
        narrow = rng.random() < 0.3
        zoom = rng.uniform(1.2, 1.8) if narrow else rng.uniform(0.8, 1.15)
        shift = rng.uniform(-1, 1, 2) * _STORED_DIAMETER * (0.5 - 0.42 / zoom if narrow else 0.04)
        angle = rng.normal(0, 0.2) if rng.random() < 0.8 else rng.uniform(0, 7)
        center = np.array(photo.shape[1::-1]) / 2 + shift
        view = random_view(rng, center, zoom * _SIZE / _STORED_DIAMETER, angle, _SIZE)
        cut = int(rng.choice([0, rng.uniform(0, 0.15) * _SIZE]))
        field = FieldOfView(_SIZE / 2, _SIZE / 2, _SIZE, 0, cut, _SIZE, _SIZE - cut)
        lit = cv2.warpAffine(inside, view, (_SIZE, _SIZE)) > 0.99
        lit &= field.contains(np.arange(_SIZE), np.arange(_SIZE)[:, None])
        image = log_contrast(
            cv2.warpAffine(photo, view, (_SIZE, _SIZE)), lit, LANDMARK_SIGMA * _SIZE
        )
        if rng.random() < 0.15:
            image = add_lesions(rng, image)
        disc, fovea = view @ [*marks[:2], 1], view @ [*marks[3:], 1]
        diameter = marks[2] * np.sqrt(abs(np.linalg.det(view[:, :2])))
        # IDRiD's diameters come from loose boxes.
        target = [
            *disc,
            diameter,
            *fovea,
            source != "idrid",
            _lit_at(lit, disc),
            _lit_at(lit, fovea),
        ]
        return change_camera(rng, image, lit, blur=0.7), np.array(target)

    @staticmethod
    def loss(output: Tensor, target: Tensor) -> Tensor:
        disc, diameter, fovea, sized, disc_lit, fovea_lit = target.split([2, 1, 2, 1, 1, 1], 1)
        fovea_known = ~fovea[:, :1].isnan()
        disc_loss, near = _point_loss(output[:, :3], disc, disc_lit, torch.ones_like(disc_lit))
        fovea_loss, _ = _point_loss(output[:, 4:], fovea.nan_to_num(), fovea_lit, fovea_known)
        size_error = (output[:, 3].flatten(1) - diameter.log()).abs()
        return disc_loss + 0.6 * fovea_loss + 8 * (size_error * near * sized).sum(1).mean()

    def validate(self, model: nn.Module) -> str:
        """Per set: share of discs within a quarter diameter, median size error, foveas found."""
        report = []
        for source, photos in self.validation.items():
            errors = []
            for photo, _, marks in photos:
                image, frame = landmark_input(photo, find_field(photo))
                padded = np.pad(image, [(0, -side % 32) for side in image.shape[:2]] + [(0, 0)])
                output = model(to_tensor(padded[None]))[0].cpu().numpy()
                (_, disc, (size,)), (_, fovea, _) = read_peak(output[:4]), read_peak(output[4:])
                offsets = frame.to_photo(np.array([disc, fovea])) - [marks[:2], marks[3:]]
                errors.append(
                    [*np.hypot(*offsets.T), abs(np.exp(size) * frame.pixel - marks[2])] / marks[2]
                )
            disc, fovea, size = np.transpose(errors)
            scores = np.mean(disc < 0.25), np.median(size), np.mean(fovea < 0.5)
            report.append(f"{source} " + "/".join(f"{score:.3f}" for score in scores))
        return " ".join(report)


def _lit_at(lit: NDArray, point: NDArray) -> bool:
    return bool((point >= 0).all() and (point < _SIZE).all() and lit[int(point[1]), int(point[0])])


def _point_loss(output: Tensor, point: Tensor, lit: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """A softmax over the cells and "not in view" (logit 0), plus offsets of the nearby cells."""
    side = torch.arange(output.shape[-1], device=output.device) * LANDMARK_STRIDE
    cells = torch.stack(torch.meshgrid(side, side, indexing="xy")).flatten(1)
    offsets = (point[:, :, None] - cells) / LANDMARK_STRIDE
    near = torch.softmax(-(offsets**2).sum(1) / 1.2, 1) * lit
    logits = F.pad(output[:, 0].flatten(1), (0, 1))
    placed = F.cross_entropy(logits, torch.cat([near, 1 - lit], 1), reduction="none")
    refined = ((output[:, 1:].flatten(2) - offsets).abs().sum(1) * near).sum(1)
    return ((placed + refined) * known[:, 0]).mean(), near
