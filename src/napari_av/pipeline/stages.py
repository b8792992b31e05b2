"""The stages, in order. Each one's parameters name the stages and inputs that it reads.

`plans.py` says which function goes by which name for a given photo and settings.
"""

from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.checks import check_anatomy
from napari_av.anatomy.choices import apply_choices
from napari_av.anatomy.constraints import constrain
from napari_av.anatomy.corrections import Corrections, Drawn, Paint, PlaceDisc, PlaceFovea, SetEye
from napari_av.anatomy.drawing import drawn_graph, painted_planes
from napari_av.anatomy.tracing import assemble_vessels, chain_sections
from napari_av.anatomy.trees import grow_trees
from napari_av.anatomy.vasculature import Vasculature
from napari_av.base.classes import ARTERY, UNCERTAIN
from napari_av.base.parallel import side_by_side
from napari_av.classify import decision as deciding
from napari_av.classify.consistency import couplings
from napari_av.classify.decision import Constraints, Decision
from napari_av.classify.evidence import Evidence, Model, plane_evidence, tree_evidence
from napari_av.classify.methods import choose_model, model_digest, model_file, overruled_settings
from napari_av.classify.scene import Scene
from napari_av.imaging.field import FieldOfView, find_field
from napari_av.imaging.fit import check_fit
from napari_av.imaging.landmarks import Disc, Landmarks, network_landmarks
from napari_av.imaging.photos import Photo, Source
from napari_av.imaging.psef import psef_landmarks
from napari_av.imaging.quality import (
    Appearance,
    Quality,
    check_colors,
    check_fundus,
    inspect_photo,
    rate,
)
from napari_av.imaging.sketch import Sketch
from napari_av.measure.flags import NOTE_SEPARATOR, join_codes, split_codes
from napari_av.measure.measurements import Measurements, measure
from napari_av.measure.outline_walls import outline_walls
from napari_av.measure.scale import Row, with_scale
from napari_av.measure.tables import graders_changes
from napari_av.measure.walls import Walls, find_walls, traced_kinds
from napari_av.result import Provenance
from napari_av.settings import (
    ClassifierSettings,
    FeatureSettings,
    LabelingSettings,
    NormalizationSettings,
    PruningSettings,
    ScaleSettings,
    VesselSettings,
)
from napari_av.vessels.centerlines import Centerlines, trace_centerlines
from napari_av.vessels.ends import Ends, find_ends
from napari_av.vessels.graph import FIRST_DRAWN_PLANE, Graph
from napari_av.vessels.maps import LogitMap, VesselMaps, network_maps
from napari_av.vessels.orientation_score import orientation_score_map
from napari_av.vessels.planes import (
    Planes,
    labeled_trees,
    one_mask,
    steady_leaning,
    tracing_step,
    two_trees,
)
from napari_av.vessels.roots import cut_at_disc
from napari_av.vessels.skeleton import build_graph


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("napari-av", "numpy", "scipy", "numba", "onnxruntime")}


# The photo as a whole


def field(photo: Photo) -> FieldOfView:
    return find_field(photo.pixels)


def appearance(photo: Photo, field: FieldOfView) -> Appearance:
    return inspect_photo(photo.pixels, field)


def maps(photo: Photo, field: FieldOfView, appearance: Appearance) -> VesselMaps:
    """It reads `appearance` so that a picture of the wrong colors is refused before this."""
    return network_maps(photo.pixels, field)


def sketch(maps: VesselMaps) -> Sketch:
    return maps.sketch()


def seen_landmarks(photo: Photo, field: FieldOfView, sketch: Sketch) -> Landmarks:
    return network_landmarks(photo.pixels, field, sketch)


def filtered_landmarks(photo: Photo, field: FieldOfView) -> Landmarks:
    return psef_landmarks(photo.pixels, field)


def fundus_check(
    photo: Photo, appearance: Appearance, sketch: Sketch, seen_landmarks: Landmarks
) -> None:
    """The filters find a disc in anything, so the network is asked."""
    check_fundus(photo.pixels, appearance, sketch, seen_landmarks)


def mask_check(given: NDArray[np.uint8], appearance: Appearance, sketch: Sketch) -> None:
    check_colors(appearance)
    check_fit(given > 0, sketch, "The vessel mask")


def landmarks(
    source: Source,
    found_landmarks: Landmarks,
    placed_disc: PlaceDisc | None,
    placed_fovea: PlaceFovea | None,
    chosen_eye: SetEye | None,
) -> Landmarks:
    return found_landmarks.corrected(
        disc=_disc(placed_disc),
        fovea=(placed_fovea.x, placed_fovea.y) if placed_fovea else None,
        eye=chosen_eye.eye if chosen_eye else source.eye,
    )


def _disc(placed: PlaceDisc | None) -> Disc | None:
    return Disc(placed.x, placed.y, placed.diameter) if placed else None


def quality(
    photo: Photo,
    appearance: Appearance,
    sketch: Sketch,
    found_landmarks: Landmarks,
    placed_disc: PlaceDisc | None,
) -> Quality:
    return rate(photo.pixels, appearance, sketch, found_landmarks.corrected(_disc(placed_disc)))


# Finding the vessels


def network_vessel_map(maps: VesselMaps) -> LogitMap:
    return maps.vessel


def filtered_vessel_map(photo: Photo, field: FieldOfView) -> LogitMap:
    return orientation_score_map(photo.pixels, field)


def found_mask(source: Source, vessel_map: LogitMap, vessels: VesselSettings) -> NDArray[np.bool_]:
    return vessel_map.above(vessels.threshold, source.shape)


