"""Other cameras and diseases, imitated on log-contrast images."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray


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
    return np.clip(image * inside[..., None], -6, 6)
