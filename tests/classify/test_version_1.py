"""Models of format version 1 answer as they did in 0.1.0.

0.1.0 made all of `version-1/`, which is never to be remade: three models from its own labels of
the sample photo, what it found in that photo, and each model's answer at every fifth point.
"""

from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage.data import retina

from napari_av.classify.model_files import load_model, save_model
from napari_av.classify.scene import Scene
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Disc, Landmarks
from napari_av.vessels.graph import Graph

FOLDER = Path(__file__).parent / "version-1"


def scene_in(answers, photo):
    x, y, diameter, *box = answers["field"].tolist()
    field = FieldOfView(x, y, diameter, *map(int, box))
    landmarks = Landmarks(Disc(*answers["disc"]), tuple(answers["fovea"]))
    names = "points", "widths", "starts", "joints", "pixels", "pixel_point"
    planes = np.zeros(len(answers["joints"]), np.uint16)
    graph = Graph(photo.shape[:2], diameter, 1, planes=planes, **{n: answers[n] for n in names})
    return Scene(photo, field, landmarks, graph, maps=None)


@pytest.mark.parametrize("method", ["ga-lda", "profile-svm", "roi-mlp"])
def test_a_model_answers_as_before_also_when_saved_again(method, tmp_path):
    with np.load(FOLDER / "answers.npz") as answers:
        scene = scene_in(answers, np.ascontiguousarray(retina()[::3, ::3]))
        expected = answers[method]
    save_model(load_model(FOLDER / f"{method}.npz"), tmp_path / "again.npz")
    errors = np.abs(load_model(tmp_path / "again.npz").evidence(scene).artery[::5] - expected)
    # OpenCV 4 samples a patch at steps of 1/32 pixel, and 0.1.0 did not run with it.
    snapped = cv2.__version__.startswith("4.") and method != "ga-lda"
    assert errors.mean() < (0.01 if snapped else 1e-4)
