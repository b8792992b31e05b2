"""Between a photo's pixels and the canvas's. Places on both are (x, y)."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from napari import Viewer
from napari.layers import Layer
from numpy.typing import NDArray

_PROBE = 100.0  # canvas pixels between the three places that fix the transform
_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


def place_at(anchor: Layer, world: tuple[float, ...]) -> NDArray[np.float64]:
    """The place on the photo under a position of napari's."""
    return np.array(anchor.world_to_data(world)[::-1], float)


def photo_to_canvas(viewer: Viewer, anchor: Layer) -> NDArray[np.float64] | None:
    """A 3 x 3 matrix, or None while the canvas does not show the photo flat and in one place."""
    dims = viewer.dims
    is_flat = set(dims.displayed) == {dims.ndim - 2, dims.ndim - 1}
    if not is_flat or viewer.canvas.grid.enabled:
        return None
    origin, right, below = (
        place_at(anchor, viewer.canvas_to_world(row_and_column, None))
        for row_and_column in ((0, 0), (0, _PROBE), (_PROBE, 0))
    )
    to_photo = np.eye(3)
    to_photo[:2] = np.column_stack([(right - origin) / _PROBE, (below - origin) / _PROBE, origin])
    return np.linalg.inv(to_photo).astype(np.float64)


def transformed(matrix: NDArray, places: NDArray) -> NDArray[np.float64]:
    return np.asarray(places) @ matrix[:2, :2].T + matrix[:2, 2]


def magnification(viewer: Viewer, anchor: Layer) -> float:
    """Canvas pixels per pixel of the photo."""
    step = np.subtract(anchor.data_to_world((0, 1)), anchor.data_to_world((0, 0)))
    return float(viewer.scene.camera.zoom * np.hypot(*step))


@contextmanager
def camera_kept(viewer: Viewer) -> Iterator[None]:
    """napari zooms out whenever a layer brings or takes a dimension."""
    camera, ndim = viewer.scene.camera, viewer.dims.ndim
    center, zoom = camera.center, camera.zoom
    yield
    if viewer.dims.ndim != ndim:
        camera.center, camera.zoom = center, zoom


def look_at(viewer: Viewer, anchor: Layer, center: NDArray, size: NDArray | float) -> None:
    """Fill the canvas with a box on the photo, given by its center and its (width, height)."""
    corners = np.asarray(center) + (_CORNERS - 0.5) * size
    world = np.array([anchor.data_to_world(corner[::-1]) for corner in corners])
    dims, camera = viewer.dims, viewer.scene.camera
    if dims.displayed[-2] > dims.displayed[-1]:
        world = world[:, ::-1]
    camera.center = tuple(world.mean(axis=0))
    camera.zoom = float(np.min(viewer.canvas.size / np.ptp(world, axis=0)))
