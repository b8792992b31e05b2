"""Inputs that lie where a study or a result has its own files, and so would not be left alone."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from functools import cache
from pathlib import Path, PurePosixPath

from napari_av.base.errors import InputError
from napari_av.store import layout
from napari_av.store.naming import Names

_IN_A_RESULT = (layout.RECORD, layout.ARRAYS, layout.LABELS, layout.SECTIONS, layout.THUMBNAIL)
_IN_A_STUDY = (layout.STATE, layout.CHANGES, *layout.PUBLISHED)


def places_in(folder: Path, inputs: Iterable[Path]) -> Iterator[PurePosixPath]:
    """Where those inputs are that lie under a resolved folder, or are links to a file there."""
    resolved = cache(Path.resolve)  # many inputs share a parent
    for path in inputs:
        own = resolved(path.parent) / path.name
        for place in (own, own.resolve()) if own.is_symlink() else (own,):
            if place.is_relative_to(folder) and place.exists():
                yield PurePosixPath(place.relative_to(folder).as_posix())


def claimed_names(places: Iterable[PurePosixPath]) -> dict[str, PurePosixPath]:
    """The names that no result may have, each with the input that forbids it."""
    claimed = {}
    for place in places:
        claimed[str(place)] = place
        for part in (place, *place.parents):
            is_file = part == place and any(fnmatch(part.name.casefold(), n) for n in _IN_A_RESULT)
            if is_file or part.name.casefold() == layout.GRADING:
                claimed[str(part.parent)] = place
    return claimed


def check_study(study: Path, places: Iterable[PurePosixPath], names: Iterable[str]) -> None:
    """Refuse a study whose tables, or whose results of these names, would displace an input."""
    results = Names(names)
    for name, place in claimed_names(places).items():
        if name in results or name.casefold() in _IN_A_STUDY:
            raise _refusal(study / place, "study")


def check_result(folder: Path, source: Path | None) -> None:
    if source and "." in claimed_names(places_in(folder, [source])):
        raise _refusal(source, "result")


def _refusal(path: Path, what: str) -> InputError:
    return InputError(
        f"{path} is an input, and lies where the {what} keeps its own files:"
        f" move it, or choose another folder for the {what}."
    )
