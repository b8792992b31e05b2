"""Data, loss and validation of the vessel network."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from augment import (
    add_choroid,
    add_glare,
    add_haze,
    add_lesions,
    burn_red,
    change_camera,
    drown_blue,
    random_view,
    shade_rim,
)
from datasets import LABELED_SETS, examples
from loop import to_tensor
from pairing import lay_beside, pick_trunk
from vessel_sheets import SHEET_ZOOM, Plane, Sheet, decode, labeled_sheet

_ZOOMS = {"hrf": (0.95, 1.5), "gave": (0.85, 1.4)}  # the other sets' photos are small
_USUAL_ZOOMS = (0.82, 1.2)
_PAIRED, _HAZY, _SHADED = 0.45, 0.25, 0.2  # shares of the crops
_SPOILERS = (
    (0.15, add_choroid),
    (0.15, add_lesions),
    (0.08, add_glare),
    (0.05, burn_red),
    (0.12, drown_blue),
)


def predict(model: nn.Module, image: NDArray) -> NDArray[np.float32]:
    """The (row, column, output) logits of a whole image."""
    padded = np.pad(image, [(0, -side % 32) for side in image.shape[:2]] + [(0, 0)])
    logits = model(to_tensor(padded[None]))[0, :, : image.shape[0], : image.shape[1]]
    return logits.permute(1, 2, 0).float().cpu().numpy()


class VesselTask:
    shares = (("drive", 0.29), ("hrf", 0.42), ("gave", 0.26), ("chase", 0.03))
    crops: tuple[tuple[float, int, int], ...] = ((1.0, 3, 352),)  # until this share: count, size

    def __init__(self, data: Path, cache: Path) -> None:
        self.training: dict[str, list[Sheet]] = defaultdict(list)
        self.validation: dict[str, list[Sheet]] = defaultdict(list)
        for example in examples(data, *LABELED_SETS, "chase"):
            held_out = example.validation and example.source in LABELED_SETS
            group = self.validation if held_out else self.training
            group[example.source].append(labeled_sheet(example, cache))
        self.donors = self.training["hrf"] + self.training["drive"]

    def batch(self, rng: np.random.Generator, done: float) -> list[NDArray]:
        count, size = next((count, size) for until, count, size in self.crops if done <= until)
        crops = np.stack([self.crop(rng, size) for _ in range(count)])
        return [crops[..., :3], crops]

    def crop(self, rng: np.random.Generator, size: int) -> NDArray:
        sources, shares = zip(*self.shares, strict=True)
        source = rng.choice(sources, p=shares)
        sheet = self.training[source][rng.integers(len(self.training[source]))]
        zoom = np.exp(rng.uniform(*np.log(_ZOOMS.get(source, _USUAL_ZOOMS)))) / SHEET_ZOOM
        paired = rng.random() < _PAIRED and len(sheet.trunks) > 0
        if paired:
            center = pick_trunk(rng, sheet.trunks)[:2] + rng.normal(0, 30, 2)
        else:
            center = rng.uniform(0.15, 0.85, 2) * sheet.planes.shape[1::-1]
        view = random_view(rng, center, zoom, rng.uniform(0, 7), size)
        crop = sheet.crop(view, size)
        if paired:
            lay_beside(rng, crop, view, sheet, self.donors[rng.integers(len(self.donors))])
        image = np.ascontiguousarray(crop[..., :3])
        for share, spoil in _SPOILERS:
            if rng.random() < share:
                image = spoil(rng, image)
        if rng.random() < _SHADED:
            image = shade_rim(rng, image, crop[..., Plane.INSIDE])
        if rng.random() < _HAZY:
            image = add_haze(rng, image)
        crop[..., :3] = change_camera(rng, image, crop[..., Plane.INSIDE], blur=1.0)
        return crop

    @staticmethod
    def loss(logits: Tensor, planes: Tensor) -> Tensor:
        planes, logits = planes.contiguous(), logits.contiguous()
        _, vessel, artery, vein, overlap, centerline, trust = planes[:, 3:].unbind(1)
        is_vessel, is_artery, is_overlap, is_centerline = logits.unbind(1)
        entropy = F.binary_cross_entropy_with_logits
        # Centerlines weigh more, or thin vessels would count for next to nothing.
        found = entropy(is_vessel, vessel, trust * (1 + 1.5 * centerline * vessel))
        alone = artery + vein
        classed = entropy(is_artery, artery / (alone + 1e-6), alone * (1 + centerline))
        # A missed crossing cuts a tree, and a false one only widens it.
        crossed = entropy(is_overlap, overlap / (alone + overlap + 1e-6), alone + 2 * overlap)
        return 4 * found + 6 * classed + 4 * crossed + 2 * entropy(is_centerline, centerline)

    def validate(self, model: nn.Module) -> str:
        """Per set: right class of the vessel pixels found, vessel Dice, and overlap Dice."""
        report = []
        for source, sheets in self.validation.items():
            counts = sum(
                _count(model, sheet, 1 if source == "hrf" else 1 / SHEET_ZOOM) for sheet in sheets
            )
            report.append(source + "".join(f" {100 * hit / of:.2f}" for hit, of in counts))
        return ", ".join(report)


def _count(model: nn.Module, sheet: Sheet, zoom: float) -> NDArray:
    planes = decode(cv2.resize(np.asarray(sheet.planes), None, fx=zoom, fy=zoom))
    found, is_artery, is_overlap, _ = np.moveaxis(predict(model, planes[..., :3]) > 0, -1, 0)
    vessel, artery, vein, overlap = np.moveaxis(planes[..., Plane.VESSEL : Plane.CENTERLINE], -1, 0)
    crossing = found & is_overlap
    return np.array(
        [
            (np.where(is_artery, artery, vein)[found].sum(), (artery + vein)[found].sum()),
            (2 * vessel[found].sum(), found.sum() + vessel.sum()),
            (2 * overlap[crossing].sum(), crossing.sum() + overlap.sum()),
        ]
    )
