import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from napari_av.base.classes import ARTERY, VEIN
from napari_av.gui.drawings import LABELS
from napari_av.workflows.doubts import doubtful_sections

MACULA = (335, 348), (350, 348), (365, 348)


@pytest.fixture
def grader(grader, photo_file):
    grader.label(photo_file)
    return grader


def test_keys_and_clicks_flip_remove_undo_and_redo(grader, vein, result):
    grader.type("S")
    assert grader.message == "Click a vessel first."
    grader.click(vein)
    grader.type("S")
    assert grader.class_at(vein) == ARTERY
    grader.type("R")
    assert grader.class_at(vein) == 0
    grader.type("Ctrl+Z", "Ctrl+Z")
    assert np.array_equal(grader.layer(LABELS).data, result.labels)
    grader.type("Ctrl+Shift+Z")
    assert grader.class_at(vein) == ARTERY
    grader.press("Undo")
    grader.type("Shift+S")
    assert grader.class_at(vein) == ARTERY
    assert len(grader.result.corrections[-1].strokes) > 1
    grader.type("Ctrl+Z")

    grader.type("Down", into=grader.panel.correct.click.native)
    center = grader.viewer.scene.camera.center
    grader.drag(vein, np.add(vein, 15), np.add(vein, 30))
    assert not grader.result.corrections and grader.viewer.scene.camera.center != center
    grader.click(vein)
    assert grader.class_at(vein) == ARTERY


def test_quick_keys_act_in_order_wherever_the_focus_is(grader, vein):
    grader.click(vein)
    grader.type("S", "S", "S", "R", "R", settle=False)
    grader.settle()
    assert [edit.label for edit in grader.result.corrections] == [ARTERY, VEIN, ARTERY, 0]
    brush = grader.bench.tools.brush
    for widget in (grader.panel.table.view, grader.panel.inspect.view.native):
        grader.type("Ctrl+Z", "]", into=widget)
    assert (len(grader.result.corrections), grader.bench.tools.brush) == (2, brush + 2)


def test_the_brush_works_without_the_labels_and_its_vessel_outlives_all(grader, photo_file):
    undo = grader.button("Undo")
    place = undo.mapToGlobal(undo.rect().center())
    grader.press("Paint vein")
    assert grader.button("Paint vein").isChecked() and not grader.button("Pointer").isChecked()
    center = grader.viewer.scene.camera.center
    grader.type("V", "]")
    grader.drag(*MACULA)
    assert not grader.layer(LABELS).visible and grader.viewer.scene.camera.center == center
    QTest.keyPress(grader.canvas, Qt.Key.Key_Space)
    grader.drag(*MACULA)
    QTest.keyRelease(grader.canvas, Qt.Key.Key_Space)
    assert len(grader.result.corrections) == 1 and grader.viewer.scene.camera.center != center
    grader.type("Esc", "X")
    assert grader.message and grader.button("Pointer").isChecked()
    assert undo.mapToGlobal(undo.rect().center()) == place

    grader.panel.settings.controls["vessels", "threshold"].value = 0.7
    grader.settle()
    assert grader.result.graph.section_near(*MACULA[1]) is not None
    grader.viewer.layers.clear()
    grader.label(photo_file)
    assert grader.class_at(MACULA[1]) == VEIN
    grader.type("Ctrl+Z")
    assert grader.class_at(MACULA[1]) == 0


def test_naparis_own_tools_correct_and_mistakes_are_taken_back(grader, result, vein):
    layer = grader.layer(LABELS)
    grader.type("F")
    assert not grader.button("Pointer").isChecked()
    grader.click((2, 2))
    assert "taken back" in grader.message
    grader.type("P")
    layer.selected_label = 7
    grader.drag(*MACULA)
    assert "label 1 for an artery" in grader.message
    assert np.array_equal(layer.data, result.labels) and not grader.result.corrections
    grader.type("E")
    grader.click(vein)
    assert grader.class_at(vein) == 0 == grader.result.corrections[0].label


def test_the_disc_is_moved_resized_and_drawn_and_the_fovea_and_eye_are_set(grader, result):
    def disc_now():
        return pytest.approx(tuple(vars(grader.result.landmarks.disc).values()), abs=1.5)

    x, y, diameter = vars(result.landmarks.disc).values()
    grader.press("Move disc")
    grader.drag((x, y), (x + 4, y), (x + 8, y))
    assert (x + 8, y, diameter) == disc_now()
    corner = np.array([x + 8, y]) + diameter / 2
    grader.drag(corner, corner + 5, corner + 10)
    assert (x + 13, y + 5, diameter + 10) == disc_now()
    assert f"AVR {grader.result.avr:.3f} ± " in grader.panel.headline.avr.value
    assert grader.result.avr != result.avr
    grader.drag((x - 55, y), (x, y), (x + 55, y))
    assert (x, y, 110) == disc_now()
    grader.drag((x, y), (x, y + 3), (x, y + 6))
    assert (x, y + 6, 110) == disc_now()

    grader.press("Set fovea")
    grader.click((340, 360))
    assert grader.result.landmarks.fovea == pytest.approx((340, 360), abs=1.5)
    assert grader.panel.correct.eye.value == "left"
    grader.type("Down", into=grader.panel.correct.eye.native)
    assert grader.result.measurements["eye"] == "right"


def test_the_doubtful_vessels_and_the_tables_rows_are_visited(grader, result):
    for section in doubtful_sections(result)[:2]:
        grader.type("D")
        assert grader.case.selection.section(result) == section
        center = grader.viewer.scene.camera.center[:-3:-1]
        assert center == pytest.approx(result.graph.middle(section))
        is_suspect = result.vasculature.suspect[result.vasculature.section == section].any()
        assert ("swells" in grader.message) == is_suspect

    grader.open_tab("Table")
    table = grader.panel.table
    assert table.view.model().rowCount() == len(result.counted)
    for _ in range(2):  # the widest first
        header = table.view.horizontalHeader()
        point = header.sectionPosition(2) + 20, 5
        grader.drag_in(header.viewport(), point)
    grader.click_row(table.view, 0)
    widest = max(result.counted, key=lambda counted: counted.caliber)
    assert grader.case.strip.vessel == widest.vessel

    grader.panel.settings.controls["scale", "microns_per_pixel"].value = "20"
    grader.type("Return", into=grader.panel.settings.controls["scale", "microns_per_pixel"].native)
    listing = table.view.model().listing
    assert listing.columns["Caliber, µm"].max() == pytest.approx(20 * widest.caliber)
    for _ in table.kind.choices[1:]:
        grader.type("Down", into=table.kind.native)
        listing = table.view.model().listing
        titles = listing.columns.get("Measure", listing.columns)
        assert len(titles) > 5 and all(listing.meanings[title] for title in titles)
        assert not any("_" in title for title in titles)


def test_a_duplicate_of_the_photo_gets_layers_of_its_own(grader):
    layers, labels = grader.viewer.layers, grader.layer(LABELS)
    copy = grader.viewer.add_layer(type(layers[0]).create(*layers[0].as_layer_data_tuple()))
    grader.press(grader.panel.run)
    assert grader.layer(LABELS) is not labels
    layers.remove(copy)
    grader.wait_until(lambda: len(layers) == 2)
    assert labels.visible
