"""Reading an image between its pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

_ROWS = 32_000  # OpenCV's remap takes no more at once


def sample_grid(
    image: NDArray,
    centers: NDArray,
    steps: NDArray,
    offsets: NDArray,
    method: int = cv2.INTER_LINEAR,
    *,
    origin: NDArray | tuple[int, int] = (0, 0),
) -> NDArray:
    """Sample the same pattern around every (x, y) center, giving (center, offset[, color]).

    `offsets` holds (across, along) pairs. They count in each center's own step, an (x, y) vector
    that points across; along is that vector turned by a right angle. If the image is a window
    of a photo, the centers are the photo's and `origin` is the window's first pixel.
    """
    turned = np.column_stack([steps[:, 1], -steps[:, 0]])
    pattern = np.column_stack([offsets, np.ones(len(offsets))]).T.astype(np.float32)
    x, y = np.stack([steps.T, turned.T, centers.T], axis=-1).astype(np.float32) @ pattern
    # Shifted last, so that any window rounds alike: OpenCV 4 snaps places to 1/32 of a pixel.
    x -= int(origin[0])
    y -= int(origin[1])
    parts = [
        cv2.remap(
            image, x[i : i + _ROWS], y[i : i + _ROWS], method, borderMode=cv2.BORDER_REPLICATE
        )
        for i in range(0, len(x), _ROWS)
    ]
    return np.concatenate(parts) if parts else np.empty(x.shape + image.shape[2:], image.dtype)


def line(count: int, reach: float) -> NDArray[np.float64]:
    """Offsets straight across, from `-reach` to `reach`."""
    return np.column_stack([np.linspace(-reach, reach, count), np.zeros(count)])
