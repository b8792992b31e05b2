"""Saving and publishing behind a grader's back. What is queued is finished before Python exits."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from napari_av.base.errors import InputError
from napari_av.store import layout
from napari_av.store.study import Study
from napari_av.workflows.publishing import publish

OnError = Callable[[Exception], object]
_GATHERING_SECONDS = 1.0  # edits come in bursts
_SWITCH_SECONDS = 0.0002

_saves = ThreadPoolExecutor(1, "napari-av-save")
_publications = ThreadPoolExecutor(1, "napari-av-publish")
_lock = threading.Lock()
_hurry = threading.Event()
_due: dict[Study, tuple[Future[None], OnError]] = {}  # with the last save that each waits for


def save_soon(save: Callable[[], None] | None, study: Study | None, on_error: OnError) -> None:
    """Queue a save, if any, and then the study's tables, which several saves may share."""
    with _lock:
        saved = _saves.submit(_guarded, save or (lambda: None), on_error)
        if study:
            if study not in _due:
                _publications.submit(_publish, study)
            _due[study] = saved, on_error


def _publish(study: Study) -> None:
    _hurry.wait(_GATHERING_SECONDS)
    with _lock:
        saved, on_error = _due.pop(study)
    saved.result()

    def write() -> None:
        if not layout.is_study(study.folder):
            return  # it was moved or deleted meanwhile
        # The report is left to the next publication, if one is due already.
        if remarks := publish(study, lambda: study not in _due):
            raise InputError(" ".join(remarks))

    # This is mostly plain Python, for which the window would wait 5 ms at each call into Qt or
    # the system. An edit beside it took 35 ms, and takes 9.
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        _guarded(write, on_error)
    finally:
        sys.setswitchinterval(usual)


def _guarded(work: Callable[[], None], on_error: OnError) -> None:
    try:
        work()
    except Exception as error:
        on_error(error)


def wait_for_saves() -> None:
    _saves.submit(int).result()


def flush() -> None:
    """Wait until every queued result is saved and its study's tables are written."""
    _hurry.set()
    try:
        wait_for_saves()
        _publications.submit(int).result()
    finally:
        _hurry.clear()
