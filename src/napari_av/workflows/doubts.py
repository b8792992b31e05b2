"""Which vessels a grader should look at first."""

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.vasculature import GAP
from napari_av.base.classes import ARTERY, VEIN
from napari_av.measure.zones import in_zone
from napari_av.result import Result

_DOUBTFUL = 0.995


def _stakes(result: Result) -> NDArray[np.float64]:
    """What a wrong class of each section costs: its weight in the AVR, then its share of area."""
    graph, vasculature = result.graph, result.vasculature
    area = graph.lengths * graph.section_widths**2
    stakes = 5 * area / max(area.sum(), 1)
    measured = in_zone(vasculature.points, result.landmarks.disc, "b")
    measured &= ~np.isnan(vasculature.calibers)
    in_zone_b = np.bincount(vasculature.section[measured], minlength=len(graph)) > 2
    calibers = np.nan_to_num(result.section_calibers) * in_zone_b
    counted = np.array([vessel.caliber for vessel in result.counted])
    if not len(counted):
        counted = np.sort(calibers)[-12:]
    # A vessel that is not counted now would be in the other class, if it is wide enough.
    contends = calibers >= 0.9 * counted.min(initial=np.inf)
    return stakes + contends * 2 * calibers**2 / max((counted**2).sum(), 1e-9)


def _risks(result: Result) -> NDArray[np.float64]:
    labeled = np.isin(result.decision.classes, (ARTERY, VEIN)) & ~result.ends.bridge
    return (1 - result.decision.confidence) * _stakes(result) * labeled


def doubtful_sections(result: Result) -> NDArray[np.intp]:
    """The sections worth a look: what anatomy rules out, then those likeliest to move the AVR."""
    risks = _risks(result)
    order = np.argsort(-risks, kind="stable")
    unsure = order[(risks[order] > 0) & (result.decision.confidence[order] < _DOUBTFUL)]
    suspects = _suspects(result)
    return np.append(suspects, unsure[~np.isin(unsure, suspects)])


def _suspects(result: Result) -> NDArray[np.intp]:
    """Sections in the zones that swell or cross their own class, and that nobody has corrected."""
    vasculature = result.vasculature
    marked = vasculature.suspect & in_zone(vasculature.points, result.landmarks.disc, "c")
    sections = np.unique(vasculature.section[marked & (vasculature.section != GAP)])
    sections = sections[~result.decision.corrected[sections]]
    return sections[np.argsort(-_stakes(result)[sections], kind="stable")]
