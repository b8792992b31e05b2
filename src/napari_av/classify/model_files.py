"""Model files: arrays and a JSON description in one `.npz`."""

import json
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import get_args

import numpy as np

from napari_av.base.archive import encode_arrays, read_arrays
from napari_av.base.atomic import write_atomically
from napari_av.base.errors import check_version, reading
from napari_av.base.names import PaperMethod
from napari_av.classify.huang.linear import LinearModel
from napari_av.classify.kondermann.model import PatchModel
from napari_av.classify.versions import VERSION
from napari_av.settings import Settings

TrainedModel = LinearModel | PatchModel
_TYPES: dict[str, type[TrainedModel]] = dict.fromkeys(get_args(PaperMethod), PatchModel)
_TYPES |= {"ga-lda": LinearModel, "taught": LinearModel}


def save_model(model: TrainedModel, path: str | Path) -> None:
    values = {field.name: getattr(model, field.name) for field in fields(model)}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    description = {name: value for name, value in values.items() if name not in arrays}
    description["settings"] = model.settings.model_dump(
        mode="json", include={"normalization", "features"}
    )
    description["napari_av"] = version("napari-av")
    text = np.frombuffer(json.dumps(description).encode(), np.uint8)
    write_atomically(Path(path), encode_arrays({"description": text} | arrays))


def load_model(path: str | Path) -> TrainedModel:
    path = Path(path)
    with reading(path, "a napari-av model"):
        arrays = read_arrays(path)
        description = json.loads(arrays.pop("description").tobytes())
        check_version(description["version"], VERSION, path)
        del description["napari_av"]
        description["settings"] = Settings.model_validate(description["settings"])
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("it holds values that are not numbers")
        model = _TYPES[description["method"]](**(description | arrays))
        model.check()
        return model
