"""Running the stages for one photo, remembering each for the next run."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_av.anatomy.corrections import Corrections, PlaceDisc, PlaceFovea, SetEye, of_kind
from napari_av.base.errors import InputError
from napari_av.base.kernels import start_numba
from napari_av.base.parallel import one_blas_thread, side_by_side
from napari_av.base.progress import Progress, silent
from napari_av.base.stages import Memory, Plan
from napari_av.classify.scene import Scene
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.images import located
from napari_av.imaging.label_maps import is_centerline_only, read_labels, read_mask
from napari_av.imaging.landmarks import Disc, Landmarks
from napari_av.imaging.meeting import check_disc
from napari_av.imaging.photos import Photo, Source, fingerprint, read_photo
from napari_av.imaging.quality import LEAST_FIELD
from napari_av.pipeline.plans import label_map_plan, photo_plan
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.vessels.graph import FIRST_DRAWN_PLANE
from napari_av.vessels.maps import LogitMap, network_maps

Picture = str | Path | ArrayLike
_PROGRESS = {
    "maps": ("Finding the vessels", 0.1),
    "unpainted_graph": ("Tracing the vessels", 0.55),
    "found_walls": ("Finding the walls and the classes", 0.7),
    "measured_in_pixels": ("Measuring", 0.9),
}


class Pipeline:
    """Runs one photo under changing settings and corrections, from one thread at a time."""

    def __init__(self, photo: Picture | Photo, vessels: Picture | None = None) -> None:
        self.photo = read_photo(photo)
        self.given: NDArray[np.uint8] | None = None
        if vessels is not None:
            self.given = read_mask(vessels, self.photo.source.shape).view(np.uint8)
        self._memory = Memory()
        self._is_checked = False

    @one_blas_thread()
    def run(
        self, settings: Settings, corrections: Corrections = (), progress: Progress = silent
    ) -> Result:
        progress("Looking at the photo", 0)
        plan = photo_plan(self.photo, self.given, settings, corrections)

        def judge_the_photo() -> None:
            if not (self._is_checked or corrections):  # who has corrected it has seen a fundus
                _value(self._memory, plan, "check", silent)
            for name in ("landmarks", "quality", "evidence"):
                _value(self._memory, plan, name, silent)

        def find_the_walls() -> None:
            _value(self._memory, plan, "walls", progress)

        if not self._is_checked:
            side_by_side(start_numba, lambda: _value(self._memory, plan, "maps", progress))
        side_by_side(judge_the_photo, find_the_walls)
        self._is_checked = True
        return _result(self._memory, plan, settings, corrections, progress)

    @one_blas_thread()
    def scene(
        self, settings: Settings, corrections: Corrections = (), progress: Progress = silent
    ) -> Scene:
        """Run the stages that come before the method."""
        plan = photo_plan(self.photo, self.given, settings, corrections)
        return _value(self._memory, plan, "scene", progress)

    def vessel_map(self, settings: Settings) -> LogitMap:
        plan = photo_plan(self.photo, self.given, settings, ())
        return _value(self._memory, plan, "vessel_map", silent)

    @classmethod
    def resume(cls, result: Result, photo: Picture | Photo) -> Self:
        """Go on from a stored result, so that a correction changes only what it touches."""
        pipeline = cls(photo, result.given)
        if pipeline.photo.source.fingerprint != result.source.fingerprint:
            name = pipeline.photo.source.path or "This"
            raise InputError(f"{name} is not the photo of this result.")
        plan = photo_plan(pipeline.photo, pipeline.given, result.settings, result.corrections)
        for name, value in _stages_of(result).items():
            pipeline._memory.put(plan, name, value)
        pipeline._is_checked = True
        return pipeline


def _stages_of(result: Result) -> dict[str, object]:
    """What a result tells of the stages that made it. Drawn vessels come last in its arrays."""
    found = result.graph.planes < FIRST_DRAWN_PLANE
    graph = result.graph if found.all() else result.graph.only(found)
    evidence, walls = result.evidence, result.walls
    known: dict[str, object] = {
        "field": result.field,
        "landmarks": result.landmarks,
        "provenance": result.provenance,
        "found_graph": graph,
        "found_evidence": replace(evidence, artery=evidence.artery[: len(graph.points)]),
    }
    if not of_kind(result.corrections, PlaceDisc, PlaceFovea, SetEye):
        known["found_landmarks"] = result.landmarks
    if result.measured.trunks is not None:  # format 1 has no walls, so these are found anew
        lines = result.centerlines.first_sections(len(graph))
        own = slice(len(lines.points))
        known["quality"], known["found_lines"] = result.quality, lines
        known["found_walls"] = replace(
            walls, left=walls.left[own], right=walls.right[own], error=walls.error[own]
        )
    return known


def _value(memory: Memory, plan: Plan, name: str, progress: Progress) -> Any:
    def announce(stage: str) -> None:
        if stage in _PROGRESS:
            progress(*_PROGRESS[stage])

    return memory.get(plan, name, announce)


def _result(
    memory: Memory, plan: Plan, settings: Settings, corrections: Corrections, progress: Progress
) -> Result:
    def value(name: str) -> Any:
        return _value(memory, plan, name, progress)

    side_by_side(lambda: _value(memory, plan, "labels", silent), lambda: value("measured"))
    return Result(
        source=value("source"),
        settings=settings,
        corrections=corrections,
        provenance=value("provenance"),
        field=value("field"),
        landmarks=value("landmarks"),
        quality=value("quality"),
        given=value("given"),
        graph=value("graph"),
        ends=value("ends"),
        evidence=value("evidence"),
        centerlines=value("lines"),
        walls=value("walls"),
        decision=value("decision"),
        vasculature=value("vasculature"),
        measured=value("measured"),
        labels=value("labels"),
    )


def scene_of(result: Result, photo: NDArray[np.uint8]) -> Scene:
    """What a finished result's method saw."""
    field = result.field
    return Scene(photo, field, result.landmarks, result.graph, lambda: network_maps(photo, field))


