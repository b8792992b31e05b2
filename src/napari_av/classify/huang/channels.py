"""Huang's 11 normalized channels, computed for any window of the photo."""

import threading
from collections.abc import Iterable, Iterator, Sequence

import cv2
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from napari_av.base.kernels import kernel
from napari_av.classify.tiling import Window, pyramid
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.frame import Frame
from napari_av.imaging.illumination import RIM, box_background, gaussian_background
from napari_av.settings import NormalizationSettings

CHANNELS = (
    *("R", "G", "B", "hue", "saturation", "brightness", "RG"),
    *("Retinex R", "Retinex G", "Retinex RG", "illumination"),
)
LEVELS = 4096
UNIT = 1024
"""Channels are stored as `LEVELS` integers, `UNIT` to 1, so that histograms give their medians."""

_RED, _GREEN, _BLUE, _HUE, _SATURATION, _BRIGHTNESS, _RG, _ONE = range(8)
_SOURCES = (*range(7), _RED, _GREEN, _RG, _ONE)
_BACKGROUND_DIAMETER = 384


class Channels:
    """Each channel is a plane of the photo times a smooth gain. Making this computes nothing."""

    def __init__(
        self, photo: NDArray[np.uint8], field: FieldOfView, settings: NormalizationSettings
    ) -> None:
        self.photo, self.field, self.settings = photo, field, settings
        self._frame = Frame(field, _BACKGROUND_DIAMETER)
        self._gains: NDArray | None = None
        self._lock = threading.Lock()

    def levels(self, window: Window, channels: Iterable[int]) -> Iterator[NDArray[np.uint16]]:
        """The window of each of these channels, one after the other."""
        x, y = window.coordinates
        columns, rows = (
            self._frame.from_photo(np.column_stack([axis, axis]))[:, i].astype(np.float32)
            for i, axis in enumerate((x, y))
        )
        gains = self.gains()
        left, share = _between(columns, gains.shape[2])
        above, down = _between(rows, gains.shape[1])
        colors = cv2.split(self.photo[window.slices])
        for channel in channels:
            # Interpolating across first leaves the kernel only two contiguous rows to blend.
            band = gains[channel, above[0] : above[-1] + 2]
            band = band.take(left, axis=1) * (1 - share) + band.take(left + 1, axis=1) * share
            levels = np.empty((len(y), len(x)), np.uint16)
            _apply_gain(_plane(colors, _SOURCES[channel]), band, above - above[0], down, levels)
            yield levels

    def image(self, window: Window, channel: int) -> NDArray[np.floating]:
        """A channel's values, and 0 outside the field."""
        x, y = window.coordinates
        (levels,) = self.levels(window, [channel])
        return levels * self.field.contains(x, y[:, None]) / np.float32(UNIT)

    def pyramid(self) -> list[da.Array]:
        """All channels as lazy (channel, row, column) levels."""
        return pyramid(self.image, self.photo.shape, planes=len(CHANNELS))

    def gains(self) -> NDArray[np.float32]:
        with self._lock:
            if self._gains is None:
                self._gains = self._estimate_gains()
            return self._gains

    def _estimate_gains(self) -> NDArray[np.float32]:
        small, inside = self._frame.shrink(self.photo), self._frame.inside(margin=RIM)
        colors = cv2.split(small)
        planes = np.dstack([_plane(colors, source) for source in range(_ONE)])
        percent = _BACKGROUND_DIAMETER / 100
        local_mean = box_background(planes, inside, self.settings.window * percent)
        surrounds = [
            gaussian_background(planes[..., [_RED, _GREEN, _RG]], inside, sigma)
            for sigma in self.settings.retinex_scale * percent * np.array([1 / 3, 1, 3])
        ]
        # Undoing Retinex's mean of logarithms divides by the geometric mean of the surrounds.
        divisors = np.maximum(np.dstack([local_mean, np.cbrt(np.prod(surrounds, axis=0))]), 0.5)
        gains = np.dstack([1 / divisors, surrounds[-1][..., -1] / 255])
        return np.ascontiguousarray(UNIT * gains.transpose(2, 0, 1), np.float32)


def _between(positions: NDArray, count: int) -> tuple[NDArray, NDArray]:
    lower = np.clip(np.floor(positions), 0, count - 2).astype(np.intp)
    return lower, np.clip(positions - lower, 0, 1).astype(np.float32)


def _plane(colors: Sequence[NDArray], source: int) -> NDArray[np.float32]:
    """One color quantity, from 1 to 256: a ratio of two dark values must stay tame."""
    if source == _ONE:
        return np.ones(colors[0].shape, np.float32)
    if source <= _BLUE:
        return colors[source] + np.float32(1)
    plane = np.empty(colors[0].shape, np.float32)
    reds, greens, blues = colors
    _mix(reds, greens, blues, source, plane)
    return plane


@kernel(error_model="numpy")
def _mix(reds: NDArray, greens: NDArray, blues: NDArray, source: int, plane: NDArray) -> None:
    """RG, hue, saturation or brightness.

    The last three take 1.3 ms a megapixel, and 5.2 ms by OpenCV's conversion of floats to HSV.
    """
    one, tiny = np.float32(1), np.float32(1e-6)
    for y in range(plane.shape[0]):
        for x in range(plane.shape[1]):
            r, g, b = np.float32(reds[y, x]), np.float32(greens[y, x]), np.float32(blues[y, x])
            high, low = max(r, g, b), min(r, g, b)
            if source == _RG:
                value = np.sqrt((r * r + g * g) * np.float32(0.5))
            elif source == _BRIGHTNESS:
                value = high
            elif source == _SATURATION:
                value = np.float32(255) * (high - low) / max(high, tiny)
            else:
                # Hue starts at cyan, because the usual start, red, is the color of the retina.
                turn = g - b if high == r else b - r if high == g else r - g
                start = np.float32(3 if high == r else 5 if high == g else 1)
                value = (start + turn / max(high - low, tiny)) * np.float32(42.5)
            plane[y, x] = value + one


@kernel()
def _apply_gain(
    plane: NDArray, gain: NDArray, above: NDArray, down: NDArray, levels: NDArray
) -> None:
    for y in range(plane.shape[0]):
        upper, lower, share = gain[above[y]], gain[above[y] + 1], down[y]
        for x in range(plane.shape[1]):
            value = plane[y, x] * (upper[x] + share * (lower[x] - upper[x]))
            levels[y, x] = np.int32(min(value + np.float32(0.5), np.float32(LEVELS - 1)))
