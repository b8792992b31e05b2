"""The photos that the landmark networks learn from, as small copies with their vessels.

`landmark_labels.csv` adds model-labelled discs, foveas and eyes where a set has none.
"""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from landmark_others import other_pictures
from napari_av import InputError
from napari_av.imaging.field import find_field
from napari_av.imaging.frame import Frame
from napari_av.imaging.photos import read_photo
from napari_av.vessels.maps import network_maps

SETS = ("clinic", "repeat", "idrid", "ords", "drishti", "chase", "drive", "hrf", "gave")
OUTLINED_SETS = ("ords", "drishti", "drive", "hrf")  # whose diameters come from people's outlines
WIDE = 0.09  # a disc below this share of the field makes a wide-field photo
PATCH, PATCH_DISC = 224, 64  # pixels across the close-up of a disc, and across the disc in it
_STORED_DIAMETER, _STORED_WIDE_DIAMETER, _LARGEST = 480, 900, 1100
_HELD_OUT_EVERY = 5
_MARKS = ("disc_x", "disc_y", "disc_diameter", "fovea_x", "fovea_y")


@dataclass(frozen=True, eq=False)
class Sample:
    """Lengths are in the pixels of `image`, and NaN where they are not known."""

    source: str  # the set, or "other" for a picture that is not of a fundus
    name: str
    image: NDArray[np.uint8]  # (row, column, 4): red, green, blue, and vessels
    inside: NDArray[np.uint8]
    diameter: float  # of the field
    disc: NDArray  # x, y, diameter
    fovea: NDArray
    side: float  # the sign of the fovea's x less the disc's, or 0
    disc_note: str  # "hidden", "unsure", "rough" or ""
    patch: NDArray[np.uint8]  # (PATCH, PATCH, 4): red, green, blue, and 255 inside the field

    @property
    def held_out(self) -> bool:
        return is_held_out(self.name)


def is_held_out(name: str) -> bool:
    """By the first number in the name, which is the participant's where the set has them."""
    return int(re.findall(r"\d+", name)[0]) % _HELD_OUT_EVERY == 2


def load_samples(data: Path, cache: Path) -> list[Sample]:
    cache.mkdir(parents=True, exist_ok=True)
    if not (cache / "complete").exists():
        for sample in _prepare(data):
            np.savez(cache / f"{sample.source}-{sample.name}.npz", **vars(sample))
        (cache / "complete").touch()
    return [
        Sample(
            **{key: value if value.ndim else value.item() for key, value in np.load(file).items()}
        )
        for file in sorted(cache.glob("*.npz"))
    ]


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


def _prepare(data: Path) -> Iterator[Sample]:
    ours = _rows(Path(__file__).with_name("landmark_labels.csv"))
    for source in SETS:
        folder = data / source / "train"
        labels: dict[str, dict[str, str]] = {}
        sides = [row | {"name": Path(row["file"]).stem} for row in _rows(folder / "manifest.csv")]
        added = [row for row in ours if row["set"] == source]
        for row in sides + added + _rows(folder / "landmarks.csv"):
            labels.setdefault(row["name"], {}).update({k: v for k, v in row.items() if v})
        for path in sorted((folder / "images").iterdir()):
            label = labels[path.stem]
            if source == "chase":
                label["eye"] = "left" if path.stem.endswith("L") else "right"
            yield _sample(source, path.stem, read_photo(path).pixels, label)
    for index, picture in enumerate(other_pictures()):
        try:
            yield _sample("other", str(index), picture, {})
        except InputError:
            continue


def _sample(source: str, name: str, photo: NDArray[np.uint8], label: dict[str, str]) -> Sample:
    marks = np.array([float(label.get(key, "nan")) for key in _MARKS])
    if (reduction := len(photo) // _LARGEST) > 1:
        photo = cv2.resize(
            photo, None, fx=1 / reduction, fy=1 / reduction, interpolation=cv2.INTER_AREA
        )
        marks /= reduction
    field = find_field(photo)
    is_wide = marks[2] < WIDE * field.diameter
    frame = Frame(field, _STORED_WIDE_DIAMETER if is_wide else _STORED_DIAMETER)
    sketch = network_maps(photo, field).sketch()
    vessels = np.minimum(sketch.artery + sketch.vein, 1) * 255
    vessels = cv2.resize(vessels, frame.size, interpolation=cv2.INTER_AREA).astype(np.uint8)
    side = {"left": 1.0, "right": -1.0}.get(label.get("eye", ""), 0.0)
    if source == "idrid":
        side = math.copysign(1, marks[3] - marks[0])
    rows, columns = np.ogrid[: len(photo), : photo.shape[1]]
    lit = field.contains(columns, rows, margin=0.004 * field.diameter) * np.uint8(255)
    return Sample(
        source=source,
        name=name,
        image=np.dstack([frame.shrink(photo), vessels]),
        inside=frame.inside(margin=0.004) * np.uint8(255),
        diameter=frame.diameter,
        disc=np.append(frame.from_photo(marks[:2]), marks[2] / frame.pixel),
        fovea=frame.from_photo(marks[3:]),
        side=side,
        disc_note=label.get("disc_note", ""),
        patch=_patch(np.dstack([photo, lit]), *marks[:3]),
    )


def _patch(image: NDArray[np.uint8], x: float, y: float, diameter: float) -> NDArray[np.uint8]:
    if math.isnan(diameter):
        return np.zeros((0, 0, 4), np.uint8)
    zoom, middle = 3 * PATCH_DISC / diameter, (3 * PATCH - 1) / 2
    view = np.array([[zoom, 0, middle - zoom * x], [0, zoom, middle - zoom * y]])
    large = cv2.warpAffine(image, view, (3 * PATCH, 3 * PATCH))
    return cv2.resize(large, (PATCH, PATCH), interpolation=cv2.INTER_AREA)