def analyze(
    photo: Picture | Photo,
    settings: Settings | None = None,
    vessels: Picture | None = None,
    *,
    progress: Progress = silent,
) -> Result:
    """Label and measure the arteries and veins of one photo.

    Parameters
    ----------
    photo : path, or array of (row, column, RGB)
    settings : Settings, optional
    vessels : path or array, optional
        Your own vessel mask of the photo's size, used instead of finding the vessels.
    progress : callable, optional
        Gets each stage's name and the share of the work that is done.

    Raises
    ------
    InputError
        With one sentence on why the photo, the mask or the model cannot be used.
    """
    return Pipeline(photo, vessels).run(settings or Settings(), progress=progress)


@one_blas_thread()
def measure_labels(
    labels: Picture, disc: tuple[float, float, float], settings: Settings | None = None
) -> Result:
    """Measure a label map, given as a path or an array, around a disc at (x, y, diameter)."""
    settings, given = settings or Settings(), read_labels(labels)
    if is_centerline_only(given):
        raise InputError("The label map has centerlines only, and calibers need the full width.")
    height, width = given.shape
    x, y, diameter = map(float, disc)
    near_the_map = -diameter <= x <= width + diameter and -diameter <= y <= height + diameter
    if not (near_the_map and 0 < diameter < max(given.shape)):
        raise InputError(
            f"A disc at {x:g}, {y:g} with diameter {diameter:g}"
            f" does not fit a map of {width} x {height} pixels."
        )
    path = located(Path(labels)) if isinstance(labels, str | Path) else None
    source, placed = Source((height, width), fingerprint(given), path), Disc(x, y, diameter)
    plan = label_map_plan(given, source, _labeled_field(given), Landmarks(placed), settings)
    memory = Memory()
    lines = _value(memory, plan, "lines", silent)
    check_disc(placed, lines.points, lines.normals, lines.outline)
    return _result(memory, plan, settings, (), silent)


def _labeled_field(labels: NDArray[np.uint8]) -> FieldOfView:
    """The smallest circle around all vessels stands in for the field of view."""
    height, width = labels.shape
    (x, y), radius = (width / 2, height / 2), float(np.hypot(width, height)) / 2
    if labels.any():
        (x, y), radius = cv2.minEnclosingCircle(cv2.convexHull(cv2.findNonZero(labels)))
    return FieldOfView(x, y, max(2 * radius, LEAST_FIELD), 0, 0, width, height)
