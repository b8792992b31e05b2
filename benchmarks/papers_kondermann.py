"""Kondermann et al.'s experiments: trained and scored on main vessels near the disc."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from napari_av import Settings
from napari_av.base.classes import ARTERY
from napari_av.base.names import Kernel
from napari_av.base.runs import group_mean
from napari_av.classify.kondermann.model import PatchModel
from napari_av.classify.kondermann.patches import Patch
from napari_av.classify.scene import Scene
from napari_av.pipeline import Pipeline
from napari_av.workflows.datasets import read_dataset
from napari_av.workflows.reference import is_judged, is_main, paper_scene
from napari_av.workflows.training import Recipe, Samples, choose_points, describe_points, fit
from papers_common import SEEDS, publish, reference_scenes, spread

TABLE_1 = {"profile-mlp": 94.39, "profile-svm": 93.44, "roi-mlp": 95.32, "roi-svm": 92.84}
PATCHES = get_args(Patch)
LAYERS = ((5,), (20,), (40,), (50,), (20, 20), (40, 40))
PER_PHOTO = 1000


@dataclass(frozen=True)
class Trial:
    """Every centerline pixel of a test photo's sections that hold a main one, since all vote."""

    vectors: dict[str, NDArray]  # by patch
    section: NDArray
    is_artery: NDArray
    scored: NDArray


def main_points(scene: Scene, truth: NDArray) -> NDArray[np.bool_]:
    graph, disc = scene.graph, scene.landmarks.disc
    return is_judged(graph, disc, truth) & is_main(graph, disc)


def training_samples(folder: Path) -> dict[str, Samples]:
    rng, parts = np.random.default_rng(0), defaultdict(list)
    for scene, truth in reference_scenes(folder):
        points = choose_points(main_points(scene, truth), PER_PHOTO, rng)
        for patch in PATCHES:
            vectors = describe_points(scene, patch, Settings(), points)
            parts[patch].append((vectors, truth[points] == ARTERY))
    return {patch: Samples.join(own) for patch, own in parts.items()}


def trial(pipeline: Pipeline, labels: NDArray, settings: Settings) -> Trial:
    scene = paper_scene(pipeline, settings)
    truth, section = scene.graph.at(labels), scene.graph.section
    main = main_points(scene, truth)
    points = np.flatnonzero(np.isin(section, section[main]))
    vectors = {patch: describe_points(scene, patch, settings, points) for patch in PATCHES}
    return Trial(vectors, section[points], truth[points] == ARTERY, main[points])


def trials_of(data: Path) -> dict[str, list[Trial]]:
    trials = defaultdict(list)
    filters = Settings(vessels={"source": "orientation-score"})
    for name in ("hrf", "les"):
        for labeled in read_dataset(data / name / "test"):
            photo, labels = labeled.read(check=False)
            trials[name].append(trial(Pipeline(photo, labels > 0), labels, Settings()))
            if name == "hrf":
                trials["filters"].append(trial(Pipeline(photo), labels, filters))
    return trials


def accuracy(model: PatchModel, trials: list[Trial]) -> NDArray[np.float64]:
    """Percent of the scored pixels that are right, before the vote and after it."""
    right = []
    for own in trials:
        artery = model.predict(own.vectors[model.patch])
        voted = group_mean(artery, own.section, own.section.max() + 1)[own.section]
        right.append(((np.array([artery, voted]) > 0.5) == own.is_artery)[:, own.scored])
    return 100 * np.hstack(right).mean(axis=1)


def repeat(data: Path) -> None:
    samples, trials = training_samples(data / "hrf" / "train"), trials_of(data)
    print({name: int(sum(t.scored.sum() for t in own)) for name, own in trials.items()}, "pixels")

    def fitted(method: str, **options: object) -> PatchModel:
        return fit(samples[method.split("-")[0]], method, Settings(), Recipe(**options))

    def voted(model: PatchModel, name: str = "hrf") -> str:
        return f"{accuracy(model, trials[name])[1]:.1f}"

    table_1, elsewhere = [], []
    for method, paper in TABLE_1.items():
        models = [fitted(method, seed=seed) for seed in SEEDS]
        before, after = np.transpose([accuracy(model, trials["hrf"]) for model in models])
        gap = f"{after.mean() - paper:+.1f}"
        table_1.append([f"`{method}`", spread(before), spread(after), paper, gap])
        elsewhere.append([f"`{method}`", *(voted(models[0], name) for name in trials)])
    publish("kondermann", ["Method", "before the vote", "after it", "Paper", "Gap"], table_1)
    columns = ["reference vessels", "filters' vessels", "`les`, reference"]
    publish("vessels", ["Method", *columns], elsewhere)

    kernels = get_args(Kernel)
    rows = [[p, *(voted(fitted(f"{p}-svm", kernel=k)) for k in kernels)] for p in PATCHES]
    publish("kernels", ["Kernel", *kernels], rows)
    rows = [[p, *(voted(fitted(f"{p}-mlp", hidden=h)) for h in LAYERS)] for p in PATCHES]
    publish("layers", ["Hidden units", *(" + ".join(map(str, h)) for h in LAYERS)], rows)
