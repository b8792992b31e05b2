"""The optic disc and the fovea, and the network that finds them."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from napari_av.imaging.field import FieldOfView
from napari_av.imaging.frame import Frame
from napari_av.imaging.networks import contrast_input, run_network
from napari_av.imaging.sketch import Sketch

LANDMARK_DIAMETER = 256
LANDMARK_SIGMA = 1 / 8
LANDMARK_STRIDE = 8
Eye = Literal["left", "right"]
_USUAL_AXIS = {"left": math.radians(7), "right": math.radians(173)}  # the fovea lies a little lower
_SAME_DISC = 2  # radii that a grader may move a disc before its surroundings no longer apply


@dataclass(frozen=True)
class Disc:
    x: float
    y: float
    diameter: float

    def radii(self, points: NDArray) -> NDArray[np.float64]:
        """The distance of (x, y) points from the center, in disc radii."""
        return np.hypot(points[..., 0] - self.x, points[..., 1] - self.y) * (2 / self.diameter)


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
        if fovea or (self.fovea and disc != self.disc):
            return replace(self, disc=disc, fovea=fovea or self.fovea, eye=eye, axis=None)
        found = replace(self, disc=disc)
        if disc and self.disc and self.disc.radii(np.array([disc.x, disc.y])) > _SAME_DISC:
            found = replace(found, eye=None, axis=None)
        if eye is None or eye == found.eye:
            return found
        # A fovea in view shows the axis, also in a photo that is mirrored or upside down.
        return replace(found, eye=eye, axis=found.axis if found.fovea else _USUAL_AXIS[eye])

    def origin(self, field: FieldOfView) -> tuple[float, float]:
        """Where vessels are taken to come from: the disc, or lacking one the field's center."""
        return (self.disc.x, self.disc.y) if self.disc else (field.x, field.y)


def landmark_input(photo: NDArray[np.uint8], field: FieldOfView) -> tuple[NDArray, Frame]:
    frame = Frame(field, LANDMARK_DIAMETER)
    return contrast_input(photo, frame, LANDMARK_SIGMA), frame


def read_peak(planes: NDArray) -> tuple[float, NDArray, NDArray]:
    """Read one landmark from its logit, offset and further planes.

    Returns the probability that it is at the peak and not elsewhere or out of view, its (x, y),
    and the further planes' values there.
    """
    logit = planes[0].astype(np.float64)
    rows, columns = np.indices(logit.shape)
    row, column = np.unravel_index(logit.argmax(), logit.shape)
    odds = np.exp(logit)
    weight = odds * (np.hypot(rows - row, columns - column) < 2.5)
    values = np.array([planes[1] + columns, planes[2] + rows, *planes[3:]])
    mean = (values * weight).sum(axis=(1, 2)) / weight.sum()
    return float(weight.sum() / (1 + odds.sum())), mean[:2] * LANDMARK_STRIDE, mean[2:]


def network_landmarks(photo: NDArray[np.uint8], field: FieldOfView, sketch: Sketch) -> Landmarks:
    image, frame = landmark_input(photo, field)
    output = run_network("landmarks", image)
    disc_probability, disc, (log_diameter,) = read_peak(output[:4])
    fovea_probability, fovea, _ = read_peak(output[4:])
    (disc_x, disc_y), (fovea_x, fovea_y) = frame.to_photo(np.array([disc, fovea])).tolist()
    diameter = float(np.exp(log_diameter) * frame.pixel)
    return Landmarks(
        Disc(disc_x, disc_y, diameter) if disc_probability > 0.5 else None,
        (fovea_x, fovea_y) if fovea_probability > 0.5 else None,
    )
