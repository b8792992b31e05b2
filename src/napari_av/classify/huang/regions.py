"""Where each group of Huang's features is read in each tile, and how the parts are joined."""

from collections.abc import Callable, Collection
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from napari_av.base.runs import run_starts, unit
from napari_av.classify.huang import statistics
from napari_av.classify.huang.channels import UNIT
from napari_av.classify.scene import Scene
from napari_av.classify.tiling import Window, assemble, by_tile, windows
from napari_av.imaging.illumination import RIM
from napari_av.settings import FeatureSettings

CIRCLES = ("zone A", "zone B", "zone C")
PHOTO_WIDE = ("all centerlines", "all vessels", "field of view")
REGIONS = (*CIRCLES, "centerline", "section", *PHOTO_WIDE)
_WIDEST = 0.04  # of the field; no vessel is wider, and a blot in a mask must not cost minutes


class Reader(NamedTuple):
    tiles: Collection[int]  # those that it needs, in order
    read: Callable[[int, NDArray], NDArray]  # a tile's part, from its levels of one channel
    finish: Callable[..., NDArray]  # from all parts, a row per point or one row for all


class _Pixels(NamedTuple):
    """Section after section."""

    xy: NDArray[np.int32]
    section: NDArray[np.integer]
    outside_disc: NDArray[np.bool_]


class Regions:
    """The regions around some centerline points, on a photo that is cut into tiles."""

    def __init__(
        self, scene: Scene, zones: FeatureSettings, points: NDArray, tile: int, version: int
    ) -> None:
        self.scene, self.graph, self.shape = scene, scene.graph, scene.photo.shape
        self.points, self.tile, self.version = points, tile, version
        self.radii = dict(zip(CIRCLES, (zones.zone_a, zones.zone_b, zones.zone_c), strict=True))
        self.widths = np.minimum(self.graph.widths[points], _WIDEST * self.graph.diameter)
        self.xy = self.graph.points[points]
        self.point_tiles = dict(by_tile(self.xy, self.shape, tile))
        self.cores = windows(self.shape, tile)
        self.windows = list(self.cores)
        for index, rows in self.point_tiles.items():
            margin = int(max(self.radii.values()) * self.widths[rows].max()) + 1
            self.windows[index] = self.cores[index].grown(margin, self.shape)

    def reader(self, group: str) -> Reader:
        if group == "geometry":
            return Reader((), lambda _, levels: levels, self._geometry)
        if group == "field of view":
            return self._field_reader()
        if group == "pixel" or group in CIRCLES:
            in_order = partial(assemble, len(self.points), list(self.point_tiles.values()))
            return Reader(self.point_tiles, partial(self._around_points, group), in_order)
        pixels = self._centerline if "centerline" in group else self._area
        return self._photo_reader(pixels) if group in PHOTO_WIDE else self._section_reader(pixels)

    def _around_points(self, group: str, tile: int, levels: NDArray) -> NDArray:
        rows = self.point_tiles[tile]
        xy = self.xy[rows] - self.windows[tile].origin
        if group == "pixel":
            return levels[xy[:, 1], xy[:, 0], None] / np.float32(UNIT)
        return statistics.zone_statistics(levels, xy, self.radii[group] * self.widths[rows])

    def _section_reader(self, pixels: _Pixels) -> Reader:
        """A section ends at the disc's rim. One that lies wholly inside still needs its values."""
        count, own = len(self.graph), self.graph.section[self.points]
        needed = np.bincount(own, minlength=count) > 0
        all_inside = np.bincount(pixels.section[pixels.outside_disc], minlength=count) == 0
        kept = needed[pixels.section] & (pixels.outside_disc | all_inside[pixels.section])
        kept = np.flatnonzero(kept)
        starts = run_starts(np.bincount(pixels.section[kept], minlength=count))
        rows, places = self._locate(pixels.xy.take(kept, axis=0))

        def finish(*parts: NDArray) -> NDArray:
            return statistics.group_statistics(assemble(len(kept), rows, *parts), starts)[own]

        return Reader(places, lambda tile, levels: levels.take(places[tile]), finish)

    def _photo_reader(self, pixels: _Pixels) -> Reader:
        _, places = self._locate(pixels.xy.compress(pixels.outside_disc, axis=0))

        def count(tile: int, levels: NDArray) -> NDArray:
            return statistics.histogram(levels.take(places[tile]))

        return Reader(places, count, statistics.pooled_statistics)

    def _field_reader(self) -> Reader:
        field, spans = self.scene.field, {}
        for index, core in enumerate(self.cores):
            sides = field.spans(core.coordinates[1], margin=RIM * field.diameter)
            left, right = (
                np.clip(side, core.left, core.right) - self.windows[index].left for side in sides
            )
            if (right > left).any():
                spans[index] = left, right

        def count(tile: int, levels: NDArray) -> NDArray:
            below_margin = levels[self.cores[tile].top - self.windows[tile].top :]
            left, right = spans[tile]
            return statistics.span_histogram(below_margin[: len(left)], left, right)

        return Reader(spans, count, statistics.pooled_statistics)

    def _locate(self, xy: NDArray) -> tuple[list[NDArray], dict[int, NDArray]]:
        """Which of these pixels each tile holds, and their flat indices in its window."""
        rows = dict(by_tile(xy, self.shape, self.tile))
        places = {i: _flat(xy.take(own, axis=0), self.windows[i]) for i, own in rows.items()}
        return list(rows.values()), places

    @cached_property
    def _centerline(self) -> _Pixels:
        return self._pixels(self.graph.points, self.graph.section)

    @cached_property
    def _area(self) -> _Pixels:
        section = self.graph.section.astype(np.uint16)[self.graph.pixel_point]
        order = np.argsort(section, kind="stable")
        y, x = np.divmod(self.graph.pixels[order].astype(np.int32), np.int32(self.shape[1]))
        return self._pixels(np.column_stack([x, y]), section[order])

    def _pixels(self, xy: NDArray, section: NDArray) -> _Pixels:
        disc = self.scene.landmarks.disc
        if disc is None or self.version == 1:
            return _Pixels(xy, section, np.ones(len(xy), bool))
        return _Pixels(xy, section, disc.radii(xy) >= 1)

    def _geometry(self) -> NDArray:
        """Sizes are in percent of the field. The angle is counterclockwise from the right."""
        field, landmarks = self.scene.field, self.scene.landmarks
        disc, center = np.array(landmarks.origin(field)), np.array([field.x, field.y])
        from_disc = self.xy - disc
        sizes = (
            self.graph.widths[self.points],
            np.hypot(*from_disc.T),
            np.hypot(*(self.xy - center).T),
        )
        angle = np.arctan2(-from_disc[:, 1], from_disc[:, 0])
        if self.version == 1:  # unsigned, from the axis toward the macula
            axis = unit((center if landmarks.fovea is None else landmarks.fovea) - disc)
            angle = np.arccos(np.clip(unit(from_disc) @ axis, -1, 1))
        percents = (100 * size / field.diameter for size in sizes)
        return np.column_stack([*percents, np.degrees(angle)])


def _flat(xy: NDArray, window: Window) -> NDArray:
    return (xy[:, 1] - window.top) * (window.right - window.left) + (xy[:, 0] - window.left)
