"""Small pieces that all the widgets use."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from magicgui.widgets import Container, Label, LineEdit, ProgressBar, PushButton
from psygnal import SignalInstance
from qtpy.QtCore import QEvent, QObject, Qt, QTimer
from qtpy.QtWidgets import (
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QPushButton,
    QScrollBar,
    QSizePolicy,
    QTabBar,
    QWidget,
)

from napari_av.base.progress import Progress
from napari_av.gui.runner import Runner, on_ui_thread

T = TypeVar("T")
SPACING = 3
_PATIENCE_MS = 250  # a quicker job shows no bar, which would only flash


def follow(widget: Any, signal: SignalInstance, slot: Callable[..., Any]) -> None:
    """Connect for as long as Qt has the widget: a closed dock's Python half may live on."""
    signal.connect(slot)
    getattr(widget, "native", widget).destroyed.connect(lambda: signal.disconnect(slot))


def cancel_with(widget: Any, runner: Runner, key: Hashable) -> None:
    """Drop the widget's job when Qt deletes the widget, which could not show its outcome."""
    widget.native.destroyed.connect(lambda: runner.cancel(key))


def button(text: str, tooltip: str, action: Callable[[], Any]) -> PushButton:
    widget = PushButton(text=text, tooltip=tooltip)
    widget.clicked.connect(lambda: action())
    return widget


def switch(text: str, tooltip: str, action: Callable[[bool], Any]) -> PushButton:
    """A button that stays down. `native.setChecked` moves it without calling `action`."""
    widget = PushButton(text=text, tooltip=tooltip)
    widget.native.setCheckable(True)
    widget.clicked.connect(lambda: action(widget.native.isChecked()))
    return widget


def row(*widgets: Any) -> Container:
    return tight(Container(widgets=widgets, layout="horizontal", labels=False))


def tight(container: Container) -> Container:
    container.margins = (0, 0, 0, 0)
    container.native.layout().setSpacing(SPACING)
    return container


def line_edit(placeholder: str, tooltip: str) -> LineEdit:
    widget = LineEdit(tooltip=tooltip)
    widget.native.setPlaceholderText(placeholder)
    return widget


def paragraph(text: str = "") -> Label:
    """Wrapped, and plain, so that a file's name is never taken for markup."""
    label = Label(value=text)
    label.native.setWordWrap(True)
    label.native.setTextFormat(Qt.TextFormat.PlainText)
    label.native.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def narrow(combo: Any) -> Any:
    """Keep a long choice from widening the dock."""
    native = getattr(combo, "native", combo)
    native.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    native.setMinimumContentsLength(10)
    return combo


class _KeyFilter(QObject):
    def eventFilter(self, _watched: QObject, event: Any) -> bool:
        if event.type() not in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            return False
        is_ours = Qt.Key.Key_A <= event.key() <= Qt.Key.Key_BracketRight
        if is_ours:
            event.ignore()
        return is_ours


class _WheelFilter(QObject):
    def eventFilter(self, _watched: QObject, event: Any) -> bool:
        is_wheel = event.type() == QEvent.Type.Wheel
        if is_wheel:
            event.ignore()
        return is_wheel


def tame(dock: QWidget) -> None:
    """Let the grading keys go on to the photo, and the wheel scroll without changing a value."""
    keys, wheel = _KeyFilter(dock), _WheelFilter(dock)
    for child in dock.findChildren(QWidget):
        takes_text = child.findChild(QLineEdit) is not None
        if isinstance(child, QComboBox | QAbstractItemView) and not takes_text:
            child.installEventFilter(keys)
        has_value = isinstance(child, QComboBox | QAbstractSlider | QAbstractSpinBox | QTabBar)
        if has_value and not isinstance(child, QScrollBar):
            child.installEventFilter(wheel)
            child.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        if isinstance(child, QPushButton):  # or the space bar, which pans, would press it again
            child.setFocusPolicy(Qt.FocusPolicy.TabFocus)


class StatusBar(Container):
    """A runner's progress with a button that cancels it, and the last message."""

    def __init__(self, runner: Runner, cancel: Callable[[], None]) -> None:
        self.bar, self.message = ProgressBar(max=100), paragraph()
        self.stop = button("Cancel", "Stop this run.", cancel)
        self._running = row(self.bar, self.stop)
        super().__init__(widgets=[self._running, self.message], labels=False)
        tight(self)
        self._running.hide()
        self._patience = QTimer(self.native, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._running.show)
        self.say("")
        follow(self, runner.progressed, self._progress)
        follow(self, runner.settled, self._settle)

    def say(self, message: str) -> None:
        self.message.value, self.message.visible = message, bool(message)

    def _settle(self) -> None:
        self._patience.stop()
        self._running.hide()

    def _progress(self, message: str, done: float) -> None:
        if not (self._patience.isActive() or self._running.visible):
            self._patience.start()
        self.bar.value = round(100 * done)
        self.bar.native.setFormat(message.replace("%", ""))


class JobBar(StatusBar):
    """A status bar with a thread of its own, for long jobs that must not hold up the viewer."""

    def __init__(self) -> None:
        self.runner = runner = Runner()
        super().__init__(runner, self.cancel)
        follow(self, runner.failed, self.say)
        cancel_with(self, runner, "job")
        QApplication.instance().aboutToQuit.connect(lambda: runner.cancel("job"))

    def start(self, work: Callable[[Progress], T], done: Callable[[T], Any]) -> None:
        self.say("")
        self._progress("Starting", 0)
        self.runner.submit("job", work, done)

    def say_from_job(self, message: str) -> None:
        on_ui_thread(lambda: self.say(message) if self.runner.busy else None)

    def cancel(self) -> None:
        self.runner.cancel("job")
        self.say("Cancelled.")
