import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from napari_av.base.classes import ARTERY, VEIN
from napari_av.gui.drawings import LABELS
from napari_av.measure.review import doubtful_sections

MACULA = (335, 348), (350, 348), (365, 348)


@pytest.fixture
def grader(grader, photo_file):
    grader.label(photo_file)
    return grader


def test_keys_flip_remove_undo_and_redo(grader, vein, result):
    grader.click(vein)
    grader.type("S")
    assert grader.class_at(vein) == ARTERY
    grader.type("R")
    assert grader.class_at(vein) == 0
    grader.type("Z", "Control")
    grader.type("Z", "Control")
    assert np.array_equal(grader.layer(LABELS).data, result.labels)
    grader.type("Z", "Control", "Shift")
    assert grader.class_at(vein) == ARTERY
    grader.type("Z", "Control")
    grader.type("S", "Shift")
    assert grader.class_at(vein) == ARTERY
    assert len(grader.result.corrections[-1].strokes) > 1


def test_a_click_flips_but_a_drag_pans(grader, vein):
    grader.panel.correct.click.value = "flip"
    grader.drag(vein, np.add(vein, 30))
    assert not grader.result.corrections
    grader.click(vein)
    assert grader.class_at(vein) == ARTERY


def test_the_brush_adds_a_vessel_that_outlives_settings_and_the_layer(grader, photo_file):
    grader.workspace.editor.use_brush(VEIN)
    grader.drag(*MACULA)
    grader.panel.settings.controls["vessels", "threshold"].value = 0.7
    grader.settle()
    assert grader.result.graph.section_near(*MACULA[1]) is not None
    grader.viewer.layers.clear()
    grader.label(photo_file)
    assert grader.class_at(MACULA[1]) == VEIN
    grader.type("Z", "Control")
    assert grader.class_at(MACULA[1]) == 0


def test_mistaken_strokes_are_taken_back(grader, result):
    layer = grader.layer(LABELS)
    layer.mode = "fill"
    grader.click((2, 2))
    grader.workspace.editor.use_brush(7)
    grader.drag(*MACULA)
    assert np.array_equal(layer.data, result.labels)
    assert "label 1 for an artery" in grader.panel.status.message.value


def test_the_disc_is_dragged_and_resized(grader, result):
    disc = result.landmarks.disc
    grader.workspace.editor.move_disc()
    grader.drag((disc.x, disc.y), (disc.x + 10, disc.y), (disc.x + 30, disc.y))
    moved = grader.result.landmarks.disc
    assert (moved.x, moved.y, moved.diameter) == pytest.approx(
        (disc.x + 30, disc.y, disc.diameter), abs=2
    )
    corner = np.array([moved.x, moved.y]) + moved.diameter / 2
    grader.click((moved.x, moved.y))
    grader.drag(corner, corner + 10, corner + 20)
    assert grader.result.landmarks.disc.diameter == pytest.approx(disc.diameter + 20, abs=3)
    assert grader.panel.avr.value == f"AVR {grader.result.avr:.3f}" != f"AVR {result.avr:.3f}"
    grader.type("Z", "Control")
    assert grader.result.landmarks.disc == moved


def test_a_key_visits_the_doubtful_vessels_in_order(grader, result):
    for section in doubtful_sections(result)[:2]:
        grader.type("D")
        assert grader.workspace.case.selected == section
        assert grader.viewer.scene.camera.center[:-3:-1] == result.graph.middle(section)


def test_the_table_sorts_and_its_rows_go_to_their_vessel(grader, result):
    grader.panel.tabs.setCurrentIndex(2)
    grader.settle()
    view = grader.panel.table.view
    view.sortByColumn(2, Qt.SortOrder.DescendingOrder)
    assert view.model().rowCount() == 2 * len(result.zone_b.counted[VEIN].vessels)
    first = view.visualRect(view.model().index(0, 0)).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=first)
    grader.settle()
    assert (
        result.trees.vessel[grader.workspace.case.selected]
        == result.zone_b.counted[VEIN].vessels[0]
    )


def test_teaching_uses_photos_that_were_closed_since(grader, dataset, vein):
    grader.click(vein)
    grader.type("S")
    grader.viewer.layers.clear()
    grader.label(dataset / "images" / "1.png")
    grader.type("D")
    grader.type("S")
    tab = grader.panel.correct
    grader.press(tab.teach)
    grader.qtbot.waitUntil(lambda: not tab.teaching.runner.busy, timeout=120_000)
    assert "cross-validated over 2 photos" in tab.teaching.message.value
    assert tab.use.visible == tab.model.exists() == ("A gain" in tab.teaching.message.value)


def test_keys_that_come_before_the_redraw_act_in_order(grader, vein):
    grader.click(vein)
    for edit in ("flip", "flip", "flip", "remove", "remove"):
        grader.workspace.editor.apply(edit)
    grader.settle()
    assert [correction.label for correction in grader.result.corrections] == [
        ARTERY,
        VEIN,
        ARTERY,
        0,
    ]
    assert ": removed, " in grader.panel.hover.value


def test_keys_work_while_a_table_or_a_list_has_the_focus(grader, vein):
    grader.click(vein)
    for widget in (grader.panel.table.view, grader.panel.inspect.view.native):
        QTest.keyClick(widget, Qt.Key.Key_S)
        grader.settle()
    assert len(grader.result.corrections) == 2


def test_a_duplicate_of_the_photo_gets_layers_of_its_own(grader):
    layers, labels = grader.viewer.layers, grader.layer(LABELS)
    copy = grader.viewer.add_layer(type(layers[0]).create(*layers[0].as_layer_data_tuple()))
    grader.press(grader.panel.run)
    assert grader.layer(LABELS) is not labels
    layers.remove(copy)
    grader.qtbot.waitUntil(lambda: len(layers) == 7)
    assert labels.visible
