"""Vessels that a grader has drawn, added to what was found so that nothing is traced again."""

from dataclasses import dataclass, replace

import numpy as np

from napari_av.anatomy.corrections import Drawn
from napari_av.anatomy.drawing import drawn_graph
from napari_av.base.classes import ARTERY
from napari_av.classify.evidence import Evidence
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.photos import Photo
from napari_av.measure.walls import Walls, find_walls
from napari_av.vessels.centerlines import Centerlines, trace_centerlines
from napari_av.vessels.ends import Ends, find_ends
from napari_av.vessels.graph import FIRST_DRAWN_PLANE, Graph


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
