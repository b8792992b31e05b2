"""Accuracy on the test folders, by an independent scorer, and how honest the confidence is."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.morphology import skeletonize

from common import TEST_SETS, arguments, main_centerline, show
from continuity import connected_length, passed_crossings
from napari_av import Settings
from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.names import PaperMethod
from napari_av.imaging.field import find_field
from napari_av.imaging.illumination import gaussian_background
from napari_av.imaging.label_maps import encode_labels
from napari_av.pipeline import Pipeline
from napari_av.workflows.datasets import read_dataset

STAGES = {
    "network alone": Settings(labeling={"vote": False}),
    "with the vote": Settings(labeling={"consistency": False}),
    "with tree consistency (default)": Settings(),
}
SCORES = ("pixel", "centerline", "main", "coverage", "dice_artery", "dice_vein", "dice_vessel")
BLUR, HAZE = 0.0028, 0.04  # Gaussian sigmas, in field diameters
GRAIN = 1.5  # levels


def scored(
    folder: Path, variants: dict[str, Settings], scorer: Path, *, given: bool = False
) -> Iterator[list]:
    with TemporaryDirectory() as temporary:
        outs = [Path(temporary, str(index)) for index in range(len(variants))]
        for labeled in read_dataset(folder):
            pipeline = Pipeline(labeled.photo, labeled.labels if given else None)
            for out, settings in zip(outs, variants.values(), strict=True):
                out.mkdir(exist_ok=True)
                (out / labeled.labels.name).write_bytes(
                    encode_labels(pipeline.run(settings).labels)
                )
        for out, name in zip(outs, variants, strict=True):
            scores = json.loads(subprocess.check_output([sys.executable, scorer, folder, out]))
            yield [folder.parent.name, name, *(scores[score] for score in SCORES)]


def network(data: Path, scorer: Path) -> None:
    rows = (row for name in TEST_SETS for row in scored(data / name / "test", STAGES, scorer))
    show(["Set", "Stage", *SCORES], rows)


def trees(data: Path, _scorer: Path) -> None:
    rows = []
    for name in TEST_SETS:
        passed, lengths = [], []
        for labeled in read_dataset(data / name / "test"):
            photo, reference = labeled.read(check=False)
            result = Pipeline(photo).run(Settings())
            passed += passed_crossings(result, reference)
            lengths.append(connected_length(result))
        connected, whole = np.sum(lengths, axis=0)
        rows.append([name, len(passed), percent(np.mean(passed)), percent(connected / whole)])
    show(["Set", "Crossings", "Passed by both trees", "Centerline connected"], rows)


def blurred_and_hazed(photo: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Half of the light is scattered, the rest is out of focus, and the sensor adds its noise."""
    field = find_field(photo)
    rows, columns = np.ogrid[: photo.shape[0], : photo.shape[1]]
    inside = field.contains(columns, rows)
    blurred = cv2.GaussianBlur(photo.astype(np.float32), (0, 0), BLUR * field.diameter)
    veil = gaussian_background(blurred, inside, HAZE * field.diameter)
    noise = GRAIN * np.random.default_rng(0).standard_normal(photo.shape, np.float32)
    hazed = np.where(inside[..., None], (blurred + veil) / 2 + noise, photo)
    return hazed.clip(0, 255).round().astype(np.uint8)


def degraded(data: Path, _scorer: Path) -> None:
    rows = []
    for name in TEST_SETS:
        covered, main = np.zeros((2, 2)), []  # per class: centerline pixels when clear, when hazed
        for labeled in read_dataset(data / name / "test"):
            photo, reference = labeled.read(check=False)
            views = photo.pixels, blurred_and_hazed(photo.pixels)
            clear, hazed = (Pipeline(view).run(Settings()).labels for view in views)
            centerline = skeletonize(reference > 0)
            for counts, label in zip(covered, (ARTERY, VEIN), strict=True):
                own = centerline & (reference == label)
                counts += np.count_nonzero(clear[own]), np.count_nonzero(hazed[own])
            wide = main_centerline(reference)
            main.extend((hazed.flat[wide] == reference.flat[wide])[hazed.flat[wide] > 0])
        arteries, veins = covered[:, 1] / covered[:, 0]
        rows.append([name, *map(percent, (arteries, veins, arteries / veins, np.mean(main)))])
    show(["Set", "Arteries' coverage kept", "Veins'", "Their ratio", "main"], rows)


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def papers(data: Path, scorer: Path) -> None:
    methods = {name: Settings(classifier={"method": name}) for name in get_args(PaperMethod)}
    folders = [data / name / "test" for name in TEST_SETS[:2]]
    rows = (row[:5] for folder in folders for row in scored(folder, methods, scorer, given=True))
    show(["Set", "On the reference vessels", *SCORES[:3]], rows)
    filters = {"orientation-score": Settings(vessels={"source": "orientation-score"})}
    rows = (row[:2] + row[-1:] for folder in folders for row in scored(folder, filters, scorer))
    show(["Set", "Vessels", SCORES[-1]], rows)


def calibration(data: Path, _scorer: Path) -> None:
    stated, right = [], []
    for labeled in (photo for name in TEST_SETS for photo in read_dataset(data / name / "test")):
        photo, reference = labeled.read()
        result = Pipeline(photo).run(Settings())
        truth, decision = result.graph.at(reference), result.decision
        known = np.isin(truth, (1, 2))
        stated.append(decision.confidence[result.graph.section][known])
        right.append((decision.point_classes == truth)[known])
    stated, right, edges = np.concatenate(stated), np.concatenate(right), (0.7, 0.9, 0.99)
    bins = [np.digitize(stated, edges) == index for index in range(len(edges) + 1)]
    rows = ([f"{b.mean():.1%}", f"{stated[b].mean():.1%}", f"{right[b].mean():.1%}"] for b in bins)
    show(["Share of the centerline", "Stated confidence", "Right"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (network, trees, degraded, papers, calibration)}
    parser = arguments(__doc__, parts)
    parser.add_argument("scorer", type=Path, help="score.py, which comes with the data")
    options = parser.parse_args()
    for name in options.only:
        parts[name](options.data, options.scorer)
