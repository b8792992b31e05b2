"""Which stages make the result of a photo, or of a label map, under given settings and edits."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy import corrections as edits
from napari_av.anatomy.corrections import Corrections, drawn_by, of_kind
from napari_av.base.stages import Plan, Stage
from napari_av.classify.methods import follows_trees, model_stamp
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.imaging.photos import Photo, Source
from napari_av.pipeline import stages
from napari_av.result import Provenance
from napari_av.settings import Settings

T = TypeVar("T")
_ALWAYS: tuple[Stage, ...] = (
    *(stages.field, stages.appearance, stages.maps, stages.sketch, stages.seen_landmarks),
    *(stages.landmarks, stages.quality, stages.unpainted_graph, stages.found_ends),
    *(stages.found_lines, stages.model, stages.scene, stages.addition, stages.coupling),
    *(stages.constraints, stages.decision, stages.labels, stages.found_vasculature),
    *(stages.vasculature, stages.measured_in_pixels, stages.measured, stages.leaning),
)
_WITH_DRAWN_VESSELS: dict[str, Stage] = {
    "graph": stages.joined_graph,
    "ends": stages.joined_ends,
    "lines": stages.joined_lines,
    "walls": stages.joined_walls,
    "evidence": stages.joined_evidence,
}


def photo_plan(
    photo: Photo, given: NDArray[np.uint8] | None, settings: Settings, corrections: Corrections
) -> Plan:
    apart = follows_trees(settings.classifier)
    by_filters = settings.vessels.source == "orientation-score"
    chosen: dict[str, Stage | str] = {
        "check": stages.fundus_check if given is None else stages.mask_check,
        "found_landmarks": (
            stages.filtered_landmarks if settings.landmarks.source == "psef" else "seen_landmarks"
        ),
        "rim": "field",
        "vessel_map": stages.filtered_vessel_map if by_filters else stages.network_vessel_map,
        "mask": stages.found_mask if given is None else stages.given_mask,
        "masks": stages.tree_masks if apart else stages.single_mask,
        "found_graph": stages.rooted_graph if apart else "traced_graph",
        "found_walls": stages.photo_walls,
        "found_evidence": stages.network_evidence if apart else stages.model_evidence,
        "provenance": stages.model_provenance,
    }
    inputs = {
        "photo": photo,
        "source": photo.source,
        "plane_count": 2 if apart else 1,
        "model_stamp": model_stamp(settings.classifier),
    }
    return _plan(chosen, inputs, given, settings, corrections)


def label_map_plan(
    labels: NDArray[np.uint8],
    source: Source,
    field: FieldOfView,
    landmarks: Landmarks,
    settings: Settings,
) -> Plan:
    """A label map enters where a photo has become two trees, and its outlines are the walls."""
    chosen: dict[str, Stage | str] = {
        "masks": stages.labeled_masks,
        "found_graph": stages.rooted_graph,
        "found_walls": stages.drawn_walls,
        "found_evidence": stages.labeled_evidence,
        "decision": stages.labeled_decision,
        "labels": stages.given_labels,
    }
    inputs = {
        "source": source,
        "field": field,
        "rim": None,
        "seen_landmarks": landmarks,
        "landmarks": landmarks,
        "quality": None,
        "provenance": Provenance("labels", "", stages.versions()),
    }
    return _plan(chosen, inputs, labels, settings, ())


def _plan(
    chosen: dict[str, Stage | str],
    inputs: dict[str, object],
    given: NDArray[np.uint8] | None,
    settings: Settings,
    corrections: Corrections,
) -> Plan:
    paints = of_kind(corrections, edits.Paint)
    drawn = tuple(vessel for edit in corrections for vessel in drawn_by(edit))
    named: dict[str, Stage | str] = {stage.__name__: stage for stage in _ALWAYS}
    named["traced_graph"] = stages.painted_graph if paints else "unpainted_graph"
    for name, stage in _WITH_DRAWN_VESSELS.items():
        named[name] = stage if drawn else f"found_{name}"
    if given is not None:  # what a user has marked is no speck
        settings = settings.changed(pruning={"speck": 0})
    of_edits = {
        "paints": paints,
        "drawn": drawn,
        "label_edits": of_kind(
            corrections, edits.Relabel, edits.Paint, edits.DrawVessel, edits.Split
        ),
        "vessel_edits": of_kind(corrections, edits.Choose, edits.Stretch, edits.MoveWall),
        "placed_disc": _last(of_kind(corrections, edits.PlaceDisc)),
        "placed_fovea": _last(of_kind(corrections, edits.PlaceFovea)),
        "chosen_eye": _last(of_kind(corrections, edits.SetEye)),
        "edit_count": len(corrections),
    }
    # The landmarks' one setting chooses a stage, and their name is that stage's.
    groups = {name: group for name, group in settings if name != "landmarks"}
    return Plan(named | chosen, groups | of_edits | inputs | {"given": given})


def _last(items: tuple[T, ...]) -> T | None:
    return items[-1] if items else None
