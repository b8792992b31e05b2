from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import drawn
from napari_av import measure_labels
from napari_av.anatomy.corrections import Relabel, constrain
from napari_av.base.classes import ARTERY, VEIN
from napari_av.classify.consistency import couplings, solve
from napari_av.classify.decision import decide
from napari_av.classify.evidence import Evidence
from napari_av.settings import LabelingSettings


@given(st.integers(0, 10_000))
def test_belief_propagation_equals_enumeration_on_a_tree(seed):
    rng = np.random.default_rng(seed)
    links = np.array([(rng.integers(child), child) for child in range(1, 7)])
    odds, coupling = rng.normal(0, 2, 7), rng.normal(0, 2, 6)
    states = np.array(list(product((0, 1), repeat=7)))
    weights = np.exp(states @ odds + (states[:, links[:, 0]] == states[:, links[:, 1]]) @ coupling)
    expected = np.log(weights @ states / (weights @ (1 - states)))
    assert solve(odds, links, coupling, np.zeros(7), 60) == pytest.approx(expected, abs=1e-6)


@pytest.fixture(scope="module")
def crossing():
    """A result with a forked artery, one branch of which a vein crosses; and its sections."""
    labels = drawn.star(arteries=(), sway=0)
    drawn.stroke(labels, drawn.spoke(0, stop=2.6), 14, ARTERY)
    for end in (drawn.polar(5, -10), drawn.polar(5.2, 48)):
        drawn.stroke(labels, drawn.segment(drawn.polar(2.6, 0), end), 11, ARTERY)
    result = measure_labels(labels, drawn.DISC)
    places = {"trunk": (2, 0), "branch": (4.9, -10), "beyond": (5.1, 47.5), "vein": (2, 30)}
    return result, {k: result.graph.section_near(*drawn.polar(*at)) for k, at in places.items()}


def classes(crossing, probabilities, corrections=(), **labeling):
    result, sections = crossing
    graph, artery = result.graph, np.full(len(result.graph), 0.5)
    for name, probability in probabilities.items():
        artery[sections[name]] = probability
    decision = decide(
        graph,
        result.ends,
        couplings(graph, result.ends, result.landmarks.disc),
        Evidence(artery[graph.section]),
        "network",
        LabelingSettings(**labeling),
        constrain(graph, corrections),
    )
    return {name: decision.classes[section] for name, section in sections.items()}


def test_a_trunk_passes_its_class_on_and_a_crossing_vessel_differs(crossing):
    evidence = {"trunk": 0.99, "branch": 0.45, "beyond": 0.48}
    expected = {"trunk": ARTERY, "branch": ARTERY, "beyond": ARTERY, "vein": VEIN}
    assert classes(crossing, evidence) == expected
    assert classes(crossing, evidence, consistency=False)["branch"] == VEIN


def test_strong_evidence_overrules_a_link(crossing):
    assert classes(crossing, {"trunk": 0.9995, "branch": 0.0005})["branch"] == VEIN


def test_a_fixed_label_beats_the_evidence_and_spreads(crossing):
    fix = Relabel.of(crossing[0].graph, [crossing[1]["trunk"]], VEIN)
    found = classes(crossing, {"trunk": 0.999, "branch": 0.55}, (fix,))
    assert (found["trunk"], found["branch"]) == (VEIN, VEIN)
