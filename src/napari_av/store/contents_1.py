"""The migration of a result of format 1, which had one mask, and calibers but no walls."""

import csv
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.tracing import assemble_vessels, chain_sections
from napari_av.anatomy.trees import ROOT, Trees, grow_trees
from napari_av.anatomy.vasculature import Choices, Vasculature
from napari_av.base.runs import group_mean, group_median, run_ends, run_index
from napari_av.classify.decision import Decision
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.measure.columns import COLUMNS
from napari_av.measure.equivalents import WHOLE_RING, choose_vessels, counted_vessels
from napari_av.measure.measurements import Measurements
from napari_av.measure.readings import Readings, take_readings
from napari_av.measure.tables import graders_changes, vessel_columns
from napari_av.measure.tortuosity import tortuosity
from napari_av.measure.walls import Walls
from napari_av.measure.zones import in_zone
from napari_av.store.contents_graph import Arrays, image_arrays, pixel_runs
from napari_av.vessels.centerlines import Centerlines
from napari_av.vessels.ends import Ends
from napari_av.vessels.graph import Graph

_NEAR_MEDIAN, _NEAR_MEDIAN_PIXELS = 0.1, 1.05  # format 1's rule for a vessel's caliber


class Places(Protocol):
    field: FieldOfView
    landmarks: Landmarks


class _Listed(NamedTuple):
    """Per section, what only sections.csv kept."""

    first_sections: NDArray[np.intp]
    parent: NDArray[np.intp]
    in_avr: NDArray[np.bool_]


def upgrade_arrays(arrays: Arrays, shape: tuple[int, int]) -> Arrays:
    pixels = _marked(arrays["mask"], shape)
    labels = _image(pixels, arrays["labels"], shape)
    labels.ravel()[arrays["beside"]] = arrays["beside_labels"]
    widths = group_median(arrays["widths"], run_index(arrays["starts"]), len(arrays["joints"]))
    half = arrays["calibers"] / 2
    new = image_arrays("labels", labels) | {
        "step": np.array(1),
        "planes": np.zeros(len(arrays["joints"]), np.uint16),
        "pixel_runs": pixel_runs(pixels, np.zeros_like(pixels)),
        "raised_steps": np.empty(0, np.intp),
        "outline": widths[run_index(arrays["station_starts"])].astype(np.float32),
        "clear": ~np.isnan(half),
        "walls": np.array([half, half, np.full_like(half, np.nan)]),
        "blur": np.array(np.nan),
    }
    if "given" in arrays:
        given = _image(_marked(arrays["given_mask"], shape), arrays["given"], shape)
        new |= image_arrays("given", given)
    return arrays | new


