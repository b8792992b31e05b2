import cv2
import numpy as np
import pytest
from skimage import data

import spoiled
from napari_av import InputError, Settings, analyze
from napari_av.imaging.field import find_field
from napari_av.imaging.landmarks import Disc, network_landmarks
from napari_av.imaging.networks import trained_with
from napari_av.imaging.psef import psef_landmarks
from napari_av.imaging.quality import check_fundus, inspect_photo, rate
from napari_av.imaging.views import VIEW_CONSTANTS
from napari_av.vessels.maps import network_maps
from spoiled import DISC, DISC_DIAMETER, FOVEA


def examine(photo, placed=None):
    """The landmarks and the quality, without tracing and measuring."""
    photo = np.ascontiguousarray(photo)
    field = find_field(photo)
    appearance, sketch = inspect_photo(photo, field), network_maps(photo, field).sketch()
    landmarks = network_landmarks(photo, field, sketch)
    check_fundus(photo, appearance, sketch, landmarks)
    return landmarks, rate(photo, appearance, sketch, landmarks.corrected(disc=placed))


def with_surround(photo, level):
    y, x = np.indices(photo.shape[:2])
    return np.where((np.hypot(x - 352, y - 352) > 347)[..., None], np.uint8(level), photo)


def with_text(photo):
    return cv2.putText(photo.copy(), "DOE 1961-03-02 OS", (2, 30), 0, 0.8, (255, 255, 255), 2)


def with_notch(photo):
    return cv2.circle(photo.copy(), (600, 104), 22, (190, 80, 50), -1)


