"""Lessons for the wall network: the same strips of vessel, seen through two bad cameras."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from napari_av.base.runs import run_index
from napari_av.measure.walls_profiles import ROW_LENGTH, cut_profiles, spans_of
from napari_av.vessels.centerlines import SPACING
from wall_scenes import Scene, log_uniform

STRIPS, STRIP_ROWS = 20, 7
_ROW_STATIONS = round(ROW_LENGTH / SPACING)
_STRIP_STATIONS = STRIP_ROWS * _ROW_STATIONS
_GUESS_RANGE = 0.42  # the rough width is off by up to this, in its log
_HOPELESS_SHARE = 0.13
_HALO_SHARE = 0.3
_CROP = 0.5  # of the field
_NOISE_SIDE = 2048


@dataclass
class Lesson:
    """Arrays of (view, strip, row, ...). Lengths count in each strip's span."""

    profiles: NDArray
    log_widths: NDArray  # NaN where unknown
    centers: NDArray
    doubts: NDArray
    log_blurs: NDArray
    kinds: NDArray
    flat: NDArray
    rendered: NDArray


def lessons_from(shots: tuple[Scene, Scene], count: int, rng: Generator) -> list[Lesson]:
    """`shots` have the same stations. They may be one scene twice."""
    scene = shots[0]
    section = run_index(scene.starts)
    first = np.arange(len(section) - _STRIP_STATIONS)
    middle = first + _STRIP_STATIONS // 2
    usable = (section[first] == section[first + _STRIP_STATIONS - 1]) & (scene.widths[middle] > 0)
    # Wide vessels decide the equivalents, and a real photo has few of them.
    chances = np.where(usable, scene.widths[middle] ** (0.3 if scene.rendered else 2), 0)
    if not chances.any():
        return []
    if not scene.rendered:
        center = scene.points[rng.choice(middle, p=chances / chances.sum())]
        distances = np.abs(scene.points[middle] - center).max(axis=1)
        chances[distances > _CROP / 2 * scene.field_diameter] = 0
    chosen = rng.choice(first, count * STRIPS, p=chances / chances.sum())
    stations = chosen[:, None] + np.arange(_STRIP_STATIONS)
    stations = stations.reshape(-1, STRIP_ROWS, _ROW_STATIONS)
    gentle = not scene.rendered and shots[0] is not shots[1]
    views = [
        _view(_cropped(shot, stations), stations, rng, untouched)
        for shot, untouched in zip(shots, (0.65, 0.65) if gentle else (0.6, 0.0), strict=True)
    ]
    arrays = [np.stack(pair).astype(np.float32) for pair in zip(*views, strict=True)]
    return [
        Lesson(*(array[:, start : start + STRIPS] for array in arrays))
        for start in range(0, len(stations), STRIPS)
    ]


def _cropped(scene: Scene, stations: NDArray) -> Scene:
    points, margin = scene.points[stations.ravel()], 0.045 * scene.field_diameter
    left, top = np.maximum(points.min(axis=0) - margin, 0).astype(int)
    right, bottom = (points.max(axis=0) + margin).astype(int)
    green = scene.green[top:bottom, left:right].astype(np.float32)
    return replace(scene, green=green, points=scene.points - (left, top))


