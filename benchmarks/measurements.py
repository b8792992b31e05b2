"""Measurements against drawn truth and reference labels, and their stability."""

import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from common import TEST_SETS, arguments, show
from napari_av import Result, Settings, analyze, measure_labels
from napari_av.pipeline import Pipeline
from napari_av.workflows.datasets import read_dataset
from napari_av.workflows.report.statistics import icc

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import drawn


def drawings(_data: Path) -> None:
    crae, crve = (
        drawn.knudtson_of_six(drawn.ARTERIES, 0.88),
        drawn.knudtson_of_six(drawn.VEINS, 0.95),
    )
    truths = {"crae_px": crae, "crve_px": crve, "avr": crae / crve}
    trees = [drawn.star(angle, forks=forks) for angle in range(0, 90, 5) for forks in (False, True)]
    rows = [measure_labels(tree, drawn.DISC).measurements for tree in trees]
    errors = {name: [row[name] / truth - 1 for row in rows] for name, truth in truths.items()}
    for path, arc_chord, curvature in drawn.CURVES.values():
        for width in (8, 12, 17):
            labels = np.zeros((drawn.SIZE, drawn.SIZE), np.uint8)
            drawn.stroke(labels, path, width, 1)
            section = measure_labels(labels, (50, 50, 40)).sections.iloc[0]
            errors.setdefault("arc_chord", []).append(section.arc_chord / arc_chord - 1)
            errors.setdefault("curvature", []).append(section.curvature_per_px / curvature - 1)
    rows = ([name, len(e), f"{np.abs(e).max():.2%}"] for name, e in errors.items())
    show(["Measure", "Drawings", "Largest error"], rows)


def reference_avr(result: Result, reference: NDArray) -> float | None:
    disc = result.landmarks.disc
    return measure_labels(reference, (disc.x, disc.y, disc.diameter)).avr if disc else None


def agreement(data: Path) -> None:
    rows = []
    for name in TEST_SETS[1:]:
        labeled = (photo.read() for photo in read_dataset(data / name / "test"))
        results = ((analyze(photo), reference) for photo, reference in labeled)
        every = np.array([(r.avr, reference_avr(r, reference)) for r, reference in results], float)
        pairs = every[~np.isnan(every).any(axis=1)]
        difference = pairs[:, 0] - pairs[:, 1]
        figures = (
            f"{np.abs(difference).mean():.3f}",
            f"{difference.mean():+.3f}",
            f"{icc(pairs).value:.2f}",
        )
        rows.append([name, f"{len(pairs)} of {len(every)}", *figures])
    show(["Set", "Photos with both", "Mean absolute difference", "Bias", "ICC"], rows)


def _jpeg(photo: NDArray) -> NDArray:
    content = cv2.imencode(".jpg", photo[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 80))[1]
    return cv2.imdecode(content, cv2.IMREAD_COLOR)[..., ::-1]


COPIES = {
    "mirrored": np.fliplr,
    "half size": lambda photo: cv2.resize(
        photo, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    ),
    "darkened by half": lambda photo: photo // 2,
    "JPEG 80": _jpeg,
}
THRESHOLDS = (0.25, 0.6)
STEADY = ("avr_rings", "avr", "crae_px", "crae_temporal_px")


def stability(data: Path) -> None:
    """The root mean square change of each value, on copies and at other vessel thresholds."""
    rows = []
    for name in TEST_SETS:
        changes = defaultdict(list)
        for labeled in read_dataset(data / name / "test"):
            pipeline = Pipeline(labeled.photo)
            first = pipeline.run(Settings())
            others = {copy: analyze(make(pipeline.photo.pixels)) for copy, make in COPIES.items()}
            for threshold in THRESHOLDS:
                settings = Settings(vessels={"threshold": threshold})
                others[f"threshold {threshold}"] = pipeline.run(settings)
            for copy, other in others.items():
                changes[copy].append(np.log(_steady_values(other) / _steady_values(first)))
        for copy, logs in changes.items():
            spreads = np.sqrt(np.nanmean(np.square(logs), axis=0))
            rows.append([name, copy, *(f"{spread:.1%}" for spread in spreads)])
    show(["Set", "Change", *(f"`{column}`" for column in STEADY)], rows)


def _steady_values(result: Result) -> NDArray:
    """With calibers as shares of the photo's width, which halving leaves alone."""
    values = np.array([result.measurements[column] for column in STEADY], float)
    return values / [result.source.shape[1] if "_px" in column else 1 for column in STEADY]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (drawings, agreement, stability)}
    options = arguments(__doc__, parts).parse_args()
    for name in options.only:
        parts[name](options.data)
