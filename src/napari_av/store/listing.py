"""Finding photos and results in folders."""

import os
from collections.abc import Iterator
from pathlib import Path

from napari_av.base.errors import InputError
from napari_av.imaging.images import is_hidden
from napari_av.imaging.photos import PHOTO_SUFFIXES, is_dicom
from napari_av.store import records


def walk(folder: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """`os.walk` in name order, without hidden entries. Clear the subfolders to skip them."""
    seen = set()
    for parent, subfolders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not is_hidden(name))
        yield Path(parent), subfolders, sorted(name for name in files if not is_hidden(name))


def _refuse(error: OSError) -> None:
    raise InputError(f"The folder {error.filename} cannot be listed: {error.strerror}.")


def find_photos(folder: Path, skip: Path | None = None) -> Iterator[Path]:
    """The photos under a folder, leaving out results and all that is under `skip`."""
    for parent, subfolders, files in walk(folder):
        if skip and parent != folder and parent.resolve() == skip.resolve():
            subfolders.clear()
            continue
        made_by_us = records.RECORD in files or any(name.startswith("arrays-") for name in files)
        for name in files:
            if not (made_by_us and name in ("av.png", records.THUMBNAIL)) and _is_photo(
                parent / name
            ):
                yield parent / name


def _is_photo(path: Path) -> bool:
    if path.suffix.lower() in PHOTO_SUFFIXES:
        return True
    unsuffixed = not path.suffix[1:].isalpha() and path.name != "DICOMDIR"
    return unsuffixed and path.is_file() and os.access(path, os.R_OK) and is_dicom(path)


def find_results(study: Path) -> Iterator[Path]:
    for parent, subfolders, files in walk(study):
        subfolders[:] = [name for name in subfolders if not name.startswith(records.SET_ASIDE)]
        if records.RECORD in files:
            yield parent


def stem_name(path: Path, root: Path) -> str:
    """The stem under its subfolders. A DICOM file's numbers after a dot are no suffix."""
    relative = path.relative_to(root)
    return (
        relative.with_suffix("") if path.suffix.lower() in PHOTO_SUFFIXES else relative
    ).as_posix()
