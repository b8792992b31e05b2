"""Whether a user's mask or label map belongs to its photo, by the vessels that the network sees."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.errors import InputError
from napari_av.imaging.frame import Frame
from napari_av.imaging.sketch import Sketch

_DIAMETER = 448  # of the field, at which the two are compared
_REACH = np.ones((3, 3), np.uint8)
_SEEN = 0.5  # probability
_LEAST_SEEN = 0.01  # of the field; with fewer vessels the network is no witness
_LEAST_FIT = 0.5
_LEAST_AGREEMENT = 0.25  # on the class, where guessing gives 0.5
_LEAST_CLASSED = 500  # pixels
_TURNS = {  # with the axes to flip
    "is mirrored left to right": (1,),
    "is upside down": (0,),
    "is turned by 180 degrees": (0, 1),
}


def check_fit(marked: NDArray[np.bool_ | np.uint8], sketch: Sketch, name: object) -> None:
    """Refuse a mask, or a map of classes, whose vessels are not those of the photo."""
    frame = Frame(sketch.frame.field, _DIAMETER)
    artery, vein = (
        cv2.resize(tree, frame.size, interpolation=cv2.INTER_AREA)
        for tree in (sketch.artery, sketch.vein)
    )
    seen, inside = artery + vein > _SEEN, frame.inside()
    if not marked.any() or np.count_nonzero(seen) < _LEAST_SEEN * np.count_nonzero(inside):
        return
    if _fit(_shrunk(marked > 0, frame), seen, inside) < _LEAST_FIT:
        for turn, axes in _TURNS.items():
            if _fit(_shrunk(np.flip(marked, axes) > 0, frame), seen, inside) >= _LEAST_FIT:
                raise InputError(f"{name} does not fit the photo: it {turn}.")
        raise InputError(
            f"{name} does not fit the photo: its vessels lie elsewhere, as another eye's would."
        )
    if marked.dtype != bool:
        red, blue = (_shrunk(marked == label, frame) for label in (ARTERY, VEIN))
        if _is_swapped(red & ~blue & seen, blue & ~red & seen, artery > vein):
            raise InputError(
                f"{name} has its arteries where the photo has veins: red and blue are swapped."
            )


def _shrunk(mask: NDArray[np.bool_], frame: Frame) -> NDArray[np.bool_]:
    """Any marked pixel counts, so that drawn centerlines survive."""
    return frame.shrink(np.ascontiguousarray(mask).view(np.uint8) * np.uint8(255)) > 0


def _fit(marked: NDArray[np.bool_], seen: NDArray[np.bool_], inside: NDArray[np.bool_]) -> float:
    """0 by chance, and 1 if either lies on the other: a mask may hold more vessels or fewer."""
    return max(_covered(marked & inside, seen, inside), _covered(seen, marked, inside))


def _covered(lines: NDArray[np.bool_], by: NDArray[np.bool_], inside: NDArray[np.bool_]) -> float:
    near = cv2.dilate(by.view(np.uint8), _REACH) > 0
    chance = near[inside].mean()
    if not lines.any() or chance == 1:
        return 0.0
    return float((near[lines].mean() - chance) / (1 - chance))


def _is_swapped(
    red: NDArray[np.bool_], blue: NDArray[np.bool_], is_artery: NDArray[np.bool_]
) -> bool:
    """Both colors must be wrong, since in haze the network may call everything a vein."""
    if min(np.count_nonzero(red), np.count_nonzero(blue)) < _LEAST_CLASSED:
        return False
    return bool(max(is_artery[red].mean(), 1 - is_artery[blue].mean()) < _LEAST_AGREEMENT)
