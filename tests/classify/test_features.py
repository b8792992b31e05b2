from dataclasses import replace

import dask
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.color import rgb2hsv

from napari_av.classify.huang import statistics
from napari_av.classify.huang.channels import UNIT, Channels
from napari_av.classify.huang.table import FEATURE_NAMES, FEATURES, feature_table
from napari_av.classify.kondermann.patches import patch_table
from napari_av.classify.kondermann.shading import Shading
from napari_av.classify.tiling import Window, by_tile
from napari_av.imaging.illumination import RIM
from napari_av.imaging.landmarks import Landmarks
from napari_av.settings import FeatureSettings, NormalizationSettings, Settings
from napari_av.workflows.reference import paper_scene


def table_of(scene, **options):
    return feature_table(scene, NormalizationSettings(), FeatureSettings(), **options)


def five(values):
    return [values.mean(), values.std(), values.min(), np.median(values), values.max()]


def whole(scene):
    return Window(0, scene.photo.shape[0], 0, scene.photo.shape[1])


@pytest.fixture(scope="module")
def scene(pipeline):
    return paper_scene(pipeline, Settings())


@pytest.fixture(scope="module")
def table(scene):
    return table_of(scene, tile=4096).compute()


@pytest.fixture
def normalized(monkeypatch):
    """The (window, channel) of every tile that gets normalized."""
    calls, levels = [], Channels.levels

    def counted(self, window, channels):
        calls.extend((window, channel) for channel in channels)
        return levels(self, window, channels)

    monkeypatch.setattr(Channels, "levels", counted)
    return calls


def test_names_follow_table_1():
    assert len(set(FEATURE_NAMES)) == 455
    firsts = {f.group: number for number, f in reversed(list(enumerate(FEATURES, 1)))}
    assert sorted(firsts.values()) == [1, 12, 16, 71, 126, 181, 236, 291, 346, 401]


@pytest.mark.parametrize("tile", [97, 353])
def test_tiled_equals_untiled(scene, table, tile):
    assert np.array_equal(table_of(scene, tile=tile).compute(), table)


@pytest.mark.parametrize("patch", ["profile", "roi"])
def test_tiled_patches_equal_untiled(scene, patch):
    tiled, untiled = (patch_table(scene, patch, 10, tile=tile).compute() for tile in (130, 4096))
    assert np.percentile(np.abs(tiled - untiled), 99.9) < 0.01


def test_statistics_agree_with_numpy_within_1e_4(scene, table):
    graph, channels = scene.graph, Channels(scene.photo, scene.field, NormalizationSettings())
    y, x = np.indices(graph.mask.shape)
    sections = np.append(-1, graph.section)[graph.owner]
    centerline = np.zeros_like(graph.mask)
    centerline[graph.points[:, 1], graph.points[:, 0]] = True
    planes = [levels / UNIT for levels in channels.levels(whole(scene), range(11))]
    outside = scene.landmarks.disc.radii(np.dstack([x, y])) >= 1
    share_outside = np.bincount(graph.section, graph.at(outside)) / np.diff(graph.starts)
    across_the_rim = np.flatnonzero((share_outside > 0) & (share_outside < 1))
    some = np.random.default_rng(0).integers(len(table), size=3)
    for point in (*some, graph.starts[across_the_rim[0]], graph.starts[share_outside.argmin()]):
        distance, width = (
            np.hypot(x - graph.points[point, 0], y - graph.points[point, 1]),
            graph.widths[point],
        )
        own = sections == graph.section[point]
        regions = [distance <= radius * width for radius in (0.5, 1, 2)]
        regions += [r & outside if (r & outside).any() else r for r in (own & centerline, own)]
        regions += [centerline & outside, graph.mask & outside]
        regions += [scene.field.contains(x, y, margin=RIM * scene.field.diameter)]
        expected = [five(plane[region]) for region in regions for plane in planes]
        assert table[point, :11] == pytest.approx([plane[distance == 0][0] for plane in planes])
        assert table[point, 15:] == pytest.approx(np.ravel(expected), abs=1e-4)


def test_f13_and_f15_are_polar_coordinates_around_the_disc(scene, table):
    radius, angle = table[:, 12] * scene.field.diameter / 100, np.radians(table[:, 14])
    disc = scene.landmarks.disc
    places = np.column_stack([disc.x + radius * np.cos(angle), disc.y - radius * np.sin(angle)])
    assert places == pytest.approx(scene.graph.points, abs=0.01)


