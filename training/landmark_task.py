"""Data, loss and validation of the network that surveys the whole field."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from landmark_data import WIDE, Sample
from landmark_spoil import Canvas, random_view
from loop import to_tensor
from napari_av.imaging.views import OVERVIEW, OVERVIEW_STRIDE, overview_input

_SHARES = {"clinic": 0.22, "wide": 0.13, "repeat": 0.06, "idrid": 0.15, "ords": 0.13, "other": 0.1}
_SHARES |= {"drishti": 0.04, "chase": 0.05, "drive": 0.03, "hrf": 0.04, "gave": 0.05}
_BATCH = 12
_MIDDLE = (OVERVIEW - 1) / 2
_LARGEST_DISC, _SMALLEST_DISC = 0.37, 0.035  # of the field
_USUAL_FOVEA = np.array([2.6, 0.3])  # diameters to the side of the disc, and below it


class Target(NamedTuple):
    """Per view. A point is x, y, whether it is in view, and the weight of its loss."""

    disc: NDArray
    log_diameter: NDArray
    fovea: NDArray
    axis: NDArray  # a unit vector, or zero if unknown
    is_fundus: NDArray


class OverviewTask:
    def __init__(self, samples: list[Sample]) -> None:
        self.training: dict[str, list[Sample]] = {group: [] for group in _SHARES}
        self.validation: dict[str, list[Sample]] = {group: [] for group in _SHARES}
        for sample in samples:
            group = "wide" if sample.disc[2] < WIDE * sample.diameter else sample.source
            (self.validation if sample.held_out else self.training)[group].append(sample)

    def batch(self, rng: Generator, done: float) -> list[NDArray]:
        groups = rng.choice(list(_SHARES), _BATCH, p=list(_SHARES.values()))
        samples = [self.training[g][rng.integers(len(self.training[g]))] for g in groups]
        return _stacked([_view(rng, sample) for sample in samples])

    @staticmethod
    def loss(output: Tensor, *targets: Tensor) -> Tensor:
        disc, log_diameter, fovea, axis, is_fundus = targets
        disc_loss, near = _point_loss(output[:, :3], disc)
        size_error = (output[:, 3].flatten(1) - log_diameter[:, None]).abs()
        size_loss = (size_error * near).sum(1).mean()
        fovea_loss, _ = _point_loss(output[:, 4:7], fovea)
        # Von Mises likelihood, so that the vector's length says how sure its direction is.
        vector = _vote(output[:, 7:10])
        length = (vector.square().sum(1) + 1e-6).sqrt()
        surprise = torch.special.i0e(length).log() + length - (vector * axis).sum(1)
        axis_loss = (surprise * axis.norm(dim=1)).mean()
        fundus_loss = F.binary_cross_entropy_with_logits(_vote(output[:, 10:])[:, 0], is_fundus)
        return disc_loss + 4 * size_loss + 0.4 * fovea_loss + 0.7 * axis_loss + fundus_loss

    def validate(self, model: nn.Module) -> str:
        """Per group, on spoiled views: shares of the right disc, side, and kind of picture."""
        rng, report = np.random.default_rng(0), []
        for group in ("clinic", "wide", "ords", "other"):
            views = [_view(rng, sample) for sample in (self.validation[group] * 9)[:48]]
            images, disc, log_diameter, _, axis, is_fundus = map(to_tensor, _stacked(views))
            output = model(images)
            peak = _cells(output)[:, output[:, 0].flatten(1).argmax(1)].T
            is_near = (peak - disc[:, :2]).norm(dim=1) < log_diameter.exp() / 2 + 4
            is_right_side = (_vote(output[:, 7:10]) * axis).sum(1) > 0
            is_right_kind = (_vote(output[:, 10:])[:, 0] > 0) == (is_fundus > 0)
            scores = is_near[disc[:, 2] > 0], is_right_side[axis.any(1)], is_right_kind
            report.append(f"{group} " + "/".join(f"{s.float().mean():.2f}" for s in scores))
        return " ".join(report)


def _stacked(views: list[tuple[NDArray, Target]]) -> list[NDArray]:
    return [np.stack(part) for part in zip(*((image, *t) for image, t in views), strict=True)]


def _aim(rng: Generator, sample: Sample) -> tuple[NDArray, float]:
    """The center and zoom of another camera: the same field, a narrower one, or a wider one."""
    middle = np.array(sample.image.shape[1::-1]) / 2
    share = np.nan_to_num(sample.disc[2] / sample.diameter, nan=0.15)
    kind = rng.random()
    if kind < 0.45:
        return middle + rng.normal(0, 0.03, 2) * sample.diameter, rng.uniform(0.95, 1.15)
    if kind < 0.58:
        zoom = np.exp(rng.uniform(np.log(max(_SMALLEST_DISC / share, 0.33)), np.log(0.9)))
        return middle + rng.uniform(-0.25, 0.25, 2) * sample.diameter / zoom, zoom
    widest = max(1.2, min(_LARGEST_DISC / share, 4.0))
    zoom = np.exp(rng.uniform(np.log(1.1), np.log(widest)))
    if kind < 0.76 and not np.isnan(sample.disc[0]):
        return sample.disc[:2] + rng.normal(0, 0.08, 2) * sample.diameter / zoom, zoom
    return middle + rng.uniform(-1, 1, 2) * sample.diameter * (0.48 - 0.33 / zoom), zoom


def _field(canvas: Canvas) -> NDArray[np.bool_]:
    """A circle, often cut to a box, and sometimes ragged or cut by a lid."""
    rng = canvas.rng
    distance = canvas.distance(_MIDDLE, _MIDDLE, OVERVIEW / 2 - 1)
    if rng.random() < 0.1:
        distance += rng.uniform(0.04, 0.15) * (canvas.noise(rng.uniform(6, 32)) + 1).clip(0)
    field = distance < 1
    rows, columns = np.ogrid[:OVERVIEW, :OVERVIEW]
    if rng.random() < 0.4:
        field &= np.abs(rows - _MIDDLE) < OVERVIEW * rng.uniform(0.3, 0.5)
        if rng.random() < 0.5:
            field &= np.abs(columns - _MIDDLE) < OVERVIEW * rng.uniform(0.35, 0.45)
    if rng.random() < 0.12:
        field &= canvas.distance(*rng.normal(_MIDDLE, 0.2 * OVERVIEW, 2), 0.6 * OVERVIEW) < 1
    return field


def _view(rng: Generator, sample: Sample) -> tuple[NDArray, Target]:
    center, zoom = _aim(rng, sample)
    scale = zoom * OVERVIEW / sample.diameter
    angle = rng.normal(0, 0.12) if rng.random() < 0.92 else rng.uniform(-1.6, 1.6)
    view = random_view(rng, center, scale, angle, OVERVIEW)
    source, warp = sample.image, view
    while abs(np.linalg.det(warp[:, :2])) < 0.25:
        source = cv2.resize(source, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        warp = warp @ np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])
    image = cv2.warpAffine(source, warp, (OVERVIEW, OVERVIEW))
    lit = cv2.warpAffine(sample.inside, view, (OVERVIEW, OVERVIEW)) > 250
    if lit.mean() < 0.02:
        return _view(rng, sample)
    disc = np.array([*view @ (*sample.disc[:2], 1), sample.disc[2] * scale])
    has_disc = not np.isnan(disc[0])
    canvas = Canvas(rng, image, lit, disc if has_disc else np.array([_MIDDLE, _MIDDLE, 20]))
    field = _field(canvas)
    lit = lit & field
    if lit.mean() < 0.02:
        return _view(rng, sample)
    # Where a photo's own rim shows, it would give the side away.
    if zoom < 0.9 or (zoom > 1.15 and rng.random() < 0.6):
        canvas.fill_surround()
    colors = _spoiled(canvas, has_disc)
    target = _target(sample, view, disc, lit)
    return overview_input(colors, canvas.vessels, canvas.inside & field), target


def _spoiled(canvas: Canvas, has_disc: bool) -> NDArray:
    rng = canvas.rng
    for odds, spoil in (
        (0.2 * has_disc, canvas.dim_disc),
        (0.07 * has_disc, canvas.swell_disc),
        (0.15 * has_disc, canvas.add_atrophy),
        (0.25, canvas.add_decoy),
        (0.1, canvas.add_decoy),
        (0.15, canvas.add_scars),
        (0.15, canvas.add_choroid),
        (0.3, canvas.add_shadow),
        (0.2, canvas.add_haze),
        (0.15, lambda: canvas.defocus(1.8)),
    ):
        if rng.random() < odds:
            spoil()
    # Another vessel network finds more or fewer vessels, and in a poor photo none.
    canvas.vessels = canvas.vessels ** np.exp(rng.normal(0, 0.25)).item()
    if rng.random() < 0.2:
        canvas.vessels *= np.clip(canvas.noise(16) + rng.uniform(-1.5, 1.5), 0, 1)
    colors = canvas.expose(burnt=rng.random() < 0.2)
    # A fundus with red and blue swapped must be known as one, to be told so.
    return colors[..., ::-1] if rng.random() < 0.03 else colors


def _target(sample: Sample, view: NDArray, disc: NDArray, lit: NDArray) -> Target:
    is_fundus = np.float32(sample.source != "other")
    has_fovea = not np.isnan(sample.fovea[0])
    usual = _USUAL_FOVEA * (sample.side, 1)
    axis = view[:, :2] @ (sample.fovea - sample.disc[:2] if has_fovea else usual)
    axis = axis / np.hypot(*axis) if has_fovea or sample.side else np.zeros(2)
    if np.isnan(disc[0]):
        unseen = np.array([0, 0, 0, sample.disc_note != "unsure"])
        return Target(unseen, np.float32(0), np.array([0, 0, 0, 1 - is_fundus]), axis, is_fundus)
    outside = cv2.distanceTransform((~lit).view(np.uint8), cv2.DIST_L2, 3)

    def beyond_rim(point: NDArray) -> float:
        column, row = nearest = np.clip(point, 0, OVERVIEW - 1).astype(int)
        return (outside[row, column] + np.abs(point - nearest).max() - 1) / disc[2]

    gap = beyond_rim(disc[:2])
    disc_target = np.array([*disc[:2], gap < 0.15, not 0.15 < gap < 0.4])
    fovea = view @ (*(sample.fovea if has_fovea else sample.disc[:2] + usual * sample.disc[2]), 1)
    gap = beyond_rim(fovea)
    is_known = has_fovea or (sample.side != 0 and gap > 0.25)
    fovea_target = np.array([*fovea, gap <= 0, is_known])
    return Target(disc_target, np.log(disc[2]), fovea_target, axis, is_fundus)


def _cells(output: Tensor) -> Tensor:
    side = torch.arange(output.shape[-1], device=output.device) * OVERVIEW_STRIDE
    return torch.stack(torch.meshgrid(side, side, indexing="xy")).flatten(1)


def _vote(planes: Tensor) -> Tensor:
    """The mean of the further planes, weighted by the softmax of the first."""
    return (planes[:, :1].flatten(2).softmax(2) * planes[:, 1:].flatten(2)).sum(2)


def _point_loss(output: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """A softmax over the cells and "not in view" (logit 0), plus offsets of the nearby cells."""
    point, in_view, weight = target.split([2, 1, 1], 1)
    offsets = (point[:, :, None] - _cells(output)) / OVERVIEW_STRIDE
    near = torch.softmax(-(offsets**2).sum(1) / 1.2, 1) * in_view
    logits = F.pad(output[:, 0].flatten(1), (0, 1))
    placed = F.cross_entropy(logits, torch.cat([near, 1 - in_view], 1), reduction="none")
    refined = ((output[:, 1:].flatten(2) - offsets).abs().sum(1) * near).sum(1)
    return ((placed + refined) * weight[:, 0]).mean(), near * weight
