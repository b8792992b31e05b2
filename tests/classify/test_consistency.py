from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import drawn
from napari_av.anatomy.constraints import constrain
from napari_av.anatomy.corrections import Relabel
from napari_av.base.classes import ARTERY, VEIN
from napari_av.classify.consistency import couplings, solve
from napari_av.classify.decision import decide
from napari_av.classify.evidence import Evidence
from napari_av.imaging.landmarks import Disc
from napari_av.settings import LabelingSettings
from napari_av.vessels.ends import find_ends
from napari_av.vessels.graph import Graph
from napari_av.vessels.skeleton import build_graph

FIELD = 1400


@given(st.integers(0, 10_000))
def test_belief_propagation_equals_enumeration_on_a_tree(seed):
    rng = np.random.default_rng(seed)
    links = np.array([(rng.integers(child), child) for child in range(1, 7)])
    odds, coupling = rng.normal(0, 2, 7), rng.normal(0, 2, 6)
    states = np.array(list(product((0, 1), repeat=7)))
    weights = np.exp(states @ odds + (states[:, links[:, 0]] == states[:, links[:, 1]]) @ coupling)
    expected = np.log(weights @ states / (weights @ (1 - states)))
    assert solve(odds, links, coupling, np.zeros(7), 60) == pytest.approx(expected, abs=1e-6)


def traced(masks, places):
    """A graph with a plane for each mask, and its sections at the named polar places."""
    graph = Graph.join([build_graph(m, FIELD, plane=i, spur=7) for i, m in enumerate(masks)])
    return graph, {name: graph.section_near(*drawn.polar(*at)) for name, at in places.items()}


@pytest.fixture(scope="module")
def crossing():
    """One mask with a forked artery, one branch of which a vein crosses."""
    labels = drawn.star(arteries=(), sway=0)
    drawn.stroke(labels, drawn.spoke(0, stop=2.6), 14, ARTERY)
    for end in (drawn.polar(5, -10), drawn.polar(5.2, 48)):
        drawn.stroke(labels, drawn.segment(drawn.polar(2.6, 0), end), 11, ARTERY)
    places = {"trunk": (2, 0), "branch": (4.9, -10), "beyond": (5.1, 47.5), "vein": (2, 30)}
    return traced([labels > 0], places)


@pytest.fixture(scope="module")
def changeling():
    """Two trees, with a stretch of one artery in the veins' plane."""
    labels = drawn.star(arteries=(), sway=0)
    drawn.stroke(labels, drawn.spoke(0, stop=5), 9, ARTERY)
    radii = Disc(*drawn.DISC).radii(np.dstack(np.indices(labels.shape)[::-1]))
    labels[(labels == ARTERY) & (radii > 3) & (radii < 3.5)] = VEIN
    places = {"trunk": (2, 0), "stretch": (3.25, 0), "beyond": (4.5, 0)}
    return traced([labels == ARTERY, labels == VEIN], places)


def classes(drawing, probabilities, corrections=(), **labeling):
    graph, sections = drawing
    has_trees = graph.planes.any()
    ends, artery = find_ends(graph), np.full(len(graph), 0.05 if has_trees else 0.5)
    for name, probability in probabilities.items():
        artery[sections[name]] = probability
    decision = decide(
        graph,
        ends,
        couplings(graph, ends, Disc(*drawn.DISC)),
        Evidence(artery[graph.section]),
        "network" if has_trees else "taught",
        LabelingSettings(**labeling),
        constrain(graph, corrections),
    )
    return {name: decision.classes[section] for name, section in sections.items()}


def test_a_doubtful_stretch_in_the_other_plane_rejoins_its_vessel(changeling):
    evidence = {"trunk": 0.99, "stretch": 0.35, "beyond": 0.95}
    assert classes(changeling, evidence)["stretch"] == ARTERY
    assert classes(changeling, evidence, consistency=False)["stretch"] == VEIN


def test_a_trunk_passes_its_class_on_and_a_crossing_vessel_differs(crossing):
    evidence = {"trunk": 0.99, "branch": 0.45, "beyond": 0.48}
    expected = {"trunk": ARTERY, "branch": ARTERY, "beyond": ARTERY, "vein": VEIN}
    assert classes(crossing, evidence) == expected
    assert classes(crossing, evidence, consistency=False)["branch"] == VEIN


def test_strong_evidence_overrules_a_link(crossing):
    assert classes(crossing, {"trunk": 0.9995, "branch": 0.0005})["branch"] == VEIN


def test_a_fixed_label_beats_the_evidence_and_spreads(crossing):
    fix = Relabel.of(crossing[0], [crossing[1]["trunk"]], VEIN)
    found = classes(crossing, {"trunk": 0.999, "branch": 0.55}, (fix,))
    assert (found["trunk"], found["branch"]) == (VEIN, VEIN)
