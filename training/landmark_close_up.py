"""Data, loss and validation of the network that outlines the disc.

Each disc is shown twice, spoiled differently or in both shots of an eye, and the two answers must
agree. That teaches repeatability on many more discs than have outlines.
"""

from itertools import groupby

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from landmark_data import OUTLINED_SETS, PATCH, PATCH_DISC, Sample
from landmark_spoil import Canvas, random_view
from loop import to_tensor
from napari_av.imaging.illumination import log_contrast
from napari_av.imaging.views import CLOSE_UP, CLOSE_UP_DISC, CLOSE_UP_STRIDE, close_up_input

_SHARES = {"ords": 0.17, "drishti": 0.1, "drive": 0.06, "hrf": 0.11, "repeat": 0.2}
_SHARES |= {"clinic": 0.2, "idrid": 0.09, "chase": 0.03, "gave": 0.04}
_DISCS = 12  # in a batch, each seen twice
_MIDDLE = np.full(2, (PATCH - 1) / 2)
_SLACK = 0.06  # diameters by which a disc without an outline may differ from its label for free
_AGREEMENT = 2.0  # weight of the two answers' difference, beside 1 for the label's

Shots = tuple[NDArray, NDArray]


class CloseUpTask:
    def __init__(self, samples: list[Sample]) -> None:
        self.training: dict[str, list[Shots]] = {source: [] for source in _SHARES}
        self.validation: dict[str, list[Shots]] = {source: [] for source in _SHARES}
        usable = [sample for sample in samples if sample.patch.size]
        for _, group in groupby(usable, _eye):
            first, *others = group
            second = _registered(first, others[0]) if others else first.patch
            part = self.validation if first.held_out else self.training
            part[first.source].append((first.patch, second))

    def batch(self, rng: Generator, done: float) -> list[NDArray]:
        views = []
        for source in rng.choice(list(_SHARES), _DISCS, p=list(_SHARES.values())):
            shots = self.training[source][rng.integers(len(self.training[source]))]
            first, second = (shots[index] for index in rng.permutation(2))
            is_outlined = source in OUTLINED_SETS
            views.append((*_view(rng, first, harm=0.3), is_outlined))
            views.append((*_view(rng, second, harm=0.5 if source == "repeat" else 1), is_outlined))
        return [np.stack(part) for part in zip(*views, strict=True)]

    @staticmethod
    def loss(output: Tensor, to_disc: Tensor, is_outlined: Tensor) -> Tensor:
        """`to_disc` maps a view's pixels to diameters from the labeled center."""
        cells, found = _cells(to_disc), _circles(output, to_disc)
        radii = 2 * cells.norm(dim=1)
        edge = CLOSE_UP_DISC / 2 / CLOSE_UP_STRIDE
        covered = torch.sigmoid((1 - radii) * edge * 3)
        is_sure = ((radii - 1).abs() > 0.25) | (is_outlined[:, None] > 0)
        mask = F.binary_cross_entropy_with_logits(output.flatten(1), covered, is_sure.float())
        slack = torch.where(is_outlined > 0, 0.01, _SLACK)[:, None]
        trust = torch.where(is_outlined > 0, 1.0, 0.4)[:, None]
        label = ((found.abs() - slack).relu() * trust).mean()
        # The milder view leads, so that the harsher one cannot blur both.
        mild, harsh = found[::2], found[1::2]
        agreement = (0.3 * mild + 0.7 * mild.detach() - harsh).abs().mean()
        return mask + 4 * (label + _AGREEMENT * agreement)

    def validate(self, model: nn.Module) -> str:
        """Per set, the rms error of center and diameter, and for `repeat` that between shots."""
        rng, report = np.random.default_rng(0), []
        for source in (*OUTLINED_SETS, "repeat"):
            views = [
                _view(rng, shot, harm=0) for shots in self.validation[source] for shot in shots
            ]
            images, to_disc = (to_tensor(np.stack(part)) for part in zip(*views, strict=True))
            found = _circles(model(images), to_disc).cpu().numpy()
            errors = (found[::2] - found[1::2]) / np.sqrt(2) if source == "repeat" else found
            x, y, size = np.sqrt(np.mean(errors**2, axis=0))
            report.append(f"{source} {np.hypot(x, y):.3f}/{size:.3f}")
        return " ".join(report)