def given_mask(given: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return given > 0


@dataclass(frozen=True, eq=False)
class Masks:
    planes: Planes
    step: int = 1


def leaning(maps: VesselMaps) -> NDArray[np.float32]:
    return steady_leaning(maps)


def tree_masks(
    mask: NDArray[np.bool_], maps: VesselMaps, leaning: NDArray[np.float32], field: FieldOfView
) -> Masks:
    return Masks(two_trees(mask, maps, leaning), tracing_step(field.diameter))


def single_mask(mask: NDArray[np.bool_], maps: VesselMaps) -> Masks:
    return Masks(one_mask(mask, maps))


def labeled_masks(given: NDArray[np.uint8], field: FieldOfView) -> Masks:
    return Masks(labeled_trees(given, field.diameter))


def unpainted_graph(masks: Masks, field: FieldOfView, pruning: PruningSettings) -> Graph:
    return _trace(masks, field, pruning)


def painted_graph(
    unpainted_graph: Graph,
    plane_count: int,
    field: FieldOfView,
    pruning: PruningSettings,
    paints: tuple[Paint, ...],
) -> Graph:
    planes, painted = painted_planes(unpainted_graph, plane_count, paints)
    return _trace(Masks(planes, unpainted_graph.step), field, pruning, painted)


def _trace(
    masks: Masks,
    field: FieldOfView,
    pruning: PruningSettings,
    keep: NDArray[np.bool_] | None = None,
) -> Graph:
    spur, speck = (percent / 100 * field.diameter for percent in (pruning.spur, pruning.speck))
    build = partial(build_graph, step=masks.step, spur=spur, speck=speck, keep=keep)
    planes = (partial(build, mask, field.diameter, plane=i) for i, mask in enumerate(masks.planes))
    return Graph.join(side_by_side(*planes))


def rooted_graph(traced_graph: Graph, seen_landmarks: Landmarks) -> Graph:
    """By the disc as it was found, so that a grader who moves it has nothing traced again."""
    return cut_at_disc(traced_graph, seen_landmarks.disc)


def found_ends(found_graph: Graph) -> Ends:
    return find_ends(found_graph)


def found_lines(found_graph: Graph, found_ends: Ends, rim: FieldOfView | None) -> Centerlines:
    return trace_centerlines(found_graph, found_ends, rim)


def photo_walls(
    photo: Photo, field: FieldOfView, found_graph: Graph, found_lines: Centerlines
) -> Walls:
    kinds = traced_kinds(found_graph, found_lines)
    return find_walls(photo.pixels, field, found_lines, kinds=kinds)


def drawn_walls(found_graph: Graph, found_lines: Centerlines) -> Walls:
    return outline_walls(found_graph, found_lines)


# Evidence of their classes


def model(classifier: ClassifierSettings, model_stamp: object) -> Model:
    """It reads `model_stamp` so that a file that was replaced is loaded again."""
    return choose_model(classifier)


def model_provenance(
    model: Model,
    classifier: ClassifierSettings,
    normalization: NormalizationSettings,
    features: FeatureSettings,
) -> Provenance:
    overruled = overruled_settings(model, normalization, features)
    notes = (f"the model kept its trained {', '.join(overruled)}",) if overruled else ()
    return Provenance(model.method, model_digest(model_file(classifier)), versions(), notes)


def scene(
    photo: Photo, field: FieldOfView, landmarks: Landmarks, found_graph: Graph, maps: VesselMaps
) -> Scene:
    return Scene(photo.pixels, field, landmarks, found_graph, lambda: maps)


def network_evidence(found_graph: Graph, maps: VesselMaps) -> Evidence:
    return tree_evidence(found_graph, maps)


def model_evidence(model: Model, scene: Scene) -> Evidence:
    return model.evidence(scene)


def labeled_evidence(found_graph: Graph) -> Evidence:
    return plane_evidence(found_graph)


# Vessels that a grader has drawn are added to all of these, so that nothing is traced again


@dataclass(frozen=True, eq=False)
class Addition:
    graph: Graph
    lines: Centerlines
    walls: Walls


def addition(
    photo: Photo,
    field: FieldOfView,
    found_graph: Graph,
    found_walls: Walls,
    drawn: tuple[Drawn, ...],
) -> Addition:
    planes = enumerate(drawn, FIRST_DRAWN_PLANE)
    graph = Graph.join([drawn_graph(vessel, plane, found_graph) for plane, vessel in planes])
    lines = trace_centerlines(graph, find_ends(graph), field)
    return Addition(graph, lines, find_walls(photo.pixels, field, lines, found_walls.blur))


def joined_graph(found_graph: Graph, addition: Addition) -> Graph:
    return Graph.join([found_graph, addition.graph])


def joined_ends(graph: Graph) -> Ends:
    return find_ends(graph)


def joined_lines(found_lines: Centerlines, addition: Addition) -> Centerlines:
    return Centerlines.join([found_lines, addition.lines])


def joined_walls(found_walls: Walls, addition: Addition) -> Walls:
    return replace(
        found_walls,
        left=np.append(found_walls.left, addition.walls.left),
        right=np.append(found_walls.right, addition.walls.right),
        error=np.append(found_walls.error, addition.walls.error),
    )


def joined_evidence(
    found_evidence: Evidence, addition: Addition, drawn: tuple[Drawn, ...]
) -> Evidence:
    is_artery = np.array([vessel.label == ARTERY for vessel in drawn], np.float32)
    artery = np.append(found_evidence.artery, is_artery[addition.graph.section])
    return replace(found_evidence, artery=artery)


# Deciding, and measuring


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
