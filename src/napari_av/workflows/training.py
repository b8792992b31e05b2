"""Fitting the papers' methods on labeled photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.errors import InputError, naming
from napari_av.base.names import Kernel, PaperMethod, Selection
from napari_av.base.progress import Progress, part, silent
from napari_av.classify.huang.linear import fit_lda
from napari_av.classify.huang.table import feature_table
from napari_av.classify.kondermann.model import fit_patch_model
from napari_av.classify.kondermann.patches import Patch, patch_table
from napari_av.classify.model_files import TrainedModel
from napari_av.classify.scene import Scene
from napari_av.measure.zones import in_zone
from napari_av.settings import Settings
from napari_av.workflows.datasets import LabeledPhoto
from napari_av.workflows.reference import centerline_truth, on_reference_vessels

SAMPLES = 100_000  # in all, so that memory does not grow with the data set
_MOST_PER_PHOTO = 3000
_LEAST_PER_CLASS = 50


@dataclass(frozen=True, eq=False)
class Samples:
    vectors: NDArray[np.float32]
    is_artery: NDArray[np.bool_]
    photos: NDArray[np.intp]


def choose_points(
    scene: Scene, truth: NDArray, count: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """A random choice of the labeled centerline points outside the disc, in order."""
    known = np.isin(truth, (ARTERY, VEIN)) & in_zone(
        scene.graph.points, scene.landmarks.disc, "all"
    )
    return np.sort(rng.permutation(np.flatnonzero(known))[:count])


def collect_samples(
    photos: Sequence[LabeledPhoto],
    method: PaperMethod,
    settings: Settings,
    *,
    seed: int = 0,
    progress: Progress = silent,
) -> Samples:
    rng, parts = np.random.default_rng(seed), []
    for index, labeled in enumerate(photos):
        progress(f"Reading {labeled.photo.name}", index / len(photos))
        photo, labels = labeled.read()
        with naming(labeled.photo):
            scene = on_reference_vessels(photo, labels).scene(settings)
        truth = centerline_truth(scene.graph, labels)
        points = choose_points(scene, truth, min(_MOST_PER_PHOTO, SAMPLES // len(photos) + 1), rng)
        if not len(points):
            raise InputError(f"{labeled.labels} has no red or blue vessel outside the disc.")
        if method == "ga-lda":
            table = feature_table(scene, settings.normalization, settings.features, points=points)
        else:
            patch = cast("Patch", method.split("-")[0])
            table = patch_table(scene, patch, settings.normalization.spline_cells, points=points)
        parts.append(
            (
                table.compute(scheduler="threads"),
                truth[points] == ARTERY,
                np.full(len(points), index),
            )
        )
    samples = Samples(*map(np.concatenate, zip(*parts, strict=True)))
    if np.bincount(samples.is_artery, minlength=2).min() < _LEAST_PER_CLASS:
        raise InputError("The label maps need both arteries (red) and veins (blue) to learn from.")
    return samples


def fit(
    samples: Samples,
    method: PaperMethod,
    settings: Settings,
    *,
    selection: Selection = "genetic",
    kernel: Kernel = "rbf",
    seed: int = 0,
    progress: Progress = silent,
) -> TrainedModel:
    progress(f"Fitting {method}", 0)
    model: TrainedModel
    if method == "ga-lda":
        data = samples.vectors, samples.is_artery, samples.photos
        model = fit_lda(*data, settings, selection=selection, seed=seed, progress=progress)
    else:
        model = fit_patch_model(
            method, samples.vectors, samples.is_artery, settings, kernel=kernel, seed=seed
        )
    counts = {"photos": int(samples.photos.max()) + 1, "samples": len(samples.photos), "seed": seed}
    return replace(model, training=model.training | counts)


def train(
    photos: Sequence[LabeledPhoto],
    method: PaperMethod,
    settings: Settings | None = None,
    *,
    selection: Selection = "genetic",
    kernel: Kernel = "rbf",
    seed: int = 0,
    progress: Progress = silent,
) -> TrainedModel:
    """Fit one of the papers' methods. The same photos and seed give the same model."""
    settings = settings or Settings()
    if method == "ga-lda" and len(photos) < 2:
        raise InputError("ga-lda needs at least two photos, because it validates on held-out ones.")
    samples = collect_samples(photos, method, settings, seed=seed, progress=part(progress, 0, 0.75))
    return fit(
        samples,
        method,
        settings,
        selection=selection,
        kernel=kernel,
        seed=seed,
        progress=part(progress, 0.75, 1),
    )
