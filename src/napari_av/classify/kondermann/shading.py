"""Kondermann's shading removal: a 2-D spline background per channel, subtracted."""

from functools import cached_property

import cv2
import dask.array as da
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import BSpline

from napari_av.classify.tiling import Window, pyramid
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.frame import Frame
from napari_av.imaging.illumination import RIM

_DIAMETER = 256


class Shading:
    """The photo less its spline, in units of its own contrast. Making this computes nothing."""

    def __init__(self, photo: NDArray[np.uint8], field: FieldOfView, cells: int) -> None:
        self.photo, self.field, self.cells = photo, field, cells

    def image(self, window: Window, contrast: NDArray | None = None) -> NDArray[np.float32]:
        """The corrected (row, column, 3) window; 0 outside the field.

        `contrast` holds each color's unit, if that is not to be the photo's own.
        """
        x, y = window.coordinates
        coefficients, own_contrast = self.fit
        units = np.full(3, own_contrast) if contrast is None else contrast
        corrected = self._surface(coefficients, x, y)
        np.subtract(self.photo[window.slices], corrected, out=corrected)
        rows = corrected.reshape(len(y), -1)  # NumPy is slow along an axis of three
        rows *= np.tile(1 / units.astype(np.float32), len(x))
        outside = ~self.field.contains(x, y[:, None])
        # This zeroes them in place, which a masked assignment is slow to do.
        return cv2.subtract(corrected, corrected, corrected, outside.view(np.uint8))

    def pyramid(self) -> list[da.Array]:
        """Lazy levels for display, with the background at mid-gray."""

        def draw(window: Window) -> NDArray:
            return np.clip(128 + 18 * self.image(window), 0, 255).astype(np.uint8)

        return pyramid(draw, self.photo.shape, dtype=np.uint8, colors=3)

    @cached_property
    def fit(self) -> tuple[NDArray, float]:
        """The least-squares coefficients, and the mean size of what is left in green."""
        frame = Frame(self.field, _DIAMETER)
        small, inside = frame.shrink(self.photo).astype(float), frame.inside(margin=RIM)
        x, y = frame.coordinates
        across, down = self._basis(x, self.field.x), self._basis(y, self.field.y)
        size = across.shape[1]
        mean = small[inside].mean(axis=0)
        per_row = (inside[:, None] * across.T) @ across
        normal = np.einsum("yi,yk,yjl->ijkl", down, down, per_row, optimize=True).reshape(
            size**2, -1
        )
        moments = np.einsum(
            "yi,xj,yxc->ijc", down, across, (small - mean) * inside[..., None], optimize=True
        )
        # The ridge settles the coefficients that lie outside the field.
        solved = np.linalg.solve(normal + 1e-3 * np.eye(size**2), moments.reshape(-1, 3))
        coefficients = solved.reshape(size, size, 3) + mean
        residual = (small - self._surface(coefficients, x, y))[inside, 1]
        return coefficients, float(np.abs(residual).mean()) + 0.2

    def _basis(self, positions: NDArray, center: float) -> NDArray:
        cell = np.clip((positions - center) / self.field.diameter + 0.5, 0, 1) * self.cells
        return BSpline.design_matrix(cell, np.arange(-3.0, self.cells + 4), 3).toarray()

    def _surface(self, coefficients: NDArray, x: NDArray, y: NDArray) -> NDArray[np.float32]:
        rows = (self._basis(x, self.field.x) @ coefficients).reshape(len(coefficients), -1)
        down = self._basis(y, self.field.y).astype(np.float32)
        return (down @ rows.astype(np.float32)).reshape(len(y), len(x), 3)
