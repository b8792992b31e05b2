import cv2
import numpy as np
import pytest

from napari_av.imaging.field import find_field
from napari_av.imaging.networks import run_network, trained_with
from napari_av.vessels.maps import VESSEL_CONSTANTS, VESSEL_OUTPUTS, network_maps, vessel_input

THRESHOLD = 0.42


@pytest.fixture(scope="module")
def field(photo):
    return find_field(photo)


@pytest.fixture(scope="module")
def maps(photo, field):
    return network_maps(photo, field)


def trees(maps, shape):
    vessel = maps.vessel.above(THRESHOLD, shape)
    artery, both = maps.artery.above(0.5, shape), maps.overlap.above(0.5, shape)
    return vessel & (artery | both), vessel & (~artery | both)


def test_the_weights_were_trained_with_the_constants_that_inference_uses(photo, field):
    assert trained_with("vessels") == VESSEL_CONSTANTS
    image, _ = vessel_input(photo, field)
    assert len(run_network("vessels", image[:64, :64])) == len(VESSEL_OUTPUTS)


def test_the_trees_overlap_only_where_an_artery_meets_a_vein(photo, maps):
    artery, vein = trees(maps, photo.shape)
    count, crossings = cv2.connectedComponents((artery & vein).view(np.uint8))
    assert count > 10
    assert (artery & vein).sum() < 0.06 * (artery | vein).sum()
    for alone in (artery & ~vein, vein & ~artery):
        near = cv2.dilate(alone.view(np.uint8), np.ones((5, 5))) > 0
        assert len(np.unique(crossings[near])) > 0.9 * count


def test_a_mirrored_photo_gives_mirrored_trees(photo, maps):
    mirrored = np.ascontiguousarray(photo[:, ::-1])
    seen = trees(network_maps(mirrored, find_field(mirrored)), photo.shape)
    for tree, other in zip(trees(maps, photo.shape), seen, strict=True):
        assert 2 * (tree & other[:, ::-1]).sum() > 0.95 * (tree.sum() + other.sum())


def test_the_dark_lane_between_arcs_of_glare_is_no_vessel(photo, field, maps):
    rows, columns = np.indices(photo.shape[:2])
    radius = np.hypot(columns - field.x, rows - field.y) / field.diameter
    arcs = sum(np.exp(-(((radius - at) / 0.009) ** 2)) for at in (0.425, 0.458))
    arcs *= np.clip((columns / field.diameter - 0.6) / 0.2, 0, 1)
    glaring = (0.7 * photo + arcs[..., None] * (70, 90, 90)).clip(0, 255).astype(np.uint8)
    found = network_maps(glaring, field).vessel.above(THRESHOLD, photo.shape)
    real = cv2.dilate(maps.vessel.above(0.2, photo.shape).view(np.uint8), np.ones((5, 5))) > 0
    lane = (radius > 0.41) & (radius < 0.48) & (columns > 0.7 * field.diameter)
    assert (found & ~real)[lane].mean() < 0.003


def test_arteries_survive_blur_and_haze_as_veins_do(photo, field, maps):
    blurred = cv2.GaussianBlur(photo, (0, 0), 0.0028 * field.diameter)
    hazy = cv2.addWeighted(blurred, 0.5, cv2.GaussianBlur(photo, (0, 0), 28), 0.5, 0)
    hazy[photo.max(axis=2) < 20] = 0
    pairs = zip(
        trees(maps, photo.shape), trees(network_maps(hazy, field), photo.shape), strict=True
    )
    artery, vein = (after[before].mean() for before, after in pairs)
    assert artery > 0.9 * vein > 0.6
