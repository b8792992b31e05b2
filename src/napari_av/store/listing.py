"""Finding photos and results in folders."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from napari_av.base.errors import InputError
from napari_av.imaging.images import is_hidden
from napari_av.imaging.photos import PHOTO_SUFFIXES, is_dicom
from napari_av.store import layout

_RESULT_PICTURES = (layout.LABELS, layout.THUMBNAIL, "av.kept*.png", "thumbnail.kept*.jpg")


@dataclass
class Survey:
    """What the folders that were given hold."""

    photos: list[Path] = field(default_factory=list)
    other_files: list[Path] = field(default_factory=list)
    unlisted: list[Path] = field(default_factory=list)  # folders that we may not look into

    def add(self, folder: Path, skip: Path | None = None) -> None:
        """Look under `folder`, leaving out results and all that is under `skip`."""
        for place, subfolders, files in _walk(folder, self._note_unlisted):
            parent = Path(place)
            if skip and parent != folder and parent.resolve() == skip:
                subfolders.clear()
                continue
            subfolders[:] = [name for name in subfolders if not is_hidden(name)]
            is_ours = _holds_result(files) or layout.STATE in files
            if is_ours and layout.GRADING in subfolders:
                subfolders.remove(layout.GRADING)
            for name in files:
                if is_hidden(name) or (is_ours and _is_result_picture(name)):
                    continue
                if _is_photo(parent / name):
                    self.photos.append(parent / name)
                elif not is_ours:
                    self.other_files.append(parent / name)

    def _note_unlisted(self, error: OSError) -> None:
        self.unlisted.append(Path(error.filename))


def find_photos(folder: Path) -> list[Path]:
    survey = Survey()
    survey.add(folder)
    if survey.unlisted:
        raise InputError(f"The folder {survey.unlisted[0]} cannot be listed.")
    return survey.photos


def find_results(study: Path) -> Iterator[tuple[str, bool]]:
    """The name of each result, or of what is left of one, and whether it has gradings."""
    for parent, subfolders, files in _walk(study, None):
        is_graded = layout.GRADING in subfolders
        subfolders[:] = [n for n in subfolders if n != layout.GRADING and not is_hidden(n)]
        name = parent.removeprefix(str(study)).lstrip(os.sep).replace(os.sep, "/")
        if name and (layout.STATE in files or layout.FAILURES in files):
            subfolders.clear()  # another study
        elif name and (is_graded or _holds_result(files)):
            yield name, is_graded


def _walk(
    folder: Path, refused: Callable[[OSError], None] | None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """`os.walk` in name order, through each linked folder once."""
    seen = set()
    for parent, subfolders, files in os.walk(folder, onerror=refused, followlinks=True):
        if layout.RECORD not in files or set(subfolders) - {layout.GRADING}:  # resolving is slow
            real = os.path.realpath(parent)
            if real in seen:
                subfolders.clear()
                continue
            seen.add(real)
        subfolders.sort()
        yield parent, subfolders, sorted(files)


def _holds_result(files: list[str]) -> bool:
    return layout.LEDGER in files or any(fnmatch(name, layout.ARRAYS) for name in files)


def _is_result_picture(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in _RESULT_PICTURES)


def _is_photo(path: Path) -> bool:
    if path.suffix.lower() in PHOTO_SUFFIXES:
        return True
    unsuffixed = not path.suffix[1:].isalpha() and path.name != "DICOMDIR"
    return unsuffixed and os.access(path, os.R_OK) and path.is_file() and is_dicom(path)


def stem_name(path: Path, root: Path) -> str:
    """The stem under its subfolders. A DICOM file's numbers after a dot are no suffix."""
    relative = path.relative_to(root)
    return (
        relative.with_suffix("") if path.suffix.lower() in PHOTO_SUFFIXES else relative
    ).as_posix()
