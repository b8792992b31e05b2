"""A `Result` as JSON values and named arrays, and back."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from napari_av.anatomy.choices import apply_choices
from napari_av.anatomy.corrections import Corrections
from napari_av.anatomy.tracing import assemble_vessels
from napari_av.anatomy.trees import ROOT, Trees
from napari_av.anatomy.vasculature import Vasculature
from napari_av.classify.decision import Decision
from napari_av.classify.evidence import Evidence
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.imaging.photos import Source
from napari_av.imaging.quality import Quality
from napari_av.measure.equivalents import Counted
from napari_av.measure.measurements import Measurements
from napari_av.measure.scale import TrunkCalibers, Value
from napari_av.measure.walls import Walls
from napari_av.result import Provenance, Result
from napari_av.settings import Settings
from napari_av.store import contents_1
from napari_av.store.contents_graph import (
    Arrays,
    graph_arrays,
    image_arrays,
    read_graph,
    read_image,
)
from napari_av.vessels.centerlines import Centerlines
from napari_av.vessels.ends import find_ends

_VESSEL_COLUMN = "vessels."
_CENTERLINES = "station_starts", "stations", "curvature", "outline", "clear"
_DECISION = "classes", "confidence", "corrected", "point_classes"
_COUNTED = "name", "vessel", "label", "caliber", "error"


class _Description(BaseModel):
    """The fields of a `Result` that are stored as JSON."""

    source: Source
    settings: Settings
    corrections: Corrections
    provenance: Provenance
    field: FieldOfView
    landmarks: Landmarks
    quality: Quality | None


class _Numbers(BaseModel):
    measurements: dict[str, Value]
    calibers: TrunkCalibers | None = None


def describe(result: Result) -> dict[str, Any]:
    fields = {name: getattr(result, name) for name in _Description.model_fields}
    numbers = {"measurements": result.measurements, "calibers": result.measured.trunks}
    return _Description(**fields).model_dump(mode="json") | numbers


def arrays_of(result: Result) -> Arrays:
    lines, walls, vasculature = result.centerlines, result.walls, result.vasculature
    measured, trees = result.measured, vasculature.trees
    arrays = graph_arrays(result.graph) | image_arrays("labels", result.labels)
    if result.given is not None:
        arrays |= image_arrays("given", result.given)
    arrays |= {
        "artery": result.evidence.artery,
        "raised_steps": np.diff(result.evidence.raised, prepend=0),
        "station_starts": lines.starts,
        "stations": lines.points,
        "curvature": lines.curvature,
        "outline": lines.outline,
        "clear": lines.clear,
        "walls": np.array([walls.left, walls.right, walls.error]),
        "blur": np.array(walls.blur),
        **vars(result.decision),
        **{f"tree_{name}": values for name, values in vars(trees).items()},
        "section_vessel": vasculature.section_vessel,
        "suspect": vasculature.suspect,
        "section_calibers": measured.section_calibers,
        "sections_in_avr": measured.sections_in_avr,
        **{_VESSEL_COLUMN + name: values for name, values in measured.vessels.items()},
    }
    for name in _COUNTED:
        arrays[f"counted_{name}"] = np.array([getattr(vessel, name) for vessel in result.counted])
    stations = [vessel.stations for vessel in result.counted]
    return arrays | {"counted_stations": np.concatenate([np.empty(0, np.intp), *stations])}


def assemble(record: dict[str, Any], arrays: Arrays, folder: Path, photo: Path | None) -> Result:
    """Nothing is measured again, so all that a result shows is what it showed when saved."""
    stored, numbers = _Description.model_validate(record), _Numbers.model_validate(record)
    stored.source = replace(stored.source, path=photo)
    shape, is_format_1 = stored.source.shape, record["version"] == 1
    if is_format_1:
        arrays = contents_1.upgrade_arrays(arrays, shape)
    graph = read_graph(arrays, shape, stored.field.diameter)
    ends = find_ends(graph)
    lines = Centerlines(*(arrays[name] for name in _CENTERLINES))
    left, right, error = arrays["walls"]
    walls = Walls(left, right, error, float(arrays["blur"]))
    decision = Decision(*(arrays[name] for name in _DECISION))
    if is_format_1:
        vasculature, measured = contents_1.upgrade_measurements(
            numbers.measurements, folder, graph, ends, lines, walls, decision, stored
        )
    else:
        vasculature = _vasculature(arrays, lines, walls, decision, stored)
        measured = _measurements(arrays, numbers, vasculature)
    return Result(
        **dict(stored),
        given=read_image("given", arrays, shape) if "given_runs" in arrays else None,
        graph=graph,
        ends=ends,
        evidence=Evidence(arrays["artery"], np.cumsum(arrays["raised_steps"])),
        centerlines=lines,
        walls=walls,
        decision=decision,
        vasculature=vasculature,
        measured=measured,
        labels=read_image("labels", arrays, shape),
    )


def _vasculature(
    arrays: Arrays, lines: Centerlines, walls: Walls, decision: Decision, stored: _Description
) -> Vasculature:
    trees = Trees(*(arrays[f"tree_{n}"] for n in ("order", "parent", "backward", "from_side")))
    vessel = arrays["section_vessel"]
    heads = trees.order[np.unique(vessel[trees.order], return_index=True)[1]]
    first_sections = np.append(heads, ROOT)[vessel]
    traced = assemble_vessels(lines, walls, decision, trees, first_sections, stored.field.diameter)
    return apply_choices(traced.unmeasured_at(arrays["suspect"]), stored.corrections)


def _measurements(arrays: Arrays, numbers: _Numbers, vasculature: Vasculature) -> Measurements:
    stations: NDArray[np.intp] = arrays["counted_stations"]
    fields = zip(*(arrays[f"counted_{name}"].tolist() for name in _COUNTED), strict=True)
    counted = tuple(
        Counted(
            name, vessel, label, caliber, error, stations[vasculature.vessel[stations] == vessel]
        )
        for name, vessel, label, caliber, error in fields
    )
    vessels = {
        name.removeprefix(_VESSEL_COLUMN): values
        for name, values in arrays.items()
        if name.startswith(_VESSEL_COLUMN)
    }
    return Measurements(
        row=numbers.measurements,
        trunks=numbers.calibers,
        counted=counted,
        vessels=vessels,
        section_calibers=arrays["section_calibers"],
        sections_in_avr=arrays["sections_in_avr"],
    )
