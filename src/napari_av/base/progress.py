"""How long jobs report, and how they are stopped."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Gets what is being done and the share finished. It raises `Cancelled` to stop the job."""


class Cancelled(Exception):
    pass


def silent(message: str, done: float) -> None:
    """The `Progress` of callers that do not listen."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """Report a sub-job as the stretch from `start` to `stop` of the whole."""
    return lambda message, done: progress(message, start + done * (stop - start))
