"""The vessel graph: ordered sections of centerline between junctions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from napari_av.base.runs import group_median, path_positions, run_ends, run_index, run_starts, unit

FREE = -1
ARTERY_PLANE, VEIN_PLANE, UNCERTAIN_PLANE, FIRST_DRAWN_PLANE = range(4)
_LAST_COVER_BIT = 7


@dataclass(frozen=True, eq=False)
class Graph:
    """The sections of one or more planes. Each plane is a mask that was thinned on its own.

    So where arteries and veins have a plane each, a section runs on through a crossing. Sections
    are numbered from 0 here; users see ids from 1.
    """

    shape: tuple[int, int]  # of the photo
    diameter: float  # of the field of view, the yardstick for every size
    step: int  # pixels between neighboring points
    points: NDArray[np.int32]  # (x, y) of the centerline, in order, section after section
    widths: NDArray[np.float32]  # per point
    starts: NDArray[np.int64]  # section s is points[starts[s]:starts[s + 1]]
    joints: NDArray[np.int32]  # per section, the junction at its first and last point, or FREE
    planes: NDArray[np.uint16]  # per section
    # NumPy indexes with these up to four times as fast as with 32 bits.
    pixels: NDArray[np.intp]  # flat indices of the vessel pixels, plane after plane
    pixel_point: NDArray[np.intp]  # the centerline point of each of `pixels`

    def __len__(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def join(cls, graphs: Sequence["Graph"]) -> "Graph":
        """The sections of all, in this order."""
        point_offsets = run_starts(np.array([len(graph.points) for graph in graphs]))
        joints, pixel_point, junctions = [], [], 0
        for graph, offset in zip(graphs, point_offsets.tolist(), strict=False):
            joints.append(np.where(graph.joints == FREE, FREE, graph.joints + junctions))
            pixel_point.append(graph.pixel_point + offset)
            junctions += int(graph.joints.max(initial=FREE)) + 1
        return replace(
            graphs[0],
            points=np.concatenate([graph.points for graph in graphs]),
            widths=np.concatenate([graph.widths for graph in graphs]),
            starts=run_starts(np.concatenate([np.diff(graph.starts) for graph in graphs])),
            joints=np.concatenate(joints),
            planes=np.concatenate([graph.planes for graph in graphs]),
            pixels=np.concatenate([graph.pixels for graph in graphs]),
            pixel_point=np.concatenate(pixel_point),
        )

    def only(self, sections: NDArray[np.bool_]) -> "Graph":
        """The marked sections, with their pixels."""
        kept_points = sections[self.section]
        kept_pixels = kept_points[self.pixel_point]
        new_index = np.cumsum(kept_points, dtype=np.intp) - 1
        return replace(
            self,
            points=self.points[kept_points],
            widths=self.widths[kept_points],
            starts=run_starts(np.diff(self.starts)[sections]),
            joints=self.joints[sections],
            planes=self.planes[sections],
            pixels=self.pixels[kept_pixels],
            pixel_point=new_index[self.pixel_point[kept_pixels]],
        )

    @cached_property
    def section(self) -> NDArray[np.intp]:
        """The section of each point."""
        return run_index(self.starts)

    @cached_property
    def position(self) -> NDArray[np.float64]:
        return path_positions(self.points, self.starts)

    @cached_property
    def lengths(self) -> NDArray[np.float64]:
        return np.diff(self.position[run_ends(self.starts)])[:, 0] + 1

    @cached_property
    def section_widths(self) -> NDArray[np.float64]:
        return group_median(self.widths, self.section, len(self))

    @cached_property
    def pixel_plane(self) -> NDArray[np.uint16]:
        return self.planes[self.section][self.pixel_point]

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        """The vessels of all planes."""
        return self.image_of(self.pixels)

    @cached_property
    def owner(self) -> NDArray[np.int32]:
        """An image of 1 + the centerline point of each vessel pixel, in the last plane there."""
        owner = np.zeros(self.shape, np.int32)
        owner.ravel()[self.pixels] = self.pixel_point + 1
        return owner

    @cached_property
    def cover(self) -> NDArray[np.uint8]:
        """An image in which each pixel has the `cover_bits` of the planes that cover it."""
        cover = np.zeros(self.shape, np.uint8)
        for plane in np.unique(self.planes):
            cover.ravel()[self.plane_pixels(plane)] |= cover_bits(plane)
        return cover

    @cached_property
    def point_tree(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False)

    def plane_pixels(self, plane: int) -> NDArray[np.intp]:
        first, last = np.searchsorted(self.pixel_plane, np.array([plane, plane + 1], np.uint16))
        return self.pixels[first:last]

    def image_of(self, pixels: NDArray[np.integer]) -> NDArray[np.bool_]:
        image = np.zeros(self.shape, bool)
        image.ravel()[pixels] = True
        return image

    def at(self, image: NDArray) -> NDArray:
        """An image's values on the centerline."""
        return image[self.points[:, 1], self.points[:, 0]]

    def points_of(self, section: int) -> slice:
        return slice(self.starts[section], self.starts[section + 1])

    def middle(self, section: int) -> tuple[float, float]:
        x, y = self.points[self.starts[section : section + 2].sum() // 2]
        return float(x), float(y)

    def section_near(self, x: float, y: float) -> int | None:
        point = self.point_near(x, y)
        return None if point is None else int(self.section[point])

    def point_near(self, x: float, y: float, *, reach: float = 0.008) -> int | None:
        """The point whose vessel's edge is nearest, if within `reach` field diameters."""
        gaps = np.hypot(self.points[:, 0] - x, self.points[:, 1] - y) - self.widths / 2
        return int(gaps.argmin()) if len(gaps) and gaps.min() < reach * self.diameter else None

    @cached_property
    def tangents(self) -> NDArray[np.float64]:
        """Each point's direction, from the points about a width before and after it."""
        pixels = np.maximum(self.widths, max(3, 0.004 * self.diameter))
        reach = (pixels / self.step).astype(int)
        index = np.arange(len(self.points))
        first, last = run_ends(self.starts)[self.section].T
        chord = (
            self.points[np.minimum(index + reach, last)]
            - self.points[np.maximum(index - reach, first)]
        )
        chord[~chord.any(axis=1)] = 1, 0
        return unit(chord)


def cover_bits(planes: NDArray[np.uint16] | int) -> NDArray[np.uint8]:
    return np.asarray(1 << np.minimum(planes, _LAST_COVER_BIT), np.uint8)
