"""The graphs that tree consistency is fitted on, as tensors: of clear and worsened photos."""

from collections.abc import Iterator
from typing import NamedTuple, get_args

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from datasets import Example
from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.names import PaperMethod
from napari_av.classify import consistency
from napari_av.classify.evidence import Evidence, NetworkModel, tree_evidence, vote
from napari_av.classify.methods import choose_model
from napari_av.classify.scene import Scene
from napari_av.imaging.field import find_field
from napari_av.imaging.frame import Frame
from napari_av.imaging.illumination import gaussian_background
from napari_av.pipeline import Pipeline
from napari_av.settings import ClassifierSettings, Settings
from napari_av.vessels.ends import find_ends, section_of
from napari_av.workflows.reference import MAIN_WIDTH, paper_scene

MASK_METHODS = (*get_args(PaperMethod), "taught")
VIEWS = {"clear": (0, 0), "blurred": (0.002, 0), "hazy": (0.0028, 0.5)}
"""The blur's sigma in field diameters, and the share of the light that is scattered."""

_VEIL_DIAMETER, _VEIL_SIGMA = 200, 8
_GRAIN = 1.5  # levels
_WITHOUT_DISC = 0.1  # of the training cases


class Case(NamedTuple):
    odds: Tensor  # per section
    votes: Tensor  # its vote's features
    counts: Tensor  # its weight as an artery and as a vein
    is_wide: Tensor  # whether it is as wide as a main vessel
    pairs: Tensor  # per link, its features
    links: Tensor  # its two sections


def join(cases: list[Case]) -> Case:
    offsets = np.cumsum([0] + [len(case.odds) for case in cases]).tolist()
    shifted = [c._replace(links=c.links + o) for c, o in zip(cases, offsets, strict=False)]
    return Case(*map(torch.cat, zip(*shifted, strict=True)))


def make_case(scene: Scene, evidence: Evidence, labels: NDArray, *, with_disc: bool = True) -> Case:
    graph, ends = scene.graph, find_ends(scene.graph)
    truth, section = labels.ravel()[graph.pixels], graph.section[graph.pixel_point]
    counts = [np.bincount(section[truth == c], minlength=len(graph)) for c in (ARTERY, VEIN)]
    # Between weighing by area, as pixel accuracy does, and by length. A section's class is its
    # majority's: a few stray pixels at a crossing must not teach doubt of a sure trunk.
    weight = np.sum(counts, axis=0) / np.sqrt(graph.section_widths)
    weights = np.eye(2)[np.argmax(counts, axis=0)] * weight[:, None]
    votes = vote(graph, evidence.artery)
    arrays = (
        consistency.vote_odds(votes),
        consistency.vote_features(graph, ends, votes),
        weights / weights.sum(),
        graph.section_widths >= MAIN_WIDTH * graph.diameter,
        consistency.link_features(graph, ends, scene.landmarks.disc if with_disc else None),
    )
    tensors = (torch.tensor(array, dtype=torch.float32) for array in arrays)
    return Case(*tensors, torch.tensor(section_of(ends.pairs)))


def worsened(photo: NDArray[np.uint8], blur: float, haze: float) -> NDArray[np.uint8]:
    """Out of focus, veiled by scattered light, and with the sensor's noise."""
    if not blur:
        return photo
    frame = Frame(find_field(photo), _VEIL_DIAMETER)
    small = gaussian_background(frame.shrink(photo), frame.inside(), _VEIL_SIGMA)
    veil = cv2.resize(small.astype(np.uint8), frame.box_size)
    blurred = cv2.GaussianBlur(photo[frame.box], (0, 0), blur * frame.field.diameter)
    noise = cv2.randn(np.empty(veil.shape, np.int16), (0,) * 3, (_GRAIN,) * 3)
    seen = cv2.add(cv2.addWeighted(blurred, 1 - haze, veil, haze, 0), noise, dtype=cv2.CV_8U)
    rows, columns = np.ogrid[frame.box]
    inside = frame.field.contains(columns, rows).view(np.uint8)
    worse = photo.copy()
    worse[frame.box] = cv2.copyTo(seen, inside, photo[frame.box].copy())
    return worse


def tree_case(pipeline: Pipeline, labels: NDArray, *, with_disc: bool = True) -> Case:
    scene = pipeline.scene(Settings())
    return make_case(scene, tree_evidence(scene.graph, scene.maps()), labels, with_disc=with_disc)


def mask_case(pipeline: Pipeline, labels: NDArray, method: str, *, with_disc: bool = True) -> Case:
    """A taught model is mostly the network, on one mask."""
    scene = paper_scene(pipeline, Settings())
    taught = method == "taught"
    model = NetworkModel() if taught else choose_model(ClassifierSettings(method=method))
    return make_case(scene, model.evidence(scene), labels, with_disc=with_disc)


def training_cases(example: Example, kind: str, rng: np.random.Generator) -> Iterator[Case]:
    photo, labels, with_disc = example.photo(), example.labels(), rng.random() > _WITHOUT_DISC
    if kind == "trees":
        # The network knows these photos. A worse copy makes it err as it does on new ones.
        blur, haze = rng.random(2) * VIEWS["hazy"]
        yield tree_case(Pipeline(worsened(photo, blur, haze)), labels, with_disc=with_disc)
    else:
        yield mask_case(Pipeline(photo, labels > 0), labels, "roi-mlp")
        yield mask_case(Pipeline(photo), labels, "profile-mlp", with_disc=with_disc)


def validation_cases(example: Example) -> Iterator[tuple[str, str, Case]]:
    """Each with its method and its view."""
    photo, labels = example.photo(), example.labels()
    for view, harm in VIEWS.items():
        pipeline = Pipeline(worsened(photo, *harm))
        yield "network", view, tree_case(pipeline, labels)
        for method in () if view == "blurred" else MASK_METHODS:
            yield method, view, mask_case(pipeline, labels, method)
