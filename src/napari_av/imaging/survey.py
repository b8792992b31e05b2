"""Running the two landmark networks, and reading their output in the photo's pixels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from napari_av.imaging.field import FieldOfView
from napari_av.imaging.networks import run_network
from napari_av.imaging.sketch import Sketch
from napari_av.imaging.views import (
    CLOSE_UP,
    CLOSE_UP_DISC,
    CLOSE_UP_STRIDE,
    OVERVIEW,
    OVERVIEW_STRIDE,
    View,
    close_up_input,
    overview_input,
)

# Planes of the overview's output. Each group begins with the logit of its cell's weight.
DISC, LOG_DIAMETER, FOVEA, AXIS, FUNDUS = np.s_[:3], 3, np.s_[4:7], np.s_[7:10], np.s_[10:]
_SAME_PLACE = 16  # pixels of the overview
_ELSEWHERE = OVERVIEW / 5
_CANDIDATES = 64


@dataclass(frozen=True)
class Sighting:
    point: tuple[float, float]
    probability: float  # that it is here, and not elsewhere or out of view


@dataclass(frozen=True)
class Survey:
    disc: Sighting
    diameter: float
    second_disc: float  # probability of the best disc far from the first, were it alone
    fovea: Sighting
    axis: tuple[
        float, float
    ]  # toward the fovea; twice its length is the log odds against its reverse
    fundus: float  # probability


def survey(photo: NDArray[np.uint8], field: FieldOfView, sketch: Sketch, view: View) -> Survey:
    """Look at the view and its mirror image, so that left and right eyes are treated alike."""
    image = overview_input(view.of(photo), view.vessels(sketch), view.inside(field))
    outputs = [run_network("landmarks", image[:, ::order]) for order in (1, -1)]
    planes = np.stack(outputs, axis=1).reshape(len(outputs[0]), 2, -1).astype(np.float64)
    disc_points = _points(planes[DISC], view)
    disc, weights = _sighting(planes[DISC][0], disc_points, view)
    fovea, _ = _sighting(planes[FOVEA][0], _points(planes[FOVEA], view), view)
    is_far = _ELSEWHERE * view.pixel < np.hypot(*(view.to_photo(disc_points) - disc.point).T).T
    axis = _vote(planes[AXIS]) * [(1, -1), (1, 1)]
    dx, dy = axis.mean(axis=1).tolist()
    return Survey(
        disc=disc,
        diameter=float(np.exp((planes[LOG_DIAMETER] * weights).sum()) * view.pixel),
        second_disc=float(expit(np.log((np.exp(planes[DISC][0]) * is_far).sum(axis=1)).mean())),
        fovea=fovea,
        axis=(dx, dy),
        fundus=float(expit(_vote(planes[FUNDUS]).mean())),
    )


def _points(planes: NDArray, view: View) -> NDArray[np.float64]:
    """(mirror, cell, 2): where in the view each cell puts the landmark."""
    rows, columns = np.divmod(np.arange(planes.shape[-1]), view.size // OVERVIEW_STRIDE)
    points = np.stack([planes[1] + columns, planes[2] + rows], axis=-1) * OVERVIEW_STRIDE
    points[1, :, 0] = view.size - 1 - points[1, :, 0]
    return points


def _sighting(logits: NDArray, points: NDArray, view: View) -> tuple[Sighting, NDArray]:
    """The place on which most probability falls, and each cell's share in it."""
    # "Not in view" takes part with logit 0.
    chances = softmax(np.pad(logits, [(0, 0), (0, 1)]), axis=1)[:, :-1].ravel() / len(logits)
    points = points.reshape(-1, 2)
    candidates = points[np.argsort(chances)[-_CANDIDATES:]]
    dx, dy = (points[:, axis] - candidates[:, axis, None] for axis in (0, 1))
    is_near = dx * dx + dy * dy < _SAME_PLACE**2
    weights = chances * is_near[(is_near @ chances).argmax()]
    probability = float(weights.sum())
    x, y = view.to_photo(weights @ points / probability).tolist()
    return Sighting((x, y), probability), weights.reshape(logits.shape) / probability


def _vote(planes: NDArray) -> NDArray[np.float64]:
    """(plane, mirror): the further planes' means, weighted by the softmax of the first."""
    return (softmax(planes[0], axis=-1) * planes[1:]).sum(axis=-1)


def close_up(
    photo: NDArray[np.uint8], field: FieldOfView, x: float, y: float, diameter: float
) -> tuple[float, float, float]:
    """The center of the disc that lies about here, and the diameter of a circle of its area."""
    view = View(x, y, diameter / CLOSE_UP_DISC, CLOSE_UP)
    inside = view.inside(field)
    if inside.mean() < 1 / 8:
        return x, y, diameter
    image = close_up_input(view.of(photo), inside)
    flips = [np.s_[::down, ::across] for down in (1, -1) for across in (1, -1)]
    mask = np.mean([expit(run_network("disc", image[flip])[0])[flip] for flip in flips], axis=0)
    area = float(mask.sum(dtype=np.float64))
    cells = np.arange(len(mask)) * CLOSE_UP_STRIDE + (CLOSE_UP_STRIDE - 1) / 2
    center = np.array([mask.sum(axis=0) @ cells, mask.sum(axis=1) @ cells]) / area
    x, y = view.to_photo(center).tolist()
    return x, y, float(2 * np.sqrt(area / np.pi) * CLOSE_UP_STRIDE * view.pixel)
