"""The one pipeline, from a photo to a result, remembering each stage for the next run."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.corrections import (
    Corrections,
    constrain,
    painted_sections,
    paints,
    placed_disc,
)
from napari_av.base.classes import BACKGROUND
from napari_av.base.errors import InputError
from napari_av.base.progress import Progress, silent
from napari_av.classify.consistency import couplings
from napari_av.classify.decision import decide, paint_labels
from napari_av.classify.evidence import Evidence
from napari_av.classify.methods import choose_model, model_digest, model_file, overruled_settings
from napari_av.classify.scene import Scene
from napari_av.imaging.field import FieldOfView, find_field
from napari_av.imaging.label_maps import read_mask
from napari_av.imaging.landmarks import Landmarks, network_landmarks
from napari_av.imaging.photos import Photo, read_photo
from napari_av.imaging.psef import psef_landmarks
from napari_av.imaging.quality import check_fundus, inspect_photo, rate
from napari_av.measure.caliber import Centerlines, trace_centerlines
from napari_av.result import Provenance, Result
from napari_av.settings import Settings
from napari_av.vessels.contacts import part_neighbors
from napari_av.vessels.ends import find_ends
from napari_av.vessels.graph import Graph, build_graph
from napari_av.vessels.maps import SURE_LEVELS, LogitMap, VesselMaps, network_maps
from napari_av.vessels.orientation_score import orientation_score_map

T = TypeVar("T")


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("napari-av", "numpy", "scipy", "numba", "onnxruntime")}


class _Stages:
    """The last value of each stage, with the key of all that it depends on."""

    def __init__(self) -> None:
        self._values: dict[str, tuple[Any, Any]] = {}

    def get(self, name: str, key: object, compute: Callable[[], T]) -> T:
        if name not in self._values or self._values[name][0] != key:
            self._values[name] = key, compute()
        return self._values[name][1]

    def put(self, name: str, key: object, value: object) -> None:
        self._values[name] = key, value


class Pipeline:
    """Runs one photo under changing settings and corrections, from one thread at a time."""

    def __init__(self, photo: Any, vessels: Any = None) -> None:
        self.photo: Photo = read_photo(photo)
        self.given = (
            None if vessels is None else read_mask(vessels, self.photo.source.shape).view(np.uint8)
        )
        self._stages = _Stages()
        self._resumed: Result | None = None
        self._is_retina = False

    @property
    def field(self) -> FieldOfView:
        return self._stages.get("field", (), lambda: find_field(self.photo.pixels))

    def run(
        self, settings: Settings, corrections: Corrections = (), progress: Progress = silent
    ) -> Result:
        progress("Finding the disc", 0.0)
        appearance = self._stages.get(
            "appearance", (), lambda: inspect_photo(self.photo.pixels, self.field)
        )
        scene = self.scene(settings, corrections, progress)
        graph, landmarks = scene.graph, scene.landmarks
        sketch = self._stages.get("sketch", (), lambda: self._network().sketch())
        if self.given is None and not (self._is_retina or corrections):
            # The filters find a disc in anything, so the network is asked.
            check_fundus(self.photo.pixels, appearance, sketch, self._landmarks("network"))
        self._is_retina = True
        ends = self._stages.get("ends", graph, lambda: find_ends(graph))

        progress("Telling arteries from veins", 0.7)
        evidence, provenance = self._evidence(scene, settings)
        coupling = self._stages.get(
            "coupling", (graph, landmarks.disc), lambda: couplings(graph, ends, landmarks.disc)
        )
        constraints = constrain(graph, corrections)
        decision = decide(
            graph, ends, coupling, evidence, provenance.method, settings.labeling, constraints
        )

        progress("Measuring", 0.85)

        def centerlines() -> Centerlines:
            outlined = ~painted_sections(graph, corrections) & self._outlined_by_network(settings)
            return trace_centerlines(graph, ends, scene, outlined)

        lines = self._stages.get("centerlines", graph, centerlines)
        return Result(
            self.photo.source,
            settings,
            corrections,
            provenance,
            self.field,
            landmarks,
            self._stages.get(
                "condition", (), lambda: rate(self.photo.pixels, appearance, sketch, landmarks)
            ),
            self.given,
            graph,
            ends,
            evidence,
            lines,
            decision,
            paint_labels(graph, evidence, decision, constraints),
        )

    def _evidence(self, scene: Scene, settings: Settings) -> tuple[Evidence, Provenance]:
        def inputs(source: Scene | Result, method: str) -> object:
            # The network sees neither disc nor fovea, so dragging the disc does not run it again.
            return source.graph, method == "network" or source.landmarks

        if stored := self._resumed:
            method = stored.provenance.method
            groups = {"classifier", "normalization", "features"}
            same_model = all(getattr(stored.settings, g) == getattr(settings, g) for g in groups)
            if same_model and inputs(stored, method) == inputs(scene, method):
                return stored.evidence, stored.provenance
        model = choose_model(settings.classifier)
        digest = model_digest(model_file(settings.classifier))
        key = digest, inputs(scene, model.method)
        overruled = overruled_settings(model, settings)
        notes = (f"the model kept its trained {', '.join(overruled)}",) if overruled else ()
        evidence = self._stages.get("evidence", key, lambda: model.evidence(scene))
        return evidence, Provenance(model.method, digest, versions(), notes)

    def scene(
        self, settings: Settings, corrections: Corrections = (), progress: Progress = silent
    ) -> Scene:
        """Run the stages that come before the method."""
        landmarks = self._landmarks(settings.landmarks.source)
        landmarks = replace(landmarks, disc=placed_disc(corrections) or landmarks.disc)

        def graph() -> Graph:
            progress("Finding the vessels", 0.1)
            if self.given is None:
                mask = self.vessel_map(settings).above(
                    settings.vessels.threshold, self.photo.source.shape
                )
            else:
                mask = self.given > 0
            if self._outlined_by_network(settings):
                leaning = self._network().artery.levels(mask.shape)
                part_neighbors(mask, leaning, SURE_LEVELS, self.field.diameter)
            progress("Tracing the vessels", 0.55)
            return trace_vessels(
                mask, self.field.diameter, settings, corrections, automatic=self.given is None
            )

        traced = self._stages.get("graph", _graph_key(settings, corrections), graph)
        return Scene(
            self.photo.pixels, self.field, landmarks, traced, lambda: self._network().artery
        )

    def _outlined_by_network(self, settings: Settings) -> bool:
        return self.given is None and settings.vessels.source == "network"

    def _landmarks(self, source: str) -> Landmarks:
        def find() -> Landmarks:
            if source == "psef":
                return psef_landmarks(self.photo.pixels, self.field)
            return network_landmarks(self.photo.pixels, self.field, self._network().sketch())

        return self._stages.get(f"{source} disc", (), find)

    def vessel_map(self, settings: Settings) -> LogitMap:
        if settings.vessels.source == "network":
            return self._network().vessel
        return self._stages.get(
            "orientation-score", (), lambda: orientation_score_map(self.photo.pixels, self.field)
        )

    def _network(self) -> VesselMaps:
        return self._stages.get("network", (), lambda: network_maps(self.photo.pixels, self.field))

    @classmethod
    def resume(cls, result: Result, photo: Any) -> "Pipeline":
        """Go on from a stored result, so that a correction changes only what it touches."""
        pipeline = cls(photo, result.given)
        if pipeline.photo.source.fingerprint != result.source.fingerprint:
            raise InputError(
                f"{pipeline.photo.source.path or 'This'} is not the photo of this result."
            )
        stages, settings, graph = pipeline._stages, result.settings, result.graph
        stages.put("field", (), result.field)
        if not placed_disc(result.corrections):
            stages.put(f"{settings.landmarks.source} disc", (), result.landmarks)
        stages.put("graph", _graph_key(settings, result.corrections), graph)
        stages.put("ends", graph, result.ends)
        pipeline._resumed, pipeline._is_retina = result, True
        stages.put("centerlines", graph, result.centerlines)
        return pipeline


def scene_of(result: Result, photo: NDArray[np.uint8]) -> Scene:
    """What a finished result's method saw."""
    field = result.field
    return Scene(
        photo, field, result.landmarks, result.graph, lambda: network_maps(photo, field).artery
    )


def _graph_key(settings: Settings, corrections: Corrections) -> object:
    return settings.vessels, settings.pruning, paints(corrections)


def trace_vessels(
    mask: NDArray, diameter: float, settings: Settings, corrections: Corrections, *, automatic: bool
) -> Graph:
    """Apply the brush to `mask`, in place, and build its graph. Only found vessels lose specks."""
    painted = np.zeros(mask.shape, bool)
    for paint in paints(corrections):
        pixels = paint.pixels(mask.shape)
        mask.ravel()[pixels] = painted.ravel()[pixels] = paint.label != BACKGROUND
    spur, speck = (
        percent / 100 * diameter for percent in (settings.pruning.spur, settings.pruning.speck)
    )
    return build_graph(mask, diameter, spur=spur, speck=speck * automatic, keep=painted)


def analyze(
    photo: Any,
    settings: Settings | None = None,
    vessels: Any = None,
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
