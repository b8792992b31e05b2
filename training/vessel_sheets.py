"""A photo and its targets as one stack of 8-bit planes, cached on disk and cropped from there."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.morphology import skeletonize

from datasets import Example
from napari_av.base.classes import ARTERY, UNCERTAIN, VEIN
from napari_av.imaging.field import find_field
from napari_av.imaging.illumination import CONTRAST_LIMIT, RIM
from napari_av.vessels.maps import VESSEL_MAX_ZOOM, vessel_input

SHEET_ZOOM = VESSEL_MAX_ZOOM
_CROSSING_REACH = 16  # sheet pixels: green this near to both classes is a crossing
_TRUNK_RADIUS = 2.8  # sheet pixels
_TRUNK_SPACING = 25  # keep one in so many of the trunks' centerline pixels
_STROKE_BAND = 7  # sheet pixels: how far a brush stroke's edge may be from the vessel's


class Plane(IntEnum):
    """After the three colors, as shares of a pixel. A vessel of unknown class is in no tree."""

    INSIDE = 3
    VESSEL = 4
    ARTERY = 5  # alone
    VEIN = 6  # alone
    OVERLAP = 7
    CENTERLINE = 8
    OUTLINE_TRUST = 9


@dataclass(frozen=True)
class Sheet:
    planes: NDArray[np.uint8]  # (row, column, plane)
    trunks: NDArray[np.float32]  # points on wide vessels: x, y, direction, radius, class plane

    def crop(self, view: NDArray, size: int) -> NDArray[np.float32]:
        """The planes under an affine `view`, with the colors as log contrast."""
        corners = np.array([[0, 0, 1], [0, size, 1], [size, 0, 1], [size, size, 1]])
        corners = corners @ cv2.invertAffineTransform(view).T
        left, top = np.maximum(corners.min(axis=0).astype(int) - 1, 0)
        right, bottom = corners.max(axis=0).astype(int) + 2
        near = self.planes[top:bottom, left:right]
        shifted = np.column_stack([view[:, :2], view @ (left, top, 1)])
        crop = cv2.warpAffine(near, shifted, (size, size), borderValue=0)
        return decode(crop)


def decode(planes: NDArray[np.uint8]) -> NDArray[np.float32]:
    decoded = planes * np.float32(1 / 255)
    inside = planes[..., Plane.INSIDE, None] == 255
    decoded[..., :3] = (decoded[..., :3] - 0.5) * (inside * np.float32(2 * CONTRAST_LIMIT))
    return decoded


def save_sheet(file: Path, image: NDArray, targets: dict[Plane, NDArray]) -> None:
    colors = image / (2 * CONTRAST_LIMIT) + 0.5
    stack = np.dstack([colors, *(targets[plane].astype(np.float32) for plane in Plane)])
    np.save(file.with_suffix(".trunks.npy"), _trunk_points(targets))
    np.save(file, cv2.convertScaleAbs(np.maximum(stack, 0), alpha=255))


def load_sheet(file: Path) -> Sheet:
    return Sheet(np.load(file, mmap_mode="r"), np.load(file.with_suffix(".trunks.npy")))


def labeled_sheet(example: Example, cache: Path) -> Sheet:
    file = cache / f"{example.source}-{example.path.stem}.npy"
    if not file.exists():
        photo, labels = example.photo(), example.labels()
        image, frame = vessel_input(photo, find_field(photo), SHEET_ZOOM)
        artery, vein, green = (
            frame.shrink(np.uint8(255) * (labels == label)) / np.float32(255)
            for label in (ARTERY, VEIN, UNCERTAIN)
        )
        overlap = green * _is_crossing(green, artery, vein)
        vessel = np.minimum(artery + vein + green, 1)
        centerline = centerlines(artery + green, vein + overlap)
        trust = np.ones_like(vessel)
        if example.source == "gave":  # its outlines are brush strokes
            trust = np.where(_near(vessel, _STROKE_BAND / 2), centerline**2, 1)
        targets = (frame.inside(margin=RIM), vessel, artery, vein, overlap, centerline, trust)
        save_sheet(file, image, dict(zip(Plane, targets, strict=True)))
    return load_sheet(file)


def centerlines(*trees: NDArray) -> NDArray[np.float32]:
    """Each tree's own skeleton, as a soft line, so that vessels side by side give two."""
    lines = np.any([skeletonize(tree > 0.3) for tree in trees], axis=0)
    return np.minimum(2.4 * cv2.GaussianBlur(lines.astype(np.float32), (0, 0), 0.9), 1)


def _is_crossing(green: NDArray, artery: NDArray, vein: NDArray) -> NDArray[np.bool_]:
    """Green marks crossings and uncertain vessels. Only the former stay near both classes."""
    count, pieces = cv2.connectedComponents((green > 0).view(np.uint8))
    between = _near(artery, _CROSSING_REACH) & _near(vein, _CROSSING_REACH)
    straying = np.bincount(pieces[~between], minlength=count)
    return (straying < 0.25 * np.bincount(pieces.ravel()))[pieces]


def _near(shares: NDArray, reach: float) -> NDArray[np.bool_]:
    return cv2.distanceTransform((shares < 0.5).view(np.uint8), cv2.DIST_L2, 3) <= reach


def _trunk_points(targets: dict[Plane, NDArray]) -> NDArray[np.float32]:
    points, half = [], 14
    for plane in (Plane.ARTERY, Plane.VEIN):
        mask = (targets[plane] > 0.5).view(np.uint8)
        radius = cv2.distanceTransform(mask, cv2.DIST_L2, 3) - 0.5
        on_trunks = np.argwhere((radius > _TRUNK_RADIUS) & (targets[Plane.CENTERLINE] > 0.8))
        for row, column in on_trunks[::_TRUNK_SPACING]:
            moments = cv2.moments(mask[row - half : row + half, column - half : column + half])
            direction = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
            points.append((column, row, direction, radius[row, column], plane))
    return np.array(points, np.float32).reshape(-1, 5)
