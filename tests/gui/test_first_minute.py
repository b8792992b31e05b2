import dask.array as da
import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QAbstractSlider, QComboBox, QFileDialog, QPushButton

from grader import Grader
from napari_av import Settings, load
from napari_av.classify.huang import maps
from napari_av.classify.huang.channels import Channels
from napari_av.classify.huang.table import FEATURE_NAMES
from napari_av.classify.tiling import pyramid
from napari_av.gui import launch
from napari_av.gui.drawings import LABELS
from napari_av.gui.napari_private import layer_docks
from napari_av.gui.widgets.components_view import PATCHES


def share_on_screen(viewer, color):
    pixels = viewer.screenshot(flash=False)[..., :3]
    return np.mean(np.abs(pixels - np.array(color)).max(axis=-1) < 6)


def test_one_button_shows_vessels_and_the_avr(grader, photo_file, result):
    grader.label(photo_file)
    viewer, panel = grader.viewer, grader.panel
    assert np.array_equal(grader.layer(LABELS).data, result.labels)
    assert panel.headline.avr.value == f"AVR {result.avr:.3f} ± {result.measurements['avr_se']:.3f}"
    assert viewer.dims.ndim == 2
    assert share_on_screen(viewer, (255, 51, 51)) > 0.005
    grader.press("Color-blind")
    grader.press(panel.run)
    assert len(viewer.layers) == 2
    assert share_on_screen(viewer, (255, 204, 26)) > 0.005 > share_on_screen(viewer, (255, 51, 51))
    assert panel.native.minimumSizeHint().height() < 500
    controls = panel.native.findChildren(QPushButton) + panel.native.findChildren(QComboBox)
    assert all(control.toolTip() or control.parent().toolTip() for control in controls)

    grader.open_tab("Settings")
    for key in (("classifier", "method"), ("vessels", "threshold")):
        control = panel.settings.controls[key].native
        grader.turn_wheel(control.findChild(QAbstractSlider) or control)
    assert grader.workspace.settings == Settings()
    assert not panel.settings.folds["features"].isVisible()
    grader.type("Down", into=panel.settings.controls["classifier", "method"].native)
    assert panel.settings.folds["features"].isVisible()


def test_the_command_gives_the_photo_most_of_the_window(grader, photo_file):
    viewer = launch.open_viewer(photo_file, grader="AB")
    opened = Grader(viewer)
    opened.settle()
    assert len(layer_docks(viewer)) == 2
    assert opened.canvas.width() > 2 / 3 * opened.canvas.window().width() > 900
    opened.type("D", "S")
    assert opened.result.corrections[0].grader == "AB"
    viewer.close()


def test_layers_follow_a_scaled_multiscale_layer(grader, photo, result, vein):
    panel, lazy = grader.panel, da.from_array(photo)
    source = grader.viewer.add_image([lazy, lazy[::2, ::2]], scale=(2, 2), translate=(50, -30))
    grader.press(panel.run)
    source.translate = (70, 10)
    assert np.array_equal(grader.layer(LABELS).data, result.labels)
    for layer in grader.viewer.layers:
        assert (*layer.scale[-2:], *layer.translate[-2:]) == (2, 2, 70, 10)
    grader.hover(vein)
    assert "vein" in grader.bench.overlay.caption.lower()
    source.units, source.scale = ("mm", "mm"), (0.02, 0.02)
    grader.settle()
    assert grader.result.microns_per_pixel == pytest.approx(20)


def test_a_turned_file_from_naparis_own_reader_is_set_upright(grader, photo, result, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(photo)).save(tmp_path / "a.png", exif=exif)
    (source,) = grader.viewer.open(tmp_path / "a.png", plugin="napari")
    grader.press(grader.panel.run)
    assert np.array_equal(source.data, photo)
    assert np.array_equal(grader.layer(LABELS).data, result.labels)
    assert grader.result.source.path == tmp_path / "a.png"


def test_renaming_or_deleting_in_mid_run(grader, photo):
    panel, viewer = grader.panel, grader.viewer
    kept = viewer.add_image(photo, name="kept")
    QTest.mouseClick(panel.run.native, Qt.MouseButton.LeftButton)
    kept.name = "renamed"
    doomed = viewer.add_image(photo[::-1], name="doomed")
    QTest.mouseClick(panel.run.native, Qt.MouseButton.LeftButton)
    viewer.layers.remove(doomed)
    grader.settle()
    assert panel.photo.value is kept
    assert len(viewer.layers) == 2
    assert kept.visible and grader.layer(LABELS).visible
    viewer.layers.remove(kept)
    grader.wait_until(lambda: not viewer.layers)


def test_several_photos_keep_their_own_results(grader, photo):
    first = grader.viewer.add_image(photo)
    grader.press(grader.panel.run)
    second = grader.viewer.add_image(photo[:, ::-1], scale=(0.25, 0.25))
    grader.press(grader.panel.run)
    height = 0.25 * len(photo) * grader.viewer.scene.camera.zoom
    assert 0.7 < height / min(grader.viewer.canvas.size) < 1.1
    assert grader.panel.correct.eye.value == "right"
    grader.panel.photo.value = first
    assert grader.panel.correct.eye.value == "left"
    assert (first.visible, grader.layer(LABELS).visible, second.visible) == (True, True, False)


def test_a_refusal_and_a_cancelled_run_are_said(grader, photo):
    panel = grader.panel
    grader.viewer.add_image(photo[..., [1, 1, 1]])
    grader.press(panel.run)
    assert "grayscale" in panel.status.message.value
    grader.viewer.add_image(photo)
    QTest.mouseClick(panel.run.native, Qt.MouseButton.LeftButton)
    panel.status.stop.native.click()
    grader.settle()
    assert "Cancelled" in panel.status.message.value
    assert len(grader.viewer.layers) == 2


