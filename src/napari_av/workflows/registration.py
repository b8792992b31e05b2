"""Laying two photos of one eye over each other, by their vessels."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from napari_av.base.errors import InputError
from napari_av.base.runs import unit
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.frame import Frame
from napari_av.imaging.illumination import gaussian_background
from napari_av.vessels.centerlines import Centerlines

_DIAMETER = 512  # pixels across the field, for finding keypoints
_KEYPOINTS = 1500
_DISTINCT = 0.9  # Lowe's ratio, lenient because the vessels have the last word
_SCALES = (0.3, 3.3)  # of one field to the other, on the retina
# The rest are shares of the field's diameter.
_KEYPOINT_TOLERANCE = 0.01
_PULLS = (0.012, 0.008, 0.006, 0.004, 0.003, 0.002, 0.002, 0.0015)
_SAME_PLACE = 0.0025
_RIM = 0.02

_PARALLEL = 0.9  # cosine between two vessels that may be the same
_AGREED = 0.45  # real pairs reach 0.8 and more, and different eyes 0.2 at most
_LEAST_STATIONS = 300
_STIFFNESS = 0.02  # keeps the transform from bending where no vessel holds it


@dataclass(frozen=True, eq=False)
class Shot:
    """What registering needs of a photo."""

    photo: NDArray[np.uint8]
    field: FieldOfView
    lines: Centerlines

    @cached_property
    def stations(self) -> "Stations":
        return Stations(KDTree(self.lines.points), self.lines.normals)

    @cached_property
    def keypoints(self) -> tuple[NDArray, NDArray]:
        """SIFT's (x, y) points and descriptors, on the green channel with its light evened out."""
        frame = Frame(self.field, _DIAMETER)
        inside = frame.inside(margin=_RIM)
        green = frame.shrink(cv2.extractChannel(self.photo, 1)).astype(np.float32)
        detail = (green - gaussian_background(green, inside, 0.015 * _DIAMETER)) * inside
        strength = gaussian_background(np.abs(detail), inside, 0.06 * _DIAMETER)
        even = np.clip(128 + 25 * detail / (strength + 0.2), 0, 255).astype(np.uint8)
        found, descriptors = cv2.SIFT.create(_KEYPOINTS, contrastThreshold=0.02).detectAndCompute(
            even, inside.view(np.uint8)
        )
        if not found:
            return np.empty((0, 2)), np.empty((0, 128), np.float32)
        roots = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True))
        return frame.to_photo(np.asarray(cv2.KeyPoint.convert(found))), roots


@dataclass(frozen=True, eq=False)
class Transform:
    """From (x, y) in one photo to the other: quadratic, as the retina's curve needs."""

    field: FieldOfView  # of the photo that it starts from
    coefficients: NDArray[np.float64]  # (6, xy), for the terms of `_terms`

    def __call__(self, points: NDArray) -> NDArray[np.float64]:
        return _terms(points, self.field) @ self.coefficients

    def across(self, points: NDArray, normals: NDArray) -> tuple[NDArray, NDArray]:
        """What becomes of vessels at these points: their normals, and the factor on their width."""
        here = self(points)
        tangents = unit(self(points + normals[:, ::-1] * (1, -1)) - here)
        turned = tangents[:, ::-1] * (-1, 1)
        return turned, np.sum((self(points + normals) - here) * turned, axis=1)

    def pull_back(self, image: NDArray, shape: tuple[int, ...]) -> NDArray:
        """The other photo's `image`, as it would lie in this one of `shape`. Black beyond it."""
        rows, columns = shape[:2]
        coarse = 128  # the transform is smooth, so a small grid of it is enlarged
        x, y = (np.linspace(0, side - 1, coarse) for side in (columns, rows))
        grid = self(np.stack(np.meshgrid(x, y), axis=-1)).astype(np.float32)
        to_grid = np.diag([(coarse - 1) / (columns - 1), (coarse - 1) / (rows - 1), 1])[:2]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        places = cv2.warpAffine(grid, to_grid, (columns, rows), None, flags, cv2.BORDER_REPLICATE)
        return cv2.remap(image, places, None, cv2.INTER_LINEAR)


@dataclass(frozen=True, eq=False)
class Stations:
    """Points on one photo's centerlines."""

    tree: KDTree
    normals: NDArray

    def nearest(
        self, transform: Transform, points: NDArray, normals: NDArray, reach: float
    ) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """For the other photo's points: the nearest, and whether it is in reach and parallel."""
        distances, partners = self.tree.query(transform(points), distance_upper_bound=reach)
        partners = np.minimum(partners, len(self.normals) - 1)
        turned, _ = transform.across(points, normals)
        cosines = np.abs(np.sum(turned * self.normals[partners], axis=1))
        return partners, (distances < reach) & (cosines > _PARALLEL)


