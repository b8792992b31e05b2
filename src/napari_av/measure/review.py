"""Which vessels, and which photos, a grader should look at first."""

import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import ARTERY, VEIN
from napari_av.measure.zones import in_zone
from napari_av.result import Result

_DOUBTFUL = 0.995


def _stakes(result: Result) -> NDArray[np.float64]:
    """What a wrong class of each section costs: its weight in the AVR, then its share of area."""
    graph, lines = result.graph, result.centerlines
    area = graph.lengths * graph.section_widths**2
    stakes = 5 * area / max(area.sum(), 1)
    measured = in_zone(lines.points, result.landmarks.disc, "b") & ~np.isnan(lines.calibers)
    calibers = np.nan_to_num(lines.section_calibers) * (
        np.bincount(lines.section[measured], minlength=len(graph)) > 2
    )
    counted = np.concatenate([c.calibers for c in result.zone_b.counted.values()])
    if not len(counted):
        counted = np.sort(calibers)[-12:]
    # A vessel that is not counted now would be in the other class, if it is wide enough.
    contends = calibers >= 0.9 * counted.min(initial=np.inf)
    return stakes + contends * 2 * calibers**2 / max((counted**2).sum(), 1e-9)


def _risks(result: Result) -> NDArray[np.float64]:
    labeled = np.isin(result.decision.classes, (ARTERY, VEIN)) & ~result.ends.bridge
    return (1 - result.decision.confidence) * _stakes(result) * labeled


def doubtful_sections(result: Result) -> NDArray[np.intp]:
    """The sections worth a look, those likeliest to move the AVR first."""
    risks = _risks(result)
    order = np.argsort(-risks, kind="stable")
    return order[(risks[order] > 0) & (result.decision.confidence[order] < _DOUBTFUL)]


def review_priority(result: Result) -> float:
    """Higher is more urgent: the expected harm of wrong classes, poor quality, and no AVR."""
    poor = 1 - result.quality.score if result.quality else 0
    return float(_risks(result).sum() + poor + (result.zone_b.avr is None))
