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

STRIPS, STRIP_ROWS = 40, 7  # an odd number of rows, so that one is in the middle
_ROW_STATIONS = round(ROW_LENGTH / SPACING)
_STRIP_STATIONS = STRIP_ROWS * _ROW_STATIONS
_GUESS_RANGE = 0.42  # the rough width is off by up to this, in its log
# Outlines err alike within a class, or their mean would give away the truth to the pooled traits.
_OUTLINE_RANGE, _SHARED_OUTLINE_RANGE = 0.2, (-0.35, 0.55)
_HOPELESS_SHARE = 0.08
_IN_FOCUS_SHARE = 0.25  # or noise and haze would be taken as signs of blur
_HALO_SHARE, _HAZE_SHARE = 0.2, 0.5
_GAUSSIAN_SHARE = 0.55
_RAYS = 4000
_RAY_REACH = 5  # blurs
_RAY_SOFTNESS = 0.35  # of the blur: diffraction, and light that spreads in the retina
_CROP = 0.5  # of the field
_NOISE_SIDE = 2048


@dataclass
class Lesson:
    """Arrays of (view, strip, row, ...). Lengths count in each strip's second span."""

    first_profiles: NDArray
    first_zooms: NDArray  # the log of the second reading's span over the first's
    profiles: NDArray
    log_widths: NDArray  # NaN where unknown
    centers: NDArray
    doubts: NDArray
    log_blurs: NDArray
    kinds: NDArray
    says: NDArray  # in the photo's traits, beside its chance to be chosen
    grain: NDArray  # the added noise, in gray levels of a photo without haze
    flat: NDArray
    rendered: NDArray


def lessons_from(shots: tuple[Scene, Scene], count: int, rng: Generator) -> list[Lesson]:
    """`shots` have the same stations. They may be one scene twice."""
    scene = shots[0]
    section = run_index(scene.starts)
    first = np.arange(len(section) - _STRIP_STATIONS)
    middle = first + _STRIP_STATIONS // 2
    usable = (section[first] == section[first + _STRIP_STATIONS - 1]) & (scene.widths[middle] > 0)
    chances = np.where(usable, scene.widths[middle] ** _width_power(scene), 0)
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


def _width_power(scene: Scene) -> float:
    """Wide vessels decide the equivalents, and a real photo has few of them."""
    return 0.3 if scene.rendered else 1.6


def _cropped(scene: Scene, stations: NDArray) -> Scene:
    points, margin = scene.points[stations.ravel()], 0.045 * scene.field_diameter
    left, top = np.maximum(points.min(axis=0) - margin, 0).astype(int)
    right, bottom = (points.max(axis=0) + margin).astype(int)
    green = scene.green[top:bottom, left:right].astype(np.float32)
    return replace(scene, green=green, points=scene.points - (left, top))


