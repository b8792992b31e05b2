"""The method's evidence of each section's class."""

from functools import cache
from importlib.metadata import version

from napari_av.classify.evidence import Evidence, Model, plane_evidence, tree_evidence
from napari_av.classify.methods import choose_model, model_digest, model_file, overruled_settings
from napari_av.classify.scene import Scene
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.imaging.photos import Photo
from napari_av.result import Provenance
from napari_av.settings import (
    ClassifierSettings,
    FeatureSettings,
    NormalizationSettings,
)
from napari_av.vessels.graph import Graph
from napari_av.vessels.maps import VesselMaps


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("napari-av", "numpy", "scipy", "numba", "onnxruntime")}


def model(classifier: ClassifierSettings, model_stamp: object) -> Model:
    """It reads `model_stamp` so that a file that was replaced is loaded again."""
    return choose_model(classifier)


def model_provenance(
    model: Model,
    classifier: ClassifierSettings,
    normalization: NormalizationSettings,
    features: FeatureSettings,
) -> Provenance:
    overruled = overruled_settings(model, normalization, features)
    notes = (f"the model kept its trained {', '.join(overruled)}",) if overruled else ()
    return Provenance(model.method, model_digest(model_file(classifier)), versions(), notes)


def scene(
    photo: Photo, field: FieldOfView, landmarks: Landmarks, found_graph: Graph, maps: VesselMaps
) -> Scene:
    return Scene(photo.pixels, field, landmarks, found_graph, lambda: maps)


def network_evidence(found_graph: Graph, maps: VesselMaps) -> Evidence:
    return tree_evidence(found_graph, maps)


def model_evidence(model: Model, scene: Scene) -> Evidence:
    return model.evidence(scene)


def labeled_evidence(found_graph: Graph) -> Evidence:
    return plane_evidence(found_graph)
