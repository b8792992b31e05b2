"""Accuracy on the test folders, by an independent scorer, and how honest the confidence is."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np

from common import TEST_SETS, arguments, show, true_landmarks
from napari_av import Settings
from napari_av.base.names import PaperMethod
from napari_av.imaging.field import find_field
from napari_av.imaging.label_maps import encode_labels
from napari_av.imaging.landmarks import network_landmarks
from napari_av.imaging.photos import read_photo
from napari_av.imaging.psef import psef_landmarks
from napari_av.pipeline import Pipeline
from napari_av.workflows.datasets import read_dataset

STAGES = {
    "network alone": Settings(labeling={"vote": False}),
    "with the vote": Settings(labeling={"consistency": False}),
    "with tree consistency (default)": Settings(),
}
SCORES = ("pixel", "centerline", "main", "coverage", "dice_artery", "dice_vein", "dice_vessel")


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


def papers(data: Path, scorer: Path) -> None:
    methods = {name: Settings(classifier={"method": name}) for name in get_args(PaperMethod)}
    folders = [data / name / "test" for name in TEST_SETS[:2]]
    rows = (row[:5] for folder in folders for row in scored(folder, methods, scorer, given=True))
    show(["Set", "On the reference vessels", *SCORES[:3]], rows)
    filters = {"orientation-score": Settings(vessels={"source": "orientation-score"})}
    rows = (row[:2] + row[-1:] for folder in folders for row in scored(folder, filters, scorer))
    show(["Set", "Vessels", SCORES[-1]], rows)


def landmarks(data: Path, _scorer: Path) -> None:
    rows = []
    for name in ("drive", "hrf", "idrid"):
        folder, errors = data / name / "test", []
        truths = true_landmarks(folder)
        for path in sorted((folder / "images").iterdir()):
            photo, (x, y, diameter, *fovea) = read_photo(path).pixels, truths[path.stem]
            for find in (network_landmarks, psef_landmarks):
                found = find(photo, find_field(photo))
                disc = vars(found.disc).values() if found.disc else [np.inf] * 3
                off = np.array([*disc, *(found.fovea or [np.inf] * 2)]) - [x, y, diameter, *fovea]
                errors.append(
                    np.array([np.hypot(*off[:2]), abs(off[2]), np.hypot(*off[3:])]) / diameter
                )
        for index, source in enumerate(("network", "psef")):
            center, size, fovea = np.transpose(errors[index::2])
            shares = [f"{np.mean(center < limit):.0%}" for limit in (0.25, 0.5)]
            boxes = name == "idrid"  # its diameters are loose, and it alone has foveas
            rest = ["", f"{np.mean(fovea < 0.5):.0%}"] if boxes else [f"{np.median(size):.1%}", ""]
            rows.append([name, source, *shares, *rest])
    header = "Center within ¼ diameter", "within ½", "Median diameter error", "Fovea within ½"
    show(["Set", "Source", *header], rows)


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
    parts = {part.__name__: part for part in (network, papers, landmarks, calibration)}
    parser = arguments(__doc__, parts)
    parser.add_argument("scorer", type=Path, help="score.py, which comes with the data")
    options = parser.parse_args()
    for name in options.only:
        parts[name](options.data, options.scorer)
