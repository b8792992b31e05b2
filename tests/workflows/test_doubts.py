"""The order in which a grader is shown the vessels, against what is really wrong or at stake."""

from dataclasses import replace

import numpy as np

import drawn
from napari_av import analyze, measure_labels
from napari_av.base.classes import ARTERY, VEIN
from napari_av.workflows.datasets import read_dataset
from napari_av.workflows.doubts import doubtful_sections


def test_equal_doubts_go_by_their_weight_in_the_avr_and_sure_vessels_are_left_out():
    labels = drawn.star(sway=0)
    drawn.stroke(labels, drawn.spoke(15, start=3.4), 30, VEIN)
    result = measure_labels(labels, drawn.DISC)
    widest, narrower, outside_zone_b = (
        result.graph.section_near(*drawn.polar(4, degrees)) for degrees in (330, 210, 15)
    )
    confidence = result.decision.confidence.copy()
    confidence[[widest, narrower, outside_zone_b]] = 0.8
    doubted = replace(result, decision=replace(result.decision, confidence=confidence))
    assert doubtful_sections(doubted).tolist() == [widest, narrower, outside_zone_b]


def test_the_first_vessels_shown_are_wrong_more_often_than_the_rest(public_data):
    first, rest = [], []
    for labeled in read_dataset(public_data / "drive" / "test")[:6]:
        photo, reference = labeled.read()
        result = analyze(photo)
        graph, truth = result.graph, result.graph.at(reference)
        known = np.isin(truth, (ARTERY, VEIN))
        wrong = known & (truth != result.decision.point_classes)
        shown = np.isin(graph.section, doubtful_sections(result)[:10])
        first.append(wrong[known & shown])
        rest.append(wrong[known & ~shown])
    assert np.concatenate(first).mean() > 2 * np.concatenate(rest).mean()
