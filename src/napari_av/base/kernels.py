"""Compiling loops with numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable)


def kernel(**options: object) -> Callable[[Function], Function]:
    """`njit` without the GIL, and with a cache on disk wherever one can be written."""

    def compile_lazily(function: Function) -> Function:
        compiled = njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # both the install and the home folder are read-only
            compiled.enable_caching()
        return compiled

    return compile_lazily
