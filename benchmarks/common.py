"""What the benchmarks share: their arguments, test photos, and Markdown output."""

import argparse
import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.imaging.photos import read_photo

TEST_SETS = ("drive", "hrf", "les")


def arguments(description: str | None, parts: Iterable[str] = ()) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds drive/, hrf/ and the rest")
    if parts:
        parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    return parser


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(markdown(header, rows), flush=True)


def true_landmarks(folder: Path) -> dict[str, NDArray]:
    """Per photo: disc x, y and diameter, then fovea x and y; NaN where unknown."""
    with (folder / "landmarks.csv").open() as file:
        _, *rows = csv.reader(file)
    return {name: np.array([float(v or "nan") for v in values]) for name, *values in rows}


def square_jpeg(source: Path, side: int, path: Path) -> Path:
    """Scale a photo to `side` pixels wide, and pad it to a square."""
    photo = read_photo(source).pixels
    zoom = side / photo.shape[1]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    photo = cv2.resize(photo, (side, round(zoom * len(photo))), interpolation=method)
    above = (side - len(photo)) // 2
    photo = np.pad(photo, ((above, side - len(photo) - above), (0, 0), (0, 0)))
    cv2.imwrite(str(path), photo[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 95))
    return path


def main_centerline(reference: NDArray) -> NDArray[np.intp]:
    """Flat indices of the classed centerline of vessels at least 0.6% of the extent wide."""
    from skimage.morphology import skeletonize

    vessel = reference > 0
    extent = max(np.ptp(axis) for axis in np.nonzero(vessel))
    depth = cv2.distanceTransform(vessel.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.flatnonzero(skeletonize(vessel) & (reference < 3) & (2 * depth - 1 >= 0.006 * extent))
