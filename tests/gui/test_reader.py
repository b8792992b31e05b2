from fnmatch import fnmatch

import numpy as np
import pytest
import tifffile
from npe2 import PluginManifest
from PIL import Image

import napari_av
from napari_av.gui.files import get_reader


def test_only_photos_and_results_are_claimed(photo, result, tmp_path):
    tifffile.imwrite(tmp_path / "stack.tif", np.zeros((5, 64, 64), np.uint16))
    Image.fromarray(photo[..., 1]).save(tmp_path / "gray.png")
    Image.fromarray(photo).save(tmp_path / "eye.jfif", "JPEG")
    result.save(tmp_path / "result")
    names = ["stack.tif", "gray.png", "", "eye.jfif", "result", "result/av.png"]
    claimed = [name for name in names if get_reader(str(tmp_path / name))]
    assert claimed == names[3:]


@pytest.mark.parametrize(
    ("name", "offered"),
    [
        *((name, True) for name in ("a.jpe", "a.jfif", "I1", "IM0001", "1.2.840.11.5")),
        *((name, False) for name in ("cells.npy", "table.csv", "a.b.nd2", "scan.h5", "a.zarr")),
    ],
)
def test_napari_asks_about_no_foreign_suffix(name, offered):
    manifest = PluginManifest.from_file(f"{napari_av.__path__[0]}/napari.yaml")
    (reader,) = manifest.contributions.readers
    assert any(fnmatch(name, pattern) for pattern in reader.filename_patterns) == offered
