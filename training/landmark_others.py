"""Pictures that are not of a fundus, many of them given a fundus's colors and round field."""

from collections.abc import Iterator
from importlib.resources import files

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

# The tests use scikit-image's other color pictures, so those must stay out of this list.
_SHIPPED = {
    "skimage.data": (
        *("brick.png", "camera.png", "cell.png", "coins.png", "grass.png", "gravel.png"),
        *("horse.png", "hubble_deep_field.jpg", "ihc.png", "moon.png", "motorcycle_left.png"),
        *("page.png", "text.png", "clock_motion.png", "logo.png", "phantom.png"),
    ),
    "sklearn.datasets.images": ("china.jpg", "flower.jpg"),
}
_SIZE = 480
_CROPS, _DRAWINGS = 6, 80


def other_pictures() -> Iterator[NDArray[np.uint8]]:
    rng = np.random.default_rng(0)
    for package, names in _SHIPPED.items():
        for name in names:
            picture = cv2.imread(str(files(package) / name))[..., ::-1]
            for _ in range(_CROPS):
                yield _disguised(rng, _crop(rng, picture))
    for index in range(_DRAWINGS):
        yield _disguised(rng, (_leaves, _cells, _folds, _chart)[index % 4](rng))


def _crop(rng: Generator, picture: NDArray) -> NDArray:
    side = int(min(picture.shape[:2]) * rng.uniform(0.4, 1))
    top, left = (rng.integers(size - side + 1) for size in picture.shape[:2])
    crop = picture[top : top + side, left : left + side]
    return cv2.resize(crop, (_SIZE, _SIZE), interpolation=cv2.INTER_CUBIC)


def _disguised(rng: Generator, picture: NDArray) -> NDArray[np.uint8]:
    picture = picture.astype(np.float32)
    if rng.random() < 0.6:
        floor = rng.uniform(10, 120)
        picture = (
            (picture + floor) / (255 + floor) * (250, rng.uniform(110, 200), rng.uniform(50, 160))
        )
    if rng.random() < 0.4:
        picture *= cv2.circle(
            np.zeros_like(picture), (_SIZE // 2,) * 2, _SIZE // 2 - 6, (1, 1, 1), -1
        )
    return picture.clip(0, 255).astype(np.uint8)


def _clouds(rng: Generator, cells: int) -> NDArray:
    noise = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(noise, (_SIZE, _SIZE), interpolation=cv2.INTER_CUBIC)


def _leaves(rng: Generator) -> NDArray:
    """Shapes of all sizes that hide each other, which is how everyday scenes look."""
    picture, palette = np.full((_SIZE, _SIZE, 3), 128, np.uint8), rng.uniform(20, 240, (5, 3))
    for size in np.sort(4 / rng.uniform(0.015, 0.5, rng.integers(10, 400)))[::-1]:
        center, color = rng.integers(_SIZE, size=2), rng.dirichlet([0.4] * 5) @ palette
        if rng.random() < 0.6:
            axes = (size * rng.uniform(0.4, 1, 2)).astype(int).tolist()
            cv2.ellipse(
                picture, center.tolist(), axes, rng.uniform(0, 180), 0, 360, color.tolist(), -1
            )
        else:
            corners = (center + rng.normal(0, size, (4, 2))).astype(np.int32)
            cv2.fillPoly(picture, [corners], color.tolist())
    shaded = picture * np.exp(0.2 * _clouds(rng, 5) + 0.05 * _clouds(rng, 60))[..., None]
    return cv2.GaussianBlur(shaded, (0, 0), rng.uniform(0.5, 3))


def _cells(rng: Generator) -> NDArray:
    """Stained tissue, cultures, or moles on skin."""
    count = int(np.exp(rng.uniform(1.5, 4.5)))
    field = _clouds(rng, count) + 0.3 * _clouds(rng, 3 * count)
    stained = np.clip((field - rng.uniform(0, 1)) * 5, 0, 1)[..., None]
    ground, stain = rng.permutation([rng.uniform(150, 250, 3), rng.uniform(10, 130, 3)])
    return (ground + stained * (stain - ground)) * np.exp(0.06 * _clouds(rng, 150))[..., None]


def _folds(rng: Generator) -> NDArray:
    """Mucosa, cloth, wood or marble: warped stripes, with glints."""
    along = np.linspace(0, rng.uniform(8, 80), _SIZE)
    phase = along + rng.uniform(1, 6) * _clouds(rng, 4) + 0.4 * _clouds(rng, 20)
    shade = 1 - rng.uniform(0.3, 0.8) * np.abs(np.sin(phase / 2)) ** rng.uniform(1, 12)
    glints = 255 * np.clip(_clouds(rng, 50) - 2.4, 0, 1)
    shade *= np.exp(0.25 * _clouds(rng, 4))
    return shade[..., None] * (220, rng.uniform(90, 180), rng.uniform(60, 160)) + glints[..., None]


def _chart(rng: Generator) -> NDArray:
    """Plots, forms and screens."""
    picture = np.full((_SIZE, _SIZE, 3), rng.uniform(150, 255, 3), np.uint8)
    for _ in range(rng.integers(6, 40)):
        start, stop = rng.integers(_SIZE, size=(2, 2)).tolist()
        color, width = rng.uniform(0, 200, 3).tolist(), int(rng.integers(1, 4))
        words = "".join(map(chr, rng.integers(48, 122, 14)))
        cv2.putText(picture, words, start, 0, rng.uniform(0.4, 1.2), color, width)
        (cv2.line if rng.random() < 0.5 else cv2.rectangle)(picture, stop, start, color, width)
    return picture
