"""Sharp pictures of vessels whose walls are known, for the wall network to learn from."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from napari_av.base.runs import run_starts
from napari_av.vessels.centerlines import SPACING

ROWS, COLUMNS = 512, 896
_PIXEL_BLUR = 12**-0.5
_FLAT_SHARE = 0.25
_ALL_ALIKE_SHARE = 0.35  # of the scenes: arteries and veins look the same
_ODD_ONE_SHARE = 0.1  # of the vessels
_Y = np.arange(ROWS, dtype=np.float32)


@dataclass
class Scene:
    """A green channel, and per station where its vessel lies. Lengths are in pixels."""

    green: NDArray
    field_diameter: float
    starts: NDArray
    points: NDArray
    normals: NDArray
    widths: NDArray  # NaN where unknown
    centers: NDArray  # from the point along its normal
    doubts: NDArray  # the relative error of the width
    blurs: NDArray
    kinds: NDArray  # 1 for an artery, -1 for a vein, 0 if unknown
    flat: bool = False  # bars of even darkness, as in a drawing, and not cylinders
    rendered: bool = False


@dataclass
class _Blood:
    """How vessels look. Those of one kind in one eye look much alike."""

    absorption: float
    reflex: float  # its strength
    reflex_width: float  # in radii
    reflex_power: int
    thinnest_reflex: float  # pixels: narrower vessels show none

    @classmethod
    def random(cls, rng: Generator) -> "_Blood":
        reflex = rng.uniform(0.1, 0.7) if rng.random() < 0.8 else rng.uniform(0.7, 1.3)
        return cls(
            absorption=log_uniform(rng, 0.2, 1.3),
            reflex=reflex * (rng.random() < 0.65),
            reflex_width=rng.uniform(0.16, 0.42),
            reflex_power=int(rng.choice([2, 2, 6])),
            thinnest_reflex=rng.uniform(0, 14) * (rng.random() < 0.6),
        )


@dataclass
class _Vessel:
    """A vessel that runs down the picture, with one value per row of pixels."""

    x: NDArray
    widths: NDArray

    @property
    def slope(self) -> NDArray:
        return np.gradient(self.x)

    @property
    def reach(self) -> NDArray:
        """Half of its extent along a row of pixels."""
        return self.widths / 2 * np.hypot(1, self.slope)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def render_scene(rng: Generator) -> Scene:
    field_diameter = log_uniform(rng, 1200, 2600)
    flat = rng.random() < _FLAT_SHARE
    roughness = rng.uniform(0, 1) ** 2 if flat or rng.random() < 0.3 else rng.uniform(0.4, 1.3)
    vessels = _lay_out(rng)
    light = _background(rng, roughness)
    vessel_kinds = rng.choice([-1, 1], len(vessels))
    looks = {1: _Blood.random(rng), -1: _Blood.random(rng)}
    if rng.random() < _ALL_ALIKE_SHARE:
        looks[-1] = looks[1]
    for vessel, kind in zip(vessels, vessel_kinds, strict=True):
        is_odd = rng.random() < _ODD_ONE_SHARE * roughness
        blood = _Blood.random(rng) if is_odd else looks[kind]
        _draw(light, vessel, blood, rng, roughness, flat=flat)

    stations = [_stations(v, vessels, SPACING * field_diameter) for v in vessels]
    points, normals, widths = (np.concatenate(part) for part in zip(*stations, strict=True))
    starts = run_starts([len(part[0]) for part in stations])
    green = light * log_uniform(rng, 45, 170)
    blurs = np.full(len(points), _PIXEL_BLUR)
    kinds = np.repeat(vessel_kinds, np.diff(starts))
    exact = np.zeros(len(points))
    return Scene(
        green,
        field_diameter,
        starts,
        points,
        normals,
        widths,
        exact,
        exact,
        blurs,
        kinds,
        flat,
        rendered=True,
    )


def _wander(rng: Generator, length: float) -> NDArray[np.float32]:
    """A smooth random curve down the picture, of about unit size, that turns every `length`."""
    knots = rng.standard_normal((int(ROWS / length) + 2, 1), np.float32)
    return cv2.resize(knots, (1, ROWS), interpolation=cv2.INTER_CUBIC)[:, 0]


def _lay_out(rng: Generator) -> list[_Vessel]:
    """Vessels side by side, some with a companion that touches them or runs close by."""

    def widths_about(width: float) -> NDArray:
        return width * np.exp(rng.uniform(0, 0.1) * _wander(rng, rng.uniform(4, 10) * width))

    sway = rng.uniform(0, 22) * np.sin(_Y / rng.uniform(45, 150) + rng.uniform(0, 7))
    vessels, x = [], 30.0
    accompanied, widest_gap = rng.uniform(0, 1) ** 2, rng.uniform(0.1, 1)
    while True:
        width = log_uniform(rng, 3, 40)
        x += 1.3 * width + 12
        if x > COLUMNS - 2 * width - 30:
            return vessels
        own_sway = rng.uniform(0, 4) * np.sin(_Y / rng.uniform(25, 80) + rng.uniform(0, 7))
        vessel = _Vessel(x + sway + own_sway, widths_about(width))
        vessels.append(vessel)
        if rng.random() < accompanied:
            other = float(np.clip(width * log_uniform(rng, 0.4, 2), 3, 40))
            gap = widest_gap * (rng.random() + 0.3 * _wander(rng, 150)) * min(width, other)
            widths = widths_about(other)
            apart = vessel.reach * (1 + widths / vessel.widths) + gap
            vessels.append(_Vessel(vessel.x + apart, widths))
            x, width = x + float(apart.mean()), other
        x += 1.3 * width + 12


def _background(rng: Generator, roughness: float) -> NDArray[np.float32]:
    """Mottling of every size, sharp-edged patches such as the disc, specks and twigs."""

    def mottle(across: float, along: float) -> NDArray:
        knots = rng.standard_normal((int(ROWS / along) + 2, int(COLUMNS / across) + 2), np.float32)
        return cv2.resize(knots, (COLUMNS, ROWS), interpolation=cv2.INTER_CUBIC)

    shade = rng.uniform(0, 0.1) * mottle(200, 200)
    for size, strength in ((50, 0.05), (18, 0.035), (7, 0.03)):
        shade += roughness * rng.uniform(0, strength) * mottle(size, size * log_uniform(rng, 1, 5))
    marks = np.zeros_like(shade)
    for _ in range(int(roughness * 30)):
        start = rng.integers((COLUMNS, ROWS))
        if rng.random() < 0.5:
            stop = start + rng.integers(-150, 150, 2)
            cv2.line(marks, start, stop, -rng.uniform(0.02, 0.15), int(rng.integers(2, 8)))
        else:
            cv2.circle(marks, start, int(log_uniform(rng, 3, 70)), rng.normal(0.03, 0.12), -1)
    return np.exp(shade + cv2.blur(marks, (5, 5)))


def _draw(
    light: NDArray, vessel: _Vessel, blood: _Blood, rng: Generator, roughness: float, *, flat: bool
) -> None:
    """Darken `light` by a column of blood, with its central reflex and the sheen beside it."""
    reach, width = vessel.reach[:, None], float(vessel.widths.mean())
    first = max(0, int((vessel.x - 2.2 * vessel.reach).min()) - 2)
    last = min(COLUMNS, int((vessel.x + 2.2 * vessel.reach).max()) + 3)
    if last <= first:
        return
    # In radii from the axis: the borders of the pixels, and their centers.
    borders = (np.arange(first, last + 1, dtype=np.float32) - 0.5 - vessel.x[:, None]) / reach
    across = (borders[:, 1:] + borders[:, :-1]) / 2
    inside = borders.clip(-1, 1)
    covered = np.diff(inside) * reach
    if flat:
        depth = covered
    else:
        area = (inside * np.sqrt(1 - inside**2) + np.arcsin(inside)) / 2
        chord = np.diff(area) * reach / np.maximum(covered, 1e-3)
        absorption = blood.absorption * (width / 20) ** 0.5
        depth = covered * np.expm1(-absorption * chord) / float(np.expm1(-absorption))

    def varying(mean: float, spread: float) -> NDArray:
        return (mean + spread * _wander(rng, rng.uniform(1.5, 8) * width))[:, None]

    if width > blood.thinnest_reflex:
        strength = blood.reflex * np.exp(rng.normal(0, 0.25 * roughness))
        offset = varying(rng.normal(0, 0.12 * roughness), 0.06 * roughness)
        distance = np.abs(across - offset) / blood.reflex_width
        reflex = np.exp(-(np.minimum(distance, 3) ** blood.reflex_power))
        depth = depth - covered * reflex * strength * varying(1, 0.25 * roughness).clip(0)
    depth = depth * (1 + across.clip(-1, 1) * varying(0, 0.12 * roughness))
    if rng.random() < 0.5 * roughness:
        for side in (-1, 1):
            distance = (across - side * rng.uniform(1.1, 1.5)) / rng.uniform(0.2, 0.45)
            sheen = np.exp(-np.minimum(distance**2, 20))
            depth = depth - (1 - covered) * sheen * varying(0.04, 0.12)
    contrast = min(0.55, log_uniform(rng, 0.14, 0.5) * (width / 20) ** 0.4)
    if rng.random() < 0.02:
        contrast = 0.0  # a vessel that the photo does not show must get a large error
    light[:, first:last] *= 1 - contrast * depth


def _stations(
    vessel: _Vessel, vessels: list[_Vessel], spacing: float
) -> tuple[NDArray, NDArray, NDArray]:
    y = np.arange(4, ROWS - 4, spacing)
    x, slope = np.interp(y, _Y, vessel.x), np.interp(y, _Y, vessel.slope)
    normals = np.column_stack([np.ones_like(slope), -slope]) / np.hypot(1, slope)[:, None]
    reach = vessel.reach
    hidden = (vessel.x < 3 * reach) | (vessel.x > COLUMNS - 3 * reach)
    for other in vessels:
        if other is not vessel and abs(other.x[0] - vessel.x[0]) < 100:
            hidden |= np.abs(other.x - vessel.x) < 0.85 * (reach + other.reach)
    widths = np.interp(y, _Y, np.where(hidden, np.nan, vessel.widths))
    return np.column_stack([x, y]), normals, widths
