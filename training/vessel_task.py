"""Data, loss and validation of the vessel network."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from skimage.morphology import skeletonize
from torch import Tensor, nn
from torch.nn import functional as F

from augment import add_lesions, change_camera, random_view
from datasets import LABELED_SETS, Example, examples
from loop import to_tensor
from napari_av.classes import ARTERY, VEIN
from napari_av.networks import vessel_input
from napari_av.retina.field import find_field
from napari_av.retina.illumination import RIM

_SHARES = {"drive": 0.29, "hrf": 0.36, "gave": 0.31, "chase": 0.04}
_LEVELS = (1.0, 1.4)  # zoomed-in crops come from a finer copy, so that they stay sharp


def _prepare(example: Example, cache: Path) -> list[NDArray]:
    """Per level: log contrast (3), then vessel, artery and vein shares, centerline and field."""
    files = [cache / f"{example.source}-{example.path.stem}-{level}.npy" for level in _LEVELS]
    if not files[-1].exists():
        photo, labels = example.photo(), example.labels()
        for level, file in zip(_LEVELS, files, strict=True):
            image, frame = vessel_input(photo, find_field(photo), level)
            masks = np.dstack([labels > 0, labels == ARTERY, labels == VEIN]).astype(np.uint8)
            shares = frame.shrink(255 * masks) / 255
            centerline = skeletonize(shares[..., 0] > 0.3).astype(np.float32)
            centerline = np.minimum(
                2 * level * cv2.GaussianBlur(centerline, (0, 0), 0.7 * level), 1
            )
            planes = np.dstack([image, shares, centerline, frame.inside(margin=RIM)])
            np.save(file, planes.astype(np.float16))
    return [np.load(file).astype(np.float32) for file in files]


class VesselTask:
    def __init__(self, data: Path, cache: Path) -> None:
        self.training: dict[str, list[list[NDArray]]] = {source: [] for source in _SHARES}
        self.validation: dict[str, list[NDArray]] = {source: [] for source in LABELED_SETS}
        for example in examples(data, *_SHARES):
            levels = _prepare(example, cache)
            if example.validation and example.source in LABELED_SETS:
                self.validation[example.source].append(levels[0])
            else:
                self.training[example.source].append(levels)

    def batch(self, rng: np.random.Generator, done: float) -> list[NDArray]:
        # Many small crops learn the look of a vessel fastest; wide ones then teach context.
        count, size = (6, 192) if done < 0.15 else (4, 256) if done < 0.6 else (3, 352)
        crops = np.stack([self._crop(rng, size) for _ in range(count)])
        return [crops[..., :3], crops[..., 3:]]

    def _crop(self, rng: np.random.Generator, size: int) -> NDArray:
        photos = self.training[rng.choice(list(_SHARES), p=list(_SHARES.values()))]
        zoom = np.exp(rng.uniform(-0.25, 0.45) if rng.random() < 0.5 else rng.normal(0, 0.08))
        level = int(zoom > 1.12)
        planes = photos[rng.integers(len(photos))][level]
        # The best of a few spots keeps crops from being spent on the surround and the macula.
        spots = (rng.uniform(0.1, 0.9, (2, 2)) * planes.shape[:2]).astype(int)
        row, column = max(
            spots, key=lambda s: planes[s[0] - 60 : s[0] + 60, s[1] - 60 : s[1] + 60, 3].sum()
        )
        view = random_view(
            rng, np.array([column, row]), zoom / _LEVELS[level], rng.uniform(0, 7), size
        )
        crop = cv2.warpAffine(planes, view, (size, size))
        image = np.ascontiguousarray(crop[..., :3])
        if rng.random() < 0.2:
            image = add_lesions(rng, image)
        crop[..., :3] = change_camera(rng, image, crop[..., 7], blur=1.0)
        return crop

    @staticmethod
    def loss(logits: Tensor, target: Tensor) -> Tensor:
        vessel, artery, vein, centerline, _ = target.unbind(1)
        # Centerlines weigh more, or thin vessels would count for next to nothing.
        found = F.binary_cross_entropy_with_logits(
            logits[:, 0], vessel, 1 + 1.5 * centerline * vessel
        )
        weight = (artery + vein) * (1 + centerline)
        share = artery / (artery + vein + 1e-6)
        classed = F.binary_cross_entropy_with_logits(logits[:, 1], share, weight)
        return 4 * found + 7 * classed

    def validate(self, model: nn.Module) -> str:
        """Per set: right class of the vessel pixels found, and vessel Dice."""
        report = []
        for source, photos in self.validation.items():
            sums = torch.zeros(4)
            for planes in photos:
                padded = to_tensor(
                    np.pad(planes, [(0, -n % 32) for n in planes.shape[:2]] + [(0, 0)])[None]
                )
                found, is_artery = model(padded[:, :3])[0] > 0
                vessel, artery, vein = padded[0, 3:6] * found
                right = torch.where(is_artery, artery, vein).sum()
                both = found.sum() + padded[0, 3].sum()
                sums += torch.tensor([right, (artery + vein).sum(), 2 * vessel.sum(), both])
            report.append(f"{source} {100 * sums[0] / sums[1]:.2f}/{100 * sums[2] / sums[3]:.1f}")
        return " ".join(report)
