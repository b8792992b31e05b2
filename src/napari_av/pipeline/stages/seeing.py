"""The photo as a whole: its field, the network's maps, its landmarks and its quality."""

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.corrections import PlaceDisc, PlaceFovea, SetEye
from napari_av.imaging.field import FieldOfView, find_field
from napari_av.imaging.fit import check_fit
from napari_av.imaging.landmarks import Disc, Landmarks, network_landmarks
from napari_av.imaging.photos import Photo, Source
from napari_av.imaging.psef import psef_landmarks
from napari_av.imaging.quality import (
    Appearance,
    Quality,
    check_colors,
    check_fundus,
    inspect_photo,
    rate,
)
from napari_av.imaging.sketch import Sketch
from napari_av.vessels.maps import VesselMaps, network_maps


def field(photo: Photo) -> FieldOfView:
    return find_field(photo.pixels)


def appearance(photo: Photo, field: FieldOfView) -> Appearance:
    return inspect_photo(photo.pixels, field)


def maps(photo: Photo, field: FieldOfView, appearance: Appearance) -> VesselMaps:
    """It reads `appearance` so that a picture of the wrong colors is refused before this."""
    return network_maps(photo.pixels, field)


def sketch(maps: VesselMaps) -> Sketch:
    return maps.sketch()


def seen_landmarks(photo: Photo, field: FieldOfView, sketch: Sketch) -> Landmarks:
    return network_landmarks(photo.pixels, field, sketch)


def filtered_landmarks(photo: Photo, field: FieldOfView) -> Landmarks:
    return psef_landmarks(photo.pixels, field)


def fundus_check(
    photo: Photo, appearance: Appearance, sketch: Sketch, seen_landmarks: Landmarks
) -> None:
    """The filters find a disc in anything, so the network is asked."""
    check_fundus(photo.pixels, appearance, sketch, seen_landmarks)


def mask_check(given: NDArray[np.uint8], appearance: Appearance, sketch: Sketch) -> None:
    check_colors(appearance)
    check_fit(given > 0, sketch, "The vessel mask")


def landmarks(
    source: Source,
    found_landmarks: Landmarks,
    placed_disc: PlaceDisc | None,
    placed_fovea: PlaceFovea | None,
    chosen_eye: SetEye | None,
) -> Landmarks:
    return found_landmarks.corrected(
        disc=_disc(placed_disc),
        fovea=(placed_fovea.x, placed_fovea.y) if placed_fovea else None,
        eye=chosen_eye.eye if chosen_eye else source.eye,
    )


def _disc(placed: PlaceDisc | None) -> Disc | None:
    return Disc(placed.x, placed.y, placed.diameter) if placed else None


def quality(
    photo: Photo,
    appearance: Appearance,
    sketch: Sketch,
    found_landmarks: Landmarks,
    placed_disc: PlaceDisc | None,
) -> Quality:
    return rate(photo.pixels, appearance, sketch, found_landmarks.corrected(_disc(placed_disc)))
