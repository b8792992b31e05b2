"""Finding photos in folders, and the labels or masks that pair with them by stem."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError
from napari_av.imaging.images import located
from napari_av.imaging.label_maps import read_labels
from napari_av.imaging.photos import Photo, read_photo
from napari_av.store.listing import find_photos, stem_name
from napari_av.store.reviewed import reviewed_labels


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
        return [LabeledPhoto(*pair) for pair in reviewed_labels(folder)]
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


def pair_masks(vessels: Path, wanted: dict[Path, str]) -> dict[Path, list[Path]]:
    """The masks of each photo, by its name or else a bare stem that it alone has."""
    if not vessels.exists():
        raise InputError(f"{vessels} does not exist.")
    if vessels.is_file():
        if len(wanted) > 1:
            raise InputError(
                f"{vessels} is one mask for {len(wanted)} photos: give a folder of masks."
            )
        return {path: [vessels.resolve()] for path in wanted}
    by_stem = images_by_stem(vessels.resolve())
    masks = {located(path) for paths in by_stem.values() for path in paths}
    stems = {path: stem for path, stem in wanted.items() if path not in masks}
    if not stems:
        raise InputError(f"The photos are in {vessels} too, so they cannot be told from the masks.")
    sharing = Counter(Path(stem).name for stem in set(stems.values()))
    bare = {name: by_stem.get(name, []) for name, count in sharing.items() if count == 1}
    paired = {p: by_stem.get(stem) or bare.get(Path(stem).name, []) for p, stem in stems.items()}
    if not any(paired.values()):
        raise InputError(f"{vessels} has no vessel mask of the same stem and subfolder as a photo.")
    return paired
