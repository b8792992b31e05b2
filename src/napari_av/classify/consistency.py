"""Tree consistency: the sections' classes, solved jointly over the links between their ends.

Each section has log odds from its vote. Each link has a coupling, positive where two sections
are likely one vessel and negative where they cross, which a small learned function reads from the
link's geometry. Belief propagation then gives each section's probability. A coupling is finite,
so evidence that is stronger overrules it. One mask has its crossings as junctions, and a graph with
a plane for each tree has none, so each kind of graph has a function of its own.
"""

import json
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from napari_av.imaging.landmarks import Disc
from napari_av.imaging.networks import MODELS
from napari_av.vessels.ends import Ends, section_of
from napari_av.vessels.graph import FIRST_DRAWN_PLANE, FREE, VEIN_PLANE, Graph
from napari_av.vessels.skeleton import components

ROUNDS = 16
MAX_COUPLING = 5.0
VOTE_FEATURES = 7
_CERTAIN = 1e3
_USUAL_DOUBT, _DOUBT_RANGE = 0.15, (0.04, 0.45)


@cache
def parameters() -> dict[str, Any]:
    return json.loads((MODELS / "consistency.json").read_text())


def graph_kind(graph: Graph) -> str:
    return "trees" if VEIN_PLANE in graph.planes else "mask"


def link_features(graph: Graph, ends: Ends, disc: Disc | None) -> NDArray[np.float64]:
    """Describe each pair of ends, free of scale, rotation, mirroring and the order of the two."""
    pairs, touching, straightness = ends.pairs, ends.touching, ends.straightness
    count, percent = len(ends.node), graph.diameter / 100
    joint, bridge = graph.joints.ravel(), ends.bridge.repeat(2)
    arms = np.bincount(ends.node, ~bridge, count)[ends.node]
    width = np.log(graph.section_widths.repeat(2) / percent + 0.15)

    # How a pair compares with the best other continuation of each end tells crossings from forks.
    merit = straightness - 0.4 * np.abs(np.diff(width[pairs]))[:, 0] - 0.1 * ends.gap / percent
    merit -= 3 * bridge[pairs].any(axis=1) + np.where(touching, 0, 2 - ends.aim.sum(axis=1))
    best = np.full(count, -5.0)
    np.maximum.at(best, pairs, merit[:, None])

    outward, near_disc = np.zeros(count), np.zeros(count)
    if disc:
        radii = disc.radii(ends.position)
        away = (ends.position - (disc.x, disc.y)) / np.maximum(radii * disc.diameter / 2, 1)[
            :, None
        ]
        outward, near_disc = (away * ends.direction).sum(axis=1), np.exp(-0.5 * radii**2)
    per_end = np.column_stack(
        [
            width,
            np.log(graph.lengths.repeat(2) / percent + 0.3) / 2,
            width - np.log(ends.node_width / percent + 0.15),
            *(arms == 1, arms == 3, arms == 4, arms > 4),
            *(bridge, outward, best.clip(-1, 1)),
        ]
    )[pairs]
    per_end = np.dstack([per_end, np.maximum(merit[:, None] - best[pairs], -2), ends.aim])
    swap = per_end[:, 0, 0] < per_end[:, 1, 0]
    per_end[swap] = per_end[swap, ::-1]
    same_junction = (joint[pairs[:, 0]] == joint[pairs[:, 1]]) & (joint[pairs[:, 0]] != FREE)
    shared = [
        touching,
        same_junction,
        straightness,
        np.log1p(ends.gap / percent),
        near_disc[pairs[:, 0]],
    ]
    if graph_kind(graph) == "trees":
        # Pieces of one vessel that changed class face each other across a tiny gap.
        planes = graph.planes[section_of(pairs)]
        widths_apart = ends.gap / graph.section_widths[section_of(pairs)].max(axis=1)
        shared += [planes[:, 0] == planes[:, 1], np.exp(-widths_apart / 2)]
    return np.column_stack([per_end[:, 0], per_end[:, 1], *shared])


def couplings(graph: Graph, ends: Ends, disc: Disc | None) -> NDArray[np.float64]:
    """Per pair of ends, the log odds that the link adds for both sections having one class."""
    values = link_features(graph, ends, disc)
    for weights, bias in parameters()["links"][graph_kind(graph)]:
        values = np.tanh(values @ np.transpose(weights) + bias)
    return MAX_COUPLING * values[:, 0]


def vote_features(graph: Graph, ends: Ends, votes: NDArray) -> NDArray[np.float64]:
    """What the worth of a section's vote depends on.

    That includes how unsure the method is of the whole photo, which tells of blur and haze.
    """
    percent = graph.diameter / 100
    length = np.log(graph.lengths / percent + 0.1)
    width = np.log(graph.section_widths / percent + 0.15)
    piece = components(section_of(ends.pairs[ends.touching]), len(graph))
    piece_length = np.log(np.bincount(piece, graph.lengths)[piece] / percent + 0.1) / 4
    found = graph.lengths * (graph.planes < FIRST_DRAWN_PLANE)
    doubt = found @ np.minimum(votes, 1 - votes) / max(found.sum(), 1)
    photo_doubt = np.full(len(graph), np.log(np.clip(doubt, *_DOUBT_RANGE) / _USUAL_DOUBT))
    sureness = np.log1p(np.abs(vote_odds(votes))) - 1
    return np.column_stack(
        [np.ones(len(graph)), length, width, ends.bridge, piece_length, photo_doubt, sureness]
    )


def vote_odds(votes: NDArray) -> NDArray[np.float64]:
    return logit(np.clip(votes, 2e-4, 1 - 2e-4))


def solve(
    odds: NDArray, links: NDArray, coupling: NDArray, fixed: NDArray, rounds: int = ROUNDS
) -> NDArray[np.float64]:
    """Each section's log odds of artery, by damped belief propagation; exact on a tree.

    `fixed` is 1 for a section that must be an artery, -1 for a vein, and otherwise 0.
    """
    odds = np.where(fixed != 0, fixed * _CERTAIN, odds)
    sender, receiver = np.concatenate([links, links[:, ::-1]]).T
    passed = np.tanh(np.tile(coupling, 2) / 2)
    messages, belief = np.zeros(len(sender)), odds
    for _ in range(rounds):
        others = belief[sender] - np.roll(messages, len(links))
        messages = 0.3 * messages + 1.4 * np.arctanh(passed * np.tanh(others / 2))
        belief = odds + np.bincount(receiver, messages, len(odds))
    return belief
