"""A user's edits. They are anchored to the photo's pixels, so they outlive any vessel graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat

from napari_av.base.classes import ARTERY, BACKGROUND, VEIN
from napari_av.imaging.landmarks import Disc
from napari_av.settings import Frozen
from napari_av.vessels.graph import Graph

if TYPE_CHECKING:
    from napari_av.result import Result

UNSET = 255
_ANCHOR_SPACING = 0.003  # of the field
Label = Literal[0, 1, 2]


class Relabel(Frozen):
    """The vessels under these strokes of (x, y) points are arteries, veins, or (0) no vessels."""

    kind: Literal["relabel"] = "relabel"
    label: Label
    strokes: tuple[Annotated[tuple[tuple[int, int], ...], Field(min_length=1)], ...]

    @classmethod
    def of(cls, graph: Graph, sections: NDArray | list[int], label: int) -> "Relabel":
        strokes = []
        for section in sections:
            points = graph.points[graph.points_of(section)]
            count = int(graph.lengths[section] / (_ANCHOR_SPACING * graph.diameter)) + 1
            strokes.append(
                points[((np.arange(count) + 0.5) * len(points) / count).astype(int)].tolist()
            )
        return cls.model_validate({"label": int(label), "strokes": strokes})


class Paint(Frozen):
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


class PlaceDisc(Frozen):
    kind: Literal["disc"] = "disc"
    x: float
    y: float
    diameter: PositiveFloat


Correction = Annotated[Relabel | Paint | PlaceDisc, Field(discriminator="kind")]
Corrections = tuple[Correction, ...]


def flip(result: "Result", section: int, *, subtree: bool = False) -> Relabel:
    """Give a section the other class, and with `subtree` all that branches from it too."""
    chosen = np.arange(len(result.graph)) == section
    if subtree:
        chosen |= result.trees.downstream(chosen)
    label = VEIN if result.decision.classes[section] == ARTERY else ARTERY
    return Relabel.of(result.graph, np.flatnonzero(chosen), label)


def placed_disc(corrections: Corrections) -> Disc | None:
    discs = [Disc(c.x, c.y, c.diameter) for c in corrections if isinstance(c, PlaceDisc)]
    return discs[-1] if discs else None


def paints(corrections: Corrections) -> tuple[Paint, ...]:
    return tuple(c for c in corrections if isinstance(c, Paint))


@dataclass(frozen=True, eq=False)
class Constraints:
    """Corrections as they fall on one graph: labels per section and per point, or UNSET."""

    sections: NDArray[np.uint8]
    points: NDArray[np.uint8]
    pixels: list[tuple[NDArray[np.intp], int]]  # painted, and not relabeled since


def constrain(graph: Graph, corrections: Corrections) -> Constraints:
    """Find the sections under each edit. Later edits win."""
    sections, points = (
        np.full(count, UNSET, np.uint8) for count in (len(graph), len(graph.points))
    )
    relabeled_at = np.full(len(points) + 1, -1)
    painted = []
    for time, edit in enumerate(corrections):
        if isinstance(edit, Paint):
            painted.append((time, edit.pixels(graph.mask.shape), edit.label))
            under = (
                _under_paint(graph, painted[-1][1])
                if edit.label != BACKGROUND
                else np.zeros(len(points), bool)
            )
        elif isinstance(edit, Relabel) and len(graph):
            under = _under_strokes(graph, edit)
            relabeled_at[1:][under] = time
        else:
            continue
        share = np.bincount(graph.section[under], minlength=len(graph)) / np.diff(graph.starts)
        # A class holds for all of a section, but a removal must not take a true vessel along.
        whole = share >= (0.5 if edit.label == BACKGROUND or isinstance(edit, Paint) else 1e-9)
        sections[whole] = edit.label
        points[under | (share >= 0.5)[graph.section]] = edit.label
    pixels = [
        (flat[relabeled_at[graph.owner.ravel()[flat]] < time], int(label))
        for time, flat, label in painted
    ]
    return Constraints(sections, points, pixels)


def painted_sections(graph: Graph, corrections: Corrections) -> NDArray[np.bool_]:
    """The sections whose outline is the brush's."""
    strokes = [p.pixels(graph.mask.shape) for p in paints(corrections) if p.label != BACKGROUND]
    under = _under_paint(graph, np.concatenate([np.empty(0, np.intp), *strokes]))
    return np.bincount(graph.section[under], minlength=len(graph)) > np.diff(graph.starts) / 4


def _under_paint(graph: Graph, pixels: NDArray) -> NDArray[np.bool_]:
    return np.isin(graph.points @ (1, graph.mask.shape[1]), pixels, kind="sort")


def _under_strokes(graph: Graph, edit: Relabel) -> NDArray[np.bool_]:
    under = np.zeros(len(graph.points), bool)
    spacing = _ANCHOR_SPACING * graph.diameter
    for stroke in edit.strokes:
        distance, nearest = graph.point_tree.query(stroke)
        nearest = nearest[distance <= np.maximum(graph.widths[nearest] / 2, spacing)]
        for section in np.unique(graph.section[nearest]):
            hits = nearest[graph.section[nearest] == section]
            # A stroke's last anchors may stray onto a neighbor, which is not what was meant.
            if (
                len(hits) >= min(0.3 * len(stroke), 5)
                or len(hits) * spacing >= 0.5 * graph.lengths[section]
            ):
                run, reach = graph.points_of(section), int(spacing) + 1
                under[
                    max(hits.min() - reach, run.start) : min(hits.max() + reach + 1, run.stop)
                ] = True
    return under
