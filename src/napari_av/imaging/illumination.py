"""Estimates of the uneven light on the retina, and images with it divided out."""

import cv2
import numpy as np
from numpy.typing import NDArray

RIM = 0.004  # of the diameter: the rim's falloff, which must not darken a background estimate
# Shipped weights depend on these: see `networks.INPUT_CONSTANTS`.
CONTRAST_LIMIT = 6
DARK_SHARE, DARK_LEVEL = 0.1, 0.5  # an offset: this share of the mean brightness, and this level
LEAST_SPREAD = 0.004


def gaussian_background(image: NDArray, inside: NDArray[np.bool_], sigma: float) -> NDArray:
    """A Gaussian mean of the pixels inside the field alone, so that the rim casts no shadow."""
    weight = inside.astype(np.float32)
    # Plane by plane, since NumPy is slow along an axis of three.
    planes = np.moveaxis(np.atleast_3d(image), 2, 0)
    stack = cv2.merge([*(plane * weight for plane in planes), weight])
    height, width = inside.shape
    step = max(1, int(sigma / 3))
    coarse = (max(1, width // step), max(1, height // step))
    stack = cv2.resize(stack, coarse, interpolation=cv2.INTER_AREA)
    stack = cv2.GaussianBlur(stack, (0, 0), sigma / step, borderType=cv2.BORDER_CONSTANT)
    mean = stack[..., :-1] / np.maximum(stack[..., -1:], 1e-6)
    return cv2.resize(mean, (width, height)).reshape(image.shape)


def box_background(image: NDArray, inside: NDArray[np.bool_], side: float) -> NDArray:
    """The mean of the field's pixels in a square around each pixel (Foracchia et al. 2005)."""
    weight = inside.astype(np.float32)[..., None]
    size = (2 * round(side / 2) + 1,) * 2
    stack = cv2.blur(np.dstack([image * weight, weight]), size, borderType=cv2.BORDER_CONSTANT)
    return stack[..., :-1] / np.maximum(stack[..., -1:], 1e-6)


def log_contrast(image: NDArray, inside: NDArray[np.bool_], sigma: float) -> NDArray[np.float32]:
    """The log of each channel over its local mean, in units of the photo's own contrast.

    This cancels exposure, white balance, gamma and most haze. It is 0 outside the field.
    """
    image = image.astype(np.float32)
    sample = np.s_[::4, ::4]
    # The offset keeps the noise of a nearly black channel from dominating.
    image += DARK_SHARE * image[sample][inside[sample]].mean() + DARK_LEVEL
    background = gaussian_background(image, inside, sigma)
    image /= np.maximum(background, DARK_LEVEL, out=background)
    contrast = np.log(image, out=image)
    spread = np.abs(contrast[sample][inside[sample], 1]).mean()
    gain = inside / np.float32(2 * spread + LEAST_SPREAD)
    contrast *= cv2.merge([gain] * contrast.shape[2]).reshape(contrast.shape)
    return np.clip(contrast, -CONTRAST_LIMIT, CONTRAST_LIMIT, out=contrast)
