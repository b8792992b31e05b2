import cv2
import numpy as np
import pytest
from skimage import data

from napari_av import InputError, Settings, analyze
from napari_av.imaging.field import find_field

DISC, FOVEA = (112, 322), (350, 350)  # read off the halved sample photo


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


def test_the_field_of_the_sample(photo):
    field = find_field(photo)
    assert (field.x, field.y, field.diameter) == pytest.approx((352, 352, 699), abs=4)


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


@pytest.mark.parametrize("source", ["network", "psef"])
def test_landmarks(pipeline, source):
    landmarks = pipeline.scene(Settings(landmarks={"source": source})).landmarks
    assert (landmarks.disc.x, landmarks.disc.y) == pytest.approx(DISC, abs=20)
    assert landmarks.fovea == pytest.approx(FOVEA, abs=30)
    assert landmarks.eye == "left"


def test_psef_finds_the_disc_with_the_fovea_cut_off(photo):
    disc = analyze(photo[:, :300], Settings(landmarks={"source": "psef"})).landmarks.disc
    assert (disc.x, disc.y) == pytest.approx(DISC, abs=30)


def test_a_mirrored_photo_is_the_other_eye(photo):
    assert analyze(photo[:, ::-1]).measurements["eye"] == "right"


def test_no_disc_in_view_gives_no_disc(photo):
    row = analyze(photo[:, 230:]).measurements
    assert (row["disc_x"], row["avr"], row["eye"]) == (None, None, None)
    assert "no optic disc" in row["reason"]


@pytest.mark.parametrize("name", ["astronaut", "coffee", "chelsea", "rocket", "colorwheel"])
def test_other_pictures_are_refused(name):
    with pytest.raises(InputError, match="not of a fundus"):
        analyze(getattr(data, name)())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: p[..., 1], "grayscale"),
        (lambda p: p[..., [1, 1, 1]], "grayscale"),
        (lambda p: p * np.array([0, 1, 0], np.uint8), "red-free"),
        (lambda p: (p[..., 1:2] * (1, 0.9, 0.75)).round().astype(np.uint8), "tinted grayscale"),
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
        (lambda p: cv2.GaussianBlur(p, (0, 0), 4), "blur"),
        (lambda p: cv2.GaussianBlur(p, (0, 0), 9), "few vessels found"),
        (lambda p: (p * 0.15).astype(np.uint8), "exposure"),
    ],
)
def test_poor_photos_are_marked_and_kept(photo, result, change, cause):
    assert result.quality.causes == []
    assert cause in analyze(change(photo)).measurements["quality_causes"]
