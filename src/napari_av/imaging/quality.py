"""Whether a picture is a color fundus photo at all, and what is wrong with a poor one."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import WIDE_FIELD, Disc, Landmarks
from napari_av.imaging.sketch import Sketch
from napari_av.imaging.views import View

LEAST_FIELD = 200  # pixels
_VERY_POOR, POOR, _FAIR = 0.2, 0.5, 0.75
_SAMPLES = 128  # across the field, for its colors
_RIM_BAND = 0.03  # of the field
_BLACK, _WHITE = 25, 250  # levels
_NOISE = 2  # levels
_LEAST_COLOR = 0.02  # share of the field that is not gray
_LEAST_RED = 0.35  # of green
_LEAST_HUES = 0.012
_SWAPPED, _MOSTLY = 1.15, 0.6  # blue over red, and the share of the field; haze reaches a third
_LEAST_VESSELS = 2.0  # diameters of the field; retinas have 10 to 20
_LEAST_VESSELS_WITHOUT_RIM = 5.0  # the edges in other pictures reach about 4
_LIKELY, _PROBABLE, _CERTAIN = 0.5, 0.8, 0.99  # the less anatomy, the surer the network must be
_FOREIGN = 0.2
_PLAIN = 0.03  # contrast of a picture with nothing in it

_USUAL_DISC = 0.15  # of the field
_VIEW, _VIEW_DISC = 320, 64  # pixels across the part that is rated, and across its disc
_BLURS = 0.7, 1.4, 2.8, 5.6  # their differences show ever wider vessels
_VESSEL_SHARE = 0.03  # of that part: the middles of its trunks
_NO_VESSEL = 0.02  # weight of a line that the network takes for none
_SMALLEST_WIDE_DISC = 60  # pixels, at which an artery of zone B is about 3 wide
# The values at which each score is 0 and 1; a cause is named below their middle.
_SHARPNESS, _CONTRAST, _BRIGHTNESS = (0.35, 0.55), (0.005, 0.06), (0.05, 0.33)
_BURNT, _VESSEL_LENGTH = (0.3, 0.0), (2, 12)

_PHRASES = {
    "too dark": "too dark",
    "overexposed": "overexposed",
    "out of focus": "out of focus",
    "haze": "veiled by haze",
    "few vessels found": "nearly bare of visible vessels",
}


@dataclass(frozen=True)
class Appearance:
    """The colors of the whole field."""

    color: tuple[float, float, float]  # median red, green and blue, in levels
    bluish: float  # share of the field in which blue clearly exceeds red
    foreign: float  # share with more green or blue than even haze has
    hues: float  # spread of the log of red over green


@dataclass(frozen=True)
class Quality:
    """Scores run from 0, useless, to 1, and are taken around the disc."""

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
    """Measure the field's colors, and refuse a picture that is tiny or lacks color."""
    breadth = min(field.right - field.left, field.bottom - field.top)
    step = max(1, int(field.diameter / _SAMPLES))
    rows, columns = np.ogrid[field.top : field.bottom : step, field.left : field.right : step]
    inside = field.contains(columns, rows, margin=_RIM_BAND * field.diameter)
    if field.diameter < LEAST_FIELD or breadth < field.diameter / 4 or inside.mean() < 1 / 8:
        raise InputError(
            f"The picture has no field of view {LEAST_FIELD} pixels wide,"
            " so it is not a usable fundus photo."
        )
    colors = photo[rows, columns][inside].astype(np.float32)
    red, green, blue = np.median(colors, axis=0).tolist()
    is_black = max(red, green, blue) < _BLACK
    if np.mean(np.ptp(colors, axis=1) > (0 if is_black else 3 * _NOISE)) < _LEAST_COLOR:
        raise InputError("The photo is grayscale or blank, and arteries and veins need color.")
    if max(red, blue) < _LEAST_RED * green:
        raise InputError(
            "The photo is red-free or not of a fundus, and arteries and veins need its red."
        )
    reds, greens, blues = colors.T + 0.5
    return Appearance(
        color=(red, green, blue),
        bluish=float(np.mean(blues > _SWAPPED * reds + _NOISE)),
        foreign=float(np.mean(np.maximum(greens, blues) > 1.5 * reds + _BLACK)),
        hues=float(np.log(reds / greens).std()),
    )


def check_colors(appearance: Appearance) -> None:
    """Refuse a photo, known to be of a fundus, whose colors cannot tell arteries from veins."""
    red, green, blue = appearance.color
    if appearance.bluish > _MOSTLY and blue > green:
        raise InputError(
            "The photo's red and blue are swapped, as when OpenCV's BGR order is taken for RGB."
            " Swap them back."
        )
    if appearance.hues < _LEAST_HUES or red < _LEAST_RED * green:
        raise InputError(
            "The photo is tinted grayscale or red-free, and arteries and veins need color."
        )


def check_fundus(
    photo: NDArray[np.uint8], appearance: Appearance, sketch: Sketch, landmarks: Landmarks
) -> None:
    """Refuse what the networks do not take for a fundus. An ungradable fundus passes."""
    fundus = 1.0 if landmarks.fundus is None else landmarks.fundus
    has_rim = _has_round_rim(sketch.frame.field)
    least = _LEAST_VESSELS if has_rim else _LEAST_VESSELS_WITHOUT_RIM
    has_vessels = _vessel_length(sketch) >= least
    if landmarks.disc and landmarks.axis is not None:
        is_fundus = fundus > _LIKELY
    elif has_vessels:
        is_fundus = fundus > (_PROBABLE if has_rim else _CERTAIN)
    else:
        # With no anatomy to see, only the camera's round field and the eye's glow are left.
        is_glow = has_rim and appearance.foreign < _FOREIGN
        is_fundus = is_glow and (fundus > _LIKELY or _look(photo, sketch, None).contrast < _PLAIN)
    if not is_fundus:
        raise InputError("The picture is not of a fundus: it shows no retina.")
    check_colors(appearance)