def test_without_a_disc_no_vessel_is_left_out(scene):
    unmarked = replace(scene, landmarks=Landmarks())
    (red,) = Channels(scene.photo, scene.field, NormalizationSettings()).levels(whole(scene), [0])
    mean_of_all_vessels = table_of(unmarked, features=[345]).compute()
    assert mean_of_all_vessels == pytest.approx(red[scene.graph.mask].mean() / UNIT)


def test_channels_agree_with_the_formulas_within_one_percent(scene):
    channels, diameter = (
        Channels(scene.photo, scene.field, NormalizationSettings()),
        scene.field.diameter,
    )
    red, green, blue = np.moveaxis(scene.photo.astype(float), -1, 0)
    hue, saturation, brightness = np.moveaxis(255 * rgb2hsv(scene.photo), -1, 0)
    mixed = np.sqrt((red**2 + green**2) / 2)
    planes = [red, green, blue, (hue + 127.5) % 255, saturation, brightness, mixed]
    expected = [(p + 1) / ndimage.uniform_filter(p + 1, round(0.08 * diameter)) for p in planes]
    for plane in (red + 1, green + 1, mixed + 1):
        blurs = [ndimage.gaussian_filter(plane, s * diameter) for s in (0.01, 0.03, 0.09)]
        expected.append(np.exp(np.mean([np.log(plane / blur) for blur in blurs], axis=0)))
    middle = np.s_[250:450, 250:450]
    for channel, plane in enumerate(expected):
        assert np.abs(channels.image(whole(scene), channel) - plane)[middle].mean() < 0.01


@given(st.integers(0, 10_000))
def test_sliding_zones_equal_fresh_circles(seed):
    rng = np.random.default_rng(seed)
    levels = rng.integers(4096, size=(30, 40), dtype=np.uint16)
    points, radii = rng.integers((40, 30), size=(12, 2)), rng.uniform(0, 25, 12)
    y, x = np.indices(levels.shape)
    circles = [np.hypot(x - px, y - py) <= r for (px, py), r in zip(points, radii, strict=True)]
    expected = np.array([five(levels[circle] / UNIT) for circle in circles])
    assert statistics.zone_statistics(levels, points, radii) == pytest.approx(expected, abs=1e-4)


def test_building_computes_nothing(scene, normalized):
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        table_of(scene)
        Channels(scene.photo, scene.field, NormalizationSettings()).pyramid()
    assert not normalized


def test_one_feature_needs_one_channel_of_the_tiles_with_vessels(scene, table, normalized):
    column = table_of(scene, features=[130], tile=64).compute()
    assert np.array_equal(column[:, 0], table[:, 130])
    assert {channel for _, channel in normalized} == {FEATURES[130].channel}
    assert len(normalized) == len(list(by_tile(scene.graph.points, scene.photo.shape, 64))) < 144


def test_one_region_needs_one_tile(scene, table, normalized):
    points = next(by_tile(scene.graph.points, scene.photo.shape, 128))[1]
    part = table_of(scene, features=[20], points=points, tile=128).compute()
    assert np.array_equal(part[:, 0], table[points, 20])
    assert len(normalized) == 1


def test_the_spline_removes_smooth_shading(scene):
    y, x = np.indices(scene.photo.shape[:2]) / 706
    shaded = (120 + 60 * x * y - 50 * (x - 0.3) ** 2)[..., None] * np.ones(3)
    shaded[350:353] -= 30
    shading = Shading(shaded.round().astype(np.uint8), scene.field, 10)
    left = shading.image(whole(scene))[100:600, 353, 1] * shading.fit[1]
    assert np.abs(left[:150]).max() < 1
    assert left[251] == pytest.approx(-30, abs=3)


def test_patches_do_not_follow_the_color_balance(scene):
    tinted = replace(scene, photo=(scene.photo * (0.6, 1, 1.3)).clip(0, 255).round().astype("u1"))
    own, other = (
        patch_table(view, "roi", 10).compute().reshape(-1, 3).std(axis=0)
        for view in (scene, tinted)
    )
    assert other == pytest.approx(own, rel=0.06)


@pytest.mark.parametrize("patch", ["profile", "roi"])
def test_patches_show_a_dark_vessel_in_their_middle(scene, patch):
    wide = np.flatnonzero(scene.graph.widths > 5)
    vectors = patch_table(scene, patch, 10, points=wide).compute().mean(axis=0)
    across = vectors[18:35] if patch == "profile" else vectors.reshape(13, 13, 3)[..., 1].mean(1)
    assert abs(across.argmin() - len(across) // 2) <= 1
    assert across.min() < across[0] - 1
