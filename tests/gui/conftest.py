import napari
import numpy as np
import pytest
from qtpy.QtCore import QEvent, QPoint, QPointF, Qt
from qtpy.QtGui import QMouseEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

from napari_av.gui.launch import has_display
from napari_av.gui.workspace import Workspace

LEFT, NO_KEY = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Grader:
    """Works a real viewer with the mouse and the keyboard. Places are the photo's (x, y)."""

    def __init__(self, viewer, qtbot):
        self.viewer, self.qtbot = viewer, qtbot
        self.canvas = viewer.window._qt_viewer.canvas

    @property
    def workspace(self):
        return Workspace.of(self.viewer)

    @property
    def panel(self):
        return self.widget("Arteries and veins")

    @property
    def result(self):
        return self.workspace.case.result

    def widget(self, name):
        return self.viewer.window.add_plugin_dock_widget("napari-av", name)[1]

    def layer(self, role):
        return self.workspace.case.layers.get(role)

    def settle(self):
        for _ in range(2):
            self.qtbot.waitUntil(lambda: not self.workspace.busy, timeout=120_000)
            self.qtbot.wait(15)

    def press(self, button):
        QTest.mouseClick(button.native, LEFT)
        self.settle()

    def label(self, path):
        self.viewer.open(path, plugin="napari-av")
        self.press(self.panel.run)

    def _mouse(self, kind, place, button, held):
        world = self.workspace.current.data_to_world(place[::-1])
        camera, size = self.viewer.scene.camera, np.array(self.canvas.size)
        y, x = (np.subtract(world, camera.center[-2:]) * camera.zoom + size / 2).tolist()
        point, target = QPointF(x, y), self.canvas.native
        anywhere = QPointF(target.mapToGlobal(QPoint(round(x), round(y))))
        QApplication.sendEvent(target, QMouseEvent(kind, point, anywhere, button, held, NO_KEY))
        self.qtbot.wait(25)  # napari thins out mouse moves

    def hover(self, place):
        self._mouse(QEvent.Type.MouseMove, place, Qt.MouseButton.NoButton, Qt.MouseButton.NoButton)

    def drag(self, *places):
        self._mouse(QEvent.Type.MouseButtonPress, places[0], LEFT, LEFT)
        for place in places[1:]:
            self._mouse(QEvent.Type.MouseMove, place, Qt.MouseButton.NoButton, LEFT)
        self._mouse(QEvent.Type.MouseButtonRelease, places[-1], LEFT, Qt.MouseButton.NoButton)
        self.settle()

    click = drag

    def type(self, key, *modifiers):
        held = NO_KEY
        for modifier in modifiers:
            held |= getattr(Qt.KeyboardModifier, f"{modifier}Modifier")
        QTest.keyClick(self.canvas.native, getattr(Qt.Key, f"Key_{key}"), held)
        self.settle()

    def class_at(self, place):
        return self.layer("arteries and veins").data[round(place[1]), round(place[0])]


@pytest.fixture
def grader(request, tmp_path, monkeypatch):
    if not has_display():
        pytest.skip("needs a display; scripts/test provides one")
    qtbot = request.getfixturevalue("qtbot")
    monkeypatch.setattr("napari.settings._SETTINGS", None)
    monkeypatch.setattr("napari.settings._CFG_PATH", None, raising=False)
    napari.settings.get_settings(tmp_path / "napari.yaml")
    viewer = napari.Viewer()
    viewer.window.resize(1300, 800)
    grader = Grader(viewer, qtbot)
    yield grader
    grader.settle()
    viewer.close()


@pytest.fixture
def vein(result):
    """The middle of a long, wide vein."""
    graph = result.graph
    return graph.middle(
        np.argmax(graph.lengths * graph.section_widths**3 * (result.decision.classes == 2))
    )
