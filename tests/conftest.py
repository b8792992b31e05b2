import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image
from skimage.data import retina

import drawn
from napari_av.pipeline import Pipeline
from napari_av.settings import Settings

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NAPARI_AV_DATA", str(tmp_path / "user data"))


@pytest.fixture(scope="session")
def public_data():
    folder = Path(os.environ.get("NAPARI_AV_DATASETS", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip("needs the public data sets")
    return folder


@pytest.fixture(scope="session")
def photo():
    pixels = cv2.resize(retina(), (706, 706), interpolation=cv2.INTER_AREA)
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def photo_file(photo, tmp_path_factory):
    path = tmp_path_factory.mktemp("photo") / "eye.png"
    Image.fromarray(photo).save(path)
    return path


@pytest.fixture(scope="session")
def pipeline(photo_file):
    return Pipeline(photo_file)


@pytest.fixture(scope="session")
def result(pipeline):
    return pipeline.run(Settings())


@pytest.fixture(scope="session")
def scene(pipeline):
    return pipeline.scene(Settings())


@pytest.fixture(scope="session")
def dataset(photo, result, tmp_path_factory):
    """Three model-labelled views of the sample photo."""
    folder = tmp_path_factory.mktemp("dataset")
    for kind, image in (("images", photo), ("av", drawn.colored(result.labels))):
        (folder / kind).mkdir()
        for turns in range(3):
            Image.fromarray(np.rot90(image, turns)).save(folder / kind / f"{turns}.png")
    return folder
