"""Fitting the papers' methods on labeled photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationError

from napari_av.base.classes import ARTERY
from napari_av.base.errors import InputError, describe, naming
from napari_av.base.names import Kernel, PaperMethod, Selection
from napari_av.base.progress import Progress, part, silent
from napari_av.classify.huang.linear import fit_lda
from napari_av.classify.huang.selection import Search
from napari_av.classify.huang.table import feature_table
from napari_av.classify.kondermann.fitting import HIDDEN, fit_patch_model
from napari_av.classify.kondermann.patches import patch_of, patch_table
from napari_av.classify.model_files import TrainedModel
from napari_av.classify.scene import Scene
from napari_av.settings import Frozen, Settings
from napari_av.workflows.datasets import LabeledPhoto
from napari_av.workflows.reference import (
    centerline_truth,
    is_judged,
    is_main,
    on_reference_vessels,
    paper_scene,
)

SAMPLES = 100_000  # in all, so that memory does not grow with the data set
_MOST_PER_PHOTO = 3000
_LEAST_PER_CLASS = 50


class Recipe(Frozen):
    """How a method is fitted. Each method reads only its own part."""

    selection: Selection = "genetic"
    search: Search = Search()
    kernel: Kernel = "rbf"
    hidden: tuple[Annotated[int, Field(ge=1, le=1000)], ...] = Field(
        HIDDEN, min_length=1, max_length=2
    )
    main_vessels: bool = False  # learn only from wide vessels near the disc, as Kondermann did
    seed: int = Field(0, ge=0, lt=2**32)

    @classmethod
    def of(cls, **options: Any) -> Self:
        """From what a user gave, with one sentence on what is wrong with it."""
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            raise InputError(f"The option {describe(error)}.") from None


@dataclass(frozen=True, eq=False)
class Samples:
    vectors: NDArray[np.float32]
    is_artery: NDArray[np.bool_]
    photos: NDArray[np.intp]

    @classmethod
    def join(cls, photos: Sequence[tuple[NDArray, NDArray]]) -> Self:
        """From the vectors and the classes of each photo."""
        vectors, is_artery = zip(*photos, strict=True)
        numbers = np.arange(len(photos)).repeat([len(own) for own in is_artery])
        return cls(np.concatenate(vectors), np.concatenate(is_artery), numbers)


def choose_points(among: NDArray[np.bool_], count: int, rng: np.random.Generator) -> NDArray:
    """A random choice of the marked centerline points, in order."""
    return np.sort(rng.permutation(np.flatnonzero(among))[:count])


def describe_points(
    scene: Scene, method: str, settings: Settings, points: NDArray
) -> NDArray[np.float32]:
    """The method's feature vectors of these centerline points."""
    if method == "ga-lda":
        table = feature_table(scene, settings.normalization, settings.features, points=points)
        return table.compute(scheduler="threads")
    cells = settings.normalization.spline_cells
    return patch_table(scene, patch_of(method), cells, points=points).compute(scheduler="threads")


def collect_samples(
    photos: Sequence[LabeledPhoto],
    method: PaperMethod,
    settings: Settings,
    recipe: Recipe,
    *,
    progress: Progress = silent,
) -> Samples:
    rng, parts = np.random.default_rng(recipe.seed), []
    count = min(_MOST_PER_PHOTO, SAMPLES // len(photos) + 1)
    for index, labeled in enumerate(photos):
        progress(f"Reading {labeled.photo.name}", index / len(photos))
        photo, labels = labeled.read()
        with naming(labeled.photo):
            scene = paper_scene(on_reference_vessels(photo, labels), settings)
        truth = centerline_truth(scene.graph, labels)
        usable = is_judged(scene.graph, scene.landmarks.disc, truth)
        if not usable.any():
            raise InputError(f"{labeled.labels} has no red or blue vessel outside the disc.")
        if recipe.main_vessels:
            usable &= is_main(scene.graph, scene.landmarks.disc)
            if not usable.any():
                raise InputError(f"{labeled.photo} shows no main vessel near a disc.")
        points = choose_points(usable, count, rng)
        parts.append((describe_points(scene, method, settings, points), truth[points] == ARTERY))
    samples = Samples.join(parts)
    if np.bincount(samples.is_artery, minlength=2).min() < _LEAST_PER_CLASS:
        raise InputError("The label maps need both arteries (red) and veins (blue) to learn from.")
    return samples


def fit(
    samples: Samples,
    method: PaperMethod,
    settings: Settings,
    recipe: Recipe,
    *,
    progress: Progress = silent,
) -> TrainedModel:
    progress(f"Fitting {method}", 0)
    model: TrainedModel
    if method == "ga-lda":
        model = fit_lda(
            samples.vectors,
            samples.is_artery,
            samples.photos,
            settings,
            selection=recipe.selection,
            search=recipe.search,
            seed=recipe.seed,
            progress=progress,
        )
    else:
        model = fit_patch_model(
            method,
            samples.vectors,
            samples.is_artery,
            settings,
            kernel=recipe.kernel,
            hidden=recipe.hidden,
            seed=recipe.seed,
        )
    facts = {
        "photos": len(np.unique(samples.photos)),
        "samples": len(samples.photos),
        "main_vessels": recipe.main_vessels,
        "seed": recipe.seed,
    }
    return replace(model, training=model.training | facts)


def train(
    photos: Sequence[LabeledPhoto],
    method: PaperMethod,
    settings: Settings,
    recipe: Recipe,
    *,
    progress: Progress = silent,
) -> TrainedModel:
    """Fit one of the papers' methods. The same photos and recipe give the same model."""
    if method == "ga-lda" and len(photos) < 2:
        raise InputError("ga-lda needs at least two photos, because it validates on held-out ones.")
    samples = collect_samples(photos, method, settings, recipe, progress=part(progress, 0, 0.75))
    return fit(samples, method, settings, recipe, progress=part(progress, 0.75, 1))
