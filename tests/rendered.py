"""Photos of ring-shaped vessels, whose widths are known exactly and which run in every direction.

This shares no code with the scenes that train the wall network. It works in color and in linear
light, and goes through a lens, a sensor, a gamma curve and Pillow's JPEG in a camera's order.
"""

import io
from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.morphology import skeletonize

from napari_av.imaging.field import FieldOfView

SIZE, CENTER = 1400, (700.3, 699.6)
FIELD = FieldOfView(*CENTER, 1380.0, 10, 10, 1390, 1390)
WIDTHS = (4, 5, 6, 8, 11, 15, 20, 25, 30)
_FINE = 20  # samples of the radial profile in a pixel
_GAMMA = 2.2
_RETINA = np.array([200, 110, 50]) / 255
_ABSORPTION = np.array([0.3, 1.0, 0.7])  # of blood, relative to that of green light


@dataclass(frozen=True)
class Camera:
    blur: float = 1.0  # pixels
    noise: float = 1.0  # gray levels
    haze: float = 0.0  # the share of light that is scattered evenly
    jpeg: int | None = None


def radii_of(widths):
    room = 2.2 * np.array(widths, float) + 22
    return 160 + np.cumsum(room) - room / 2


def photograph(camera, widths=WIDTHS, *, reflex=0.0, neighbors=False, flat=False, seed=0):
    """Blood columns are cylinders or, if `flat`, evenly dark. A neighbor runs 1 px outside each."""
    rng = np.random.default_rng(seed)
    radius = np.arange(SIZE * _FINE) / _FINE
    density = np.zeros_like(radius)
    for middle, width in zip(radii_of(widths), widths, strict=True):
        density += _column(radius - middle, width, reflex, flat)
        if neighbors:
            density += _column(radius - (middle + 0.85 * width + 1), 0.7 * width, reflex, flat)
    passed = ndimage.uniform_filter1d(np.exp(-density[:, None] * _ABSORPTION), _FINE + 1, axis=0)

    y, x = np.indices((SIZE, SIZE))
    distance = np.hypot(x - CENTER[0], y - CENTER[1])
    mottling = ndimage.zoom(rng.normal(0, 0.04, (SIZE // 28,) * 2), 28, order=1)
    light = passed.astype(np.float32)[np.round(distance * _FINE).astype(int)]
    light *= (1 + mottling - 0.3 * (distance / SIZE) ** 2)[..., None]
    light = ndimage.gaussian_filter(light, camera.blur, axes=(0, 1))
    light = (1 - camera.haze) * light + camera.haze
    photo = 255 * _RETINA * light ** (1 / _GAMMA) + rng.normal(0, camera.noise, light.shape)
    photo = (
        (photo * (distance < FIELD.diameter / 2)[..., None]).round().clip(0, 255).astype(np.uint8)
    )
    if camera.jpeg:
        Image.fromarray(photo).save(file := io.BytesIO(), "JPEG", quality=camera.jpeg)
        photo = np.array(Image.open(file))
    return photo


def _column(offsets, width, reflex, flat):
    """Optical density across a vessel. Wider ones are darker, and have a wider reflex."""
    chord = np.sqrt(np.maximum(1 - (2 * offsets / width) ** 2, 0))
    shape = chord > 0 if flat else chord
    return 0.22 * width**0.5 * shape * (1 - reflex * np.exp(-0.5 * (offsets / (0.12 * width)) ** 2))


def centerlines(widths=WIDTHS, *, outline=1.0, off_center=0.0):
    """A run of stations around each ring, as a mask would give that is too wide or off center."""
    spacing = 0.0012 * FIELD.diameter
    radii = radii_of(widths) + off_center * np.array(widths)
    angles = [np.arange(0, 2 * np.pi, spacing / radius) for radius in radii]
    counts = [len(around) for around in angles]
    angle = np.concatenate(angles)
    outward = np.column_stack([np.cos(angle), np.sin(angle)])
    return SimpleNamespace(
        starts=np.concatenate([[0], np.cumsum(counts)]),
        points=(CENTER + np.repeat(radii, counts)[:, None] * outward).astype(np.float32),
        normals=outward.astype(np.float32),
        outline=np.repeat(outline * np.array(widths, np.float32), counts),
        clear=np.ones(len(angle), bool),
    )


def ring_means(values, lines):
    return np.array([np.nanmean(ring) for ring in np.split(values, lines.starts[1:-1])])


CASES = {
    "sharp": (Camera(), {}),
    "reflex": (Camera(), {"reflex": 0.5}),
    "neighbors": (Camera(), {"neighbors": True}),
    "blur": (Camera(blur=2.5), {}),
    "noise": (Camera(noise=4), {}),
    "haze": (Camera(haze=0.6), {}),
    "JPEG": (Camera(jpeg=75), {}),
    "all at once": (Camera(1.8, 2, 0.3, 88), {"reflex": 0.4, "neighbors": True}),
    "flat bars": (Camera(), {"flat": True}),
    "flat bars, reflex, blur, JPEG": (Camera(1.8, 2, jpeg=88), {"flat": True, "reflex": 0.4}),
}


WIDENING_GAIN = 9.5  # percent: what `widened` by 1.1 does to drawn bars, since it is smoothed


def widened(photo, vessels, factor):
    """Magnify a real photo across each vessel of a mask, fading out beside it."""
    distance, nearest = ndimage.distance_transform_edt(~skeletonize(vessels), return_indices=True)
    radius = np.maximum(ndimage.distance_transform_edt(vessels)[tuple(nearest)], 2)
    pull = (1 - 1 / factor) * np.clip((4 - distance / radius) / 2.2, 0, 1)
    grid = np.indices(vessels.shape)
    y, x = grid - ndimage.gaussian_filter((grid - nearest) * pull, 1.5, axes=(1, 2))
    return cv2.remap(photo, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LANCZOS4)


def moved(photo, zoom, degrees, shift=(23, -17)):
    """A turned, scaled and shifted copy, and the matrix that takes (x, y, 1) there."""
    scaled = cv2.resize(
        photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )
    size = np.array(scaled.shape[1::-1])
    turn = cv2.getRotationMatrix2D((size / 2).tolist(), degrees, 1)
    turn[:, 2] += np.add(shift, 30)
    scaling = np.array([[zoom, 0, (zoom - 1) / 2], [0, zoom, (zoom - 1) / 2], [0, 0, 1]])
    return cv2.warpAffine(scaled, turn, (size + 60).tolist(), flags=cv2.INTER_CUBIC), turn @ scaling
