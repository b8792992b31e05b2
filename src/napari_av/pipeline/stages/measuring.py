"""Deciding the classes, chaining sections into vessels, and measuring them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.checks import check_anatomy
from napari_av.anatomy.choices import apply_choices
from napari_av.anatomy.constraints import constrain
from napari_av.anatomy.corrections import Corrections
from napari_av.anatomy.tracing import assemble_vessels, chain_sections
from napari_av.anatomy.trees import grow_trees
from napari_av.anatomy.vasculature import Vasculature
from napari_av.base.classes import UNCERTAIN
from napari_av.classify import decision as deciding
from napari_av.classify.consistency import couplings
from napari_av.classify.decision import Constraints, Decision
from napari_av.classify.evidence import Evidence
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.imaging.photos import Source
from napari_av.imaging.quality import (
    Quality,
)
from napari_av.measure.flags import NOTE_SEPARATOR, join_codes, split_codes
from napari_av.measure.measurements import Measurements, measure
from napari_av.measure.scale import Row, with_scale
from napari_av.measure.tables import graders_changes
from napari_av.measure.walls import Walls
from napari_av.result import Provenance
from napari_av.settings import (
    LabelingSettings,
    ScaleSettings,
)
from napari_av.vessels.centerlines import Centerlines
from napari_av.vessels.ends import Ends
from napari_av.vessels.graph import Graph


def coupling(graph: Graph, ends: Ends, landmarks: Landmarks) -> NDArray[np.float64]:
    return couplings(graph, ends, landmarks.disc)


def constraints(graph: Graph, label_edits: Corrections) -> Constraints:
    return constrain(graph, label_edits)


def decision(
    graph: Graph,
    ends: Ends,
    coupling: NDArray[np.float64],
    evidence: Evidence,
    provenance: Provenance,
    labeling: LabelingSettings,
    constraints: Constraints,
) -> Decision:
    method = provenance.method
    return deciding.decide(graph, ends, coupling, evidence, method, labeling, constraints)


def labeled_decision(graph: Graph, evidence: Evidence) -> Decision:
    return deciding.take_as_drawn(graph, evidence)


def labels(
    graph: Graph, evidence: Evidence, decision: Decision, constraints: Constraints
) -> NDArray[np.uint8]:
    return deciding.paint_labels(graph, evidence, decision, constraints)


def given_labels(given: NDArray[np.uint8], graph: Graph, decision: Decision) -> NDArray[np.uint8]:
    """The map as it was drawn, but with a class for each crossing."""
    shown, unsure = given.copy(), given.ravel()[graph.pixels] == UNCERTAIN
    shown.ravel()[graph.pixels[unsure]] = decision.point_classes[graph.pixel_point[unsure]]
    return shown


def found_vasculature(
    graph: Graph,
    ends: Ends,
    lines: Centerlines,
    walls: Walls,
    decision: Decision,
    field: FieldOfView,
    landmarks: Landmarks,
) -> Vasculature:
    trees = grow_trees(graph, ends, decision.classes, landmarks.origin(field))
    first_sections = chain_sections(graph, lines, walls, trees)
    traced = assemble_vessels(lines, walls, decision, trees, first_sections, field.diameter)
    return check_anatomy(traced, ends, decision.classes, landmarks.disc)


def vasculature(found_vasculature: Vasculature, vessel_edits: Corrections) -> Vasculature:
    return apply_choices(found_vasculature, vessel_edits)


def measured_in_pixels(
    vasculature: Vasculature,
    graph: Graph,
    decision: Decision,
    landmarks: Landmarks,
    field: FieldOfView,
    quality: Quality | None,
    walls: Walls,
) -> Measurements:
    changes = graders_changes(vasculature, graph, decision)
    return measure(vasculature, landmarks, field, quality, walls.blur, changes)


def measured(
    measured_in_pixels: Measurements,
    source: Source,
    scale: ScaleSettings,
    provenance: Provenance,
    edit_count: int,
) -> Measurements:
    row: Row = measured_in_pixels.row | {"corrections": edit_count, "method": provenance.method}
    if provenance.notes:
        row["flags"] = join_codes([*split_codes(row["flags"]), "model_settings"])
        row["notes"] = NOTE_SEPARATOR.join(filter(None, [row["notes"], *provenance.notes]))
    microns = scale.microns_per_pixel or source.microns_per_pixel
    return replace(measured_in_pixels, row=with_scale(row, measured_in_pixels.trunks, microns))
