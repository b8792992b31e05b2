"""Other cameras and diseases, imitated on log-contrast images."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from napari_av.imaging.illumination import CONTRAST_LIMIT


def random_view(rng: Generator, center: NDArray, zoom: float, angle: float, size: int) -> NDArray:
    """An affine map that puts `center` in the middle of a crop, mirrored half of the time."""
    cos, sin = np.cos(angle), np.sin(angle)
    stretch = np.exp(rng.normal(0, 0.04, 2)) * (rng.choice([-1, 1]), 1)
    linear = zoom * np.array([[cos, -sin], [sin, cos]]) * stretch
    return np.column_stack([linear, (size - 1) / 2 - linear @ center])


def _smooth_noise(rng: Generator, size: int, cells: int) -> NDArray:
    noise = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC)


def add_lesions(rng: Generator, image: NDArray) -> NDArray:
    """Scatter ragged blots that are dark as hemorrhages or bright as exudates and laser scars."""
    size = len(image)
    blots = np.zeros((size, size), np.float32)
    for _ in range(rng.integers(2, 14)):
        center = rng.integers(size, size=2).tolist()
        axes = (np.exp(rng.uniform(0.6, 2.8)) * rng.uniform(0.5, 1, 2)).astype(int).tolist()
        cv2.ellipse(blots, center, axes, rng.uniform(0, 180), 0, 360, (rng.uniform(0.5, 1),), -1)
    blots = cv2.GaussianBlur(blots, (0, 0), rng.uniform(0.8, 2.5))
    blots *= np.clip(1 + 0.35 * _smooth_noise(rng, size, size // 6), 0, 2)
    depth = -rng.uniform(1, 3.5) if rng.random() < 0.65 else rng.uniform(1, 4)
    color = np.array([rng.uniform(0.2, 0.7), 1, rng.uniform(0.2, 0.8)], np.float32)
    return image + blots[..., None] * (depth * color)


def burn_red(rng: Generator, image: NDArray) -> NDArray:
    """Overexposure: red is saturated, and so flat, over much of the picture."""
    kept = np.clip(3 * _smooth_noise(rng, len(image), 3) - 1, 0, 1)
    return image * np.dstack([kept, np.ones_like(kept), np.ones_like(kept)])


def change_camera(rng: Generator, image: NDArray, inside: NDArray, *, blur: float) -> NDArray:
    """Vary contrast, color response, haze, focus, sharpening, noise and chroma resolution."""
    size = len(image)
    gains = np.exp(rng.normal(0, 0.22) + rng.normal(0, (0.25, 0.05, 0.35)))
    mixing = gains[:, None] * (np.eye(3) + rng.normal(0, 0.06, (3, 3)))
    image = cv2.transform(image, mixing)
    image *= np.exp(0.15 * _smooth_noise(rng, size, 3))[..., None]
    focus = rng.random()
    if focus < 0.25:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.5) * blur)
    elif focus < 0.4:
        image += rng.uniform(0.2, 1) * (image - cv2.GaussianBlur(image, (0, 0), 1.5))
    if rng.random() < 0.4:
        grain = int(size / rng.uniform(1, 2))
        noise = cv2.resize(rng.standard_normal((grain, grain, 3), np.float32), (size, size))
        image += noise * (rng.uniform(0.03, 0.25) * np.array([0.8, 1, 1.4], np.float32))
    if rng.random() < 0.2:
        gray = cv2.transform(image, np.array([[0.3, 0.6, 0.1]]))[..., None]
        image = gray + cv2.GaussianBlur(image - gray, (0, 0), rng.uniform(0.7, 2) * blur)
    return np.clip(image * inside[..., None], -CONTRAST_LIMIT, CONTRAST_LIMIT)


def add_glare(rng: Generator, image: NDArray) -> NDArray:
    """Bright arcs, as a lens casts near the rim. The dark lane between two looks like a vein."""
    size = len(image)
    radius, angle = rng.uniform(300, 600), rng.uniform(0, 7)
    center = rng.uniform(0, size, 2) + radius * np.array([np.cos(angle), np.sin(angle)])
    rows, columns = np.indices((size, size), np.float32)
    beyond = np.hypot(columns - np.float32(center[0]), rows - np.float32(center[1])) - radius
    width = rng.uniform(3, 14)
    arcs = np.zeros((size, size), np.float32)
    for index in range(rng.integers(1, 4)):
        arcs += np.exp(-np.square((beyond - index * width * rng.uniform(2.5, 5)) / width))
    arcs *= np.clip(0.8 + 0.5 * _smooth_noise(rng, size, 2), 0, 1)
    veil = 1 / (1 + rng.uniform(0, 1.5) * arcs)
    arcs -= cv2.blur(arcs, (101, 101))
    color = rng.uniform(1.5, 9) * np.array([rng.uniform(0.2, 0.9), 1, rng.uniform(0.8, 1.6)])
    return image * veil[..., None] + arcs[..., None] * color.astype(np.float32)


def add_haze(rng: Generator, image: NDArray) -> NDArray:
    """A cloudy lens: blur, contrast that fades in places, and the noise that then stands out."""
    size = len(image)
    sigma = rng.uniform(1.2, 3.6)
    image = cv2.GaussianBlur(image, (0, 0), sigma)
    # The input is scaled by the photo's own contrast, which blur lowers.
    gain = (1 + rng.uniform(0, 0.15) * sigma) * np.exp(0.3 * _smooth_noise(rng, size, 3) - 0.1)
    grain = int(size / rng.uniform(1, 2.5))
    noise = cv2.resize(rng.standard_normal((grain, grain, 3), np.float32), (size, size))
    strength = np.exp(rng.uniform(-3, -0.7)) * np.array([rng.uniform(0.4, 1), 1, 1.5])
    return image * gain[..., None] + noise * strength.astype(np.float32)


def drown_blue(rng: Generator, image: NDArray) -> NDArray:
    """A dark photo as a JPEG: blue shows little but the blocks of its compression."""
    size = len(image)
    cells = int(size / rng.uniform(4, 14))
    noise = rng.standard_normal((cells, cells), np.float32)
    blocks = cv2.blur(cv2.resize(noise, (size, size), interpolation=cv2.INTER_NEAREST), (3, 3))
    kept = np.array([1, 1, rng.uniform(0.3, 1.5)], np.float32)
    strength = rng.uniform(0.3, 1.3) * np.array([0.04, -0.04, 1])
    return image * kept + blocks[..., None] * strength.astype(np.float32)


def add_choroid(rng: Generator, image: NDArray) -> NDArray:
    """The soft, crowded vessels that show through a pale or thin retina. They are not retinal."""
    size = len(image)
    bands = np.zeros((size, size), np.float32)
    for _ in range(2):
        across = int(size / np.exp(rng.uniform(2, 3.5)))
        noise = rng.standard_normal((across, max(3, across // rng.integers(2, 5))), np.float32)
        wave = cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC)
        turn = cv2.getRotationMatrix2D((size / 2, size / 2), rng.uniform(0, 360), 1.2)
        wave = cv2.warpAffine(wave, turn, (size, size), borderMode=cv2.BORDER_REFLECT)
        bands = np.maximum(bands, np.exp(-np.square(wave / rng.uniform(0.12, 0.35))))
    bands = cv2.GaussianBlur(bands, (0, 0), rng.uniform(0.8, 2))
    bands = (bands - bands.mean()) * np.clip(0.7 + 0.6 * _smooth_noise(rng, size, 3), 0, 1.3)
    # In a pale fundus they are darker than the ground, and in a dark one brighter and redder.
    dark = (-rng.uniform(0, 0.4), -1, -rng.uniform(0.2, 0.7))
    color = dark if rng.random() < 0.7 else (1, 0.6, 0.2)
    return image + bands[..., None] * (rng.uniform(0.6, 2.2) * np.array(color, np.float32))


def shade_rim(rng: Generator, image: NDArray, inside: NDArray) -> NDArray:
    """A dark band between the retina and the field's edge, as the camera's mask can cast."""
    depth = cv2.distanceTransform((inside > 0.5).view(np.uint8), cv2.DIST_L2, 3)
    beyond = np.minimum(depth, 200) - np.float32(rng.uniform(2, 20))
    band = np.clip(0.5 - beyond / rng.uniform(2, 8), 0, 1)
    band *= np.clip(0.9 + 0.4 * _smooth_noise(rng, len(image), 2), 0, 1)
    halo = rng.uniform(0, 0.4) * np.exp(-np.abs(beyond) / rng.uniform(4, 25))
    color = (rng.uniform(1.5, 8) * rng.uniform(0.4, 1, 3)).astype(np.float32)
    return image * (1 - 0.7 * band[..., None]) + (halo - band)[..., None] * color
