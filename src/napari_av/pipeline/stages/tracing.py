"""From the maps to sections with centerlines and walls."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.corrections import Paint
from napari_av.anatomy.drawing import painted_planes
from napari_av.base.parallel import side_by_side
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.imaging.photos import Photo, Source
from napari_av.measure.outline_walls import outline_walls
from napari_av.measure.walls import Walls, find_walls, traced_kinds
from napari_av.settings import (
    PruningSettings,
    VesselSettings,
)
from napari_av.vessels.centerlines import Centerlines, trace_centerlines
from napari_av.vessels.ends import Ends, find_ends
from napari_av.vessels.graph import Graph
from napari_av.vessels.maps import LogitMap, VesselMaps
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


def network_vessel_map(maps: VesselMaps) -> LogitMap:
    return maps.vessel


def filtered_vessel_map(photo: Photo, field: FieldOfView) -> LogitMap:
    from napari_av.vessels.orientation_score import orientation_score_map  # slow to import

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
