"""Compiling loops with numba."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable)
_lock = threading.Lock()


def kernel(**options: object) -> Callable[[Function], Function]:
    """`njit` without the GIL, and with a cache on disk wherever one can be written.

    numba is imported at the first call. What a kernel calls needs numba's `register_jitable`.
    """

    def compile_lazily(function: Function) -> Function:
        @cache
        def compiled() -> Callable:
            from numba import njit

            dispatcher = njit(nogil=True, **options)(function)
            with suppress(RuntimeError):  # both the install and the home folder are read-only
                dispatcher.enable_caching()
            return cast("Callable", dispatcher)

        @wraps(function)
        def call(*arguments: Any) -> Any:
            with _lock:  # or two threads would each compile their own
                dispatcher = compiled()
            return dispatcher(*arguments)

        return cast("Function", call)

    return compile_lazily


@kernel()
def start_numba() -> None:
    """A process's first kernel takes 0.25 s. Call this while something else is waited for."""
