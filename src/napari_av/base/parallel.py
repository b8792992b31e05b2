"""Using a second core for independent steps, which spend their time outside the interpreter."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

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
