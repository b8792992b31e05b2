"""Calling a function again and again, without owning a timer."""

import weakref
from collections.abc import Callable
from functools import partial

from qtpy.QtCore import QTimer


class Ticker:
    """For objects that are no part of a window, and so are left to the garbage collector.

    That runs on any thread. PySide deletes a `QTimer` right there, where Qt cannot stop it, and
    its next tick crashes the process.
    """

    def __init__(self, milliseconds: int, tick: Callable[[], object]) -> None:
        self._milliseconds, self._tick = milliseconds, tick
        self._run: object = None

    @property
    def is_running(self) -> bool:
        return self._run is not None

    def start(self) -> None:
        self._run = object()
        self._wait()

    def stop(self) -> None:
        self._run = None

    def _wait(self) -> None:
        QTimer.singleShot(self._milliseconds, partial(Ticker._ring, weakref.ref(self), self._run))

    @staticmethod
    def _ring(reference: "weakref.ref[Ticker]", run: object) -> None:
        if (ticker := reference()) and ticker._run is run:
            ticker._wait()
            ticker._tick()
