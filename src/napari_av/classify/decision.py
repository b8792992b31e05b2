"""From evidence and corrections to each section's class, and to the label image."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from napari_av.anatomy.corrections import UNSET, Constraints
from napari_av.base.classes import ARTERY, BACKGROUND, VEIN
from napari_av.classify import consistency
from napari_av.classify.evidence import Evidence, vote
from napari_av.settings import LabelingSettings
from napari_av.vessels.ends import Ends
from napari_av.vessels.graph import Graph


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
    odds = consistency.vote_odds(vote(graph, evidence.artery)) - logit(settings.threshold)
    odds *= np.exp(
        consistency.vote_features(graph, ends) @ calibration["joint" if joint else "alone"]
    )
    given = constraints.sections
    if joint:
        links = ends.pairs // 2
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


def paint_labels(
    graph: Graph, evidence: Evidence, decision: Decision, constraints: Constraints
) -> NDArray[np.uint8]:
    """Spread the centerline's classes over the vessels' full width."""
    labels = np.zeros(graph.mask.shape, np.uint8)
    flat = labels.ravel()
    flat[graph.pixels] = decision.point_classes[graph.pixel_point]
    # Dissent stands only beside the vote that it dissents from, and never against the user.
    point = graph.owner.ravel()[evidence.dissent] - 1
    section = graph.section[point]
    voted = np.where(vote(graph, evidence.artery) > 0.5, ARTERY, VEIN)[section]
    stands = (decision.classes[section] == voted) & (constraints.points[point] == UNSET)
    flat[evidence.dissent[stands]] = ARTERY + VEIN - voted[stands]
    for pixels, label in constraints.pixels:
        flat[pixels] = label
    return labels
