"""The public training sets, and the validation split cut from them by image."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import UNCERTAIN
from napari_av.imaging.label_maps import read_labels, read_mask
from napari_av.imaging.photos import read_photo

LABELED_SETS = ("drive", "hrf", "gave")
_VALIDATION_EVERY = 7  # coprime with HRF's three diagnoses, so that each is held out


@dataclass(frozen=True)
class Example:
    source: str
    path: Path
    validation: bool

    @property
    def label_path(self) -> Path:
        return self.path.parents[1] / "av" / f"{self.path.stem}.png"

    def photo(self) -> NDArray[np.uint8]:
        return read_photo(self.path).pixels

    def labels(self) -> NDArray[np.uint8]:
        """Artery/vein classes; a set with vessel masks alone gives uncertain vessels."""
        if self.label_path.exists():
            return read_labels(self.label_path)
        mask = read_mask(
            self.path.parents[1] / "vessels" / self.label_path.name, self.photo().shape
        )
        return mask * np.uint8(UNCERTAIN)

    def landmarks(self) -> NDArray[np.float64]:
        """Disc x, y and diameter, then fovea x and y; NaN where unknown."""
        with (self.path.parents[1] / "landmarks.csv").open() as table:
            rows = {name: values for name, *values in csv.reader(table)}
        return np.array([float(value or "nan") for value in rows[self.path.stem]])


def examples(data: Path, *sources: str) -> Iterator[Example]:
    for source in sources:
        for index, path in enumerate(sorted((data / source / "train" / "images").iterdir())):
            yield Example(source, path, index % _VALIDATION_EVERY == 2)