def register(first: Shot, second: Shot) -> Transform:
    """Find where the first photo's retina lies in the second, or refuse if it is not the same."""
    has_vessels = min(len(first.lines.points), len(second.lines.points)) >= _LEAST_STATIONS
    transform = _from_keypoints(first, second) if has_vessels else None
    if transform is not None:
        transform = _pulled_onto_vessels(transform, first, second)
        back = _inverse(transform, first, second)
        # Haze hides the finer vessels, so the photo that shows fewer is the judge.
        if max(_agreement(transform, first, second), _agreement(back, second, first)) > _AGREED:
            return transform
    raise InputError(
        "The photos' vessels do not match: they show different eyes, or too little of the same one."
    )


def _terms(points: NDArray, field: FieldOfView) -> NDArray[np.float64]:
    x, y = np.moveaxis((points - np.array([field.x, field.y])) / (field.diameter / 2), -1, 0)
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)


def _from_keypoints(first: Shot, second: Shot) -> Transform | None:
    """The shift, turn and zoom on which most pairs of similar keypoints agree."""
    (here, described), (there, others) = first.keypoints, second.keypoints
    if min(len(here), len(there)) < 2:
        return None
    distances = np.sqrt(np.maximum(2 - 2 * described @ others.T, 0))
    best, next_best = np.partition(distances, 1, axis=1)[:, :2].T
    partner = distances.argmin(axis=1)
    mutual = distances.argmin(axis=0)[partner] == np.arange(len(here))
    paired = mutual & (best < _DISTINCT * next_best)
    if paired.sum() < 2:
        return None
    matrix, _ = cv2.estimateAffinePartial2D(
        here[paired],
        there[partner[paired]],
        ransacReprojThreshold=_KEYPOINT_TOLERANCE * second.field.diameter,
        maxIters=10_000,
    )
    if matrix is None:
        return None
    scale = np.hypot(*matrix[0, :2]) * first.field.diameter / second.field.diameter
    if not _SCALES[0] < scale < _SCALES[1]:
        return None
    coefficients = np.zeros((6, 2))
    coefficients[0] = matrix @ (first.field.x, first.field.y, 1)
    coefficients[1:3] = matrix[:, :2].T * first.field.diameter / 2
    return Transform(first.field, coefficients)


def _pulled_onto_vessels(transform: Transform, first: Shot, second: Shot) -> Transform:
    """Iterate closest points, each pulling only across its vessel, over a shrinking reach."""
    points, normals = (a[first.lines.clear][::3] for a in (first.lines.points, first.lines.normals))
    terms, start = _terms(points, first.field), transform.coefficients
    for pull in _PULLS:
        pull_px = pull * second.field.diameter
        partners, near = second.stations.nearest(transform, points, normals, 2 * pull_px)
        across = second.lines.normals[partners[near]]
        offsets = second.lines.points[partners[near]] - terms[near] @ start
        gaps = np.sum(offsets * across, axis=1)
        design = (terms[near, :, None] * across[:, None, :]).reshape(-1, start.size)
        misses = gaps - design @ (transform.coefficients - start).ravel()
        weighted = design.T / (1 + (2 * misses / pull_px) ** 2) ** 2
        change = np.linalg.solve(
            weighted @ design + _STIFFNESS * np.eye(start.size), weighted @ gaps
        )
        transform = Transform(first.field, start + change.reshape(start.shape))
    return transform


def _inverse(transform: Transform, first: Shot, second: Shot) -> Transform:
    points = first.lines.points
    coefficients, *_ = np.linalg.lstsq(_terms(transform(points), second.field), points, rcond=None)
    return Transform(second.field, coefficients.astype(np.float64))


def _agreement(transform: Transform, first: Shot, second: Shot) -> float:
    """The share of the first photo's vessels, where the second looks too, that it has as well."""
    points, normals = first.lines.points, first.lines.normals
    shared = second.field.contains(*transform(points).T, margin=_RIM * second.field.diameter)
    reach = _SAME_PLACE * second.field.diameter
    _, same = second.stations.nearest(transform, points[shared], normals[shared], reach)
    return float(same.mean()) if same.sum() >= _LEAST_STATIONS else 0.0
