"""Kondermann's two descriptions of a centerline pixel: a profile, and a rotated square."""

from collections.abc import Callable
from functools import partial
from typing import Literal, cast

import cv2
import numpy as np
from dask.delayed import Delayed
from numpy.typing import NDArray

from napari_av.base.sampling import line, sample_grid
from napari_av.classify.kondermann.shading import Shading
from napari_av.classify.scene import Scene
from napari_av.classify.tiling import TILE, Window, assemble, by_tile, task, windows
from napari_av.classify.versions import VERSION
from napari_av.vessels.graph import Graph

Patch = Literal["profile", "roi"]
PROFILE_LENGTH = 17
ROI_SIDE = 13
_REACH = 1.0  # vessel widths to each side of the center
_WIDTH_RANGE = (0.003, 0.04)  # of the field
_CONTRAST_PROFILES = 1000
_LEAST_CONTRAST = 0.3  # levels, so that a color without any signal stays small
_SQUARE = np.stack(
    np.meshgrid(*[np.linspace(-_REACH, _REACH, ROI_SIDE)] * 2, indexing="ij"), -1
).reshape(-1, 2)


def patch_of(method: str) -> Patch:
    return cast("Patch", method.split("-")[0])


def patch_table(
    scene: Scene,
    patch: Patch,
    cells: int,
    *,
    points: NDArray | None = None,
    then: Callable[[NDArray], NDArray] = np.asarray,
    tile: int = TILE,
    version: int = VERSION,
) -> Delayed:
    """Lazy feature vectors of the centerline points, of which there must be at least one.

    `then` is applied tile by tile, so that classifying never holds all vectors at once.
    `version` is that of the model file whose vectors these are.
    """
    graph = scene.graph
    points = np.arange(len(graph.points)) if points is None else points
    shading = Shading(scene.photo, scene.field, cells)
    xy, tangents = graph.points[points], graph.tangents[points]
    widths = _widths(graph, points)

    def describe(core: Window, rows: NDArray, contrast: NDArray) -> NDArray:
        # A square's corner, after its center has moved by as much, plus the cubic's support.
        window = core.grown(int(3 * _REACH * widths[rows].max()) + 3, scene.photo.shape)
        image, origin = shading.image(window, contrast), window.origin
        vessel = xy[rows], widths[rows], tangents[rows]
        if patch == "profile":
            return then(_profiles(image, origin, *vessel))
        return then(_squares(image, graph.mask[window.slices], origin, *vessel))

    cores, tiles = windows(scene.photo.shape, tile), dict(by_tile(xy, scene.photo.shape, tile))

    def prepare() -> NDArray:
        _, of_photo = shading.fit
        return np.full(3, of_photo) if version == 1 else vessel_contrast(scene)

    contrast = task(prepare)
    parts = [task(partial(describe, cores[index], rows), contrast) for index, rows in tiles.items()]
    return task(partial(assemble, len(points), list(tiles.values())), *parts)


def vessel_contrast(scene: Scene) -> NDArray[np.float64]:
    """Per color, the standard deviation across a vessel in levels; mostly that of the wide ones.

    Dividing by it cancels the camera's color balance and the eye's pigment.
    """
    graph = scene.graph
    weights = np.cumsum(graph.widths.astype(float) ** 2)
    points = np.searchsorted(weights, np.linspace(0, weights[-1], _CONTRAST_PROFILES))
    steps = _across(graph.tangents[points], _widths(graph, points))
    profiles = sample_grid(scene.photo, graph.points[points], steps, line(PROFILE_LENGTH, _REACH))
    return profiles.std(axis=1).mean(axis=0) + _LEAST_CONTRAST


def _widths(graph: Graph, points: NDArray) -> NDArray:
    return np.clip(graph.widths[points], *np.multiply(_WIDTH_RANGE, graph.diameter))


