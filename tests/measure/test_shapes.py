import numpy as np
import pytest

import drawn
from napari_av import measure_labels
from napari_av.base.classes import ARTERY
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Disc
from napari_av.measure.fractal import fractal_dimension
from napari_av.measure.tortuosity import tortuosity
from napari_av.measure.zones import share_in_view


@pytest.mark.parametrize("width", [8, 17])
@pytest.mark.parametrize("curve", drawn.CURVES)
def test_tortuosity_of_drawn_curves(curve, width):
    path, arc_chord, curvature = drawn.CURVES[curve]
    labels = np.zeros((drawn.SIZE, drawn.SIZE), np.uint8)
    drawn.stroke(labels, path, width, ARTERY)
    (section,) = measure_labels(labels, (50, 50, 40)).sections.itertuples()
    assert section.arc_chord == pytest.approx(arc_chord, rel=0.005)
    assert section.curvature_per_px == pytest.approx(curvature, rel=0.03)


def test_grisan_density_of_two_half_circles():
    angles = np.linspace(0, np.pi, 2000)
    half = 50 * np.column_stack([1 - np.cos(angles), np.sin(angles)])
    points = np.vstack([half, half[1:] * (1, -1) + (100, 0)])
    curvature = np.repeat([-0.02, 0.02], [2000, 1999])
    measures = tortuosity(points, curvature, np.array([0, len(points)]))
    assert measures["grisan_density_per_px"] == pytest.approx(
        0.5 * 2 * (np.pi / 2 - 1) / (100 * np.pi), rel=0.01
    )


def test_forks_are_counted():
    row = measure_labels(drawn.star(5, forks=True), drawn.DISC).measurements
    assert row["artery_all_branchings"] == row["vein_zone_b_branchings"] == 12


def test_straight_spokes_are_no_less_than_lines():
    row = measure_labels(drawn.star(4, sway=0), drawn.DISC).measurements
    assert 0.95 < row["vein_all_fractal_dimension"] <= row["vessel_all_fractal_dimension"] < 1.25


def test_density_is_the_share_of_the_zone():
    row = measure_labels(drawn.star(4, sway=0), drawn.DISC).measurements
    radius = drawn.DISC_DIAMETER / 2
    assert row["vein_zone_b_density"] == pytest.approx(
        sum(drawn.VEINS) * radius / (5 * np.pi * radius**2), rel=0.02
    )


def test_fractal_dimension_of_a_line_and_a_plane():
    assert fractal_dimension(drawn.segment((0, 0), (1000, 300)), 1000) == pytest.approx(1, abs=0.06)
    plane = np.random.default_rng(0).uniform(0, 1000, (100_000, 2))
    assert fractal_dimension(plane, 1000) == pytest.approx(2, abs=0.06)


def test_a_zone_cut_in_half_is_half_in_view():
    field = FieldOfView(500, 500, 2000, 0, 0, 1000, 1000)
    assert share_in_view(field, Disc(-0.5, 500, 100), "b") == pytest.approx(0.5, abs=0.01)
