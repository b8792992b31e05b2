"""Fit the five shipped models of the papers' methods, leaving the validation photos out.

They learn from the vessels that the network finds, which is what they mostly get, and from the
reference vessels, which stand for a user's mask. Main vessels get a larger share of the samples
than they have of the centerline, since the AVR rests on them.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from datasets import LABELED_SETS, Example, examples
from napari_av.base.classes import ARTERY
from napari_av.classify.model_files import save_model
from napari_av.classify.scene import Scene
from napari_av.pipeline import Pipeline
from napari_av.settings import Settings
from napari_av.workflows.reference import is_judged, is_main, paper_scene
from napari_av.workflows.training import Recipe, Samples, choose_points, describe_points, fit

SHARING_FEATURES = (("ga-lda",), ("profile-mlp", "profile-svm"), ("roi-mlp", "roi-svm"))
ANY_POINTS, MAIN_POINTS = 700, 200  # per scene
BRUSHED = "gave"  # its outlines are brush strokes, of the wrong widths


def scenes_of(example: Example) -> Iterator[tuple[Scene, NDArray]]:
    photo, labels = example.photo(), example.labels()
    for mask in [None] if example.source == BRUSHED else [None, labels > 0]:
        scene = paper_scene(Pipeline(photo, mask), Settings())
        yield scene, scene.graph.at(labels)


def gather(data: Path) -> list[Samples]:
    """The samples for each group of SHARING_FEATURES."""
    rng, sources = np.random.default_rng(0), []
    parts: list[list] = [[] for _ in SHARING_FEATURES]
    for number, example in enumerate(examples(data, *LABELED_SETS)):
        for scene, truth in () if example.validation else scenes_of(example):
            usable = is_judged(scene.graph, scene.landmarks.disc, truth)
            main = usable & is_main(scene.graph, scene.landmarks.disc)
            points = np.union1d(
                choose_points(usable, ANY_POINTS, rng), choose_points(main, MAIN_POINTS, rng)
            )
            sources.append(number)
            for own, (method, *_) in zip(parts, SHARING_FEATURES, strict=True):
                vectors = describe_points(scene, method, Settings(), points)
                own.append((vectors, truth[points] == ARTERY))
    # Both scenes of a photo get its number, so that they fall into one fold.
    joined = [Samples.join(own) for own in parts]
    return [Samples(s.vectors, s.is_artery, np.array(sources)[s.photos]) for s in joined]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds drive/, hrf/ and gave/")
    parser.add_argument("out", type=Path, help="a folder for the model files")
    options = parser.parse_args()
    for methods, samples in zip(SHARING_FEATURES, gather(options.data), strict=True):
        for method in methods:
            model = fit(samples, method, Settings(), Recipe())
            save_model(model, options.out / f"{method}.npz")
            print(method, model.training, flush=True)


if __name__ == "__main__":
    main()
