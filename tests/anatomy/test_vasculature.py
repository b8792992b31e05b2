"""Drawn trees, traced into vessels."""

from dataclasses import replace

import numpy as np
import pytest

import drawn
from napari_av import measure_labels
from napari_av.anatomy.checks import check_anatomy
from napari_av.base.classes import ARTERY, UNCERTAIN, VEIN
from napari_av.workflows.doubts import doubtful_sections


def traced(*strokes):
    labels = np.zeros((drawn.SIZE, drawn.SIZE), np.uint8)
    for path, width, label in strokes:
        drawn.stroke(labels, path, width, label)
    return measure_labels(labels, drawn.DISC)


def between(start, stop):
    return drawn.segment(drawn.polar(*start), drawn.polar(*stop))


def vessel_at(result, radii, degrees):
    return result.vasculature[result.vasculature.near(*drawn.polar(radii, degrees))]


@pytest.mark.parametrize("degrees", [0, 70, 160, 250])
def test_a_vessel_runs_from_the_disc_between_its_walls(degrees):
    (vessel,) = traced((drawn.spoke(degrees), 20, VEIN)).vasculature
    assert (vessel.label, vessel.parent, vessel.children) == (VEIN, None, ())
    assert (np.diff(np.hypot(*(vessel.points - drawn.CENTER).T)) > 0).all()
    across = np.array([-np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    walls = [np.nanmean((w - drawn.CENTER) @ across) for w in (vessel.left_wall, vessel.right_wall)]
    assert walls == pytest.approx([-10, 10], abs=0.55)


def test_a_twig_does_not_end_its_trunk_but_a_fork_does():
    result = traced(
        (drawn.spoke(0, stop=3.5), 22, ARTERY),
        (between((2.2, 0), (2.8, 20)), 7, ARTERY),
        *((between((3.5, 0), (5, side)), 17, ARTERY) for side in (-9, 9)),
    )
    trunk, twig = vessel_at(result, 1.5, 0), vessel_at(result, 2.8, 20)
    branches = [vessel_at(result, 5, side) for side in (-9, 9)]
    assert vessel_at(result, 3.2, 0) == trunk
    assert len(result.vasculature) == 4
    assert set(trunk.children) == {vessel.index for vessel in (twig, *branches)}
    assert result.vasculature.near(*twig.place) == twig.index


@pytest.mark.parametrize("marked", [False, True])
def test_both_trees_pass_a_crossing(marked):
    vein, artery = (drawn.spoke(0), 20, VEIN), (between((2, -25), (4, 12)), 14, ARTERY)
    labels = traced(vein, artery).labels
    shared = (traced(vein).labels > 0) & (traced(artery).labels > 0)
    result = measure_labels(np.where(shared & marked, UNCERTAIN, labels), drawn.DISC)
    assert sorted(result.vasculature.labels) == [ARTERY, VEIN]
    assert result.vasculature.crossings[0] == pytest.approx(
        np.argwhere(shared).mean(0)[::-1], abs=3
    )
    assert (result.artery_mask & result.vein_mask)[shared].mean() > (0.99 if marked else 0.9)
    assert (
        np.mean(result.vein_mask[result.labels > 0] != (traced(vein).labels > 0)[labels > 0]) < 0.01
    )
    assert np.nanmedian(vessel_at(result, 5, 0).calibers) == pytest.approx(20, abs=0.3)


def test_two_trunks_that_meet_in_the_disc_are_two_vessels():
    result = traced((drawn.spoke(20, start=0.1), 22, VEIN), (drawn.spoke(170, start=0.1), 16, VEIN))
    assert sorted(result.vessels.zone_b_caliber_px) == pytest.approx([16, 22], abs=0.3)


def test_a_branch_that_is_broken_off_finds_its_trunk():
    result = traced((drawn.spoke(0), 20, VEIN), (between((2.6, 4.5), (3.6, 25)), 9, VEIN))
    assert vessel_at(result, 3.6, 25).parent == vessel_at(result, 4, 0).index


def test_no_width_is_measured_where_a_vessel_suddenly_doubles():
    result = traced((drawn.spoke(0), 12, VEIN))
    found = result.vasculature
    merged = np.abs(result.landmarks.disc.radii(found.points) - 2.6) < 0.15
    for wall, suspect in (
        (found.left + 12 * merged, True),
        (found.left + found.position / 40, False),
    ):
        checked = check_anatomy(
            replace(found, left=wall), result.ends, result.decision.classes, None
        )
        assert np.isnan(checked.calibers[merged]).mean() == pytest.approx(int(suspect), abs=0.15)
        assert checked.suspect[~merged].mean() < 0.02


def test_an_artery_across_an_artery_is_looked_at_first():
    crossing = (drawn.spoke(0), 14, ARTERY), (between((2, -25), (3.2, 18)), 14, ARTERY)
    result = traced(*crossing, (drawn.spoke(180), 25, VEIN))
    suspects = result.vasculature.points[result.vasculature.suspect]
    assert suspects.mean(axis=0) == pytest.approx(drawn.polar(2.38, 0), abs=12)
    assert np.isnan(result.vasculature.calibers[result.vasculature.suspect]).all()
    assert result.decision.classes[doubtful_sections(result)[0]] == ARTERY
    assert not traced(crossing[0], (crossing[1][0], 14, VEIN)).vasculature.suspect.any()
