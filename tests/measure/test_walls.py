from functools import cache

import cv2
import numpy as np
import pytest
from skimage.data import retina
from skimage.morphology import disk

import rendered
from napari_av import analyze
from napari_av.imaging.networks import trained_with
from napari_av.measure.walls import find_walls, traced_kinds
from napari_av.measure.walls_profiles import CONSTANTS
from rendered import CASES, FIELD, WIDTHS, ring_means


@cache
def photo_of(case):
    camera, vessels = CASES[case]
    return rendered.photograph(camera, **vessels)


def measured(case, **mask):
    lines = rendered.centerlines(**mask)
    return find_walls(photo_of(case), FIELD, lines), lines


def misses(case):
    """The true widths that are missed by more than 3% and 0.25 pixels."""
    walls, lines = measured(case, outline=1.15, off_center=0.05)
    errors = np.abs(ring_means(walls.calibers, lines) - WIDTHS)
    return [w for w, error in zip(WIDTHS, errors, strict=True) if not error <= max(0.25, 0.03 * w)]


# Below these widths the target is missed, by as much as docs/walls.md shows.
@pytest.mark.parametrize(
    ("case", "narrowest"),
    [
        ("sharp", 4),
        ("flat bars", 4),
        ("haze", 4),
        ("reflex", 4),
        ("JPEG", 4),
        ("noise", 6),
        ("neighbors", 4),
        ("flat bars, reflex, blur, JPEG", 15),
        ("blur", 20),
    ],
)
def test_rendered_widths_are_met_within_3_percent_or_a_quarter_pixel(case, narrowest):
    assert [width for width in misses(case) if width >= narrowest] == []


def test_errors_cover_the_misses_under_all_troubles_at_once():
    walls, lines = measured("all at once")
    assert 0.7 < np.sqrt(np.nanmean(((walls.calibers - lines.outline) / walls.error) ** 2)) < 1.3
    assert ring_means(walls.calibers, lines)[3:] == pytest.approx(WIDTHS[3:], rel=0.05)


def test_the_network_was_trained_on_such_profiles():
    assert trained_with("walls") == CONSTANTS


def test_each_wall_is_found_although_the_mask_is_off_center():
    walls, lines = measured("sharp", off_center=0.15)
    widths = np.array(WIDTHS)
    assert ring_means(walls.left, lines) == pytest.approx(0.65 * widths, rel=0.03, abs=0.35)
    assert ring_means(walls.right, lines) == pytest.approx(0.35 * widths, rel=0.03, abs=0.35)


def test_the_masks_width_has_no_say():
    narrow, wide = (measured("sharp", outline=factor) for factor in (0.8, 1.3))
    assert ring_means(wide[0].calibers, wide[1]) == pytest.approx(
        ring_means(narrow[0].calibers, narrow[1]), rel=0.01, abs=0.1
    )


@pytest.mark.parametrize("case", ["sharp", "blur"])
def test_the_blur_is_that_of_the_lens(case):
    assert measured(case)[0].blur == pytest.approx(CASES[case][0].blur, rel=0.15)


def test_a_few_sections_measure_alike_when_told_the_blur():
    whole, lines = measured("sharp")
    ring = slice(*lines.starts[4:6])
    arrays = {name: values[ring] for name, values in vars(lines).items()}
    alone = type(lines)(**arrays | {"starts": np.array([0, ring.stop - ring.start])})
    walls = find_walls(photo_of("sharp"), FIELD, alone, whole.blur)
    assert walls.blur == whole.blur
    assert walls.calibers.mean() == pytest.approx(whole.calibers[ring].mean(), rel=0.015)


def test_there_are_no_walls_where_the_photo_shows_no_vessel_or_none_is_clear():
    lines = rendered.centerlines()
    photo = photo_of("sharp").copy()
    photo[:, 700:] = rendered.photograph(rendered.Camera(), widths=())[:, 700:]
    lines.clear = lines.points[:, 1] > 300
    walls = find_walls(photo, FIELD, lines)
    assert np.isnan(walls.calibers[lines.points[:, 0] > 740]).mean() > 0.85
    assert np.isnan(walls.error[~lines.clear]).all()
    assert not np.isnan(walls.calibers[lines.clear & (lines.points[:, 0] < 660)]).any()
    lines.clear[:] = False
    assert np.isnan(find_walls(photo, FIELD, lines).left).all()


def test_a_real_photos_wide_vessels_keep_their_width_when_blurred_or_hazy():
    photo = retina()
    result = analyze(photo)
    wide = result.walls.calibers > 0.007 * result.field.diameter
    kinds = traced_kinds(result.graph, result.centerlines)
    noise = np.random.default_rng(0).normal(0, 1.5, photo.shape)
    blurred = cv2.GaussianBlur(photo, (0, 0), 0.0017 * result.field.diameter)
    for copy in (blurred, photo / 2 + cv2.blur(photo, (151, 151)) / 2):
        copy = (copy + noise).round().clip(0, 255).astype(np.uint8)
        walls = find_walls(copy, result.field, result.centerlines, kinds=kinds)
        change = np.log(walls.calibers / result.walls.calibers)[wide]
        assert abs(np.nanmean(change)) < 0.03
        assert np.nanmean(walls.error[wide]) > np.mean(result.walls.error[wide])


@pytest.mark.parametrize("radius", [0.004, 0.0055, 0.007, 0.011])
def test_defocus_leaves_the_calibers_within_their_errors_or_empty(radius):
    photo = retina()
    sharp = analyze(photo).measurements
    kernel = disk(round(radius * sharp["field_diameter_px"])).astype(np.float32)
    noise = np.random.default_rng(0).normal(0, 1, photo.shape)
    copy = cv2.filter2D(photo, cv2.CV_32F, kernel / kernel.sum()) + noise
    blurred = analyze(copy.round().clip(0, 255).astype(np.uint8)).measurements
    assert radius > 0.004 or blurred["crve_temporal_px"] is not None
    for name in ("crae", "crve", "crae_temporal", "crve_temporal"):
        if (value := blurred[f"{name}_px"]) is not None:
            error = np.hypot(sharp[f"{name}_se_px"], blurred[f"{name}_se_px"])
            assert value == pytest.approx(sharp[f"{name}_px"], abs=3 * error), name
