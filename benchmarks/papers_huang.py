"""Huang et al.'s experiments: pixel by pixel, on the reference vessels outside the disc."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from napari_av import Settings
from napari_av.base.classes import ARTERY
from napari_av.classify.huang.channels import CHANNELS
from napari_av.classify.huang.lda import CrossValidation
from napari_av.classify.huang.linear import SCORED, standardize
from napari_av.classify.huang.regions import PHOTO_WIDE
from napari_av.classify.huang.selection import Pool, Search, genetic_search
from napari_av.classify.huang.table import FEATURES, Feature
from napari_av.workflows.reference import is_judged, is_near
from napari_av.workflows.training import Recipe, Samples, choose_points, describe_points, fit
from papers_common import SEEDS, publish, reference_scenes, spread

TABLE_2 = {
    "drive": ("DRIVE", 72.0, "", 70.9, 73.8, 78),
    "hrf": ("NIDEK", 81.1, "", 81.3, 81.6, 89),
}
TABLE_4 = {"forward": 83.0, "pca": 85.6, "none": 85.5}
GENETIC_IN_TABLE_4 = 90.2
MEASURES = "accuracy", "balanced accuracy", "sensitivity", "specificity", "AUC"
AS_IN_THE_PAPER = Search(constant_cost=0, generations=10)
PER_PHOTO = 3000
BEST, OFTEN = 100, 60  # figure 8 counts a feature that over 60 of the best 100 subsets select
IS_CONSTANT = np.array([feature.group in PHOTO_WIDE for feature in FEATURES])


def samples_of(folder: Path) -> tuple[Samples, NDArray[np.bool_]]:
    """Also which of them lie within three disc diameters."""
    rng, parts, near = np.random.default_rng(0), [], []
    for scene, truth in reference_scenes(folder):
        graph, disc = scene.graph, scene.landmarks.disc
        points = choose_points(is_judged(graph, disc, truth), PER_PHOTO, rng)
        parts.append(
            (describe_points(scene, "ga-lda", Settings(), points), truth[points] == ARTERY)
        )
        near.append(is_near(graph.points[points], disc))
    return Samples.join(parts), np.concatenate(near)


def searches(samples: Samples, search: Search) -> list[Pool]:
    validation = _validation(samples, search)
    return [genetic_search(validation, search, seed=seed) for seed in SEEDS]


def _validation(samples: Samples, search: Search) -> CrossValidation:
    table, cost = standardize(samples.vectors)[0], search.constant_cost
    return CrossValidation(
        table, samples.is_artery, samples.photos, scored=SCORED, constant_cost=cost
    )


def measures(logits: NDArray, test: Samples) -> NDArray[np.float64]:
    right = (logits > 0) == test.is_artery
    recalls = right[test.is_artery].mean(), right[~test.is_artery].mean()
    auc = roc_auc_score(test.is_artery, logits)
    return 100 * np.array([right.mean(), np.mean(recalls), *recalls, auc])


def scores_of_best(pools: list[Pool], training: Samples, test: Samples) -> list[str]:
    """Each pool's best subset is fitted on all training samples, and scored on the test's."""
    validation, (_, mean, deviation) = (
        _validation(training, AS_IN_THE_PAPER),
        standardize(training.vectors),
    )
    table = (test.vectors - mean) / deviation - validation.midpoint[-1]
    weights = [validation.weights(np.flatnonzero(pool.genes[0]))[-1] for pool in pools]
    return [spread(own) for own in np.transpose([measures(table @ w, test) for w in weights])]


def shares(pools: list[Pool], kind: Callable[[Feature], str]) -> list[str]:
    """How many features a pool selects often, and their shares by kind over all pools."""
    often = [np.flatnonzero(pool.genes[:BEST].sum(axis=0) > OFTEN) for pool in pools]
    counts = Counter(kind(FEATURES[index]) for index in np.concatenate(often))
    percents = (f"{counts[name] / max(counts.total(), 1):.0%}" for name in kinds_of(kind))
    return [f"{counts.total() / len(pools):.0f}", *percents]


def kinds_of(kind: Callable[[Feature], str]) -> list[str]:
    return list(dict.fromkeys(map(kind, FEATURES)))


def figure_8(pools: dict[str, list[Pool]]) -> None:
    kinds = {
        "regions": lambda f: f.group,
        "channels": lambda f: "geometry" if f.group == "geometry" else CHANNELS[f.channel],
    }
    for name, kind in kinds.items():
        rows = [[view, *shares(own, kind)] for view, own in pools.items()]
        publish(name, ["View", "features", *kinds_of(kind)], rows)


def figure_9(training: Samples, test: Samples) -> None:
    levels, validation = range(20, 201, 20), _validation(training, AS_IN_THE_PAPER)
    pools = [
        genetic_search(validation, AS_IN_THE_PAPER.model_copy(update={"level": level}))
        for level in levels
    ]
    rows = [
        [name, *(f"{100 * np.percentile(pool.fitness, percent):.1f}" for pool in pools)]
        for name, percent in (("best", 100), ("median", 50), ("worst", 0))
    ]
    rows.append(["test", *(scores_of_best([pool], training, test)[0] for pool in pools)])
    publish("figure 9", ["Preferred level", *map(str, levels)], rows)


def table_4(pools: dict[str, list[Pool]], training: Samples, test: Samples) -> None:
    rows = []
    for name, own in pools.items():
        constants = np.mean([pool.genes[0, IS_CONSTANT].sum() for pool in own])
        scores = scores_of_best(own, training, test)
        rows.append([name, *scores, f"{constants:.0f}", GENETIC_IN_TABLE_4])
    for selection, paper in TABLE_4.items():
        model = fit(training, "ga-lda", Settings(), Recipe(selection=selection))
        scores = [f"{value:.1f}" for value in measures(model.logits(test.vectors), test)]
        rows.append([selection, *scores, IS_CONSTANT[model.features].sum(), paper])
    publish("table 4", ["Selection", *MEASURES, "constants", "Paper's accuracy"], rows)


def repeat(data: Path) -> None:
    table_2 = []
    for name, (papers_set, *paper) in TABLE_2.items():  # hrf is last, and serves for the rest
        training, near = samples_of(data / name / "train")
        test, _ = samples_of(data / name / "test")
        pools = searches(training, Search())
        table_2.append([f"`{name}`", *scores_of_best(pools, training, test)])
        table_2.append([f"Paper, {papers_set}", *paper])
    publish("table 2", ["Set", *MEASURES], table_2)
    print("mean fitness by ten generations", np.mean([p.history[::10] for p in pools], axis=0))

    plain = searches(training, AS_IN_THE_PAPER)
    table_4({"genetic": pools, "genetic, ten generations, no cost": plain}, training, test)
    around = Samples(training.vectors[near], training.is_artery[near], training.photos[near])
    figure_8({"fovea-centered": pools, "around the disc": searches(around, Search())})
    figure_9(training, test)
