"""A grader's gestures as corrections. One that does not apply raises a sentence on why."""

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.corrections import (
    ANCHOR_SPACING,
    Choose,
    Drawn,
    DrawVessel,
    MoveWall,
    PlaceDisc,
    Relabel,
    Split,
    Stretch,
    Stroke,
    Use,
)
from napari_av.anatomy.following import follow_vessel, parted_pair
from napari_av.anatomy.vasculature import GAP
from napari_av.base.classes import ARTERY, BACKGROUND, VEIN
from napari_av.base.errors import InputError
from napari_av.imaging.landmarks import Disc
from napari_av.imaging.meeting import check_disc
from napari_av.measure.zones import in_zone
from napari_av.result import Result

Place = tuple[float, float]
_SMALLEST_DISC = 0.02  # of the field
_SHORTEST_VESSEL = 0.01  # of the field


def flip(result: Result, section: int, *, subtree: bool = False) -> Relabel:
    """Give a section the other class, and with `subtree` all that branches from it too."""
    return _flip(result, np.array([section]), subtree=subtree)


def flip_vessel(result: Result, vessel: int, *, subtree: bool = False) -> Relabel:
    return _flip(result, result.vasculature[vessel].sections, subtree=subtree)


def _flip(result: Result, sections: NDArray[np.intp], *, subtree: bool) -> Relabel:
    chosen = np.isin(np.arange(len(result.graph)), sections)
    if subtree:
        chosen |= result.vasculature.trees.downstream(chosen)
    label = VEIN if result.decision.classes[sections[0]] == ARTERY else ARTERY
    return Relabel.of(result.graph, np.flatnonzero(chosen), label)


def remove(result: Result, section: int) -> Relabel:
    return Relabel.of(result.graph, [section], BACKGROUND)


def place_disc(result: Result, x: float, y: float, diameter: float) -> PlaceDisc:
    if diameter < _SMALLEST_DISC * result.field.diameter:
        raise InputError("That is too small for a disc.")
    lines = result.centerlines
    check_disc(Disc(x, y, diameter), lines.points, lines.normals, lines.outline)
    return PlaceDisc(x=x, y=y, diameter=diameter)


def leave_out(result: Result, vessel: int) -> Choose:
    return _choose(result, vessel, "out")


def bring_in(result: Result, vessel: int) -> Choose:
    _check_measured(result, vessel)
    above = _ancestors(result, vessel)
    for trunk in result.counted:
        if (
            trunk.vessel in above
            and result.vasculature.forks[above[trunk.vessel]] >= trunk.stations[0]
        ):
            raise InputError(
                f"This is a branch of {trunk.name}, which counts. Choose its branches instead."
            )
    return _choose(result, vessel, "in")


def use_trunk(result: Result, vessel: int) -> Choose:
    """Measure the trunk that a counted branch leaves, or else this vessel itself as a trunk."""
    vasculature = result.vasculature
    is_counted = any(counted.vessel == vessel for counted in result.counted)
    if is_counted and vasculature.choices.uses.get(vessel) != "branches":
        parent = vasculature[vessel].parent
        if parent is None:
            raise InputError("This vessel is a trunk already.")
        vessel = parent
    _check_measured(result, vessel, "Its trunk")
    return _choose(result, vessel, "trunk")


def use_branches(result: Result, vessel: int) -> Choose:
    vasculature = result.vasculature
    children = np.flatnonzero(vasculature.parents == vessel)
    forking = in_zone(vasculature.points[vasculature.forks[children]], result.landmarks.disc, "b")
    if not forking.any():
        raise InputError("This vessel does not fork in zone B, so it has no branches to count.")
    if not any(_is_measured(result, child) for child in children[forking].tolist()):
        raise InputError("Its branches have no walls in zone B, so they cannot stand for it.")
    return _choose(result, vessel, "branches")


def set_stretch(result: Result, vessel: int, start: Place, stop: Place) -> Stretch:
    first, last = sorted(_station_at(result, vessel, place) for place in (start, stop))
    stations = np.arange(first, last + 1)
    if np.isnan(result.vasculature.calibers[stations]).all():
        raise InputError("No walls were found in that stretch, so there is nothing to measure.")
    return Stretch(stroke=_anchors(result, stations))


