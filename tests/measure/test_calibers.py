import cv2
import numpy as np
import pytest

import drawn
from napari_av import InputError, Settings, measure_labels
from napari_av.anatomy.corrections import PlaceDisc
from napari_av.base.classes import ARTERY, VEIN
from napari_av.measure.formulas import knudtson, parr_hubbard
from napari_av.pipeline import Pipeline

CRAE, CRVE = drawn.knudtson_of_six(drawn.ARTERIES, 0.88), drawn.knudtson_of_six(drawn.VEINS, 0.95)


def equivalents(labels, **settings):
    return measure_labels(labels, drawn.DISC, Settings(**settings)).measurements


@pytest.mark.parametrize("forks", [False, True])
@pytest.mark.parametrize("rotation", [0, 7, 15, 45])
def test_drawn_trees_give_their_equivalents(rotation, forks):
    row = equivalents(drawn.star(rotation, forks=forks))
    measured = row["crae_px"], row["crve_px"], row["avr"]
    assert measured == pytest.approx((CRAE, CRVE, CRAE / CRVE), rel=0.014)
    assert (row["arteries_found"], row["veins_found"]) == (6, 6)


def test_a_crossed_vessel_counts_once():
    labels = drawn.star(sway=0)
    drawn.stroke(labels, drawn.segment(drawn.polar(2.1, 20), drawn.polar(2.9, 41)), 6, ARTERY)
    result = measure_labels(labels, drawn.DISC)
    row = result.measurements
    assert (row["veins_found"], len(result.vasculature.crossings)) == (6, 1)
    assert row["crve_px"] == pytest.approx(CRVE, rel=0.014)


def test_vessels_that_touch_along_their_length_are_measured_apart():
    labels = drawn.star(arteries=drawn.ARTERIES[:5], sway=0)
    beside = np.array([np.sin(np.radians(330)), -np.cos(np.radians(330))]) * (30 + 21) / 2
    drawn.stroke(labels, drawn.spoke(330) + beside, 21, ARTERY)
    row = equivalents(labels)
    assert (row["crae_px"], row["crve_px"]) == pytest.approx((CRAE, CRVE), rel=0.014)


def test_twigs_do_not_hide_their_trunk():
    labels = drawn.star(sway=0)
    for radii in np.arange(1.6, 3.4, 0.33):
        drawn.stroke(
            labels, drawn.segment(drawn.polar(radii, 330), drawn.polar(radii, 344)), 3, VEIN
        )
    assert equivalents(labels)["crve_px"] == pytest.approx(CRVE, rel=0.014)


@pytest.mark.parametrize("reflex", [0, 0.8])
def test_calibers_come_from_the_photo_when_the_mask_is_too_wide(reflex):
    labels = drawn.star(10)
    loose = cv2.dilate(labels, np.ones((3, 3))) > 0
    x, y, diameter = drawn.DISC
    pipeline = Pipeline(drawn.photograph(labels, reflex=reflex), loose)
    result = pipeline.run(Settings(), (PlaceDisc(x=x, y=y, diameter=diameter),))
    vasculature = result.vasculature
    degrees = np.degrees(np.arctan2(*(vasculature.points - drawn.CENTER).T[::-1]))
    spoke = np.rint((degrees - 10) / 30) % 12
    widths = [np.nanmedian(vasculature.calibers[spoke == index]) for index in range(12)]
    assert widths == pytest.approx(np.ravel([drawn.ARTERIES, drawn.VEINS], "F"), abs=0.4)


def test_unequal_counts_do_not_bias_the_avr():
    four, six = (equivalents(drawn.star(3, (14,) * 4, (20,) * count)) for count in (4, 6))
    assert six["avr"] == pytest.approx(four["avr"], rel=0.01)
    assert six["avr"] == pytest.approx(14 / 20 * (0.88 / 0.95) ** 2, rel=0.014)
    assert "from 4 vessels" in six["notes"]


def test_too_few_vessels_give_no_value_but_a_reason():
    row = equivalents(drawn.star(arteries=(14,) * 3))
    assert (row["avr"], row["crae_px"]) == (None, None)
    assert "only 3 arteries" in row["reason"]


def test_an_empty_map_gives_no_numbers():
    row = equivalents(np.zeros((drawn.SIZE, drawn.SIZE), np.uint8))
    assert row["avr"] is None
    assert "0 arteries and 0 veins" in row["reason"]


def test_centerlines_alone_are_not_measured():
    with pytest.raises(InputError, match="centerlines only"):
        equivalents(drawn.star(0, (1,) * 6, (1,) * 6))


def test_microns_come_only_with_a_scale():
    labels = drawn.star()
    plain, scaled = equivalents(labels), equivalents(labels, scale={"microns_per_pixel": 6})
    assert {value for name, value in plain.items() if name.endswith("_um")} == {None}
    assert scaled["crae_um"] == pytest.approx(6 * CRAE, rel=0.014)
    hubbard = parr_hubbard(6.0 * np.array(drawn.VEINS), VEIN)
    assert scaled["crve_hubbard_um"] == pytest.approx(hubbard, rel=0.014)


def test_the_formulas():
    assert knudtson(drawn.ARTERIES, ARTERY) == pytest.approx(CRAE)
    assert parr_hubbard([100, 80], ARTERY) == pytest.approx((5568 + 10100 - 1760 - 10.76) ** 0.5)
    assert parr_hubbard([100, 80], VEIN) == pytest.approx((4608 + 9100 + 450.05) ** 0.5)
