import gc
import weakref

import napari
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QApplication, QWidget

from grader import Grader
from napari_av.gui.ticker import Ticker

DOCKS = "Arteries and veins", "Run a study", "Measure labels", "Evaluate"


def our_objects():
    return [found for found in gc.get_objects() if "napari_av." in str(type(found))]


def test_no_qt_object_is_left_to_the_garbage_collector(grader):
    """It may run on a worker, where PySide's deleting a QObject crashes. Widgets are spared."""
    earlier = {id(found): found for found in our_objects()}
    for name in DOCKS:
        grader.widget(name)
    owners = [found for found in our_objects() if id(found) not in earlier]
    assert grader.workspace in owners
    orphans = [
        (type(owner).__name__, name)
        for owner in owners
        for name, value in getattr(owner, "__dict__", {}).items()
        if isinstance(value, QObject) and not isinstance(value, QWidget) and value.parent() is None
    ]
    assert not orphans


def test_a_ticker_ends_when_it_is_stopped_or_dropped(grader):
    ticks = []
    ticker = Ticker(1, lambda: ticks.append(None))
    ticker.start()
    grader.wait_until(lambda: len(ticks) > 2)
    ticker.stop()
    ticks.clear()
    grader.wait(0.05)
    ticker.start()
    dropped = weakref.ref(ticker)
    del ticker
    grader.wait(0.05)
    assert dropped() is None and not ticks


def test_a_closed_window_checks_nothing(grader, qtbot):
    other = Grader(napari.Viewer())
    checks = other.workspace.checks
    assert checks.is_running
    other.viewer.close()
    qtbot.waitUntil(lambda: not checks.is_running)


def test_closed_docks_are_deleted_and_the_panel_opens_again_with_its_result(grader, photo_file):
    grader.label(photo_file)
    closed, deleted = [grader.widget(name) for name in DOCKS], []
    grader.open_tab("Table")
    for dock in closed:
        dock.native.destroyed.connect(lambda: deleted.append(None))
        grader.viewer.window.remove_dock_widget(dock.native)
    grader.settle()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert len(deleted) == len(DOCKS)
    grader.type("W", "X", "G", into=grader.canvas)
    assert grader.result.corrections and grader.panel not in closed
    assert f"AVR {grader.result.avr:.3f}" in grader.panel.headline.avr.value