def _marked(bits: NDArray[np.uint8], shape: tuple[int, int]) -> NDArray[np.intp]:
    if len(bits) != -(-shape[0] * shape[1] // 8):
        raise ValueError("its arrays are not of its photo's size")
    return np.flatnonzero(np.unpackbits(bits, count=shape[0] * shape[1]).view(bool))


def _image(
    pixels: NDArray[np.intp], values: NDArray[np.uint8], shape: tuple[int, int]
) -> NDArray[np.uint8]:
    image = np.zeros(shape, np.uint8)
    image.ravel()[pixels] = values
    return image


def upgrade_measurements(
    row: dict[str, Any],
    folder: Path,
    graph: Graph,
    ends: Ends,
    lines: Centerlines,
    walls: Walls,
    decision: Decision,
    places: Places,
) -> tuple[Vasculature, Measurements]:
    """The vessels that 0.1.0 listed and counted, so that they give back the values it stored."""
    disc, origin = places.landmarks.disc, places.landmarks.origin(places.field)
    trees = grow_trees(graph, ends, decision.classes, origin)
    if listed := _read_listed(folder, len(graph)):
        trees = _listed_trees(graph, trees, listed.parent, origin)
    else:
        first_sections = chain_sections(graph, lines, walls, trees)
        listed = _Listed(first_sections, trees.parent, np.zeros(len(graph), bool))
    vessels = assemble_vessels(lines, walls, decision, trees, listed.first_sections, graph.diameter)

    in_avr = np.unique(vessels.section_vessel[listed.in_avr])
    readings = {zone: _readings(vessels, places.landmarks, zone, in_avr) for zone in "bc"}
    counted = counted_vessels(
        choose_vessels(readings["b"], vessels.labels, {}, WHOLE_RING), vessels
    )
    listed_members: list[int] = in_avr.tolist()
    members = {
        "in_equivalent": listed_members,
        "in_avr": listed_members,
        "in_zone_c_equivalent": [],
    }
    winding = tortuosity(vessels.points, vessels.curvature, vessels.starts)
    changes = graders_changes(vessels, graph, decision)
    columns = vessel_columns(vessels, disc, readings, members, counted, winding, changes)
    columns["reason"] = np.where(columns["in_equivalent"], "", "not counted by napari-av 0.1.0")
    newer = dict.fromkeys(column.name for column in COLUMNS if column.table == "measurements")
    measured = Measurements(
        row=newer | {"flags": ""} | row,
        trunks=None,
        counted=counted,
        vessels=columns,
        section_calibers=_typical(walls.calibers, lines.section, len(graph)),
        sections_in_avr=listed.in_avr,
    )
    return vessels, measured


def _read_listed(folder: Path, count: int) -> _Listed | None:
    """None if the table is gone or was changed in a spreadsheet; 0.1.0 opened without it too."""
    try:
        with (folder / "sections.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        if [int(row["section"]) for row in rows] != list(range(1, count + 1)):
            return None
        return _Listed(
            np.array([int(row["vessel"]) - 1 for row in rows], np.intp),
            np.array([int(row["parent"] or 0) - 1 for row in rows], np.intp),
            np.array([row["in_avr"].lower() == "true" for row in rows], bool),
        )
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _listed_trees(
    graph: Graph, grown: Trees, parent: NDArray[np.intp], origin: tuple[float, float]
) -> Trees:
    """Each section begins at the end that is nearer to its parent, or else to the disc."""
    tips = graph.points[run_ends(graph.starts)].astype(float)
    targets = np.where((parent == ROOT)[:, None, None], origin, tips[parent])
    distances = np.linalg.norm(tips[:, :, None] - targets[:, None], axis=-1).min(axis=2)
    depth, above = np.zeros(len(parent), int), parent
    while (above != ROOT).any() and depth.max() <= len(parent):
        depth += above != ROOT
        above = np.where(above == ROOT, ROOT, parent[above])
    order = grown.order[np.argsort(depth[grown.order], kind="stable")]
    return Trees(order, parent, distances.argmin(axis=1) == 1, np.zeros(len(parent), bool))


def _readings(
    vessels: Vasculature, landmarks: Landmarks, zone: str, counted: NDArray[np.intp]
) -> Readings:
    inside = in_zone(vessels.points, landmarks.disc, zone)
    radius = landmarks.disc.diameter / 2 if landmarks.disc else 1
    taken = take_readings(vessels, inside, radius, Choices())
    trunk = np.full(len(vessels), ROOT)
    trunk[counted] = counted
    calibers = _typical(vessels.calibers[inside], vessels.vessel[inside], len(vessels))
    unknown = np.full(len(vessels), np.nan)
    return Readings(**vars(taken) | {"calibers": calibers, "errors": unknown, "trunk": trunk})


def _typical(
    calibers: NDArray[np.float32], groups: NDArray[np.intp], count: int
) -> NDArray[np.float64]:
    median = group_median(calibers, groups, count)[groups]
    near = np.abs(calibers - median) <= np.maximum(_NEAR_MEDIAN * median, _NEAR_MEDIAN_PIXELS)
    return group_mean(np.where(near, calibers, np.nan), groups, count)
