"""Finding photos in folders, and the labels or masks that pair with them by stem."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from napari_av.errors import InputError
from napari_av.io import records
from napari_av.io.images import is_hidden
from napari_av.io.label_maps import read_labels
from napari_av.io.photos import PHOTO_SUFFIXES, Photo, is_dicom, read_photo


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


def images_by_stem(folder: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in find_photos(folder):
        found.setdefault(stem_name(path, folder), []).append(path)
    return found


def only(paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise InputError(f"{paths[0]} and {paths[1]} share a stem, so they cannot be paired.")
    return paths[0]


@dataclass(frozen=True)
class LabeledPhoto:
    photo: Path
    labels: Path

    def read(self) -> tuple[Photo, NDArray[np.uint8]]:
        photo = read_photo(self.photo)
        return photo, read_labels(self.labels, photo.source.shape)


def read_dataset(folder: Path) -> list[LabeledPhoto]:
    """A folder with `images/` and `av/`, or the corrected and accepted results of a study."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    if not ((folder / "images").is_dir() and (folder / "av").is_dir()):
        return _reviewed_results(folder)
    photos, labels = images_by_stem(folder / "images"), images_by_stem(folder / "av")
    for stem in sorted(photos.keys() ^ labels.keys()):
        if stem in photos:
            raise InputError(
                f"{photos[stem][0]} has no label map of the same stem in {folder / 'av'}."
            )
        raise InputError(f"{labels[stem][0]} has no photo of the same stem in {folder / 'images'}.")
    if not photos:
        raise InputError(f"{folder / 'images'} holds no photos.")
    return [LabeledPhoto(only(photos[stem]), only(labels[stem])) for stem in photos]


def _reviewed_results(study: Path) -> list[LabeledPhoto]:
    pairs = []
    for folder in find_results(study):
        record = records.read_record(folder)
        if records.is_reviewed(record):
            photo = records.photo_path(folder, record)
            if photo is None:
                raise InputError(
                    f"{folder} was made from an array, so there is no photo file to learn from."
                )
            pairs.append(LabeledPhoto(photo, folder / "av.png"))
    if not pairs:
        raise InputError(
            f"{study} has neither images/ and av/ folders, nor corrected or accepted results."
        )
    return pairs
