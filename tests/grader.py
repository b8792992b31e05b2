"""Works a real viewer with the mouse and the keyboard. Places are the photo's (x, y)."""

import time

import numpy as np
from qtpy.QtCore import QEvent, QPoint, QPointF, Qt
from qtpy.QtGui import QImage, QKeySequence, QMouseEvent, QWheelEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QPushButton

from napari_av.gui.bench import Bench
from napari_av.gui.napari_private import canvas_widget
from napari_av.workflows import background

LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
NO_KEY = Qt.KeyboardModifier.NoModifier


class Grader:
    def __init__(self, viewer):
        self.viewer, self.canvas = viewer, canvas_widget(viewer)
        self.keys_pressed = 0

    @property
    def bench(self):
        return Bench.of(self.viewer)

    @property
    def workspace(self):
        return self.bench.workspace

    @property
    def panel(self):
        return self.widget("Arteries and veins")

    @property
    def case(self):
        return self.workspace.case

    @property
    def result(self):
        return self.case.result

    @property
    def message(self):
        return self.panel.status.message.value

    def widget(self, name):
        return self.viewer.window.add_plugin_dock_widget("napari-av", name)[1]

    def layer(self, role):
        return self.case.layers.get(role)

    def wait(self, seconds):
        """Unlike QTest.qWait in some bindings, it lets other threads run."""
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(0.002)
            QApplication.processEvents()

    def wait_until(self, condition):
        end = time.monotonic() + 240
        while not condition():
            assert time.monotonic() < end, "timed out"
            self.wait(0.005)

    def settle(self):
        for _ in range(2):
            self.wait_until(lambda: not self.workspace.runner.busy)
            background.flush()
            self.wait(0.015)

    def button(self, text):
        buttons = self.panel.native.findChildren(QPushButton)
        (found,) = [button for button in buttons if button.text() == text and button.isVisible()]
        return found

    def press(self, button):
        button = self.button(button) if isinstance(button, str) else button.native
        QTest.mouseClick(button, LEFT)
        self.settle()

    def open_tab(self, title):
        bar = self.panel.tabs.tabBar()
        index = [bar.tabText(index) for index in range(bar.count())].index(title)
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
        self.settle()

    def click_row(self, table, row):
        center = table.visualRect(table.model().index(row, 0)).center()
        QTest.mouseClick(table.viewport(), LEFT, pos=center)
        self.settle()

    def label(self, path):
        self.viewer.open(path, plugin="napari-av")
        self.press(self.panel.run)

    def on_canvas(self, place):
        world = self.workspace.current.data_to_world(tuple(place)[::-1])
        camera, size = self.viewer.scene.camera, np.array(self.viewer.canvas.size)
        return (np.subtract(world, camera.center[-2:]) * camera.zoom + size / 2)[::-1]

    def mouse(self, widget, kind, point, button, held):
        point = QPointF(*map(float, point))
        anywhere = QPointF(widget.mapToGlobal(point.toPoint()))
        QApplication.sendEvent(widget, QMouseEvent(kind, point, anywhere, button, held, NO_KEY))
        self.wait(0.025)  # napari thins out mouse moves

    def hover(self, place):
        self.mouse(self.canvas, QEvent.Type.MouseMove, self.on_canvas(place), NO_BUTTON, NO_BUTTON)

    def drag_in(self, widget, *points, before_release=None):
        self.mouse(widget, QEvent.Type.MouseButtonPress, points[0], LEFT, LEFT)
        for point in points[1:]:
            self.mouse(widget, QEvent.Type.MouseMove, point, NO_BUTTON, LEFT)
        if before_release:
            before_release()
        self.mouse(widget, QEvent.Type.MouseButtonRelease, points[-1], LEFT, NO_BUTTON)
        self.settle()

    def drag(self, *places, **options):
        self.drag_in(self.canvas, *map(self.on_canvas, places), **options)

    click = drag

    def turn_wheel(self, widget):
        point, phase = QPointF(widget.rect().center()), Qt.ScrollPhase.NoScrollPhase
        turn = QWheelEvent(point, point, QPoint(), QPoint(0, -120), NO_BUTTON, NO_KEY, phase, False)
        QApplication.sendEvent(widget, turn)
        self.settle()

    def type(self, *keys, into=None, settle=True):
        """Keys such as "Shift+S" go where a keyboard's would."""
        for key in keys:
            combination = QKeySequence(key)[0]
            focused = QApplication.activePopupWidget() or self.canvas.window().focusWidget()
            target = into or focused or self.canvas
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
            self.keys_pressed += 1
            if settle:
                self.settle()

    def write(self, text):
        QTest.keyClicks(self.canvas.window().focusWidget(), text)
        self.settle()

    def class_at(self, place):
        return self.layer("arteries and veins").data[round(place[1]), round(place[0])]

    def see(self, widget=None):
        """The RGB pixels of the canvas with its lines, or of another widget."""
        picture = (widget or self.canvas).grab().toImage()
        picture = picture.convertToFormat(QImage.Format.Format_RGBX8888)
        bits = picture.constBits()
        if hasattr(bits, "setsize"):  # PyQt's pointers come without one
            bits.setsize(picture.sizeInBytes())
        pixels = np.frombuffer(bits, np.uint8).reshape(picture.height(), picture.width(), 4)
        return pixels[..., :3].copy()
