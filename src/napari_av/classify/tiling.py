"""Cutting a photo into overlapping tiles, and the dask tasks that work on them."""

import uuid
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask import delayed
from dask.delayed import Delayed
from numpy.typing import DTypeLike, NDArray

TILE = 1024
_COARSEST = 512


class Window(NamedTuple):
    """Every `step`-th pixel of a box of the photo."""

    top: int
    bottom: int
    left: int
    right: int
    step: int = 1

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom, self.step), slice(self.left, self.right, self.step)

    @property
    def coordinates(self) -> tuple[NDArray, NDArray]:
        """The x of its columns and the y of its rows."""
        return np.arange(self.left, self.right, self.step), np.arange(
            self.top, self.bottom, self.step
        )

    @property
    def origin(self) -> NDArray:
        return np.array([self.left, self.top])

    def grown(self, margin: int, shape: tuple[int, ...]) -> "Window":
        top, left = max(self.top - margin, 0), max(self.left - margin, 0)
        return Window(
            top, min(self.bottom + margin, shape[0]), left, min(self.right + margin, shape[1])
        )


def windows(shape: tuple[int, ...], tile: int) -> list[Window]:
    return [
        Window(top, min(top + tile, shape[0]), left, min(left + tile, shape[1]))
        for top in range(0, shape[0], tile)
        for left in range(0, shape[1], tile)
    ]


def by_tile(points: NDArray, shape: tuple[int, ...], tile: int) -> Iterator[tuple[int, NDArray]]:
    """Each tile that holds any of the (x, y) points: its place in `windows`, and their indices."""
    tiles = (points[:, 1] // tile) * -(-shape[1] // tile) + points[:, 0] // tile
    for index in np.flatnonzero(np.bincount(tiles)):
        yield int(index), np.flatnonzero(tiles == index)


def task(function: Callable, *arguments: Any) -> Delayed:
    """A lazy call. Its name is random, since hashing a photo would cost more than the work."""
    return delayed(function, pure=False)(*arguments)


def assemble(count: int, rows: list[NDArray], *parts: NDArray) -> NDArray:
    """Put per-tile results back into the order of the points that `by_tile` split."""
    whole = np.empty((count, *parts[0].shape[1:]), parts[0].dtype)
    for index, values in zip(rows, parts, strict=True):
        whole[index] = values
    return whole


def pyramid(
    draw: Callable[..., NDArray],
    shape: tuple[int, ...],
    *,
    dtype: DTypeLike = np.float32,
    planes: int | None = None,
    colors: int | None = None,
    tile: int = _COARSEST,
) -> list[da.Array]:
    """Lazy levels of halving size, each tile of each level drawn on its own by `draw(window)`.

    No level derives from a finer one, so showing one never computes tiles that are out of view.
    `planes` adds a first axis, whose index `draw` also gets. `colors` adds a last one.
    """
    levels, step = [], 1
    while True:
        sides = [-(-side // step) for side in shape[:2]]
        chunks = list(da.core.normalize_chunks(tile, sides))
        chunks = ([(1,) * planes] if planes else []) + chunks + ([(colors,)] if colors else [])

        def block(block_id: tuple[int, ...], step: int = step) -> NDArray:
            top, left = (index * tile * step for index in block_id[bool(planes) :][:2])
            bottom, right = min(top + tile * step, shape[0]), min(left + tile * step, shape[1])
            window = Window(top, bottom, left, right, step)
            return draw(window, block_id[0])[None] if planes else draw(window)

        meta = np.empty((0,) * len(chunks), dtype)
        levels.append(
            da.map_blocks(
                block, chunks=tuple(chunks), dtype=dtype, meta=meta, name=uuid.uuid4().hex
            )
        )
        if max(sides) <= _COARSEST and len(levels) > 1:
            return levels
        step *= 2
