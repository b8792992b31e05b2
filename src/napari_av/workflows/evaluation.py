"""Scoring a method against reference labels, with intervals bootstrapped over photos."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from napari_av.base.atomic import write_atomically
from napari_av.base.classes import ARTERY, UNCERTAIN, VEIN
from napari_av.base.errors import InputError, naming
from napari_av.base.progress import Progress, silent
from napari_av.classify.evidence import vote
from napari_av.imaging.label_maps import is_centerline_only
from napari_av.measure.zones import in_zone
from napari_av.pipeline import Pipeline
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.store.csv_files import encode_csv
from napari_av.workflows.datasets import LabeledPhoto
from napari_av.workflows.reference import (
    centerline_truth,
    is_judged,
    is_main,
    is_near,
    on_reference_vessels,
)

STAGES = {
    "before the vote": {"vote": False, "consistency": False},
    "after the vote": {"vote": True, "consistency": False},
    "with tree consistency": {"vote": True, "consistency": True},
}
REGIONS = (
    "all vessels",
    "within 3 disc diameters",
    "outside the disc",  # as Huang et al. score
    "main vessels near the disc",  # as Kondermann et al. do
)
METRICS = (
    "accuracy",
    "balanced accuracy",
    "sensitivity",
    "specificity",
    "AUC",
    "Dice artery",
    "Dice vein",
)
WRONG = 3
_BINS = 1000
_RESAMPLES = 1000


@dataclass(frozen=True)
class Score:
    """In percent; NaN where the photos have nothing to measure it on."""

    stage: str
    region: str
    metric: str
    value: float
    low: float
    high: float


def error_map(labels: NDArray[np.uint8], reference: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The class where it is right and WRONG where it is not, on the pixels that both label."""
    judged = np.isin(reference, (ARTERY, VEIN)) & (labels > 0)
    return np.where(labels == reference, labels, np.uint8(WRONG)) * judged


def evaluate(
    photos: Sequence[LabeledPhoto],
    settings: Settings,
    *,
    reference_vessels: bool = False,
    progress: Progress = silent,
) -> list[Score]:
    tallies, classes = [], set[int]()
    for index, labeled in enumerate(photos):
        progress(f"Scoring {labeled.photo.name}", index / len(photos))
        photo, labels = labeled.read()
        pipeline = on_reference_vessels(photo, labels) if reference_vessels else Pipeline(photo)
        with naming(labeled.photo):
            tallies.append(tally_photo(pipeline, labels, settings))
        classes |= {label for label in (ARTERY, VEIN) if label in labels}
    if len(classes) < 2:
        raise InputError(
            "The label maps need both arteries (red) and veins (blue) to score against."
        )
    return summarize(np.array(tallies))


def tally_photo(
    pipeline: Pipeline, reference: NDArray[np.uint8], settings: Settings
) -> NDArray[np.float64]:
    """Counts by stage and region, which add up over photos."""
    results = [pipeline.run(settings.changed(labeling=labeling)) for labeling in STAGES.values()]
    truth = centerline_truth(results[0].graph, reference)
    regions = _regions(results[0], truth, reference)
    return np.array(
        [[_tally(result, truth, reference, *region) for region in regions] for result in results]
    )


def _regions(result: Result, truth: NDArray, reference: NDArray) -> list[tuple[NDArray, NDArray]]:
    """Per region, the centerline points that are scored, and the flat pixels for Dice."""
    graph, disc = result.graph, result.landmarks.disc
    pixels = np.flatnonzero(graph.mask | (reference > 0))
    pixels = pixels[(reference.ravel()[pixels] != UNCERTAIN) & (not is_centerline_only(reference))]
    xy = np.column_stack(np.divmod(pixels, reference.shape[1])[::-1])
    classed, outside = np.isin(truth, (ARTERY, VEIN)), is_judged(graph, disc, truth)
    main = outside & is_main(graph, disc)
    main_area = graph.image_of(graph.pixels[main[graph.pixel_point]])
    return [
        (classed, pixels),
        (classed & is_near(graph.points, disc), pixels[is_near(xy, disc)]),
        (outside, pixels[in_zone(xy, disc, "all")]),
        (main, pixels[main_area.ravel()[pixels]]),
    ]


def _tally(
    result: Result, truth: NDArray, reference: NDArray, points: NDArray, pixels: NDArray
) -> NDArray:
    """Right and all centerline points per class, Dice terms per class, and score histograms."""
    truth, guess, labeling = (
        truth[points],
        result.decision.point_classes[points],
        result.settings.labeling,
    )
    score: NDArray = result.evidence.artery
    if labeling.vote and labeling.consistency:
        confidence = result.decision.confidence
        score = np.where(result.decision.classes == ARTERY, confidence, 1 - confidence)[
            result.graph.section
        ]
    elif labeling.vote:
        score = vote(result.graph, score)[result.graph.section]
    bins = np.minimum(score[points] * _BINS, _BINS - 1).astype(int)
    drawn, found = reference.ravel()[pixels], result.labels.ravel()[pixels]
    counts = []
    for label in (ARTERY, VEIN):
        own = truth == label
        overlap = (
            2 * np.sum((drawn == label) & (found == label)),
            np.sum(drawn == label) + np.sum(found == label),
        )
        counts.append(
            [
                np.sum(guess[own] == label),
                own.sum(),
                *overlap,
                *np.bincount(bins[own], minlength=_BINS),
            ]
        )
    return np.array(counts, float)


def summarize(tallies: NDArray[np.float64]) -> list[Score]:
    """Pool (photo, stage, region, class, count) tallies, and resample photos for 95% intervals."""
    count = len(tallies)
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    weights = np.vstack([np.ones(count), weights])
    scores = []
    for (i, stage), (j, region) in product(enumerate(STAGES), enumerate(REGIONS)):
        for metric, values in zip(
            METRICS, 100 * _metrics(np.tensordot(weights, tallies[:, i, j], 1)), strict=True
        ):
            known = values[1:][~np.isnan(values[1:])]
            low, high = (
                np.percentile(known, (2.5, 97.5)) if len(known) and count > 1 else (np.nan, np.nan)
            )
            scores.append(Score(stage, region, metric, float(values[0]), float(low), float(high)))
    return scores


def _metrics(sums: NDArray) -> NDArray[np.float64]:
    right, total, overlap, sizes = sums[..., :4].transpose(2, 1, 0)
    arteries, veins = sums[:, 0, 4:], sums[:, 1, 4:]
    with np.errstate(invalid="ignore"):
        recall = right / total
        auc = (arteries * (veins.cumsum(axis=1) - veins / 2)).sum(axis=1) / total.prod(axis=0)
        return np.array(
            [right.sum(0) / total.sum(0), recall.mean(axis=0), *recall, auc, *overlap / sizes]
        )


def save_scores(scores: Sequence[Score], path: Path) -> None:
    write_atomically(
        path, encode_csv((field.name for field in fields(Score)), map(astuple, scores))
    )


def score_table(scores: Sequence[Score], region: str) -> list[list[str]]:
    """Rows of text: a header of stages, then each metric with its interval."""

    def text(score: Score) -> str:
        interval = "" if np.isnan(score.low) else f" ({score.low:.1f}-{score.high:.1f})"
        return "nothing to measure" if np.isnan(score.value) else f"{score.value:.1f}{interval}"

    rows = [
        [name, *(text(s) for s in scores if (s.region, s.metric) == (region, name))]
        for name in METRICS
    ]
    return [[region, *STAGES], *rows]