def _eye(sample: Sample) -> tuple[str, str]:
    return sample.source, sample.name.split("_f_")[0] if sample.source == "repeat" else sample.name


def _registered(first: Sample, second: Sample) -> NDArray:
    """The second shot's patch, laid onto the first's by their vessels."""
    zoom = first.disc[2] / second.disc[2]
    planes = [
        log_contrast(s.patch[..., :3], s.patch[..., 3] > 250, 5)[..., 1] for s in (first, second)
    ]
    warp = np.column_stack([zoom * np.eye(2), _MIDDLE * (1 - zoom)]).astype(np.float32)
    criteria = cv2.TERM_CRITERIA_COUNT, 40, 0
    for smoothing in (21, 5):
        match, warp = cv2.findTransformECC(
            *planes, warp, cv2.MOTION_AFFINE, criteria, None, smoothing
        )
    if match < 0.6:
        return first.patch
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(second.patch, warp, (PATCH, PATCH), flags=flags)


def _view(rng: Generator, patch: NDArray, *, harm: float) -> tuple[NDArray, NDArray]:
    """A close-up as the overview would aim it. `harm` scales the odds of each way to spoil it."""
    aim = rng.choice([0.04, 0.16], p=[0.6, 0.4]) if harm else 0.02
    zoom = CLOSE_UP_DISC / PATCH_DISC * np.exp(np.clip(rng.normal(0, 1.3 * aim), -0.45, 0.4))
    center = _MIDDLE + np.clip(rng.normal(0, aim, 2), -0.33, 0.33) * PATCH_DISC
    angle = rng.normal(0, 0.2) + np.pi * rng.integers(2)
    view = random_view(rng, center, zoom, angle, CLOSE_UP)
    image = cv2.warpAffine(patch, view, (CLOSE_UP, CLOSE_UP))
    inside = image[..., 3] > 250
    disc = np.array([*view @ (*_MIDDLE, 1), zoom * PATCH_DISC])
    canvas = Canvas(rng, image, inside, disc)
    for odds, spoil in (
        (0.15, canvas.dim_disc),
        (0.07, canvas.swell_disc),
        (0.3, canvas.add_atrophy),
        (0.1, canvas.add_scars),
        (0.1, canvas.add_choroid),
        (0.2, canvas.add_shadow),
        (0.3, canvas.add_haze),
        (0.35, lambda: canvas.defocus(2.0)),
    ):
        if rng.random() < odds * harm:
            spoil()
    if rng.random() < 0.15 * harm and inside.all():
        field_radius, turn = disc[2] * rng.uniform(2.5, 5), rng.uniform(0, 2 * np.pi)
        away = field_radius - disc[2] * rng.uniform(0, 0.9)
        middle = disc[:2] + away * np.array([np.cos(turn), np.sin(turn)])
        inside = canvas.distance(*middle, field_radius) < 1
    colors = canvas.expose(rng.random() < 0.3 * harm) if rng.random() < 2 * harm else image[..., :3]
    to_disc = cv2.invertAffineTransform(view)
    to_disc[:, 2] -= _MIDDLE
    return close_up_input(colors, inside), to_disc / PATCH_DISC


def _cells(to_disc: Tensor) -> Tensor:
    """(view, 2, cell): the cells' centers, in diameters from the labeled center."""
    side = (
        torch.arange(0, CLOSE_UP, CLOSE_UP_STRIDE, device=to_disc.device)
        + (CLOSE_UP_STRIDE - 1) / 2
    )
    pixels = torch.stack(torch.meshgrid(side, side, indexing="xy")).flatten(1)
    return to_disc[:, :, :2] @ pixels + to_disc[:, :, 2:]


def _circles(output: Tensor, to_disc: Tensor) -> Tensor:
    """(view, 3): the mask's center and the log of its diameter, in labeled diameters."""
    mask = output.flatten(1).sigmoid()
    center = (_cells(to_disc) * mask[:, None]).sum(2) / mask.sum(1, keepdim=True)
    area = mask.sum(1) * CLOSE_UP_STRIDE**2 * to_disc[:, :, :2].det().abs()
    return torch.column_stack([center, (area * 4 / np.pi).log() / 2])
