"""The optic disc and the fovea, the eye's side, and how they are found."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError
from napari_av.imaging.field import TWO_EYES, FieldOfView
from napari_av.imaging.sketch import Sketch
from napari_av.imaging.survey import Survey, close_up, survey
from napari_av.imaging.views import OVERVIEW, View

Eye = Literal["left", "right"]
_USUAL_AXIS = {"left": math.radians(7), "right": math.radians(173)}  # the fovea lies a little lower
_SAME_DISC = 2  # radii that a grader may move a disc before its surroundings no longer apply
WIDE_FIELD = 0.085  # a disc under this share of the field means a camera of about 70° or more
_NEARLY_WIDE = 0.1
_LIKELY, _PROBABLE, _BEYOND_DOUBT = 0.5, 0.75, 0.9
_SURE_WITH_DISC, _SURE_WITHOUT_DISC = 1.5, 3.0  # lengths of the axis; see `Survey`
_UPRIGHT = math.radians(55)  # an axis steeper than this tells no side
_OFF_AXIS = math.radians(30)
_FOVEA_DISTANCE = 1.5, 4.8  # disc diameters; infants' discs are small
_LEAST_RED = 20  # levels
_TWO_PHOTOS = 1.7  # length over breadth
_MOST_AIMS, _SETTLED, _ASTRAY = 3, 0.04, 0.6


@dataclass(frozen=True)
class Disc:
    x: float
    y: float
    diameter: float

    def radii(self, points: NDArray) -> NDArray[np.float64]:
        """The distance of (x, y) points from the center, in disc radii."""
        dx, dy = points[..., 0] - self.x, points[..., 1] - self.y
        return np.sqrt(dx * dx + dy * dy) * (2 / self.diameter)  # `np.hypot` is far slower


@dataclass(frozen=True)
class Landmarks:
    """What is not in view, or cannot be told, is None.

    A disc and a fovea given without an axis imply the axis, and the eye unless that is given.
    """

    disc: Disc | None = None
    fovea: tuple[float, float] | None = None
    eye: Eye | None = None
    axis: float | None = None  # from the disc toward the fovea: atan2(dy, dx), with y down
    fundus: float | None = None  # the network's probability that the picture is of a fundus

    def __post_init__(self) -> None:
        if self.axis is not None or not (self.disc and self.fovea):
            return
        dx, dy = self.fovea[0] - self.disc.x, self.fovea[1] - self.disc.y
        object.__setattr__(self, "axis", math.atan2(dy, dx))
        if self.eye is None and abs(dx) >= self.disc.diameter:
            # In an upright photo, a right eye has its disc to the right of its fovea.
            object.__setattr__(self, "eye", "right" if dx < 0 else "left")

    def corrected(
        self,
        disc: Disc | None = None,
        fovea: tuple[float, float] | None = None,
        eye: Eye | None = None,
    ) -> "Landmarks":
        """With what a grader gave in place of what was found, and the rest made to agree."""
        disc = disc or self.disc
        if disc and (fovea or (self.fovea and disc != self.disc)):
            return replace(self, disc=disc, fovea=fovea or self.fovea, eye=eye, axis=None)
        found = replace(self, disc=disc, fovea=fovea or self.fovea)
        if disc and self.disc and self.disc.radii(np.array([disc.x, disc.y])) > _SAME_DISC:
            found = replace(found, eye=None, axis=None)
        if eye is None or eye == found.eye:
            return found
        # A fovea in view shows the axis, also in a photo that is mirrored or upside down.
        return replace(found, eye=eye, axis=found.axis if found.fovea else _USUAL_AXIS[eye])

    def origin(self, field: FieldOfView) -> tuple[float, float]:
        """Where vessels are taken to come from: the disc, or lacking one the field's center."""
        return (self.disc.x, self.disc.y) if self.disc else (field.x, field.y)