def _view(scene: Scene, stations: NDArray, rng: Generator, untouched: float) -> tuple[NDArray, ...]:
    """Degrade the scene, and cut the strips with a wrong guess of their width and their middle."""
    if not scene.rendered and rng.random() < untouched:
        green, zoom, added, grain = scene.green.astype(np.uint8), 1.0, 0.0, 0.0
    else:
        green, zoom, added, grain = _degrade(scene, rng)
    widths = scene.widths[stations].mean(axis=-1)
    typical = scene.widths[stations[:, STRIP_ROWS // 2, _ROW_STATIONS // 2]][:, None]
    kinds = scene.kinds[stations[..., 0]]
    outline_errors = rng.uniform(-_OUTLINE_RANGE, _OUTLINE_RANGE, typical.shape)
    outline_errors += rng.uniform(*_SHARED_OUTLINE_RANGE, 3)[kinds[:, :1].astype(int)]
    first_spans, spans = (
        np.broadcast_to(spans_of(typical * np.exp(errors), scene.field_diameter), widths.shape)
        for errors in (outline_errors, rng.uniform(-_GUESS_RANGE, _GUESS_RANGE, typical.shape))
    )

    along = np.linspace(-1, 1, _STRIP_STATIONS).reshape(STRIP_ROWS, _ROW_STATIONS)
    shift, tilt, bend = rng.laplace(0, 1, (3, len(stations), 1, 1)).clip(-4, 4)
    offsets = typical[..., None] * (0.08 * shift + 0.04 * tilt * along + 0.03 * bend * along**2)
    normals = scene.normals[stations]
    points = (scene.points[stations] + offsets[..., None] * normals + 0.5) * zoom - 0.5
    rows = (-1, _ROW_STATIONS, 2)
    first_profiles, profiles = (
        cut_profiles(green, points.reshape(rows), normals.reshape(rows), own.ravel() * zoom)
        for own in (first_spans, spans)
    )
    blurs = np.hypot(scene.blurs[stations[..., 0]], added)
    return (
        first_profiles.reshape(*widths.shape, -1),
        np.log(spans / first_spans),
        profiles.reshape(*widths.shape, -1),
        np.log(widths / spans),
        (scene.centers[stations] - offsets).mean(axis=-1) / spans,
        scene.doubts[stations].mean(axis=-1),
        np.log(blurs / spans),
        kinds,
        np.broadcast_to(typical ** (2 - _width_power(scene)), widths.shape),
        np.full(widths.shape, grain),
        np.full(widths.shape, scene.flat),
        np.full(widths.shape, scene.rendered),
    )


def _degrade(scene: Scene, rng: Generator) -> tuple[NDArray[np.uint8], float, float, float]:
    """The picture through a worse camera, its zoom, the added blur in pixels, and its grain."""
    field = scene.field_diameter
    blur = field * log_uniform(rng, 0.0003 if scene.rendered else 0.0008, 0.0032)
    if not scene.rendered and rng.random() < _IN_FOCUS_SHARE:
        blur = 0.0002 * field
    if rng.random() < _HOPELESS_SHARE:
        blur = field * log_uniform(rng, 0.0032, 0.007)
    in_linear_light = rng.random() < (0.25 if scene.flat else 0.5)
    image = scene.green**2 if in_linear_light else scene.green
    image = _defocus(image, blur, rng)
    smallest = max(0.22, 480 / field)
    zoom = 1.0 if rng.random() < 0.35 else log_uniform(rng, smallest, 1)
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    if rng.random() < _HALO_SHARE:
        halo = _wide_blur(image, max(blur, 0.001 * field) * zoom * log_uniform(rng, 2.5, 8))
        image += rng.uniform(0, 0.4) * (halo - image)
    if haze := rng.uniform(0, 0.65) * (rng.random() < _HAZE_SHARE):
        image += haze * (_wide_blur(image, 0.04 * field * zoom) - image)
    if in_linear_light:
        image = np.sqrt(np.maximum(image, 0))

    top, left = rng.integers(_NOISE_SIDE - np.array(image.shape))
    noise = _noise(int(rng.choice([0, 0, 1, 2])))[
        top : top + len(image), left : left + image.shape[1]
    ]
    grain = log_uniform(rng, 0.5, 5 if scene.rendered else 3)
    image = image + noise * grain
    if rng.random() < 0.15:  # the camera's own sharpening
        image += rng.uniform(0, 0.8) * (image - cv2.GaussianBlur(image, (0, 0), rng.uniform(1, 2)))
    green = cv2.convertScaleAbs(np.maximum(image, 0))
    if rng.random() < 0.4:
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 98)))
        green = cv2.imdecode(cv2.imencode(".jpg", green, quality)[1], cv2.IMREAD_GRAYSCALE)
    return green, zoom, float(np.sqrt(blur**2 + (zoom**-2 - 1) / 12)), grain / (1 - haze)


def _defocus(image: NDArray, blur: float, rng: Generator) -> NDArray:
    """Blur by a Gaussian, or by an eye's aberrations that move light as far on average."""
    if blur < 1 or rng.random() < _GAUSSIAN_SHARE:
        return cv2.GaussianBlur(image, (0, 0), blur)
    spots = _ray_spots(rng)
    # A Gaussian moves light by 1.25 deviations on average.
    spots *= 1.25 * blur * np.sqrt(1 - _RAY_SOFTNESS**2) / np.abs(spots).mean()
    reach = int(_RAY_REACH * blur) + 0.5
    edges = np.arange(-reach, reach + 1)
    kernel = np.histogram2d(spots.real, spots.imag, [edges, edges])[0].astype(np.float32)
    kernel = cv2.GaussianBlur(kernel, (0, 0), _RAY_SOFTNESS * blur)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def _ray_spots(rng: Generator) -> NDArray[np.complex128]:
    """Where rays through the pupil land, as complex numbers around 0.

    Spherical aberration and scatter leave a sharp core in a wide skirt, which looks sharper than
    it is.
    """
    pupil = np.sqrt(rng.random(_RAYS)) * np.exp(2j * np.pi * rng.random(_RAYS))
    defocus, spherical = rng.normal(0, (1, 0.8))
    astigmatism, coma, shake = rng.normal(0, 0.2, (3, 2)) @ (1, 1j)
    spots = (defocus + spherical * np.abs(pupil) ** 2) * pupil + astigmatism * pupil.conj()
    spots += coma * np.abs(pupil) ** 2 + coma.conj() * pupil**2 / 2
    spots += shake * rng.uniform(-1, 1, _RAYS)
    scattered = rng.random(_RAYS) < rng.uniform(-0.3, 0.6)
    skirt = rng.uniform(1.5, 4) * np.abs(spots).mean()
    spots += scattered * (rng.normal(0, skirt, (_RAYS, 2)) @ (1, 1j))
    return spots - spots.mean()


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