VARIANTS = {  # each with the (row, column) at which the photo then begins
    "white": (lambda p: with_surround(p, 255), (0, 0)),
    "gray": (lambda p: with_surround(p, 110), (0, 0)),
    "tinted": (lambda p: with_surround(np.pad(p, ((0, 0), (0, 300), (0, 0))), (0, 2, 14)), (0, 0)),
    "cream": (lambda p: with_surround(p, (250, 248, 240)), (0, 0)),
    "padded": (lambda p: np.pad(p, ((40, 40), (500, 300), (0, 0))), (40, 500)),
    "text": (with_text, (0, 0)),
    "notch": (with_notch, (0, 0)),
    "cut": (lambda p: p[90:-90], (-90, 0)),
    "borderless": (lambda p: p[170:-170, 55:-55], (-170, -55)),
    "dark": (lambda p: (p * 0.25).astype(np.uint8), (0, 0)),
    "overexposed": (lambda p: cv2.convertScaleAbs(p, alpha=1.7), (0, 0)),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_framing_and_exposure_leave_the_labels_alone(photo, result, name):
    change, (top, left) = VARIANTS[name]
    other = analyze(change(photo))
    rows, columns = np.nonzero(result.labels[180:-180, 65:-65])
    clean = result.labels[rows + 180, columns + 65]
    found = other.labels[rows + 180 + top, columns + 65 + left]
    assert np.mean(found > 0) > 0.8
    assert np.mean((found == clean)[found > 0]) > 0.93
    disc = other.landmarks.disc
    assert (disc.x - left, disc.y - top) == pytest.approx(DISC, abs=15)
    assert other.field.diameter == pytest.approx(result.field.diameter, rel=0.02)


@pytest.mark.parametrize("name", ["landmarks", "disc"])
def test_training_and_inference_agree(name):
    assert trained_with(name) == VIEW_CONSTANTS


def test_the_landmarks_of_the_sample(photo):
    found, quality = examine(photo)
    assert (found.disc.x, found.disc.y) == pytest.approx(DISC, abs=6)
    assert found.disc.diameter == pytest.approx(DISC_DIAMETER, rel=0.08)
    assert found.fovea == pytest.approx(FOVEA, abs=15)
    assert (found.eye, found.axis) == ("left", pytest.approx(0.1, abs=0.07))
    assert (quality.causes, quality.sentence, quality.measurable) == ([], "", True)


def test_psef_finds_them_too(photo):
    found = psef_landmarks(photo, find_field(photo))
    assert (found.disc.x, found.disc.y) == pytest.approx(DISC, abs=20)
    assert found.fovea == pytest.approx(FOVEA, abs=30)
    assert found.eye == "left"


def test_psef_finds_the_disc_with_the_fovea_cut_off(photo):
    disc = analyze(photo[:, :300], Settings(landmarks={"source": "psef"})).landmarks.disc
    assert (disc.x, disc.y) == pytest.approx(DISC, abs=30)


def test_a_mirrored_photo_is_the_other_eye_with_the_same_disc(photo, result):
    mirrored, disc = examine(photo[:, ::-1])[0], result.landmarks.disc
    assert mirrored.eye == "right"
    found = 705 - mirrored.disc.x, mirrored.disc.y, mirrored.disc.diameter
    assert found == pytest.approx((disc.x, disc.y, disc.diameter), abs=0.5)


@pytest.mark.parametrize(
    "change",
    [
        spoiled.dim_disc,
        spoiled.swollen_disc,
        spoiled.burnt,
        spoiled.atrophy,
        spoiled.scars,
        spoiled.bright_decoy,
        spoiled.ragged,
        spoiled.gray_edges,
    ],
)
def test_the_disc_is_where_the_vessels_meet(photo, change):
    found, _ = examine(change(photo))
    assert (found.disc.x, found.disc.y) == pytest.approx(DISC, abs=0.15 * DISC_DIAMETER)
    assert found.disc.diameter == pytest.approx(DISC_DIAMETER, rel=0.15)
    assert found.eye == "left"


@pytest.mark.parametrize(
    "change",
    [
        lambda p: cv2.GaussianBlur(p, (0, 0), 2),
        lambda p: spoiled.levels(0.4 * p),
        lambda p: spoiled.mixed(p, spoiled.usual(p), 0.4),
        lambda p: p[100:-100, :-200],
    ],
)
def test_the_diameter_does_not_follow_the_camera(photo, result, change):
    diameter = examine(change(photo))[0].disc.diameter
    assert diameter == pytest.approx(result.landmarks.disc.diameter, rel=0.02)


def test_a_disc_cut_by_the_rim_keeps_its_size(photo):
    disc = examine(photo[:, 90:])[0].disc
    assert (disc.x + 90, disc.y, disc.diameter) == pytest.approx((*DISC, DISC_DIAMETER), abs=12)


def test_a_disc_a_third_of_the_field_wide(photo):
    narrow = photo * (np.hypot(spoiled.X - 155, spoiled.Y - 330) < 150)[..., None]
    found, _ = examine(cv2.resize(narrow[170:490, :320], None, fx=2, fy=2))
    disc = found.disc.x / 2, found.disc.y / 2 + 170, found.disc.diameter / 2
    assert disc == pytest.approx((*DISC, DISC_DIAMETER), abs=8)
    assert (found.eye, found.fovea) == ("left", None)


@pytest.mark.parametrize("zoom", [0.27, 0.4])
def test_a_wide_field_has_its_disc_and_its_own_sentence(photo, zoom):
    found, quality = examine(spoiled.wide_field(photo, zoom))
    center = 352 + zoom * (np.array(DISC) - 352)
    assert (found.disc.x, found.disc.y) == pytest.approx(center, abs=6)
    assert found.disc.diameter == pytest.approx(zoom * DISC_DIAMETER, rel=0.2)
    assert "wide field" in quality.causes
    assert "wide-field" in quality.sentence
    assert not quality.measurable


def test_a_larger_wide_field_is_measurable_unless_it_has_a_fault(photo):
    wide = cv2.resize(spoiled.wide_field(photo, 0.5), None, fx=1.5, fy=1.5)
    clear, dark = examine(wide)[1], examine(spoiled.levels(wide * 0.25))[1]
    assert (clear.causes, clear.measurable) == (["wide field"], True)
    assert (dark.causes, dark.measurable) == (["too dark", "wide field"], False)


def test_the_eye_is_known_without_the_fovea_and_a_shadow_is_none(photo):
    found, _ = examine(spoiled.nasal_shadow(photo))
    assert (found.eye, found.fovea) == ("left", None)
    assert found.axis == pytest.approx(0.1, abs=0.3)


def test_a_photo_on_its_side_has_an_axis_but_no_eye(photo):
    found, _ = examine(np.rot90(photo))
    assert (found.eye, found.axis) == (None, pytest.approx(0.1 - np.pi / 2, abs=0.2))


def test_no_disc_in_view_gives_no_disc_until_one_is_placed(photo):
    found, quality = examine(photo[:, 230:])
    assert (found.disc, quality.causes, quality.measurable) == (None, ["disc out of view"], False)
    assert examine(photo[:, 230:], Disc(-40, 327, 104))[1].measurable


def drawn_ball():
    """Round, orange and plain like a hopeless fundus, but pitted."""
    shade = spoiled.blob(300, 300, 500, 2) * (1 + 0.15 * spoiled.clouds(2))
    return spoiled.levels(shade * (230, 120, 30) * (spoiled.blob(352, 352, 340, 60) > 0.5))


@pytest.mark.parametrize(
    "picture",
    [
        *(data.astronaut, data.coffee, data.chelsea, data.rocket, data.colorwheel),
        lambda: cv2.resize(data.chelsea(), (706, 706)) * (spoiled.blob(352, 352, 340, 60) > 0.5),
        lambda: spoiled.levels(np.exp(0.1 * spoiled.clouds(60)) * (220, 150, 120)),
        drawn_ball,
    ],
)
def test_other_pictures_are_refused(picture):
    with pytest.raises(InputError, match="not of a fundus"):
        examine(picture())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: p[..., 1], "grayscale"),
        (lambda p: p[..., [1, 1, 1]], "grayscale"),
        (lambda p: p * np.array([0, 1, 0], np.uint8), "red-free"),
        (lambda p: p * np.array([0, 1, 1], np.uint8), "red-free"),
        (lambda p: (p[..., 1:2] * (1, 0.9, 0.75)).round().astype(np.uint8), "tinted grayscale"),
        (lambda p: p[..., ::-1], "red and blue are swapped"),
        (lambda p: spoiled.levels(p * (1, 0.7, 0.1))[..., ::-1], "red and blue are swapped"),
        (lambda p: np.hstack([p[150:550, 60:480][:, ::-1], p[150:550, 60:480]][::-1]), "two eyes"),
        (lambda p: np.stack([p, p]), "stack"),
        (lambda p: p[::8, ::8], "200 pixels"),
    ],
)
def test_unusable_photos_are_refused(photo, change, cause):
    with pytest.raises(InputError, match=cause):
        analyze(change(photo))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: cv2.GaussianBlur(p, (0, 0), 4), "out of focus"),
        (lambda p: spoiled.levels(p * 0.15), "too dark"),
        (lambda p: spoiled.levels(p * 2.4), "overexposed"),
        (spoiled.hazy, "haze"),
    ],
)
def test_a_poor_photo_is_kept_with_its_true_cause(photo, change, cause):
    _, quality = examine(change(photo))
    assert quality.causes == [cause]
    assert cause in quality.sentence


@pytest.mark.parametrize(("gain", "cause"), [(0.05, "too dark"), (0.8, "haze")])
def test_a_hopeless_photo_is_an_ungradable_fundus(photo, gain, cause):
    glow = spoiled.usual(photo) * spoiled.blob(352, 352, 600, 2) * gain + spoiled.clouds(0.6)
    found, quality = examine(spoiled.mixed(photo, glow, 1.0))
    assert (found.disc, found.fovea, found.eye, quality.measurable) == (None, None, None, False)
    assert quality.causes == [cause]
