"""Data, loss and validation of the vessel network."""

from collections import defaultdict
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
from napari_av.base.classes import ARTERY, VEIN
from napari_av.imaging.field import find_field
from napari_av.imaging.illumination import RIM
from napari_av.vessels.maps import vessel_input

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
    return [np.load(file) for file in files]


def predict(model: nn.Module, image: NDArray) -> NDArray[np.float32]:
    """The (row, column, 2) logits of a whole image."""
    padded = np.pad(image, [(0, -side % 32) for side in image.shape[:2]] + [(0, 0)])
    logits = model(to_tensor(padded[None]))[0, :, : image.shape[0], : image.shape[1]]
    return logits.permute(1, 2, 0).float().cpu().numpy()


class VesselTask:
    shares = (("drive", 0.29), ("hrf", 0.36), ("gave", 0.31), ("chase", 0.04))
    # Many small crops learn the look of a vessel fastest; wide ones then teach context.
    crops = ((0.15, 6, 192), (0.6, 4, 256), (1.0, 3, 352))  # until this share done: count, size

    def __init__(self, data: Path, cache: Path) -> None:
        self.training: dict[str, list[list[NDArray]]] = defaultdict(list)
        self.validation: dict[str, list[NDArray]] = defaultdict(list)
        for example in examples(data, *LABELED_SETS, "chase"):
            levels = _prepare(example, cache)
            if example.validation and example.source in LABELED_SETS:
                self.validation[example.source].append(levels[0].astype(np.float32))
            else:
                self.training[example.source].append(levels)

    def batch(self, rng: np.random.Generator, done: float) -> list[NDArray]:
        _, count, size = next((c for c in self.crops if done < c[0]), self.crops[-1])
        crops = np.stack([self._crop(rng, size) for _ in range(count)])
        return [crops[..., :3], crops[..., 3:]]

    def _crop(self, rng: np.random.Generator, size: int) -> NDArray:
        sources, shares = zip(*self.shares, strict=True)
        photos = self.training[rng.choice(sources, p=shares)]
        zoom = np.exp(rng.uniform(-0.25, 0.45) if rng.random() < 0.5 else rng.normal(0, 0.08))
        levels = photos[rng.integers(len(photos))]
        level = int(zoom > 1.12 and len(levels) > 1)
        planes, zoom = levels[level], zoom / _LEVELS[level]
        # The best of a few spots keeps crops from being spent on the surround and the macula.
        spots = (rng.uniform(0.1, 0.9, (2, 2)) * planes.shape[:2]).astype(int)
        row, column = max(
            spots, key=lambda s: planes[s[0] - 60 : s[0] + 60, s[1] - 60 : s[1] + 60, 3].sum()
        )
        reach = int(0.8 * size / zoom)
        top, left = max(row - reach, 0), max(column - reach, 0)
        near = torch.from_numpy(planes[top : row + reach, left : column + reach]).float().numpy()
        center = np.array([column - left, row - top])
        crop = cv2.warpAffine(
            near, random_view(rng, center, zoom, rng.uniform(0, 7), size), (size, size)
        )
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
            sums = np.zeros(4)
            for planes in photos:
                found, is_artery = np.moveaxis(predict(model, planes[..., :3]) > 0, -1, 0)
                vessel, artery, vein = np.moveaxis(planes[..., 3:6], -1, 0) * found
                right = np.where(is_artery, artery, vein).sum()
                both = found.sum() + planes[..., 3].sum()
                sums += right, (artery + vein).sum(), 2 * vessel.sum(), both
            report.append(f"{source} {100 * sums[0] / sums[1]:.2f}/{100 * sums[2] / sums[3]:.1f}")
        return " ".join(report)
