"""Which model the settings ask for."""

import hashlib
from functools import lru_cache
from pathlib import Path

from napari_av.base.errors import reading
from napari_av.classify.evidence import Model, NetworkModel
from napari_av.imaging.networks import MODELS
from napari_av.settings import ClassifierSettings, FeatureSettings, NormalizationSettings, Settings


def model_file(classifier: ClassifierSettings) -> Path:
    shipped = "vessels.onnx" if classifier.method == "network" else f"{classifier.method}.npz"
    return classifier.model or MODELS / shipped


def follows_trees(classifier: ClassifierSettings) -> bool:
    """Whether the network gives the classes. Any other model takes one mask, as it was trained."""
    return classifier.method == "network" and not classifier.model


def model_stamp(classifier: ClassifierSettings) -> int | None:
    """What changes when the user's model file is replaced."""
    path = classifier.model
    return path.stat().st_mtime_ns if path and path.is_file() else None


def model_digest(path: Path) -> str:
    with reading(path, "a napari-av model"):
        status = path.stat()
        return _digest(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=32)
def _digest(path: Path, *_status: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def choose_model(classifier: ClassifierSettings) -> Model:
    if follows_trees(classifier):
        return NetworkModel()
    path = model_file(classifier)
    return _load(path, model_digest(path))


@lru_cache(maxsize=8)
def _load(path: Path, _digest: str) -> Model:
    # Imported late, to spare the default method the import of dask.
    from napari_av.classify.model_files import load_model

    return load_model(path)


def overruled_settings(
    model: Model, normalization: NormalizationSettings, features: FeatureSettings
) -> list[str]:
    """The settings in which a model follows its training and not these."""
    trained: Settings | None = getattr(model, "settings", None)
    groups = {"normalization": normalization, "features": features}
    return [
        f"{stage}.{name}"
        for stage, group in groups.items()
        for name, value in group
        if trained and value != getattr(getattr(trained, stage), name)
    ]