def _view(scene: Scene, stations: NDArray, rng: Generator, untouched: float) -> tuple[NDArray, ...]:
    """Degrade the scene, and cut the strips with a wrong guess of their width and their middle."""
    if not scene.rendered and rng.random() < untouched:
        green, zoom, added = scene.green.astype(np.uint8), 1.0, 0.0
    else:
        green, zoom, added = _degrade(scene, rng)
    widths = scene.widths[stations].mean(axis=-1)
    typical = scene.widths[stations[:, STRIP_ROWS // 2, _ROW_STATIONS // 2]][:, None]
    guesses = typical * np.exp(rng.uniform(-_GUESS_RANGE, _GUESS_RANGE, typical.shape))
    spans = np.broadcast_to(spans_of(guesses, scene.field_diameter), widths.shape)

    along = np.linspace(-1, 1, _STRIP_STATIONS).reshape(STRIP_ROWS, _ROW_STATIONS)
    shift, tilt, bend = rng.laplace(0, 1, (3, len(stations), 1, 1)).clip(-4, 4)
    offsets = typical[..., None] * (0.08 * shift + 0.04 * tilt * along + 0.03 * bend * along**2)
    normals = scene.normals[stations]
    points = (scene.points[stations] + offsets[..., None] * normals + 0.5) * zoom - 0.5
    rows = (-1, _ROW_STATIONS, 2)
    profiles = cut_profiles(
        green, points.reshape(rows), normals.reshape(rows), spans.ravel() * zoom
    )
    blurs = np.hypot(scene.blurs[stations[..., 0]], added)
    return (
        profiles.reshape(*widths.shape, -1),
        np.log(widths / spans),
        (scene.centers[stations] - offsets).mean(axis=-1) / spans,
        scene.doubts[stations].mean(axis=-1),
        np.log(blurs / spans),
        scene.kinds[stations[..., 0]],
        np.full(widths.shape, scene.flat),
        np.full(widths.shape, scene.rendered),
    )


def _degrade(scene: Scene, rng: Generator) -> tuple[NDArray[np.uint8], float, float]:
    """The picture through a worse camera, its zoom, and the added blur in the scene's pixels."""
    field = scene.field_diameter
    blur = field * log_uniform(rng, 0.0003 if scene.rendered else 0.0006, 0.0032)
    if hopeless := rng.random() < _HOPELESS_SHARE:
        blur = field * log_uniform(rng, 0.0032, 0.007)
    in_linear_light = rng.random() < (0.25 if scene.flat else 0.5)
    image = scene.green**2 if in_linear_light else scene.green
    image = _defocus(image, blur, rng, disc_share=0.6 if hopeless else 0.25)
    smallest = max(0.22, 480 / field)
    zoom = 1.0 if rng.random() < 0.35 else log_uniform(rng, smallest, 1)
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    if rng.random() < _HALO_SHARE:
        halo = _wide_blur(image, max(blur, 0.001 * field) * zoom * log_uniform(rng, 2.5, 8))
        image += rng.uniform(0, 0.4) * (halo - image)
    if rng.random() < 0.4:
        image += rng.uniform(0, 0.65) * (_wide_blur(image, 0.04 * field * zoom) - image)
    if in_linear_light:
        image = np.sqrt(np.maximum(image, 0))

    top, left = rng.integers(_NOISE_SIDE - np.array(image.shape))
    noise = _noise(int(rng.integers(3)))[top : top + len(image), left : left + image.shape[1]]
    image = image + noise * log_uniform(rng, 0.4, 4 if scene.rendered else 2.5)
    if rng.random() < 0.15:  # the camera's own sharpening
        image += rng.uniform(0, 0.8) * (image - cv2.GaussianBlur(image, (0, 0), rng.uniform(1, 2)))
    green = cv2.convertScaleAbs(np.maximum(image, 0))
    if rng.random() < 0.4:
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 98)))
        green = cv2.imdecode(cv2.imencode(".jpg", green, quality)[1], cv2.IMREAD_GRAYSCALE)
    return green, zoom, float(np.sqrt(blur**2 + (zoom**-2 - 1) / 12))


def _defocus(image: NDArray, blur: float, rng: Generator, disc_share: float) -> NDArray:
    """Blur by a Gaussian or by a soft-edged disc, either a little astigmatic."""
    stretch = np.exp(rng.normal(0, 0.08))
    if blur < 1.2 or rng.random() > disc_share:
        return cv2.GaussianBlur(image, (0, 0), sigmaX=blur * stretch, sigmaY=blur / stretch)
    y, x = np.ogrid[-int(3 * blur) : int(3 * blur) + 1, -int(3 * blur) : int(3 * blur) + 1]
    kernel = 1 / (1 + (np.hypot(x / stretch, y * stretch) / (1.85 * blur)) ** rng.uniform(8, 16))
    return cv2.filter2D(image, -1, (kernel / kernel.sum()).astype(np.float32))


def _wide_blur(image: NDArray, sigma: float) -> NDArray:
    side = 2 * round(sigma * 1.22) + 1  # two passes of a box have about this deviation
    return cv2.blur(cv2.blur(image, (side, side)), (side, side))


@cache
def _noise(grain: int) -> NDArray[np.float32]:
    """Noise of unit size. Demosaicing and enlarging make it coarser than a pixel."""
    noise = np.random.default_rng(grain).standard_normal((_NOISE_SIDE, _NOISE_SIDE), np.float32)
    if grain:
        noise = cv2.GaussianBlur(noise, (0, 0), 0.5 * grain)
    return noise / noise.std() / (1 + 0.4 * grain)
