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
from napari_av.pipeline.stages import adding, judging, measuring, seeing, tracing
from napari_av.result import Provenance
from napari_av.settings import Settings

T = TypeVar("T")
_ALWAYS: tuple[Stage, ...] = (
    seeing.field,
    seeing.appearance,
    seeing.maps,
    seeing.sketch,
    seeing.seen_landmarks,
    seeing.landmarks,
    seeing.quality,
    tracing.leaning,
    tracing.unpainted_graph,
    tracing.found_ends,
    tracing.found_lines,
    judging.model,
    judging.scene,
    adding.addition,
    measuring.coupling,
    measuring.constraints,
    measuring.decision,
    measuring.labels,
    measuring.found_vasculature,
    measuring.vasculature,
    measuring.measured_in_pixels,
    measuring.measured,
)
_WITH_DRAWN_VESSELS: dict[str, Stage] = {
    "graph": adding.joined_graph,
    "ends": adding.joined_ends,
    "lines": adding.joined_lines,
    "walls": adding.joined_walls,
    "evidence": adding.joined_evidence,
}


def photo_plan(
    photo: Photo, given: NDArray[np.uint8] | None, settings: Settings, corrections: Corrections
) -> Plan:
    apart = follows_trees(settings.classifier)
    by_filters = settings.vessels.source == "orientation-score"
    chosen: dict[str, Stage | str] = {
        "check": seeing.fundus_check if given is None else seeing.mask_check,
        "found_landmarks": (
            seeing.filtered_landmarks if settings.landmarks.source == "psef" else "seen_landmarks"
        ),
        "rim": "field",
        "vessel_map": tracing.filtered_vessel_map if by_filters else tracing.network_vessel_map,
        "mask": tracing.found_mask if given is None else tracing.given_mask,
        "masks": tracing.tree_masks if apart else tracing.single_mask,
        "found_graph": tracing.rooted_graph if apart else "traced_graph",
        "found_walls": tracing.photo_walls,
        "found_evidence": judging.network_evidence if apart else judging.model_evidence,
        "provenance": judging.model_provenance,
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
        "masks": tracing.labeled_masks,
        "found_graph": tracing.rooted_graph,
        "found_walls": tracing.drawn_walls,
        "found_evidence": judging.labeled_evidence,
        "decision": measuring.labeled_decision,
        "labels": measuring.given_labels,
    }
    inputs = {
        "source": source,
        "field": field,
        "rim": None,
        "seen_landmarks": landmarks,
        "landmarks": landmarks,
        "quality": None,
        "provenance": Provenance("labels", "", judging.versions()),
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
    named["traced_graph"] = tracing.painted_graph if paints else "unpainted_graph"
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
