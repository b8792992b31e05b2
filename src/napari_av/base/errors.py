"""The one exception that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    """A photo, mask, model or setting cannot be used. The message is one sentence naming why."""


class NewerFormat(InputError):
    """A file is from a later release, so this one must neither read nor replace it."""


class Outdated(InputError):
    """Another window or a run has changed a result since it was opened, so open it again."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which of many files a refusal is about."""
    try:
        yield
    except InputError as error:
        if str(path) in str(error):
            raise
        raise InputError(f"{path}: {error}") from error


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Turn whatever a decoder raises on a bad file into an `InputError` that names the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or path} does not exist.") from error
    except Exception as error:
        raise InputError(f"{path} cannot be read as {what}: {describe(error)}.") from error


def describe(error: BaseException) -> str:
    """One line on any exception, naming the offending keys of a failed validation."""
    if hasattr(error, "errors") and callable(error.errors):
        return "; ".join(_describe_value(problem) for problem in error.errors()[:3])
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    lines = str(getattr(error, "strerror", None) or error).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(error).__name__


def describe_os_error(error: OSError) -> str:
    return f"{error.filename or 'The output'} cannot be written or read: {describe(error)}."


def _describe_value(problem: dict) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{key} is not a known key"
    message = problem["msg"].removeprefix("Value error, ")
    if not isinstance(problem["input"], str | int | float) or not key:
        return f"{key} {message}".strip()
    return f"{key} is {problem['input']!r}, but {message[0].lower()}{message[1:]}"


def check_version(version: object, newest: int, path: Path) -> None:
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} gives its version as {version!r}, which is no number from 1.")
    if version > newest:
        raise NewerFormat(f"{path} has format version {version}, which needs a newer napari-av.")
