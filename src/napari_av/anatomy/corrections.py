"""A user's edits. They are anchored to the photo's pixels, so they outlive any vessel graph."""

from datetime import datetime
from typing import Annotated, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat

from napari_av.settings import Frozen
from napari_av.vessels.graph import Graph

ANCHOR_SPACING = 0.003  # of the field
Label = Literal[0, 1, 2]
Stroke = Annotated[tuple[tuple[float, float], ...], Field(min_length=1)]
"""(x, y) points along a vessel, from the disc outward."""
Use = Literal["out", "in", "trunk", "branches"]


class Edit(Frozen):
    grader: str = ""
    time: datetime | None = None


class Relabel(Edit):
    """The vessels under these strokes of (x, y) points are arteries, veins, or (0) no vessels."""

    kind: Literal["relabel"] = "relabel"
    label: Label
    strokes: tuple[Annotated[tuple[tuple[int, int], ...], Field(min_length=1)], ...]

    @classmethod
    def of(cls, graph: Graph, sections: NDArray | list[int], label: int) -> "Relabel":
        strokes = []
        for section in sections:
            points = graph.points[graph.points_of(section)]
            count = int(graph.lengths[section] / (ANCHOR_SPACING * graph.diameter)) + 1
            strokes.append(
                points[((np.arange(count) + 0.5) * len(points) / count).astype(int)].tolist()
            )
        return cls.model_validate({"label": int(label), "strokes": strokes})


class Paint(Edit):
    """These runs of pixels, as (row, first column, length), were painted or (0) erased."""

    kind: Literal["paint"] = "paint"
    label: Label
    runs: tuple[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt], ...]

    @classmethod
    def of(cls, rows: NDArray, columns: NDArray, label: int) -> "Paint":
        stride = int(columns.max()) + 2
        flat = np.unique(rows.astype(np.int64) * stride + columns)
        first = np.flatnonzero(np.diff(flat, prepend=-2) != 1)
        runs = np.column_stack([*np.divmod(flat[first], stride), np.diff(first, append=len(flat))])
        return cls.model_validate({"label": int(label), "runs": runs.tolist()})

    def pixels(self, shape: tuple[int, ...]) -> NDArray[np.intp]:
        """Flat indices, cut to the photo."""
        rows, first, lengths = np.array(self.runs, np.intp).reshape(-1, 3).T
        lengths = np.clip(lengths, 0, np.maximum(shape[1] - first, 0)) * (rows < shape[0])
        before = np.cumsum(lengths) - lengths
        return np.repeat(rows * shape[1] + first - before, lengths) + np.arange(lengths.sum())


class PlaceDisc(Edit):
    kind: Literal["disc"] = "disc"
    x: float
    y: float
    diameter: PositiveFloat


class PlaceFovea(Edit):
    kind: Literal["fovea"] = "fovea"
    x: float
    y: float


class SetEye(Edit):
    kind: Literal["eye"] = "eye"
    eye: Literal["left", "right"]


class Choose(Edit):
    """The vessel under the stroke stays out, comes in, counts as a trunk, or its branches do."""

    kind: Literal["choose"] = "choose"
    use: Use
    stroke: Stroke


class Stretch(Edit):
    """The vessel under the stroke is measured from the stroke's first point to its last."""

    kind: Literal["stretch"] = "stretch"
    stroke: Stroke


class MoveWall(Edit):
    """Along the stroke, one wall of the vessel under it is at `wall`."""

    kind: Literal["wall"] = "wall"
    stroke: Stroke
    wall: Stroke


class Drawn(Frozen):
    """A vessel by its centerline. Its walls are still read from the photo."""

    label: Literal[1, 2]
    path: Annotated[Stroke, Field(min_length=2)]
    width: PositiveFloat


class DrawVessel(Edit):
    kind: Literal["draw"] = "draw"
    vessel: Drawn


class Split(Edit):
    """What lies under `merged` is two vessels side by side."""

    kind: Literal["split"] = "split"
    merged: Relabel
    vessels: tuple[Drawn, Drawn]


Correction = Annotated[
    Relabel
    | Paint
    | PlaceDisc
    | PlaceFovea
    | SetEye
    | Choose
    | Stretch
    | MoveWall
    | DrawVessel
    | Split,
    Field(discriminator="kind"),
]
Corrections = tuple[Correction, ...]
E = TypeVar("E", bound=Edit)


def of_kind(corrections: Corrections, *kinds: type[E]) -> tuple[E, ...]:
    return tuple(edit for edit in corrections if isinstance(edit, kinds))


def drawn_by(edit: Correction) -> tuple[Drawn, ...]:
    if isinstance(edit, DrawVessel):
        return (edit.vessel,)
    return edit.vessels if isinstance(edit, Split) else ()