def _has_round_rim(field: FieldOfView) -> bool:
    return field.diameter < 0.95 * math.hypot(field.right - field.left, field.bottom - field.top)


def _vessel_length(sketch: Sketch) -> float:
    """In diameters of the field: half of the outline of all vessels."""
    found = (np.maximum(sketch.artery, sketch.vein) > 0.4).view(np.uint8)
    outlines, _ = cv2.findContours(found, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return sum(cv2.arcLength(outline, True) for outline in outlines) / 2 / sketch.frame.diameter


@dataclass(frozen=True)
class _Look:
    """Of the retina around the disc, where the calibers are measured."""

    sharpness: float  # fine detail over coarser detail, in the vessels
    contrast: float  # share of the light by which the vessels are darker, at a coarse scale
    brightness: float  # median of the brightest channel, 0 to 1
    burnt: float  # share in which green is saturated


def _look(photo: NDArray[np.uint8], sketch: Sketch, disc: Disc | None) -> _Look:
    field = sketch.frame.field
    around = disc or Disc(field.x, field.y, _USUAL_DISC * field.diameter)
    view = View(around.x, around.y, around.diameter / _VIEW_DISC, _VIEW)
    x, y = view.to_photo(np.arange(_VIEW)[:, None]).T
    rated = field.contains(x, y[:, None], margin=2 * _BLURS[-1] * view.pixel)
    rated &= np.hypot(x - around.x, y[:, None] - around.y) > 0.75 * around.diameter
    if not rated.any():
        return _look(photo, sketch, None) if disc else _Look(0, 0, 0, 0)
    red, green, _ = cv2.split(view.of(photo))
    blurred = [cv2.GaussianBlur(green.astype(np.float32), (0, 0), s)[rated] for s in _BLURS]
    fine, middle, coarse = np.diff(blurred, axis=0) / (blurred[-1] + _NOISE)
    # Among equally dark lines, those that the network knows as vessels go first.
    rank = middle * (view.vessels(sketch)[rated] + _NO_VESSEL)
    trunks = rank >= np.quantile(rank, 1 - _VESSEL_SHARE)
    return _Look(
        sharpness=float(fine[trunks].mean() / max(middle[trunks].mean(), 1e-6)),
        contrast=float(coarse[trunks].mean()),
        brightness=float(np.median(np.maximum(red, green)[rated])) / 255,
        burnt=float(np.mean(green[rated] > _WHITE)),
    )


def _score(value: float, ends: tuple[float, float]) -> float:
    return float(np.clip((value - ends[0]) / (ends[1] - ends[0]), 0, 1))


def rate(
    photo: NDArray[np.uint8], appearance: Appearance, sketch: Sketch, landmarks: Landmarks
) -> Quality:
    look = _look(photo, sketch, landmarks.disc)
    focus, vessels = (
        _score(look.sharpness, _SHARPNESS),
        _score(_vessel_length(sketch), _VESSEL_LENGTH),
    )
    scores = {
        "too dark": _score(look.brightness, _BRIGHTNESS),
        "overexposed": _score(look.burnt, _BURNT),
        "out of focus": focus,
        # Blur alone takes up to half of the contrast.
        "haze": _score(look.contrast / min(0.5 + focus, 1), _CONTRAST),
    }
    # In a black photo, nothing else can be judged.
    faults = ["too dark"] if look.brightness < _BLACK / 255 else _faults(scores, vessels)
    exposure = min(scores["too dark"], scores["overexposed"])
    anatomy, sentence, measurable = _verdict(faults, landmarks.disc, sketch.frame.field)
    return Quality(focus, exposure, vessels, (*faults, *anatomy), sentence, measurable)


def _faults(scores: dict[str, float], vessels: float) -> list[str]:
    """The poor scores, weighed against how much of the vessels was found all the same."""
    # Swollen veins look blurred too, but blur also hides the twigs.
    limits = {"out of focus": float(np.interp(vessels, (POOR, 1), (POOR, _VERY_POOR)))}
    faults = [cause for cause, score in scores.items() if score < limits.get(cause, POOR)]
    if faults or vessels >= POOR:
        return faults
    weakest = min(scores, key=scores.__getitem__)
    return [weakest if scores[weakest] < _FAIR else "few vessels found"]


def _verdict(
    faults: list[str], disc: Disc | None, field: FieldOfView
) -> tuple[list[str], str, bool]:
    """The causes in the anatomy, the sentence for all causes, and if calibers may be given."""
    state = " and ".join(_PHRASES[fault] for fault in faults)
    if disc is None:
        if faults and faults != ["few vessels found"]:
            return [], f"The photo is {state}, and no optic disc can be made out.", False
        return ["disc out of view"], "No optic disc is in view.", False
    if disc.diameter >= WIDE_FIELD * field.diameter:
        return [], f"The photo is {state}." if faults else "", True
    if disc.diameter < _SMALLEST_WIDE_DISC:
        sentence = (
            f"This wide-field photo has too few pixels for calibers: its disc is"
            f" {disc.diameter:.0f} pixels wide, and {_SMALLEST_WIDE_DISC} are needed."
        )
        return ["wide field"], sentence, False
    if faults:
        # Its arteries are a few pixels wide, and the first fault loses them.
        return ["wide field"], f"This wide-field photo is {state}, so it gives no calibers.", False
    sentence = "In this wide-field photo the vessels around the disc are too fine to measure well."
    return ["wide field"], sentence, True
