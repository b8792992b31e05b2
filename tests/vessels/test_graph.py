import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.morphology import thin

import drawn
from napari_av import InputError, measure_labels
from napari_av.anatomy.trees import ROOT
from napari_av.base.classes import ARTERY, VEIN
from napari_av.vessels.graph import FREE
from napari_av.vessels.skeleton import build_graph
from napari_av.vessels.thinning import distance_widths, skeleton_points

seeds = st.integers(0, 10_000)


def blobs(seed):
    rng = np.random.default_rng(seed)
    return ndimage.gaussian_filter(rng.normal(size=(60, 70)), rng.uniform(0.6, 3)) > 0.02


def picture(text):
    return np.array([[c == "#" for c in line] for line in text.split()])


@given(seeds)
def test_thinning_equals_scikit_image(seed):
    mask = blobs(seed)
    assert np.array_equal(skeleton_points(mask)[:, ::-1], np.argwhere(thin(mask)))


@given(seeds)
def test_widths_equal_the_distance_transform(seed):
    mask = blobs(seed)
    points = skeleton_points(mask)
    distance = ndimage.maximum_filter(ndimage.distance_transform_edt(np.pad(mask, 2)), 5)[2:, 2:]
    expected = 2 * distance[points[:, 1], points[:, 0]] - 1
    assert distance_widths(mask, points) == pytest.approx(expected)


@given(seeds)
def test_any_mask_gives_ordered_sections_and_trees(seed):
    labels = blobs(seed) * (1 + blobs(seed + 1)).astype(np.uint8)
    result = measure_labels(labels, (30, 30, 40))
    graph, trees = result.graph, result.vasculature.trees
    steps = np.abs(np.diff(graph.points, axis=0)).max(axis=1)
    assert (steps[np.diff(graph.section) == 0] == 1).all()
    assert len(np.unique(graph.points, axis=0)) == len(graph.points)
    seen = {ROOT}
    for section in trees.order:
        assert trees.parent[section] in seen
        seen.add(section)
    assert result.measurements["method"] == "labels"


def test_a_fork_has_three_sections_and_a_spur_is_pruned():
    mask = picture(
        """
        #.................#
        .#...............#.
        ..#.............#..
        ...#...........#...
        ....###########....
        .........#.........
        .........#.........
        """
    )
    assert (build_graph(mask, 100).joints != FREE).sum() == 3
    assert len(build_graph(mask, 100, spur=2)) == 1


def test_a_ring_is_one_section():
    assert len(build_graph(picture(".###. #...# #...# .###."), 100)) == 1


def test_noise_is_refused():
    with pytest.raises(InputError, match="like noise"):
        build_graph(np.random.default_rng(0).random((900, 900)) < 0.2, 900)


def test_a_vessel_is_carried_through_a_crossing_and_over_a_gap():
    labels = drawn.star(sway=0)
    drawn.stroke(labels, drawn.segment(drawn.polar(3, 20), drawn.polar(3, 40)), 10, ARTERY)
    drawn.stroke(labels, drawn.spoke(30, 4, 4.01), 24, 0)
    result = measure_labels(labels, drawn.DISC)
    along = [result.graph.section_near(*drawn.polar(radii, 30)) for radii in (2, 3.5, 4.7)]
    assert len(set(along)) == 3
    assert len(set(result.vasculature.section_vessel[along])) == 1
    assert (result.decision.classes[along] == VEIN).all()
