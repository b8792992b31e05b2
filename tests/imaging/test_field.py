import cv2
import numpy as np
import pytest

from napari_av import InputError
from napari_av.imaging.field import find_field

CENTER, DIAMETER = 352, 699  # read off the halved sample photo
Y, X = np.indices((706, 706))
RADIUS = np.hypot(X - CENTER, Y - CENTER)


def scaled(photo, gain):
    return np.clip(photo * gain, 0, 255).round().astype(np.uint8)


def gray_toward_the_rim(photo):
    gray = photo[..., 1:2].astype(float)
    return scaled(gray + np.exp(-((RADIUS / 200) ** 4))[..., None] * (photo - gray), 0.45)


def half_in_shadow(photo):
    return scaled(photo, np.clip((np.hypot(X - 700, Y - 300) - 300) / 300, 0, 1)[..., None])


def on_a_page(photo):
    return np.pad(photo, ((60, 30), (80, 200), (0, 0)), constant_values=255)


def beside_a_scan(photo):
    scan = np.random.default_rng(0).integers(60, 200, (706, 900, 1), np.uint8).repeat(3, axis=2)
    return np.pad(
        np.hstack([np.pad(photo, ((0, 0), (0, 30), (0, 0))), scan]), [(20, 20)] * 2 + [(0, 0)]
    )


def with_glow(photo):
    glow = 12 * np.clip((400 - RADIUS) / 50, 0, 1)[..., None] * (1, 0.6, 0.3)
    return np.maximum(photo, glow.astype(np.uint8))


@pytest.mark.parametrize(
    ("change", "left", "top"),
    [
        (lambda photo: photo, 0, 0),
        (lambda photo: scaled(photo, 0.04), 0, 0),
        (gray_toward_the_rim, 0, 0),
        (half_in_shadow, 0, 0),
        (with_glow, 0, 0),
        (lambda photo: np.pad(photo, ((1, 1), (1, 1), (0, 0)), constant_values=255), 1, 1),
        (lambda photo: np.where((RADIUS < 349)[..., None], photo, np.uint8([60, 8, 8])), 0, 0),
        (on_a_page, 80, 60),
        (beside_a_scan, 20, 20),
    ],
)
def test_the_whole_circle_is_found(photo, change, left, top):
    field = find_field(change(photo))
    found = field.x - left, field.y - top, field.diameter
    assert found == pytest.approx((CENTER, CENTER, DIAMETER), abs=5)
    assert field.contains(X + left, Y + top)[RADIUS < DIAMETER / 2 - 6].all()


@pytest.mark.parametrize("half", [200, 245, 252, 260, 280, 320])
@pytest.mark.parametrize("dark_corner", [False, True])
def test_square_crops_do_not_depend_on_the_light(photo, half, dark_corner):
    if dark_corner:
        photo = scaled(photo, np.clip((X + Y - 400) / 200, 0, 1)[..., None])
    crop = photo[CENTER - half : CENTER + half, CENTER - half : CENTER + half]
    diagonal = 2 * half * np.sqrt(2)
    assert find_field(crop).diameter == pytest.approx(min(DIAMETER, diagonal), rel=0.015)


def test_a_ragged_field_follows_its_outline(photo):
    reach = 290 + 40 * np.sin(7 * np.arctan2(Y - CENTER, X - CENTER))
    field = find_field(photo * (reach > RADIUS)[..., None])
    inside = field.contains(X, Y)
    assert inside[reach - 10 > RADIUS].all()
    assert not inside[reach + 3 < RADIUS].any()
    assert not field.contains(X, Y, margin=20)[reach - 15 < RADIUS].any()
    assert field.diameter == pytest.approx(660, rel=0.02)


@pytest.mark.parametrize("trim", [0, 12])
@pytest.mark.parametrize("stack", [np.hstack, np.vstack])
def test_two_eyes_on_one_sheet_are_refused(photo, stack, trim):
    one = photo[trim : 706 - trim, trim : 706 - trim]
    with pytest.raises(InputError, match="two eyes"):
        find_field(stack([one[:, ::-1], one]))


def test_a_shadow_across_one_eye_does_not_make_two(photo):
    split = scaled(photo, np.clip((np.abs(X - CENTER) - 30) / 80, 0, 1)[..., None])
    assert find_field(split).diameter == pytest.approx(DIAMETER, rel=0.01)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_is_refused(level):
    with pytest.raises(InputError, match="blank"):
        find_field(np.full((300, 400, 3), level, np.uint8))


def test_a_large_photo_has_the_same_field(photo):
    field = find_field(cv2.resize(photo, None, fx=5, fy=5))
    assert (field.x, field.y, field.diameter) == pytest.approx((1762, 1762, 5 * DIAMETER), abs=20)


@pytest.mark.parametrize(("rows", "columns", "color"), [(40, 706, (30, 60, 160)), (90, 130, 255)])
def test_a_banner_or_label_is_outside_the_field(photo, rows, columns, color):
    marked = photo.copy()
    marked[:rows, :columns] = color
    field = find_field(marked)
    assert field.diameter == pytest.approx(DIAMETER, rel=0.01)
    assert not field.contains(X, Y)[:20, :130].any()


def test_two_panels_of_a_figure_are_two_eyes(photo):
    with pytest.raises(InputError, match="two eyes"):
        find_field(np.hstack([on_a_page(photo)] * 2))
