"""Locks between windows, runs and workers. The system frees those of a process that dies."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout

from napari_av.base.errors import InputError
from napari_av.store import layout

_PATIENCE_SECONDS = 120
_POLL_SECONDS = 0.005
_ASKING_SECONDS = 0.5


def result_lock(folder: Path, study: Path | None) -> Path:
    """A study's results share 256 lock files, which stay put when the results move."""
    if study is None:
        return folder / ".lock"
    return named_lock(study, folder.relative_to(study).as_posix())


def named_lock(study: Path, name: str) -> Path:
    digest = hashlib.sha256(name.casefold().encode(errors="replace")).hexdigest()
    return study_lock(study, digest[:2])


@lru_cache(maxsize=1024)
def study_lock(study: Path, purpose: str) -> Path:
    return study / layout.LOCKS / purpose


@contextmanager
def holding(path: Path, waiting: Callable[[], None] | None = None) -> Iterator[None]:
    """Take a lock. With `waiting`, which is called twice a second, wait for as long as it takes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    while not lock.is_locked:
        try:
            patience = _ASKING_SECONDS if waiting else _PATIENCE_SECONDS
            lock.acquire(timeout=patience, poll_interval=_POLL_SECONDS)
        except Timeout:
            if waiting is None:
                raise InputError(
                    f"Another napari-av has been writing to {path.parent} for minutes: close it."
                ) from None
            waiting()
    try:
        yield
    finally:
        lock.release()
