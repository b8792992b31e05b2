"""A graph and its images as small arrays: pixels are kept as runs, and points as steps."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_av.base.runs import run_starts
from napari_av.vessels.graph import Graph
from napari_av.vessels.skeleton import with_pixels

Arrays = dict[str, NDArray[Any]]


def graph_arrays(graph: Graph) -> Arrays:
    return {
        "step": np.array(graph.step),
        "point_steps": np.diff(graph.points, axis=0, prepend=np.zeros((1, 2), np.int32)),
        "widths": graph.widths,
        "starts": graph.starts,
        "joints": graph.joints,
        "planes": graph.planes,
        "pixel_runs": pixel_runs(graph.pixels, graph.pixel_plane),
    }


def read_graph(arrays: Arrays, shape: tuple[int, int], diameter: float) -> Graph:
    points = np.cumsum(arrays["point_steps"], axis=0, dtype=np.int32)
    if not ((points >= 0) & (points < shape[::-1])).all():
        raise ValueError("its centerlines do not fit its photo")
    nothing = np.empty(0, np.intp)
    bare = Graph(
        shape=shape,
        diameter=diameter,
        step=int(arrays["step"]),
        points=points,
        widths=arrays["widths"],
        starts=arrays["starts"],
        joints=arrays["joints"],
        planes=arrays["planes"],
        pixels=nothing,
        pixel_point=nothing,
    )
    pixels, pixel_planes = _expand(arrays["pixel_runs"], shape)
    planes = [
        with_pixels(bare.only(bare.planes == plane), pixels[pixel_planes == plane])
        for plane in np.unique(bare.planes)
    ]
    return replace(Graph.join(planes or [bare]), joints=bare.joints)


def image_arrays(name: str, image: NDArray[np.uint8]) -> Arrays:
    """As `pixel_runs` of all but the zeros."""
    flat = image.ravel()
    first = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    lengths, shown = np.diff(first, append=len(flat)), flat[first] > 0
    return {f"{name}_runs": _rows(first[shown], lengths[shown], flat[first[shown]])}


def read_image(name: str, arrays: Arrays, shape: tuple[int, int]) -> NDArray[np.uint8]:
    pixels, values = _expand(arrays[f"{name}_runs"], shape)
    image = np.zeros(shape, np.uint8)
    image.ravel()[pixels] = values
    return image


def pixel_runs(pixels: NDArray[np.integer], values: NDArray[np.integer]) -> NDArray[np.int32]:
    begins = np.ones(len(pixels), bool)
    begins[1:] = (pixels[1:] != pixels[:-1] + 1) | (values[1:] != values[:-1])
    first = np.flatnonzero(begins)
    return _rows(pixels[first], np.diff(first, append=len(pixels)), values[first])


def _rows(first: NDArray, lengths: NDArray, values: NDArray) -> NDArray[np.int32]:
    """Each run's step from the one before, its length, and its value."""
    return np.array([np.diff(first, prepend=0), lengths, values], np.int32)


def _expand(
    runs: NDArray[np.int32], shape: tuple[int, int]
) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    steps, lengths, values = runs
    first, size = np.cumsum(steps), shape[0] * shape[1]
    if (first < 0).any() or (first + lengths > size).any() or lengths.sum() > 4 * size:
        raise ValueError("its arrays are not of its photo's size")
    offsets = first - run_starts(lengths)[:-1]
    return offsets.repeat(lengths) + np.arange(lengths.sum()), values.repeat(lengths)
