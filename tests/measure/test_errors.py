"""What is stated and withheld on copies of the sample photo."""

import cv2
import numpy as np
import pytest

from napari_av import analyze

VALUES = {
    "avr": "avr_se",
    "avr_rings": "avr_rings_se",
    "avr_temporal": "avr_temporal_se",
    "crae_px": "crae_se_px",
    "crve_px": "crve_se_px",
    "crae_temporal_px": "crae_temporal_se_px",
    "crve_temporal_px": "crve_temporal_se_px",
}


def veiled(photo, sigma):
    lit = photo.max(axis=2, keepdims=True) > 15
    image = 0.7 * cv2.GaussianBlur(photo, (0, 0), sigma) + 0.3 * np.median(photo[lit[..., 0]], 0)
    noise = np.random.default_rng(0).normal(0, 1.5, photo.shape)
    return np.clip((image + noise) * lit, 0, 255).astype(np.uint8)


def test_a_good_photo_has_every_value_with_a_small_error(result):
    row = result.measurements
    for value, error in VALUES.items():
        assert 0.003 < row[error] / row[value] < 0.05, value
    assert row["quality"] > 0.7


@pytest.mark.parametrize("sigma", [1, 2, 4])
def test_a_worse_copy_is_empty_or_within_its_errors(photo, result, sigma):
    clean, worse = result.measurements, analyze(veiled(photo, sigma)).measurements
    for value, error in VALUES.items():
        if worse[value] is not None:
            assert abs(worse[value] - clean[value]) < 3 * np.hypot(worse[error], clean[error]), (
                value
            )
    assert worse["quality"] < clean["quality"]
    assert worse["review_priority"] > clean["review_priority"]
    assert (worse["avr"] is None) == bool(worse["reason"])
    assert (worse["avr_rings"] is None) == (sigma == 4)


def test_with_the_nasal_half_hidden_only_the_temporal_calibers_stay(photo, result):
    cut = photo.copy()
    cut[:, : int(result.landmarks.disc.x - 0.6 * result.landmarks.disc.diameter)] = 0
    whole, row = result.measurements, analyze(cut).measurements
    assert (row["crae_px"], row["crve_px"]) == (None, None)
    assert "ring_hidden" in row["flags"]
    for column in ("crae_temporal_px", "crve_temporal_px"):
        assert row[column] == pytest.approx(whole[column], rel=0.02)


def test_a_mirrored_photo_has_the_same_values_and_keeps_its_upper_half(photo, result):
    whole, mirrored = result.measurements, analyze(photo[:, ::-1]).measurements
    for column in ("avr_rings", "crae_temporal_px", "crve_temporal_px", "vein_arcade_angle_deg"):
        assert mirrored[column] == pytest.approx(whole[column], rel=0.015), column
    upturned = analyze(photo[::-1]).measurements
    for other, half in ((mirrored, "superior"), (upturned, "inferior")):
        column = "artery_{}_curvature_per_px"
        assert other[column.format(half)] == pytest.approx(
            whole[column.format("superior")], rel=0.1
        )
