"""A grader's choices and moved walls, as they fall on one vasculature."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from napari_av.anatomy.corrections import (
    ANCHOR_SPACING,
    Choose,
    Corrections,
    MoveWall,
    Stretch,
    Stroke,
    Use,
)
from napari_av.anatomy.vasculature import Choices, Vasculature

_GRADERS_ERROR = 0.3  # pixels, of a caliber whose wall was set by hand
_NARROWEST = 0.5  # pixels


def apply_choices(vasculature: Vasculature, corrections: Corrections) -> Vasculature:
    """Later edits win. One whose vessel is not there any more does nothing until it is back."""
    edits = [edit for edit in corrections if isinstance(edit, Choose | Stretch | MoveWall)]
    if not (edits and len(vasculature)):
        return vasculature
    uses: dict[int, Use] = {}
    stretches: dict[int, slice] = {}
    moved: set[int] = set()
    sides, errors = np.array([vasculature.left, vasculature.right]), vasculature.errors.copy()
    for edit in edits:
        stations = stations_under(vasculature, edit.stroke)
        if stations is None:
            continue
        vessel = int(vasculature.vessel[stations.start])
        if isinstance(edit, Choose):
            uses[vessel] = edit.use
        elif isinstance(edit, Stretch):
            stretches[vessel] = stations
        else:
            _move_wall(vasculature, sides, stations, edit)
            errors[stations] = np.where(np.isnan(sides[0, stations]), np.nan, _GRADERS_ERROR)
            moved.add(vessel)
    choices = Choices(uses, stretches, frozenset(moved))
    return replace(vasculature, left=sides[0], right=sides[1], errors=errors, choices=choices)


def stations_under(vasculature: Vasculature, stroke: Stroke) -> slice | None:
    """The stretch of the vessel that most of a stroke lies on."""
    distance, nearest = vasculature.station_tree.query(stroke)
    reach = np.maximum(vasculature.outline[nearest] / 2, ANCHOR_SPACING * vasculature.diameter)
    hits = nearest[distance <= reach]
    if not len(hits):
        return None
    vessel = vasculature[int(np.bincount(vasculature.vessel[hits]).argmax())]
    tips = np.array([stroke[0], stroke[-1]])
    offsets = vessel.points[:, None] - tips
    first, last = np.sort((offsets**2).sum(axis=2).argmin(axis=0)) + vessel.stations.start
    return slice(int(first), int(last) + 1)


def _move_wall(
    vasculature: Vasculature, sides: NDArray[np.float32], stations: slice, edit: MoveWall
) -> None:
    """Set one of `sides` in place. Stations with no other wall stay unmeasured."""
    points, normals = vasculature.points[stations], vasculature.normals[stations]
    nearest = np.minimum(KDTree(edit.stroke).query(points)[1], len(edit.wall) - 1)
    across = ((np.array(edit.wall)[nearest] - points) * normals).sum(axis=1)
    side = int(np.median(across) > 0)
    other = sides[1 - side, stations]
    sides[side, stations] = np.maximum(across if side else -across, _NARROWEST - other)
