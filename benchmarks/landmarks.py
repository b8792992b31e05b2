"""Field, disc, eye and refusals on the public sets, as Markdown. See docs/landmarks.md."""

import csv
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from common import arguments, show, true_landmarks
from napari_av import InputError
from napari_av.imaging.field import FieldOfView, find_field
from napari_av.imaging.illumination import log_contrast
from napari_av.imaging.landmarks import Disc, Landmarks, network_landmarks
from napari_av.imaging.photos import read_photo
from napari_av.imaging.psef import psef_landmarks
from napari_av.imaging.quality import check_fundus, inspect_photo, rate
from napari_av.imaging.views import View
from napari_av.vessels.maps import network_maps

_LES_LEFT = {"119", "12", "34", "37"}  # model-labelled, since the set gives no sides
_HELD_OUT = 5, 2  # participants whose number leaves this remainder trained no landmark network
_AROUND, _AROUND_DISC = 256, 64  # pixels across the part that is registered, and across its disc


@dataclass(frozen=True)
class Seen:
    photo: NDArray[np.uint8]
    field: FieldOfView
    landmarks: Landmarks
    causes: list[str]


def see(path: Path) -> Seen:
    photo = read_photo(path).pixels
    field = find_field(photo)
    appearance = inspect_photo(photo, field)
    sketch = network_maps(photo, field).sketch()
    landmarks = network_landmarks(photo, field, sketch)
    check_fundus(photo, appearance, sketch, landmarks)
    return Seen(photo, field, landmarks, rate(photo, appearance, sketch, landmarks).causes)


def manifest(folder: Path) -> list[dict[str, str]]:
    with (folder / "manifest.csv").open() as file:
        return list(csv.DictReader(file))


def discs(data: Path) -> None:
    rows = []
    for name in ("drive", "hrf", "idrid"):
        folder = data / name / "test"
        truths, errors = true_landmarks(folder), {"network": [], "psef": []}
        for path in sorted((folder / "images").iterdir()):
            seen, truth = see(path), truths[path.stem]
            errors["network"].append(_errors(seen.landmarks, truth))
            errors["psef"].append(_errors(psef_landmarks(seen.photo, seen.field), truth))
        for source, values in errors.items():
            center, size, fovea = np.transpose(values)
            found = f"{np.mean(center < 0.25):.0%}", f"{np.median(center):.1%}"
            # IDRiD's diameters come from loose boxes, and it alone has foveas.
            rest = (
                ("", f"{np.mean(fovea < 0.5):.0%}")
                if name == "idrid"
                else (f"{np.median(size):.1%}", "")
            )
            rows.append((name, source, *found, *rest))
    show(
        (
            "Set",
            "Source",
            "Center within ¼",
            "Median center error",
            "Median diameter error",
            "Fovea within ½",
        ),
        rows,
    )


def _errors(found: Landmarks, truth: NDArray) -> NDArray:
    """Of the center, the diameter and the fovea, in true diameters."""
    disc, fovea = found.disc or Disc(np.inf, np.inf, np.inf), found.fovea or (np.inf, np.inf)
    center = np.hypot(disc.x - truth[0], disc.y - truth[1])
    return (
        np.array([center, abs(disc.diameter - truth[2]), np.hypot(*fovea - truth[3:])]) / truth[2]
    )


def repeats(data: Path) -> None:
    rows = []
    for part in ("test", "train"):
        folder = data / "repeat" / part
        files = sorted(row["file"] for row in manifest(folder))
        changes = []
        for pair in zip(files[::2], files[1::2], strict=True):
            first, second = (see(folder / "images" / file) for file in pair)
            if first.landmarks.disc and second.landmarks.disc:
                changes.append(_changes(first, second))
        cells = [
            f"{np.sqrt(np.mean(c**2) / 2):.1%} ({np.abs(c).max():.1%})"
            for c in np.transpose(changes)
        ]
        rows.append((part, f"{len(changes)} of {len(files) // 2}", *cells))
    show(("`repeat`", "Pairs with discs", "Field", "Disc diameter", "Disc center"), rows)


def _changes(first: Seen, second: Seen) -> tuple[float, float, float]:
    """Log ratios of field and disc, and the center's shift among the vessels in diameters."""
    a, b = first.landmarks.disc, second.landmarks.disc
    planes = []
    for seen, disc in ((first, a), (second, b)):
        view = View(disc.x, disc.y, a.diameter / _AROUND_DISC, _AROUND)
        planes.append(log_contrast(view.of(seen.photo), view.inside(seen.field), 5)[..., 1])
    warp, criteria = np.eye(2, 3, dtype=np.float32), (cv2.TERM_CRITERIA_COUNT, 40, 0)
    for smoothing in (21, 5):
        _, warp = cv2.findTransformECC(*planes, warp, cv2.MOTION_AFFINE, criteria, None, smoothing)
    middle = (_AROUND - 1) / 2
    shift = np.hypot(*warp @ (middle, middle, 1) - middle) / _AROUND_DISC
    return (
        np.log(first.field.diameter / second.field.diameter),
        np.log(a.diameter / b.diameter),
        shift,
    )


def eyes(data: Path) -> None:
    groups: dict[str, list[tuple[Path, str]]] = {"clinic, held out": [], "clinic, trained on": []}
    clinic = data / "clinic" / "train"
    for row in manifest(clinic):
        is_held_out = int(row["participant"]) % _HELD_OUT[0] == _HELD_OUT[1]
        group = "clinic, held out" if is_held_out else "clinic, trained on"
        groups[group].append((clinic / "images" / row["file"], row["eye"]))
    les = sorted((data / "les" / "test" / "images").iterdir())
    groups["les"] = [(path, "left" if path.stem in _LES_LEFT else "right") for path in les]
    rows, causes = [], Counter[str]()
    for group, photos in groups.items():
        with_disc = agreeing = refused = 0
        differing = []
        for path, side in photos:
            try:
                seen = see(path)
            except InputError:
                refused += 1
                continue
            with_disc += seen.landmarks.disc is not None
            agreeing += seen.landmarks.eye == side
            differing += [path.stem] * (seen.landmarks.eye not in (side, None))
            causes.update(seen.causes if group != "les" else ())
        rows.append((group, len(photos), refused, with_disc, agreeing, ", ".join(differing)))
    show(("Photos", "Count", "Refused", "With a disc", "Eye agrees", "Eye differs"), rows)
    show(("Cause in clinic", "Photos"), causes.most_common())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (discs, repeats, eyes)}
    options = arguments(__doc__, parts).parse_args()
    for name in options.only:
        parts[name](options.data)
