"""From evidence and corrections to each section's class, and to the label image."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from napari_av.base.classes import ARTERY, BACKGROUND, UNCERTAIN, VEIN
from napari_av.classify import consistency
from napari_av.classify.evidence import Evidence, vote
from napari_av.settings import LabelingSettings
from napari_av.vessels.ends import Ends, section_of
from napari_av.vessels.graph import Graph

UNSET = 255


@dataclass(frozen=True, eq=False)
class Constraints:
    """A user's labels as they fall on one graph: per section and per point, or UNSET."""

    sections: NDArray[np.uint8]
    points: NDArray[np.uint8]
    pixels: list[tuple[NDArray[np.intp], int]]  # painted, and not relabeled since


@dataclass(frozen=True, eq=False)
class Decision:
    classes: NDArray[np.uint8]  # per section; BACKGROUND where the user removed it
    confidence: NDArray[np.float32]  # the probability that its class is right
    corrected: NDArray[np.bool_]
    point_classes: NDArray[np.uint8]


def decide(
    graph: Graph,
    ends: Ends,
    coupling: NDArray,
    evidence: Evidence,
    method: str,
    settings: LabelingSettings,
    constraints: Constraints,
) -> Decision:
    calibrations = consistency.parameters()["methods"]
    calibration = calibrations.get(method, calibrations["network"])  # a taught one is the network's
    joint = settings.vote and settings.consistency
    votes = vote(graph, evidence.artery)
    weights = calibration["joint" if joint else "alone"]
    worth = consistency.vote_features(graph, ends, votes) @ weights
    odds = (consistency.vote_odds(votes) - logit(settings.threshold)) * np.exp(worth)
    given = constraints.sections
    if joint:
        links = section_of(ends.pairs)
        coupling = calibration["links"] * coupling * (given != BACKGROUND)[links].all(axis=1)
        fixed = (given == ARTERY).astype(int) - (given == VEIN)
        odds = calibration["sharpness"] * consistency.solve(odds, links, coupling, fixed)
    corrected = given != UNSET
    classes = np.where(corrected, given, np.where(odds > 0, ARTERY, VEIN)).astype(np.uint8)
    points = classes[graph.section]
    if not settings.vote:
        own = np.where(evidence.artery > settings.threshold, ARTERY, VEIN)
        points = np.where(corrected[graph.section], points, own)
    points = np.where(constraints.points != UNSET, constraints.points, points).astype(np.uint8)
    confidence = np.where(corrected, 1, expit(np.abs(odds))).astype(np.float32)
    return Decision(classes, confidence, corrected, points)


def take_as_drawn(graph: Graph, evidence: Evidence) -> Decision:
    """The classes of a label map, which nothing overrules."""
    votes = vote(graph, evidence.artery)
    classes = np.select([votes > 0.5, votes < 0.5], [ARTERY, VEIN], UNCERTAIN).astype(np.uint8)
    return Decision(
        classes=classes,
        confidence=np.where(classes == UNCERTAIN, 0.5, 1).astype(np.float32),
        corrected=np.zeros(len(graph), bool),
        point_classes=classes[graph.section],
    )


def paint_labels(
    graph: Graph, evidence: Evidence, decision: Decision, constraints: Constraints
) -> NDArray[np.uint8]:
    """Spread the centerline's classes over the vessels' full width."""
    labels = np.zeros(graph.shape, np.uint8)
    flat, classes = labels.ravel(), decision.point_classes[graph.pixel_point]
    # A removed vessel must not erase the one that it crossed.
    shown = classes != BACKGROUND
    flat[graph.pixels[shown]] = classes[shown]
    raised = evidence.raised[shown[evidence.raised]]
    flat[graph.pixels[raised]] = classes[raised]
    for pixels, label in constraints.pixels:
        flat[pixels] = label
    return labels
