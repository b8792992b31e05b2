"""Finding photos in folders, and the labels or masks that pair with them by name."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from napari_av.base.errors import InputError, naming
from napari_av.imaging.field import find_field
from napari_av.imaging.fit import check_fit
from napari_av.imaging.images import located
from napari_av.imaging.label_maps import read_labels
from napari_av.imaging.photos import Photo, read_photo
from napari_av.store.listing import find_photos, stem_name
from napari_av.store.reviewed import reviewed_labels
from napari_av.vessels.maps import network_maps

# A suffix holds a letter, since `eye_2` is another photo and not the labels of `eye`.
_SUFFIX_START = re.compile(r"[-_. ](?=[^/]*[^\W\d_][^/]*$)")


def images_by_stem(folder: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in find_photos(folder):
        found.setdefault(stem_name(path, folder), []).append(path)
    return found


def only(paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise InputError(f"{paths[0]} and {paths[1]} share a stem, so they cannot be paired.")
    return paths[0]


def pair_stems(stems: Collection[str], files: dict[str, list[Path]]) -> dict[str, list[Path]]:
    """For each photo's stem, the files of that stem, or else those that add a suffix to it."""
    suffixed: dict[str, list[Path]] = {}
    for stem, paths in files.items():
        shortened = [stem[: cut.start()] for cut in _SUFFIX_START.finditer(stem)]
        owners = [start for start in shortened if start in stems]
        if owners and stem not in stems:
            suffixed.setdefault(owners[-1], []).extend(paths)
    return {stem: files.get(stem) or suffixed.get(stem, []) for stem in stems}


@dataclass(frozen=True)
class LabeledPhoto:
    photo: Path
    labels: Path

    def read(self, *, check: bool = True) -> tuple[Photo, NDArray[np.uint8]]:
        """Checking that the labels are this photo's costs a run of the network."""
        photo = read_photo(self.photo)
        labels = read_labels(self.labels, photo.source.shape)
        if check:
            with naming(self.photo):
                maps = network_maps(photo.pixels, find_field(photo.pixels))
            check_fit(labels, maps.sketch(), self.labels)
        return photo, labels


def read_dataset(folder: Path) -> list[LabeledPhoto]:
    """A folder with `images/` and `av/`, or the corrected and accepted results of a study."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    if not ((folder / "images").is_dir() and (folder / "av").is_dir()):
        return [LabeledPhoto(*pair) for pair in reviewed_labels(folder)]
    photos, labels = images_by_stem(folder / "images"), images_by_stem(folder / "av")
    paired = pair_stems(photos, labels)
    for stem, paths in paired.items():
        if not paths:
            raise InputError(f"{photos[stem][0]} has no label map of its name in {folder / 'av'}.")
    spare = {*chain(*labels.values())} - {*chain(*paired.values())}
    if spare:
        raise InputError(f"{min(spare)} has no photo of its name in {folder / 'images'}.")
    if not photos:
        raise InputError(f"{folder / 'images'} holds no photos.")
    return [LabeledPhoto(only(photos[stem]), only(paired[stem])) for stem in photos]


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
    in_place = pair_stems(set(stems.values()), by_stem)
    bare = pair_stems(sharing, by_stem)
    paired = {}
    for path, stem in stems.items():
        name = Path(stem).name
        paired[path] = in_place[stem] or (bare[name] if sharing[name] == 1 else [])
    if not any(paired.values()):
        raise InputError(f"{vessels} has no vessel mask of the same stem and subfolder as a photo.")
    return paired
