"""Which vessels go into the equivalents, on drawn trees."""

import numpy as np
import pytest

import drawn
from napari_av import Settings, measure_labels
from napari_av.base.classes import ARTERY, VEIN
from napari_av.measure.formulas import knudtson, knudtson_of_rows

RINGS = np.linalg.norm(drawn.ARTERIES[2:]) / np.linalg.norm(drawn.VEINS[2:]) * (0.88 / 0.95) ** 2
CRAE, CRVE = drawn.knudtson_of_six(drawn.ARTERIES, 0.88), drawn.knudtson_of_six(drawn.VEINS, 0.95)


def with_widest_vein_forking_at(radii):
    labels = drawn.star(veins=drawn.VEINS[:5], sway=0)
    drawn.stroke(labels, drawn.spoke(330, stop=radii), 30, VEIN)
    for side in (-14, 14):
        branch = drawn.segment(drawn.polar(radii, 330), drawn.polar(radii + 0.8, 330 + side))
        drawn.stroke(labels, np.vstack([branch, drawn.spoke(330 + side, radii + 0.8)]), 22, VEIN)
    return measure_labels(labels, drawn.DISC)


def test_a_short_gradable_trunk_counts_and_not_its_branches():
    assert with_widest_vein_forking_at(2.34).measurements["crve_px"] == pytest.approx(
        CRVE, rel=0.014
    )


def test_branches_count_where_their_trunk_is_not_gradable():
    expected = drawn.knudtson_of_six((*drawn.VEINS[1:5], 22, 22), 0.95)
    assert with_widest_vein_forking_at(1.7).measurements["crve_px"] == pytest.approx(
        expected, rel=0.014
    )


def test_the_avr_over_rings_does_not_jump_as_a_fork_moves():
    rows = [with_widest_vein_forking_at(radii).measurements for radii in (2.15, 2.25, 2.35)]
    steps = {
        key: np.abs(np.diff(np.log([row[key] for row in rows]))) for key in ("avr", "avr_rings")
    }
    assert steps["avr_rings"].max() < steps["avr"].max() / 2


def test_rings_of_even_vessels_give_the_avr_of_the_four_widest():
    row = measure_labels(drawn.star(7), drawn.DISC).measurements
    assert row["avr_rings"] == pytest.approx(RINGS, rel=0.014)
    assert 0 < row["avr_rings_se"] < 0.01


def test_all_of_a_vessels_stretch_is_used_past_its_twigs():
    labels = drawn.star(veins=drawn.VEINS[:5], sway=0)
    drawn.stroke(labels, drawn.spoke(330, stop=2.3), 32, VEIN)
    drawn.stroke(labels, drawn.spoke(330), 28, VEIN)
    drawn.stroke(labels, drawn.segment(drawn.polar(2.35, 330), drawn.polar(3, 345)), 6, VEIN)
    widest = measure_labels(labels, drawn.DISC).vessels.query("rank == 'V1'").iloc[0]
    assert widest.zone_b_caliber_px == pytest.approx(0.35 * 32 + 0.65 * 28, abs=0.6)


def test_a_speck_never_counts():
    labels = drawn.star(sway=0)
    drawn.stroke(labels, drawn.spoke(15, 2.2, 2.8), 25, ARTERY)
    result = measure_labels(labels, drawn.DISC)
    assert result.measurements["crae_px"] == pytest.approx(CRAE, rel=0.014)
    assert result.measurements["avr_rings"] == pytest.approx(RINGS, rel=0.014)


def test_a_shortage_of_arteries_changes_the_avrs_count_but_not_crve():
    result = measure_labels(drawn.star(arteries=drawn.ARTERIES[2:]), drawn.DISC)
    row, vessels = result.measurements, result.vessels
    assert row["crve_px"] == pytest.approx(CRVE, rel=0.014)
    assert (row["arteries_used"], row["veins_used"], row["avr_vessels"]) == (4, 6, 4)
    widths = vessels[vessels.in_avr].groupby("class").zone_b_caliber_px
    crae, crve = (
        factor**2 * np.sqrt(np.sum(widths.get_group(kind) ** 2))
        for kind, factor in (("artery", 0.88), ("vein", 0.95))
    )
    assert row["avr"] == pytest.approx(crae / crve, rel=1e-6)


def test_a_label_map_gives_its_avr_however_uncertain():
    labels = drawn.star(arteries=(8, 8, 8, 8), sway=0)
    drawn.stroke(labels, drawn.spoke(255, stop=2.45), 30, ARTERY)
    row = measure_labels(labels, drawn.DISC).measurements
    assert row["avr_se"] > 0.08 * row["avr"]


def test_parr_hubbard_takes_all_vessels_of_25_microns():
    labels = drawn.star(sway=0)
    for degrees, width in ((15, 7), (75, 3)):
        drawn.stroke(labels, drawn.spoke(degrees), width, VEIN)
    result = measure_labels(labels, drawn.DISC, Settings(scale={"microns_per_pixel": 6}))

    def trunk(*widths):
        return np.sqrt(0.72 * min(widths) ** 2 + 0.91 * max(widths) ** 2 + 450.05)

    too_narrow, *w = sorted(result.vessels.query("`class` == 'vein'").zone_b_caliber_um)
    assert too_narrow < 25 < w[0]
    left = sorted([trunk(w[0], w[6]), trunk(w[1], w[5]), trunk(w[2], w[4]), w[3]])
    expected = trunk(trunk(left[0], left[3]), trunk(left[1], left[2]))
    assert result.measurements["crve_hubbard_um"] == pytest.approx(expected)


@pytest.mark.parametrize("microns", [0.012, 1000])
def test_a_scale_that_no_disc_could_have_gives_no_microns(microns):
    result = measure_labels(
        drawn.star(), drawn.DISC, Settings(scale={"microns_per_pixel": microns})
    )
    assert (result.measurements["crae_um"], result.microns_per_pixel) == (None, None)
    assert "would not be 1 to 3 mm wide" in result.measurements["notes"]
    assert result.sections.caliber_um.isna().all()
    rescaled = result.rescaled(6).measurements
    assert rescaled["crae_um"] == pytest.approx(6 * CRAE, rel=0.014)
    assert "microns" not in rescaled["notes"]


@pytest.mark.parametrize("count", range(1, 8))
def test_the_rule_for_many_rings_is_knudtsons(count):
    widths = np.random.default_rng(count).uniform(3, 30, (5, count))
    assert knudtson_of_rows(widths, VEIN) == pytest.approx([knudtson(w, VEIN) for w in widths])