def network_landmarks(photo: NDArray[np.uint8], field: FieldOfView, sketch: Sketch) -> Landmarks:
    """Survey the photo and its trees, then outline the disc from close up."""
    seen = survey(photo, field, sketch, _whole(field, OVERVIEW))
    fundus = seen.fundus
    _check_one_eye(seen, field)
    is_small = seen.diameter < WIDE_FIELD * field.diameter
    if fundus > _LIKELY and (is_small or seen.disc.probability < _BEYOND_DOUBT):
        seen = _finer(seen, photo, field, sketch)
    disc = None
    if seen.disc.probability > _LIKELY:
        disc = _outlined(photo, field, Disc(*seen.disc.point, seen.diameter))
    is_fovea = _is_fovea(seen, disc) and _is_lit(photo, field, seen.fovea.point)
    fovea = seen.fovea.point if is_fovea else None
    dx, dy = seen.axis
    sureness = _SURE_WITH_DISC if disc else _SURE_WITHOUT_DISC
    if math.hypot(dx, dy) < sureness:
        return Landmarks(disc, fovea, fundus=fundus)
    if disc and fovea:
        dx, dy = fovea[0] - disc.x, fovea[1] - disc.y
    eye: Eye | None = "left" if dx > 0 else "right"
    if abs(dy) > math.tan(_UPRIGHT) * abs(dx):
        eye = None
    return Landmarks(disc, fovea, eye, math.atan2(dy, dx), fundus)


def _whole(field: FieldOfView, size: int) -> View:
    return View(field.x, field.y, field.diameter / size, size)


def _finer(seen: Survey, photo: NDArray[np.uint8], field: FieldOfView, sketch: Sketch) -> Survey:
    """In a wide field the disc is a few pixels of the overview, so look again at twice the size."""
    finer = survey(photo, field, sketch, _whole(field, 2 * OVERVIEW))
    is_small = finer.diameter < _NEARLY_WIDE * field.diameter
    least = min(max(seen.disc.probability, _PROBABLE), _BEYOND_DOUBT)
    return finer if is_small and finer.disc.probability > least else seen


def _check_one_eye(seen: Survey, field: FieldOfView) -> None:
    """Two photos without rims, side by side, make one long field with two discs."""
    short, long = sorted((field.right - field.left, field.bottom - field.top))
    if long > _TWO_PHOTOS * short and seen.fundus > _LIKELY and seen.second_disc > _BEYOND_DOUBT:
        raise InputError(TWO_EYES)


def _is_fovea(seen: Survey, disc: Disc | None) -> bool:
    """A dark spot counts only where the rest of the anatomy puts the macula."""
    if disc is None:
        return seen.fovea.probability > _BEYOND_DOUBT
    offset = np.subtract(seen.fovea.point, (disc.x, disc.y))
    distance = np.hypot(*offset)
    is_on_axis = offset @ seen.axis > math.cos(_OFF_AXIS) * distance * math.hypot(*seen.axis)
    is_at_distance = _FOVEA_DISTANCE[0] < distance / disc.diameter < _FOVEA_DISTANCE[1]
    return bool(seen.fovea.probability > _LIKELY and is_on_axis and is_at_distance)


def _is_lit(photo: NDArray[np.uint8], field: FieldOfView, point: tuple[float, float]) -> bool:
    """In a black shadow, a fovea could only be guessed."""
    around = View(*point, field.diameter / OVERVIEW, size=24).of(photo)
    return bool(around[..., 0].mean() > _LEAST_RED)


def _outlined(photo: NDArray[np.uint8], field: FieldOfView, rough: Disc) -> Disc:
    """Aim at the disc again until the answer no longer depends on the aim."""
    disc = rough
    for _ in range(_MOST_AIMS):
        aimed = disc
        disc = Disc(*close_up(photo, field, aimed.x, aimed.y, aimed.diameter))
        if not _is_within(disc, rough, _ASTRAY):
            return aimed
        if aimed is not rough and _is_within(disc, aimed, _SETTLED):
            break
    return disc


def _is_within(disc: Disc, other: Disc, share: float) -> bool:
    shift = math.hypot(disc.x - other.x, disc.y - other.y)
    return max(shift, abs(disc.diameter - other.diameter)) < share * other.diameter
