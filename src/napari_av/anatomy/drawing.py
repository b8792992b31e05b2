"""What a user's brush and drawn vessels add to the graph."""

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.constraints import along_paint
from napari_av.anatomy.corrections import Drawn, Paint
from napari_av.base.classes import ARTERY, BACKGROUND
from napari_av.base.runs import path_positions
from napari_av.vessels.graph import ARTERY_PLANE, FREE, VEIN_PLANE, Graph
from napari_av.vessels.planes import Planes
from napari_av.vessels.skeleton import with_pixels

_FRACTION_BITS = 4
_CROSSING = 4  # widths; a brush that covers more of a vessel follows it, and does not cross it


def painted_planes(
    graph: Graph, count: int, paints: tuple[Paint, ...]
) -> tuple[Planes, NDArray[np.bool_]]:
    """The graph's `count` planes after the brush, and an image of what the brush has added."""
    planes = tuple(graph.image_of(graph.plane_pixels(plane)) for plane in range(count))
    painted = np.zeros(graph.shape, bool)
    for paint in paints:
        pixels = paint.pixels(graph.shape)
        painted.ravel()[pixels] = paint.label != BACKGROUND
        if paint.label == BACKGROUND:
            for plane in planes:
                plane.ravel()[pixels] = False
        elif count == 1:
            planes[0].ravel()[pixels] = True
        else:
            own = ARTERY_PLANE if paint.label == ARTERY else VEIN_PLANE
            followed = _followed_pixels(graph, pixels, other_than=own)
            planes[ARTERY_PLANE + VEIN_PLANE - own].ravel()[followed] = False
            planes[own].ravel()[np.append(pixels, followed)] = True
    return planes, painted


def _followed_pixels(graph: Graph, brush: NDArray[np.intp], other_than: int) -> NDArray[np.intp]:
    """The full width of the other tree's vessels, where the brush ran along them."""
    under = along_paint(graph, brush) & (graph.planes[graph.section] != other_than)
    covered = graph.step * np.bincount(graph.section[under], minlength=len(graph))
    follows = covered > np.minimum(_CROSSING * graph.section_widths, graph.lengths / 2)
    return graph.pixels[(under & follows[graph.section])[graph.pixel_point]]


def drawn_graph(vessel: Drawn, plane: int, like: Graph) -> Graph:
    """One section along a drawn path, in a plane of its own."""
    path = np.clip(vessel.path, 0, np.subtract(like.shape[::-1], 1))
    position = path_positions(path, np.array([0, len(path)]))
    along = np.arange(position[0], position[-1] + like.step, like.step)
    points = np.column_stack([np.interp(along, position, axis) for axis in path.T])

    margin = int(vessel.width) + 2
    corner = np.maximum(points.min(axis=0).astype(int) - margin, 0)
    far_corner = np.minimum(points.max(axis=0).astype(int) + margin, like.shape[::-1])
    stroke = np.zeros((far_corner - corner)[::-1], np.uint8)
    fixed_point = np.rint((path - corner) * 2**_FRACTION_BITS).astype(np.int32)
    pen = max(round(vessel.width), like.step + 1)
    cv2.polylines(stroke, [fixed_point], False, (1,), pen, shift=_FRACTION_BITS)
    rows, columns = np.nonzero(stroke.view(bool))
    pixels = (rows + corner[1]) * like.shape[1] + columns + corner[0]
    bare = Graph(
        shape=like.shape,
        diameter=like.diameter,
        step=like.step,
        points=np.rint(points).astype(np.int32),
        widths=np.full(len(points), vessel.width, np.float32),
        starts=np.array([0, len(points)]),
        joints=np.full((1, 2), FREE, np.int32),
        planes=np.array([plane], np.uint16),
        pixels=pixels[:0],
        pixel_point=pixels[:0],
    )
    return with_pixels(bare, pixels)
