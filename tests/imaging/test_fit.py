from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage.morphology import skeletonize

from napari_av import InputError
from napari_av.imaging.field import find_field
from napari_av.imaging.fit import check_fit
from napari_av.vessels.maps import network_maps


@pytest.fixture(scope="module")
def sketch(photo):
    return network_maps(photo, find_field(photo)).sketch()


def half(labels):
    return labels * (np.arange(len(labels)) < len(labels) / 2)[:, None]


@pytest.mark.parametrize(
    "redraw",
    [
        half,
        lambda a: a > 0,
        lambda a: a * skeletonize(a > 0),
        lambda a: cv2.dilate(a, np.ones((4, 4), np.uint8)),
        lambda a: np.roll(a, 2, axis=0),
        lambda a: np.minimum(a, 1),
    ],
)
def test_other_drawings_of_the_same_eye_fit(result, sketch, redraw):
    assert check_fit(redraw(result.labels), sketch, "The map") is None


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda a: a[:, ::-1] > 0, "mirrored"),
        (lambda a: a[::-1], "upside down"),
        (lambda a: np.roll(a, 30, axis=(0, 1)) > 0, "another eye"),
        (lambda a: np.uint8([0, 2, 1, 3])[a], "red and blue are swapped"),
    ],
)
def test_a_misfit_is_refused_with_its_cause(result, sketch, spoil, cause):
    with pytest.raises(InputError, match=f"The map .*{cause}"):
        check_fit(spoil(result.labels), sketch, "The map")


def test_a_network_that_sees_nothing_is_no_witness(result, sketch):
    blind = replace(sketch, artery=0.1 * sketch.artery, vein=0.1 * sketch.vein)
    assert check_fit(result.labels[::-1], blind, "The map") is None
