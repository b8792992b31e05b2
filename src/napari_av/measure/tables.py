"""The tables of a photo's vessels and sections. `columns.py` defines every column."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.trees import ROOT
from napari_av.anatomy.vasculature import GAP, Vasculature
from napari_av.base.classes import BACKGROUND, CLASS_NAMES
from napari_av.base.runs import run_ends
from napari_av.classify.decision import Decision
from napari_av.classify.evidence import Evidence, vote
from napari_av.imaging.landmarks import Disc
from napari_av.measure.equivalents import Counted
from napari_av.measure.readings import Readings, station_variances, typical_calibers
from napari_av.measure.tortuosity import MEASURES, tortuosity
from napari_av.measure.zones import in_zone
from napari_av.vessels.centerlines import Centerlines
from napari_av.vessels.graph import FIRST_DRAWN_PLANE, Graph

Columns = dict[str, NDArray[np.generic]]
_NAMES = np.array([({BACKGROUND: "removed"} | CLASS_NAMES)[label] for label in range(4)])
_USE_WORDS = {"out": "left out", "in": "brought in", "trunk": "trunk", "branches": "branches"}


def vessel_columns(
    vasculature: Vasculature,
    disc: Disc | None,
    readings: Mapping[str, Readings],
    members: Mapping[str, list[int]],
    counted: tuple[Counted, ...],
    winding: Mapping[str, NDArray[np.float64]],
    changes: list[str],
) -> Columns:
    """A row per vessel in zone B or C. `readings` go by zone, and `members` by their column."""
    count, stations = len(vasculature), vasculature.points
    inside = in_zone(stations, disc, "c") | readings["b"].used
    rows = np.unique(vasculature.vessel[inside])
    ranks = {vessel.vessel: vessel.name for vessel in counted}
    middle = stations[(run_ends(vasculature.starts).sum(axis=1) + 1) // 2]
    parents = vasculature.numbers[vasculature.parents].astype(float)
    columns: Columns = {
        "vessel": vasculature.numbers,
        "class": _NAMES[vasculature.labels],
        "rank": np.array([ranks.get(vessel, "") for vessel in range(count)], str),
    }
    for zone, own in readings.items():
        columns[f"zone_{zone}_caliber_px"] = own.calibers
        columns[f"zone_{zone}_caliber_se_px"] = own.errors
        columns[f"zone_{zone}_spread_px"] = own.spreads
        columns[f"zone_{zone}_cross_sections"] = own.counts
    columns |= {name: np.isin(np.arange(count), vessels) for name, vessels in members.items()}
    columns |= {
        "direction_deg": _directions(vasculature, disc, inside),
        "length_px": winding["length_px"],
        **{name: winding[name] for name in MEASURES},
        "confidence": readings["c"].confidence,
        "x": middle[:, 0],
        "y": middle[:, 1],
        "parent": np.where(vasculature.parents == ROOT, np.nan, parents),
        "changed": np.array(changes, str),
        "reason": _why_not_counted(vasculature, disc, readings["b"], ranks),
    }
    return {name: values[rows] for name, values in columns.items()}


def graders_changes(vasculature: Vasculature, graph: Graph, decision: Decision) -> list[str]:
    """Per vessel, in a few words."""
    choices, vessel_of = vasculature.choices, vasculature.section_vessel
    drawn = graph.planes >= FIRST_DRAWN_PLANE
    changed = {
        "drawn": set(vessel_of[drawn].tolist()),
        "class": set(vessel_of[decision.corrected & ~drawn].tolist()),
        "stretch": set(choices.stretches),
        "wall": set(choices.moved_walls),
    }
    for use, words in _USE_WORDS.items():
        changed[words] = {vessel for vessel, chosen in choices.uses.items() if chosen == use}
    return [
        ", ".join(words for words, vessels in changed.items() if vessel in vessels)
        for vessel in range(len(vasculature))
    ]


def _directions(
    vasculature: Vasculature, disc: Disc | None, inside: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """From the disc to where each vessel enters the zones: 0 is to the right, and 90 up."""
    directions = np.full(len(vasculature), np.nan)
    if disc:
        vessels, first = np.unique(vasculature.vessel[inside], return_index=True)
        x, y = vasculature.points[inside][first].T
        directions[vessels] = np.degrees(np.arctan2(disc.y - y, x - disc.x)) % 360
    return directions


def _why_not_counted(
    vasculature: Vasculature, disc: Disc | None, readings: Readings, ranks: Mapping[int, str]
) -> NDArray[np.str_]:
    in_zone_b = set(vasculature.vessel[in_zone(vasculature.points, disc, "b")].tolist())
    uses = vasculature.choices.uses

    def reason(vessel: int, trunk: int) -> str:
        if vessel in ranks:
            return ""
        if uses.get(vessel) == "out":
            return "left out by the grader"
        if trunk == vessel:
            return "narrower than those that count"
        if uses.get(vessel) == "branches":
            return "its branches stand for it"
        if vessel not in in_zone_b:
            return "not in zone B"
        if trunk != ROOT:
            return f"a branch of {ranks.get(trunk, f'vessel {vasculature.numbers[trunk]}')}"
        return "too little of it is gradable in zone B"

    return np.array([reason(*pair) for pair in enumerate(readings.trunk.tolist())], str)


def section_calibers(vasculature: Vasculature) -> NDArray[np.float64]:
    own = vasculature.section != GAP
    widths, variances = vasculature.calibers[own], station_variances(vasculature)[own]
    count = len(vasculature.section_vessel)
    return typical_calibers(widths, variances, vasculature.section[own], count)[0]


def section_columns(
    graph: Graph,
    lines: Centerlines,
    evidence: Evidence,
    decision: Decision,
    vasculature: Vasculature,
    disc: Disc | None,
    calibers: NDArray[np.float64],
    in_avr: NDArray[np.bool_],
) -> Columns:
    middle = graph.points[(graph.starts[:-1] + graph.starts[1:]) // 2]
    winding = tortuosity(lines.points.astype(float), lines.curvature, lines.starts)
    ids, parent = np.arange(len(graph)) + 1, vasculature.trees.parent
    vessels = ids.copy()  # a section that is in no vessel stands alone
    in_vessel = vasculature.section_vessel != ROOT
    vessels[in_vessel] = vasculature.numbers[vasculature.section_vessel[in_vessel]]
    return {
        "section": ids,
        "class": _NAMES[decision.classes],
        "confidence": decision.confidence,
        "caliber_px": calibers,
        "in_avr": in_avr,
        "length_px": winding["length_px"],
        **{name: winding[name] for name in MEASURES},
        "x": middle[:, 0],
        "y": middle[:, 1],
        "disc_distance_radii": disc.radii(middle) if disc else np.full(len(graph), np.nan),
        "vessel": vessels,
        "parent": np.where(parent == ROOT, np.nan, parent + 1),
        "artery_vote": vote(graph, evidence.artery),
        "corrected": decision.corrected,
        "reason": np.where(np.isnan(calibers), "no caliber: no clear cross-section", ""),
    }


def with_microns(columns: Columns, microns_per_pixel: float | None) -> Columns:
    """Put each caliber in microns beside its column in pixels."""
    twinned: Columns = {}
    for name, values in columns.items():
        twinned[name] = values
        if name.endswith("caliber_px"):
            microns = np.multiply(values, microns_per_pixel or np.nan)
            twinned[name.removesuffix("_px") + "_um"] = microns
    return twinned
