"""Maps at a working resolution, and their enlargement to the photo's pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from napari_av.base.parallel import side_by_side
from napari_av.base.pieces import Pieces
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.frame import Frame
from napari_av.imaging.networks import INPUT_CONSTANTS, contrast_input, run_network
from napari_av.imaging.sketch import Sketch

VESSEL_DIAMETER = 896
VESSEL_SIGMA = 1 / 30
VESSEL_MAX_ZOOM = 1216 / VESSEL_DIAMETER
VESSEL_OUTPUTS = ("vessel", "artery", "overlap", "centerline")
VESSEL_CONSTANTS = INPUT_CONSTANTS | {
    "diameter": VESSEL_DIAMETER,
    "sigma": VESSEL_SIGMA,
    "max_zoom": VESSEL_MAX_ZOOM,
    "outputs": list(VESSEL_OUTPUTS),
}
"""What the shipped weights depend on. Training records it in `vessels.onnx`."""
_LEVELS_PER_LOGIT = 12
_RIM_BAND = 0.012  # of the field
_ZOOM_FROM = 1400  # the field's diameter, in the photo's pixels
# Added to the network's logits, as chosen on the validation photos for the default threshold.
_CENTERLINE_SHIFT = 0.2  # draws a thin line where a vessel is too faint to outline
_OVERLAP_SHIFT = 1.2  # a missed crossing cuts a tree, and a false one only widens it
SURE_LOGIT = 1.0
SURE_LEVELS = int(SURE_LOGIT * _LEVELS_PER_LOGIT)
_LIMIT = 127 / _LEVELS_PER_LOGIT


@dataclass(frozen=True, eq=False)
class LogitMap:
    logits: NDArray[np.float32]
    frame: Frame

    def levels(self, shape: tuple[int, ...]) -> NDArray[np.uint8]:
        """The map at the photo's size, in 8 bits to keep it small; see `level`."""
        small = np.round(self.level(np.clip(self.logits, -_LIMIT, _LIMIT))).astype(np.uint8)
        method = cv2.INTER_CUBIC if self.frame.pixel > 1 else cv2.INTER_LINEAR
        levels = np.zeros(shape[:2], np.uint8)
        cv2.resize(small, self.frame.box_size, levels[self.frame.box], interpolation=method)
        return levels

    @staticmethod
    def level(logits: NDArray | float) -> NDArray:
        return np.multiply(logits, _LEVELS_PER_LOGIT) + 128

    @staticmethod
    def logit(levels: NDArray[np.uint8]) -> NDArray[np.floating]:
        return (levels.astype(np.float32) - 128) / _LEVELS_PER_LOGIT

    def above(self, probability: float, shape: tuple[int, ...]) -> NDArray[np.bool_]:
        levels = self.levels(shape)
        cv2.threshold(levels, int(self.level(logit(probability))), 1, cv2.THRESH_BINARY, levels)
        return levels.view(bool)


@dataclass(frozen=True, eq=False)
class VesselMaps:
    """The artery map and the vein map, as three independent log odds."""

    vessel: LogitMap  # of any vessel
    artery: LogitMap  # of artery against vein, where there is one vessel; else of the upper one
    overlap: LogitMap  # of both at once, where there is any

    def sketch(self) -> Sketch:
        vessel, artery, overlap = (
            expit(m.logits) for m in (self.vessel, self.artery, self.overlap)
        )
        alone = 1 - overlap
        return Sketch(
            artery=vessel * (overlap + alone * artery),
            vein=vessel * (overlap + alone * (1 - artery)),
            frame=self.vessel.frame,
        )


def vessel_input(
    photo: NDArray[np.uint8], field: FieldOfView, zoom: float = 1
) -> tuple[NDArray, Frame]:
    frame = Frame(field, VESSEL_DIAMETER * zoom)
    return contrast_input(photo, frame, VESSEL_SIGMA), frame


def network_maps(photo: NDArray[np.uint8], field: FieldOfView) -> VesselMaps:
    # A closer look finds thinner vessels, but in a small photo it only costs context.
    zoom = float(np.clip(field.diameter / _ZOOM_FROM, 1, VESSEL_MAX_ZOOM))
    image, frame = vessel_input(photo, field, zoom)

    def view(order: int) -> NDArray[np.float32]:
        output = run_network("vessels", image[:, ::order], at_once=2)
        return output[:, : len(image), : image.shape[1]][..., ::order]

    # Averaging with the mirror image is more accurate, and treats left and right eyes alike.
    views = side_by_side(lambda: view(1), lambda: view(-1))
    mean = np.add(*views)
    mean /= 2
    vessel, artery, overlap, centerline = mean
    vessel = np.maximum(vessel, centerline + _CENTERLINE_SHIFT)
    possible = frame.inside()
    possible &= ~_along_the_rim(possible & (vessel > -1), frame)
    planes = np.where(possible, vessel, -_LIMIT), artery, overlap + _OVERLAP_SHIFT
    return VesselMaps(*(LogitMap(plane, frame) for plane in planes))


def _along_the_rim(lines: NDArray[np.bool_], frame: Frame) -> NDArray[np.bool_]:
    """The rim's own shadow looks like a vessel, but vessels cross the rim and do not follow it."""
    near = lines & ~frame.inside(margin=_RIM_BAND)
    pieces = Pieces.of(near)
    near[near] = (pieces.lengths > 4 * _RIM_BAND * frame.diameter)[pieces.numbers[near]]
    return near
