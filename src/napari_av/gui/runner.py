"""Work off the UI thread, where only the newest job of each kind counts."""

from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, TypeVar

from psygnal import Signal
from qtpy import QtCore

from napari_av.base.errors import InputError, describe_os_error
from napari_av.base.progress import Cancelled, Progress

T = TypeVar("T")


class _UiThread(QtCore.QObject):
    called = QtCore.Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.called.connect(self._call, QtCore.Qt.ConnectionType.QueuedConnection)

    def _call(self, function: Callable[[], None]) -> None:
        function()


_ui_thread = cache(_UiThread)


def on_ui_thread(function: Callable[[], Any]) -> None:
    """Call it soon, from any thread. A `Runner` must have been made first."""
    _ui_thread().called.emit(function)


class Runner:
    """One background thread. Its signals and each job's `done` arrive on the UI thread."""

    progressed = Signal(str, float)
    failed = Signal(str)
    settled = Signal()

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "napari-av")
        self._newest: dict[Hashable, object] = {}
        _ui_thread()  # a QObject belongs to the thread that makes it

    @property
    def busy(self) -> bool:
        return bool(self._newest)

    def submit(
        self,
        key: Hashable,
        work: Callable[[Progress], T],
        done: Callable[[T], Any] | None = None,
        failed: Callable[[Exception], Any] | None = None,
    ) -> None:
        """Queue a job. An older one with the same key stops at its next report, and is dropped."""
        ticket = self._newest[key] = object()

        def current() -> bool:
            return self._newest.get(key) is ticket

        def progress(message: str, share: float) -> None:
            if not current():
                raise Cancelled
            on_ui_thread(partial(show, message, share))

        def show(message: str, share: float) -> None:
            if current():
                self.progressed.emit(message, share)

        def finish(report: Callable[[], Any]) -> None:
            if current():
                del self._newest[key]
                try:
                    report()
                finally:
                    self._settle()

        def run() -> None:
            try:
                if current():
                    value = work(progress)
                    on_ui_thread(partial(finish, lambda: done and done(value)))
            except Cancelled:
                pass
            except Exception as error:
                on_ui_thread(partial(finish, partial(failed or self.fail, error)))

        self._pool.submit(run)

    def fail(self, error: Exception) -> None:
        if isinstance(error, OSError):
            self.failed.emit(describe_os_error(error))
            return
        self.failed.emit(str(error) or type(error).__name__)
        if not isinstance(error, InputError):
            raise error  # a bug, for napari to show with its traceback

    def _settle(self) -> None:
        if not self.busy:
            self.settled.emit()

    def cancel(self, key: Hashable) -> None:
        if self._newest.pop(key, None):
            self._settle()

    def wait(self) -> None:
        """Block until all that is queued has been computed."""
        self._pool.submit(int).result()
