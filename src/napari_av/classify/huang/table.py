"""Huang's 455 features as a lazy table over centerline pixels."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from numpy.typing import NDArray

from napari_av.base.runs import run_starts, unit
from napari_av.classify.huang import statistics as stats
from napari_av.classify.huang.channels import CHANNELS, UNIT, Channels
from napari_av.classify.scene import Scene
from napari_av.classify.tiling import TILE, Window, assemble, by_tile, task, windows
from napari_av.imaging.illumination import RIM
from napari_av.settings import FeatureSettings, NormalizationSettings

CIRCLES = ("zone A", "zone B", "zone C")
REGIONS = (*CIRCLES, "centerline", "section", "all centerlines", "all vessels", "field of view")
_GEOMETRY = ("vessel width", "distance to disc", "distance to center", "angle at disc")
_WIDEST = 0.04  # of the field; no vessel is wider, and a blot in a mask must not cost minutes


class Feature(NamedTuple):
    name: str
    group: str
    channel: int  # features of one group and channel are computed together, as a block
    column: int  # in that block


FEATURES = (
    *(Feature(f"{name} at the pixel", "pixel", c, 0) for c, name in enumerate(CHANNELS)),
    *(Feature(name, "geometry", 0, column) for column, name in enumerate(_GEOMETRY)),
    *(
        Feature(f"{statistic} of {name}, {region}", region, c, column)
        for region, (c, name), (column, statistic) in product(
            REGIONS, enumerate(CHANNELS), enumerate(stats.STATISTICS)
        )
    ),
)
_ALL = range(len(FEATURES))
FEATURE_NAMES = tuple(f"F{number} {f.name}" for number, f in enumerate(FEATURES, 1))


def feature_table(
    scene: Scene,
    normalization: NormalizationSettings,
    zones: FeatureSettings,
    *,
    features: Sequence[int] | NDArray = _ALL,
    points: NDArray | None = None,
    tile: int = TILE,
    channels: Channels | None = None,
) -> da.Array:
    """A lazy (point, feature) array. Features count from 0, in the order of the paper's table 1.

    Its graph holds only the channels, zones and tiles that the given features and centerline
    points need. Tiles without vessels appear only for statistics of the whole field of view.
    Passing the `channels` of that normalization spares estimating their backgrounds again.
    """
    points = np.arange(len(scene.graph.points)) if points is None else points
    shape = len(points), len(features)
    if not all(shape):
        return da.zeros(shape, dtype=np.float32)
    channels = channels or Channels(scene.photo, scene.field, normalization)
    tasks = _Tasks(scene, channels, zones, points, tile)
    wanted = [FEATURES[index] for index in features]
    keys = list(dict.fromkeys((f.group, f.channel) for f in wanted))
    places = [(keys.index((f.group, f.channel)), f.column) for f in wanted]
    table = task(partial(_join, len(points), places), *(tasks.block(*key) for key in keys))
    return da.from_delayed(table, shape, np.float32)


def _join(count: int, places: list[tuple[int, int]], *blocks: NDArray) -> NDArray[np.float32]:
    table = np.empty((len(places), count), np.float32)
    for row, (block, column) in zip(table, places, strict=True):
        row[:] = blocks[block][:, column]
    return table.T


class _Tasks:
    """Builds each block's task, sharing one normalized tile among all that read it."""

    def __init__(
        self, scene: Scene, channels: Channels, zones: FeatureSettings, points: NDArray, tile: int
    ) -> None:
        self.scene, self.graph, self.channels = scene, scene.graph, channels
        self.points, self.tile, self.shape = points, tile, scene.photo.shape
        self.radii = dict(zip(CIRCLES, (zones.zone_a, zones.zone_b, zones.zone_c), strict=True))
        self.widths = np.minimum(self.graph.widths[points], _WIDEST * self.graph.diameter)
        self.xy = self.graph.points[points]
        self.point_tiles = dict(by_tile(self.xy, self.shape, tile))
        self.cores = windows(self.shape, tile)
        self.windows = list(self.cores)
        for index, rows in self.point_tiles.items():
            margin = int(max(self.radii.values()) * self.widths[rows].max()) + 1
            self.windows[index] = self.cores[index].grown(margin, self.shape)
        self._levels: dict[tuple[int, int], Delayed] = {}
        self._places: dict[str, tuple[dict[int, NDArray], list[NDArray], NDArray]] = {}

    def block(self, group: str, channel: int) -> Delayed:
        if group == "geometry":
            return task(self._geometry)
        if group == "field of view":
            parts = [
                task(partial(self._count, i), self.levels(i, channel)) for i in self._lit_tiles
            ]
            return task(
                lambda *counts: stats.histogram_statistics(np.sum(counts, axis=0)[None]), *parts
            )
        if group == "pixel" or group in CIRCLES:
            parts = [
                task(partial(self._local, group, i), self.levels(i, channel))
                for i in self.point_tiles
            ]
            return task(
                partial(assemble, len(self.points), list(self.point_tiles.values())), *parts
            )
        if group not in self._places:
            self._places[group] = self._locate(group)
        flat, rows, starts = self._places[group]
        parts = [task(partial(np.take, indices=flat[i]), self.levels(i, channel)) for i in flat]
        return task(partial(self._pool, rows, starts, group.startswith("all")), *parts)

    def levels(self, tile: int, channel: int) -> Delayed:
        if (tile, channel) not in self._levels:
            self._levels[tile, channel] = task(
                partial(self.channels.levels, self.windows[tile], channel)
            )
        return self._levels[tile, channel]

    def _local(self, group: str, tile: int, levels: NDArray) -> NDArray:
        rows = self.point_tiles[tile]
        xy = self.xy[rows] - self.windows[tile].origin
        if group == "pixel":
            return levels[xy[:, 1], xy[:, 0], None] / np.float32(UNIT)
        return stats.zone_statistics(levels, xy, self.radii[group] * self.widths[rows])

    def _locate(self, group: str) -> tuple[dict[int, NDArray], list[NDArray], NDArray]:
        """Where a region's pixels are in each tile, their places once pooled, and its runs."""
        xy, section = (
            (self.graph.points, self.graph.section)
            if "centerline" in group
            else self._vessel_pixels
        )
        if group.startswith("all"):
            starts = np.array([0, len(xy)])
        else:
            needed = np.zeros(len(self.graph), bool)
            needed[self.graph.section[self.points]] = True
            xy, section = xy[needed[section]], section[needed[section]]
            starts = run_starts(np.bincount(section, minlength=len(self.graph)))
        rows = dict(by_tile(xy, self.shape, self.tile))
        return (
            {i: _flat(xy[r], self.windows[i]) for i, r in rows.items()},
            list(rows.values()),
            starts,
        )

    @cached_property
    def _vessel_pixels(self) -> tuple[NDArray, NDArray]:
        section = self.graph.section[self.graph.pixel_point].astype(np.uint16)
        order = np.argsort(section, kind="stable")
        y, x = np.divmod(self.graph.pixels[order].astype(np.int32), np.int32(self.shape[1]))
        return np.column_stack([x, y]), section[order]

    def _pool(self, rows: list[NDArray], starts: NDArray, whole: bool, *parts: NDArray) -> NDArray:
        statistics = stats.group_statistics(assemble(starts[-1], rows, *parts), starts)
        return statistics if whole else statistics[self.graph.section[self.points]]

    @cached_property
    def _lit_tiles(self) -> dict[int, tuple[NDArray, NDArray]]:
        """The columns that the field of view spans in each row of each tile that it touches."""
        field, spans = self.scene.field, {}
        for index, core in enumerate(self.cores):
            sides = field.spans(core.coordinates[1], margin=RIM * field.diameter)
            left, right = (
                np.clip(side, core.left, core.right) - self.windows[index].left for side in sides
            )
            if (right > left).any():
                spans[index] = left, right
        return spans

    def _count(self, tile: int, levels: NDArray) -> NDArray:
        below_margin = levels[self.cores[tile].top - self.windows[tile].top :]
        left, right = self._lit_tiles[tile]
        return stats.span_histogram(below_margin[: len(left)], left, right)

    def _geometry(self) -> NDArray:
        """Sizes are in percent of the field, and the angle is from the axis toward the macula."""
        field, landmarks = self.scene.field, self.scene.landmarks
        disc, center = np.array(landmarks.origin(field)), np.array([field.x, field.y])
        axis = unit((center if landmarks.fovea is None else landmarks.fovea) - disc)
        sizes = (
            self.graph.widths[self.points],
            np.hypot(*(self.xy - disc).T),
            np.hypot(*(self.xy - center).T),
        )
        angle = np.degrees(np.arccos(np.clip(unit(self.xy - disc) @ axis, -1, 1)))
        return np.column_stack([*(100 * size / field.diameter for size in sizes), angle])


def _flat(xy: NDArray, window: Window) -> NDArray:
    return (xy[:, 1] - window.top) * (window.right - window.left) + (xy[:, 0] - window.left)