def test_settings_are_live_and_go_through_files(
    grader, photo_file, pipeline, tmp_path, monkeypatch
):
    grader.label(photo_file)
    tab = grader.panel.settings
    for threshold in (0.2, 0.3, 0.7):
        tab.controls["vessels", "threshold"].value = threshold
    tab.controls["classifier", "method"].value = "profile-mlp"
    grader.settle()
    chosen = Settings(vessels={"threshold": 0.7}, classifier={"method": "profile-mlp"})
    assert np.array_equal(grader.layer(LABELS).data, pipeline.run(chosen).labels)
    for dialog in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(tmp_path / "s.toml"), ""))
    load_button, save_button, reset_button = tab[0]
    grader.press(save_button)
    assert Settings.load(tmp_path / "s.toml") == chosen
    grader.press(reset_button)
    assert grader.result.settings == Settings()
    grader.press(load_button)
    assert grader.result.settings == chosen


def test_an_own_mask_is_used(grader, photo_file, result):
    mask = grader.viewer.add_labels((result.labels == 2).astype(np.uint8))
    grader.label(photo_file)
    grader.panel.settings.mask.value = mask
    grader.settle()
    assert not grader.layer(LABELS).data[result.labels == 1].any()


def test_every_stage_can_be_inspected(grader, photo_file, vein):
    grader.label(photo_file)
    tab, screens = grader.panel.inspect, set()
    grader.panel.settings.controls["classifier", "method"].value = "ga-lda"
    grader.click(vein)
    assert " for vein: F" in tab.reasons.value
    green = tab.plot.profile[1][:, 1]
    assert green[len(green) // 2] < green[0]
    grader.open_tab("Inspect")
    for view in tab.view.choices:
        tab.view.value = view
        grader.settle()
        assert grader.layer(LABELS if view in PATCHES else view).visible
        assert grader.viewer.dims.ndim == (3 if view == "channels" else 2)
        screens.add(grader.see(tab.components if view in PATCHES else None).tobytes())
    assert len(screens) == len(tab.view.choices)
    tab.view.value, tab.search.value = "heatmap", "*"
    assert len(tab.features.choices) == 100
    tab.search.value = "WIDTH vessel"
    assert [FEATURE_NAMES[index] for index in tab.features.choices] == ["F12 vessel width"]
    tab.features.value = 11
    grader.settle()
    graph = grader.result.graph
    shown = graph.at(np.asarray(grader.layer("heatmap").data[0]))
    assert shown == pytest.approx(100 * graph.widths / graph.diameter)

    junctions = len(grader.layer("junctions").data)
    tab.view.value = LABELS
    grader.panel.settings.controls["vessels", "threshold"].value = 0.8
    grader.settle()
    grader.layer("junctions").visible = True
    grader.settle()
    assert len(grader.layer("junctions").data) < junctions


def test_only_the_tiles_in_view_are_computed(grader, photo, tmp_path, monkeypatch):
    tiles, levels = [], Channels.levels
    monkeypatch.setattr(Channels, "levels", lambda s, w, c: tiles.append(w) or levels(s, w, c))
    Image.fromarray(photo.repeat(5, 0).repeat(5, 1)).save(tmp_path / "large.bmp")
    grader.label(tmp_path / "large.bmp")
    camera = grader.viewer.scene.camera
    camera.center, camera.zoom = (1800, 1800), 3
    grader.viewer.screenshot(flash=False)
    assert not tiles
    grader.panel.inspect.view.value = "channels"
    grader.settle()
    grader.viewer.screenshot(flash=False)
    assert 1 <= len({tile for tile in tiles if tile.step == 1}) <= 4  # of 49
    assert len(set(tiles)) <= 6


def test_a_heatmap_draws_only_the_tiles_in_view(grader, photo, monkeypatch):
    tiles = set()

    def counting(draw, shape, **options):
        return pyramid(lambda window: tiles.add(window) or draw(window), shape, **options)

    monkeypatch.setattr(maps, "pyramid", counting)
    grader.viewer.add_image(photo.repeat(4, 0).repeat(4, 1))
    grader.press(grader.panel.run)
    camera = grader.viewer.scene.camera
    camera.center, camera.zoom = (1300, 1300), 3
    grader.viewer.screenshot(flash=False)
    assert not tiles
    grader.panel.inspect.view.value = "heatmap"
    grader.settle()
    grader.viewer.screenshot(flash=False)
    assert 1 <= len([tile for tile in tiles if tile.step == 1]) <= 4  # of 36
    assert len(tiles) <= 6


def test_the_sample_saves_and_reopens_through_napari(grader, tmp_path, monkeypatch):
    viewer = grader.viewer
    viewer.open_sample("napari-av", "retina")
    grader.press(grader.panel.run)
    labels = grader.layer(LABELS).data.copy()
    grader.layer(LABELS).save(str(tmp_path / "one.av"))
    viewer.layers.save(str(tmp_path / "all.av"))
    assert np.array_equal(load(tmp_path / "all.av").labels, labels)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "f.svg"), ""))
    grader.press("Figure…")
    assert f"AVR {grader.result.avr:.3f}" in (tmp_path / "f.svg").read_text("utf-8")
    viewer.layers.clear()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: ("", ""))
    viewer.open(tmp_path / "one.av", plugin="napari-av")
    grader.settle()
    assert np.array_equal(grader.layer(LABELS).data, labels)
    assert not grader.layer(LABELS).editable
