"""Huang's 455 features as a lazy table over centerline pixels."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from napari_av.classify.huang.channels import CHANNELS, Channels
from napari_av.classify.huang.regions import REGIONS, Reader, Regions
from napari_av.classify.huang.statistics import STATISTICS
from napari_av.classify.scene import Scene
from napari_av.classify.tiling import TILE, task
from napari_av.classify.versions import VERSION
from napari_av.settings import FeatureSettings, NormalizationSettings

_GEOMETRY = ("vessel width", "distance to disc", "distance to center", "angle at disc")
Block = tuple[str, int]
"""A group and a channel, whose features are computed together."""


class Feature(NamedTuple):
    name: str
    group: str
    channel: int
    column: int  # in its block

    @property
    def block(self) -> Block:
        return self.group, self.channel


FEATURES = (
    *(Feature(f"{name} at the pixel", "pixel", c, 0) for c, name in enumerate(CHANNELS)),
    *(Feature(name, "geometry", 0, column) for column, name in enumerate(_GEOMETRY)),
    *(
        Feature(f"{statistic} of {name}, {region}", region, c, column)
        for region, (c, name), (column, statistic) in product(
            REGIONS, enumerate(CHANNELS), enumerate(STATISTICS)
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
    version: int = VERSION,
) -> da.Array:
    """A lazy (point, feature) array. Features count from 0, in the order of the paper's table 1.

    Its graph holds only the channels, zones and tiles that the given features and centerline
    points need. Tiles without vessels appear only for statistics of the whole field of view.
    Passing the `channels` of that normalization spares estimating their backgrounds again.
    `version` is that of the model file whose features these are.
    """
    points = np.arange(len(scene.graph.points)) if points is None else points
    shape = len(points), len(features)
    if not all(shape):
        return da.zeros(shape, dtype=np.float32)
    channels = channels or Channels(scene.photo, scene.field, normalization)
    regions = Regions(scene, zones, points, tile, version)
    wanted = [FEATURES[index] for index in features]
    readers = {group: regions.reader(group) for group in {f.group for f in wanted}}
    blocks = list(dict.fromkeys(f.block for f in wanted))
    # One task a tile: with one a block, dask's bookkeeping took a quarter of the time.
    tiles = sorted({index for reader in readers.values() for index in reader.tiles})
    readings = [task(partial(_read, channels, regions, readers, blocks, index)) for index in tiles]
    table = task(partial(_join, len(points), readers, wanted), *readings)
    return da.from_delayed(table, shape, np.float32)


def _read(
    channels: Channels, regions: Regions, readers: dict[str, Reader], blocks: list[Block], tile: int
) -> dict[Block, NDArray]:
    """One tile's part of each block that has one there."""
    blocks = [(group, channel) for group, channel in blocks if tile in readers[group].tiles]
    needed = sorted({channel for _, channel in blocks})
    parts = {}
    for channel, levels in zip(needed, channels.levels(regions.windows[tile], needed), strict=True):
        for group, reader in readers.items():
            if (group, channel) in blocks:
                parts[group, channel] = reader.read(tile, levels)
    return parts


def _join(
    count: int, readers: dict[str, Reader], wanted: list[Feature], *readings: dict[Block, NDArray]
) -> NDArray[np.float32]:
    table = np.empty((len(wanted), count), np.float32)
    blocks: dict[Block, NDArray] = {}
    for row, feature in zip(table, wanted, strict=True):
        if feature.block not in blocks:
            parts = [reading[feature.block] for reading in readings if feature.block in reading]
            blocks[feature.block] = readers[feature.group].finish(*parts)
        row[:] = blocks[feature.block][:, feature.column]
    return table.T