def _across(tangents: NDArray, widths: NDArray) -> NDArray:
    return tangents[:, ::-1] * (-1, 1) * widths[:, None]


def _profiles(
    image: NDArray, origin: NDArray, centers: NDArray, widths: NDArray, tangents: NDArray
) -> NDArray:
    """Per color, the profile resampled by cubic spline less its mean, and then that mean."""
    steps, offsets = _across(tangents, widths), line(PROFILE_LENGTH, _REACH)
    profiles = sample_grid(image, centers, steps, offsets, cv2.INTER_CUBIC, origin=origin)
    means = profiles.mean(axis=1, keepdims=True)
    return (
        np.concatenate([profiles - means, means], axis=1)
        .transpose(0, 2, 1)
        .reshape(len(centers), -1)
    )


def _squares(
    image: NDArray,
    mask: NDArray,
    origin: NDArray,
    centers: NDArray,
    widths: NDArray,
    tangents: NDArray,
) -> NDArray:
    """Squares on the vessel's center of gravity, with its main axis along their rows."""
    upright = np.column_stack([np.zeros_like(widths), widths])
    mass = sample_grid(mask.astype(np.float32), centers, upright, _SQUARE, origin=origin)
    # Weighing a circle, not the square, keeps the axis from leaning toward the diagonals.
    mass *= np.hypot(*_SQUARE.T) <= _REACH + 1e-6
    y, x = _SQUARE.T
    moments = mass @ np.column_stack([x, y, x * x, y * y, x * y]) / mass.sum(axis=1, keepdims=True)
    mean_x, mean_y, xx, yy, xy = moments.T
    # The centerline's direction settles which way the axis points, and a round blot's axis.
    forward = tangents @ (1, 1j)
    doubled = xx - mean_x**2 - yy + mean_y**2 + 2j * (xy - mean_x * mean_y) + 0.01 * forward**2
    axis = forward * np.exp(0.5j * np.angle(doubled / forward**2 + 1e-4j))
    steps = np.column_stack([-axis.imag, axis.real]) * widths[:, None]
    gravity = centers + moments[:, :2] * widths[:, None]
    return sample_grid(image, gravity, steps, _SQUARE, origin=origin).reshape(len(centers), -1)


def mirrored(vectors: NDArray, patch: Patch, rng: np.random.Generator) -> NDArray:
    """The vectors, each mirrored with even odds across its vessel, and a square also along it."""
    vectors = vectors.copy()
    across, along = rng.random((2, len(vectors))) < 0.5
    if patch == "profile":
        profiles = vectors.reshape(-1, 3, PROFILE_LENGTH + 1)[..., :-1]
        profiles[across] = profiles[across, :, ::-1]
    else:
        squares = as_pictures(vectors, patch)
        squares[across] = squares[across, ::-1]
        squares[along] = squares[along, :, ::-1]
    return vectors


def as_mosaic(components: NDArray, patch: Patch) -> NDArray[np.uint8]:
    """The components of all vessels, of arteries and of veins in two rows each, gray being zero."""
    pictures = as_pictures(components, patch)
    pictures = 127.5 + 127.5 * pictures / np.abs(pictures).max(axis=(1, 2, 3), keepdims=True)
    framed = np.pad(pictures, ((0, 0), (1, 1), (1, 1), (0, 0))).astype(np.uint8)
    return np.vstack([np.hstack(list(pictures)) for pictures in np.array_split(framed, 6)])


def as_pictures(vectors: NDArray, patch: Patch) -> NDArray:
    """Feature vectors or principal components as (vector, row, column, color) pictures."""
    if patch == "roi":
        return vectors.reshape(-1, ROI_SIDE, ROI_SIDE, 3)
    profiles = vectors.reshape(-1, 3, PROFILE_LENGTH + 1).transpose(0, 2, 1)
    return (profiles[:, :-1] + profiles[:, -1:])[:, :, None].repeat(PROFILE_LENGTH, axis=2)
