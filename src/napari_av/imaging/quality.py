"""Whether a picture is a color fundus photo at all, and how good a one."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.frame import Frame
from napari_av.imaging.illumination import gaussian_background
from napari_av.imaging.landmarks import Landmarks
from napari_av.imaging.sketch import Sketch

_DIAMETER = 512
LEAST_FIELD = 200  # pixels
POOR = 0.5
_ROUGHEST = {True: 0.1, False: 0.045}  # texture with and without a disc; retinas have about 0.02
_LEAST_HUES = 0.012
_LEAST_VESSELS = 1.5  # diameters of the field; retinas have 10 to 20


@dataclass(frozen=True)
class Appearance:
    sharpness: float  # fine detail over coarse detail, at the strongest edges
    brightness: float  # median of the brightest channel, 0 to 1
    burnt: float  # share of the field in which green is saturated
    hues: float  # spread of the log of red over green
    texture: float  # median relative departure of red from its local mean


@dataclass(frozen=True)
class Quality:
    """Each from 0, useless, to 1. Below `POOR` it is named as a cause."""

    focus: float
    exposure: float
    vessels: float
    faults: tuple[str, ...] | None = None  # None in format 1, which had the scores only
    sentence: str = ""  # why values may be missing; empty if the photo has no fault
    measurable: bool = True

    @property
    def score(self) -> float:
        return min(self.focus, self.exposure, self.vessels)

    @property
    def causes(self) -> list[str]:
        if self.faults is not None:
            return list(self.faults)
        parts = {"blur": self.focus, "exposure": self.exposure, "few vessels found": self.vessels}
        return [cause for cause, value in parts.items() if value < POOR]


def inspect_photo(photo: NDArray[np.uint8], field: FieldOfView) -> Appearance:
    """Measure the photo's look, and refuse one that has not the colors of a retina."""
    if (
        field.diameter < LEAST_FIELD
        or min(field.right - field.left, field.bottom - field.top) < field.diameter / 4
    ):
        raise InputError(
            f"The picture has no field of view {LEAST_FIELD} pixels wide,"
            " so it is not a usable fundus photo."
        )
    frame = Frame(field, _DIAMETER)
    small, inside = frame.shrink(photo), frame.inside(margin=0.03)
    colors = small[::4, ::4][inside[::4, ::4]].astype(np.float32)
    red, green, blue = np.median(colors, axis=0)
    if np.mean(np.ptp(colors, axis=1) > 6) < 0.02:
        raise InputError("The photo is grayscale or blank, and arteries and veins need color.")
    if red < 0.35 * green:
        raise InputError(
            "The photo is red-free or not of a fundus, and arteries and veins need its red."
        )
    if red < 0.8 * green or red < blue:
        raise InputError("The picture is not of a fundus: its colors are not those of a retina.")
    plane = small[..., 1].astype(np.float32)
    fine, middle, coarse = (
        cv2.GaussianBlur(plane, (0, 0), sigma)[inside] for sigma in (0.7, 1.4, 2.8)
    )
    edges = coarse - middle >= np.percentile(coarse - middle, 97)
    sharpness = (middle - fine)[edges].mean() / max((coarse - middle)[edges].mean(), 1e-3)
    reds = small[::2, ::2, 0] + (0.1 * colors.mean() + 0.5)
    background = gaussian_background(reds, inside[::2, ::2], _DIAMETER / 60)
    return Appearance(
        sharpness=float(sharpness),
        brightness=float(max(red, green) / 255),
        burnt=float(np.mean(colors[:, 1] > 250)),
        hues=float(np.log((colors[:, 0] + 0.5) / (colors[:, 1] + 0.5)).std()),
        texture=float(
            np.median(np.abs(np.log(reds / np.maximum(background, 0.5)))[inside[::2, ::2]])
        ),
    )


def _vessel_length(sketch: Sketch) -> float:
    """In diameters of the field: half of the outline of all vessels."""
    found = (np.maximum(sketch.artery, sketch.vein) > 0.4).view(np.uint8)
    outlines, _ = cv2.findContours(found, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return sum(cv2.arcLength(outline, True) for outline in outlines) / 2 / sketch.frame.diameter


def check_fundus(
    photo: NDArray[np.uint8], appearance: Appearance, sketch: Sketch, landmarks: Landmarks
) -> None:
    """Refuse a picture that has a retina's colors but not its anatomy."""
    has_disc, vessel_length = landmarks.disc is not None, _vessel_length(sketch)
    if appearance.hues < _LEAST_HUES:
        raise InputError(
            "The photo is tinted grayscale or red-free, and arteries and veins need color."
        )
    if appearance.texture > _ROUGHEST[has_disc]:
        raise InputError("The picture is not of a fundus: it is far more patterned than a retina.")
    if not has_disc and vessel_length < _LEAST_VESSELS:
        raise InputError(
            "The picture is not of a fundus, or is too obscured: it shows no disc and no vessels."
        )


def rate(
    photo: NDArray[np.uint8], appearance: Appearance, sketch: Sketch, landmarks: Landmarks
) -> Quality:
    vessel_length = _vessel_length(sketch)
    dark = np.interp(appearance.brightness, (0.05, 0.3), (0, 1))
    burnt = np.interp(appearance.burnt, (0.02, 0.25), (1, 0))
    return Quality(
        focus=float(np.interp(appearance.sharpness, (0.33, 0.53), (0, 1))),
        exposure=float(min(dark, burnt)),
        vessels=float(np.interp(vessel_length, (2, 12), (0, 1))),
    )
