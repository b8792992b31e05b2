"""Measurements against drawn truth and reference labels, their stability, and corrections."""

import sys
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from common import TEST_SETS, arguments, main_centerline, show
from napari_av import Result, Settings, analyze, measure_labels
from napari_av.pipeline import Pipeline
from napari_av.workflows.datasets import read_dataset
from napari_av.workflows.doubts import doubtful_sections
from napari_av.workflows.edits import flip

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


def icc(pairs: NDArray) -> float:
    """ICC(2,1): absolute agreement of single measurements."""
    count, rows, columns = len(pairs), pairs.mean(axis=1), pairs.mean(axis=0)
    error = np.sum((pairs - rows[:, None] - columns + pairs.mean()) ** 2) / (count - 1)
    between, bias = 2 * rows.var(ddof=1), count * columns.var(ddof=1)
    return (between - error) / (between + error + 2 * (bias - error) / count)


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
            f"{icc(pairs):.2f}",
        )
        rows.append([name, f"{len(pairs)} of {len(every)}", *figures])
    show(["Set", "Photos with both", "Mean absolute difference", "Bias", "ICC"], rows)


def _jpeg(photo: NDArray) -> NDArray:
    content = cv2.imencode(".jpg", photo[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 80))[1]
    return cv2.imdecode(content, cv2.IMREAD_COLOR_RGB)


COPIES = {  # how to make each, and how to bring its labels back
    "mirrored": (np.fliplr, np.fliplr),
    "rotated": (np.rot90, lambda labels: np.rot90(labels, -1)),
    "half size": (
        lambda photo: cv2.resize(photo, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
        lambda labels: np.pad(labels.repeat(2, 0).repeat(2, 1), (0, 1)),
    ),
    "darkened by half": (lambda photo: photo // 2, np.asarray),
    "JPEG 80": (_jpeg, np.asarray),
}


def stability(data: Path) -> None:
    rows = []
    for name in TEST_SETS:
        kept, shifts = {copy: [] for copy in COPIES}, {copy: [] for copy in COPIES}
        for labeled in read_dataset(data / name / "test"):
            photo = labeled.read()[0].pixels
            first = analyze(photo)
            graph = first.graph
            main = graph.pixels[graph.widths[graph.pixel_point] >= 0.006 * graph.diameter]
            at = np.unravel_index(main, graph.mask.shape)
            for copy, (make, back) in COPIES.items():
                other = analyze(make(photo))
                labels = back(other.labels)[at]
                kept[copy].append((labels == first.labels[at])[labels > 0])
                shifts[copy] += [abs(other.avr - first.avr)] if other.avr and first.avr else []
        for copy, moved in shifts.items():
            figures = (
                f"{np.median(moved):.3f}",
                f"{np.mean(moved):.3f}",
                f"{np.mean(np.less(moved, 0.02)):.0%}",
            )
            rows.append([name, copy, f"{np.concatenate(kept[copy]).mean():.1%}", *figures])
    show(["Set", "Copy", "Main pixels kept", "Median AVR change", "Mean", "Within 0.02"], rows)


def corrections(data: Path) -> None:
    """A grader visits the suggested vessels, and flips the wrong ones with their branches."""
    rows = []
    for labeled in read_dataset(data / "les" / "test"):
        photo, reference = labeled.read()
        pipeline, main = Pipeline(photo), main_centerline(reference)
        result, seen = pipeline.run(Settings()), set()
        graph, goal = result.graph, reference_avr(result, reference)
        truth = graph.at(reference)
        votes = np.array(
            [np.bincount(graph.section[truth == c], minlength=len(graph)) for c in (1, 2)]
        )
        reached: dict[str, tuple[int, int]] = {}
        history: list[float] = []  # `main` after each flip
        while True:
            found = result.labels.ravel()[main]
            history[len(result.corrections) :] = [
                np.mean((found == reference.ravel()[main])[found > 0])
            ]
            now = {
                "main": history[-1] >= 0.995,
                "avr": goal and result.avr and abs(result.avr - goal) <= 0.02,
            }
            reached = {k: (len(result.corrections), len(seen)) for k in now if now[k]} | reached
            section = next((s for s in doubtful_sections(result) if s not in seen), None)
            if section is None or len(reached) == 2:
                break
            seen.add(section)
            own = result.decision.classes[section] - 1
            if votes[1 - own, section] > votes[own, section]:
                below = votes[:, result.trees.downstream(np.arange(len(graph)) == section)].sum(1)
                edit = flip(result, section, subtree=below[1 - own] > below[own])
                result = pipeline.run(Settings(), (*result.corrections, edit))
        accuracies = (f"{100 * share:.1f}" for share in (history[0], history[:6][-1], history[-1]))
        cells = ("{} ({})".format(*reached[k]) if k in reached else "not reached" for k in now)
        rows.append([labeled.photo.stem, " → ".join(accuracies), *cells, len(result.corrections)])
    show(
        [
            "Photo",
            "main: at first → 5 flips → all",
            "Flips (looks) until main is 99.5",
            "until the AVR is within 0.02",
            "Flips made",
        ],
        rows,
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (drawings, agreement, stability, corrections)}
    options = arguments(__doc__, parts).parse_args()
    for name in options.only:
        parts[name](options.data)