def move_wall(result: Result, vessel: int, grabbed: Place, dropped: Place) -> MoveWall:
    """Shift the grabbed wall along the measured stretch or, outside that, along the section."""
    vasculature, station = result.vasculature, _station_at(result, vessel, grabbed)
    own = vasculature.vessel == vessel
    around = own & (vasculature.section == vasculature.section[station])
    if (own & in_zone(vasculature.points, result.landmarks.disc, "b"))[station]:
        around = own & in_zone(vasculature.points, result.landmarks.disc, "b")
    for counted in result.counted:
        if counted.vessel == vessel and counted.stations[0] <= station <= counted.stations[-1]:
            around = np.isin(np.arange(len(own)), counted.stations)
    stations = np.flatnonzero(around & ~np.isnan(vasculature.calibers))
    if not len(stations):
        raise InputError("No walls were found here. Add the vessel anew, with two clicks.")

    normal = vasculature.normals[station]
    is_right = np.subtract(grabbed, vasculature.points[station]) @ normal > 0
    wall = (vasculature.right_wall if is_right else vasculature.left_wall)[stations]
    shift = np.subtract(dropped, grabbed) @ normal
    if np.median(vasculature.calibers[stations]) + (shift if is_right else -shift) <= 0:
        raise InputError("A wall cannot be moved past the other one.")
    moved = wall + shift * vasculature.normals[stations]
    return MoveWall(stroke=_stroke(vasculature.points[stations]), wall=_stroke(moved))


def add_vessel(
    result: Result, photo: NDArray[np.uint8], start: Place, stop: Place, label: int | None = None
) -> DrawVessel:
    """Follow the photo between two clicks. Without a `label`, it is of the vessel it joins."""
    if np.hypot(*np.subtract(stop, start)) < _SHORTEST_VESSEL * result.field.diameter:
        raise InputError("Click the two ends of the vessel, further apart.")
    if not result.field.contains(*np.transpose([start, stop])).all():
        raise InputError("Both ends of a vessel must be in the field of view.")
    if label is None:
        joined = (result.vasculature.near(*place) for place in (start, stop))
        vessel = next((vessel for vessel in joined if vessel is not None), None)
        if vessel is None:
            raise InputError("This joins no vessel, so say whether it is an artery or a vein.")
        label = result.vasculature[vessel].label
    path, width = follow_vessel(photo, result.field.diameter, start, stop)
    return DrawVessel(vessel=_drawn(label, path, width))


def split(result: Result, photo: NDArray[np.uint8], vessel: int) -> Split:
    """Replace a vessel by an artery and a vein side by side."""
    vasculature, merged = result.vasculature, result.vasculature[vessel]
    if merged.distances[-1] < _SHORTEST_VESSEL * result.field.diameter:
        raise InputError("This vessel is too short to split.")
    outline = vasculature.outline[merged.stations]
    (artery, artery_width), (vein, vein_width) = parted_pair(
        photo, merged.points, merged.normals, float(np.median(outline))
    )
    return Split(
        merged=Relabel.of(result.graph, merged.sections, BACKGROUND),
        vessels=(_drawn(ARTERY, artery, artery_width), _drawn(VEIN, vein, vein_width)),
    )


def _drawn(label: int, path: NDArray[np.float64], width: float) -> Drawn:
    return Drawn.model_validate({"label": int(label), "path": _stroke(path), "width": width})


def _ancestors(result: Result, vessel: int) -> dict[int, int]:
    """Each vessel on the way to the disc, with its child that leads here."""
    above = {}
    while (parent := result.vasculature[vessel].parent) is not None:
        above[parent], vessel = vessel, parent
    return above


def _in_zone_b(result: Result, vessel: int) -> NDArray[np.intp]:
    vasculature = result.vasculature
    if stretch := vasculature.choices.stretches.get(vessel):
        return np.arange(stretch.start, stretch.stop)
    inside = in_zone(vasculature[vessel].points, result.landmarks.disc, "b")
    return vasculature[vessel].stations.start + np.flatnonzero(inside)


def _is_measured(result: Result, vessel: int) -> bool:
    return not np.isnan(result.vasculature.calibers[_in_zone_b(result, vessel)]).all()


def _check_measured(result: Result, vessel: int, name: str = "This vessel") -> None:
    if not _is_measured(result, vessel):
        raise InputError(f"{name} has no walls in zone B. Drag out a stretch to measure first.")


def _choose(result: Result, vessel: int, use: Use) -> Choose:
    stations = _in_zone_b(result, vessel)
    if not len(stations):
        own = result.vasculature[vessel].stations
        stations = np.arange(own.start, own.stop)
    # Stations in a gap may lie on the vessel that crosses there.
    seen = stations[result.vasculature.section[stations] != GAP]
    return Choose(use=use, stroke=_anchors(result, seen if len(seen) else stations))


def _station_at(result: Result, vessel: int, place: Place) -> int:
    own = result.vasculature[vessel]
    return own.stations.start + int(np.hypot(*(own.points - place).T).argmin())


def _anchors(result: Result, stations: NDArray[np.intp]) -> Stroke:
    """Places along these stations, with the first and the last."""
    length = result.vasculature.steps[stations].sum()
    count = int(length / (ANCHOR_SPACING * result.field.diameter)) + 2
    chosen = stations[np.linspace(0, len(stations) - 1, count).round().astype(int)]
    return _stroke(result.vasculature.points[chosen])


def _stroke(points: NDArray[np.float64]) -> Stroke:
    return tuple((x, y) for x, y in points.round(3).tolist())
