"""Using a second core for independent steps, which spend their time outside the interpreter."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import cv2
from threadpoolctl import ThreadpoolController

T = TypeVar("T")


def side_by_side(*steps: Callable[[], T]) -> list[T]:
    """Their values in order, or the error of the first that fails. The last runs on this thread.

    They run in turn where OpenCV has been given one thread, as when each core has its own photo.
    """
    if len(steps) < 2 or cv2.getNumThreads() < 2:
        return [step() for step in steps]
    with ThreadPoolExecutor(len(steps) - 1) as pool:
        others = [pool.submit(step) for step in steps[:-1]]
        try:
            last = steps[-1]()
        finally:
            earlier = [other.result() for other in others]
    return [*earlier, last]


class _BlasLimit:
    """The limit is the whole process's, so the first to come sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        """After each matrix product, BLAS's threads would spin on the other cores for 0.1 s."""
        with self._lock:
            if not self._holders:
                self._limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


one_blas_thread = _BlasLimit().held


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
